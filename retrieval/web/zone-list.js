// The zones of a take-off: a row for each, with its name and what it is for.

import { bind, keyedList, options } from "./fields.js";
import { button, el, pageName } from "./frame.js";

const USES = { count: "count by", leave: "leave out here", everywhere: "leave out on all" };

function zoneRow({ takeoff, sheet }, id) {
  const path = ["zones", id];
  const name = bind(el("input", { class: "grow", "aria-label": "Zone" }), takeoff, "Rename a zone", [...path, "name"]);
  const change = () => {
    const { drawing, page, digest, ...zone } = takeoff.document.zones[id];
    const place = use.value === "everywhere" ? {} : drawing ? { drawing, page, digest } : sheet.place;
    use.blur();
    takeoff.edit("Change a zone", [{ path, new: { ...zone, ...place, leave_out: use.value !== "count" } }]);
  };
  const use = el("select", { "aria-label": "What the zone is for", onchange: change }, options(USES));
  const remove = () => takeoff.edit("Remove a zone", [{ path, new: null }]);
  const remover = button("✕", remove, { class: "quiet", title: "Remove" });
  const update = (zone) => {
    const { drawing, page } = takeoff.tally.zones[id] ?? zone;
    name.sync();
    name.title = drawing ? pageName({ drawing, page }) : "All pages";
    remover.ariaLabel = `Remove ${zone.name}`;
    use.value = !zone.leave_out ? "count" : zone.drawing ? "leave" : "everywhere";
  };
  return { root: el("div", { class: "row zone" }, name, use, remover), update };
}

export function zoneList(workspace) {
  const list = keyedList((id) => zoneRow(workspace, id));
  const root = el("div", { class: "stack" }, el("h2", {}, "Zones"), list.root);
  const update = () => {
    const zones = Object.entries(workspace.takeoff.document.zones).map(([id, zone]) => ({ ...zone, id }));
    root.hidden = !zones.length;
    list.show(zones);
  };
  return { root, update };
}

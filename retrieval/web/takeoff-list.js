// What an empty take-off shows in place of hits: how to begin, and the take-offs that the node keeps.

import { button, complain, counted, download, el, fill, pageName, request } from "./frame.js";
import { decisionsInBrowser } from "./links.js";

function link({ id, name, changed, symbols, decisions }) {
  const when = new Date(changed).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const facts = `${counted(symbols.length, "symbol")}, ${counted(decisions, "decision")}; ${when}`;
  const title = name || symbols.slice(0, 3).join(", ") || "Empty";
  return el("a", { href: `#takeoff/${id}` }, el("b", {}, title), el("span", { class: "muted" }, facts));
}

function heldDecisions(decisions) {
  const save = () => download("review.decisions.json", new Blob([JSON.stringify({ decisions })]));
  return el(
    "p",
    {},
    button(`${counted(decisions.length, "decision")} on ${pageName(decisions[0])}…`, save, { class: "link" }),
  );
}

export function takeoffList() {
  const list = el("div", { class: "stack" });
  const folded = (title, rows) => rows.length > 0 && el("details", {}, el("summary", { class: "muted" }, title), rows);
  request("takeoffs").then(
    (takeoffs) => {
      const shelfOf = ({ archived, deleted }) => (deleted ? "deleted" : archived ? "archived" : "open");
      const links = (shelf) => takeoffs.filter((one) => shelfOf(one) === shelf).map(link);
      const open = links("open");
      const held = decisionsInBrowser().map(heldDecisions);
      fill(
        list,
        open.length > 0 && [el("h2", {}, "Take-offs"), el("div", {}, open)],
        folded("Archived", links("archived")),
        folded("Deleted: open one to restore it", links("deleted")),
        folded("Decisions in this browser: save them, and drop the file on a take-off", held),
      );
    },
    (error) => complain(error.message),
  );
  return el(
    "div",
    { class: "start pad stack" },
    el("h2", {}, "Count symbols"),
    el("p", {}, "Drag a box round one symbol on the page, or choose Legend and box a whole legend."),
    el("p", {}, "Or drop pictures of symbols, a folder of them, or a saved take-off."),
    el("p", { class: "muted" }, "The wheel zooms; the right button pans. Every change is saved."),
    el("br"),
    list,
  );
}

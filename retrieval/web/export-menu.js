// Hand on what a take-off counts.

import { attempt, button, download, el } from "./frame.js";

const FORMS = {
  ".xlsx": "Excel workbook",
  ".pdf": "Marked-up sheets (PDF)",
  ".csv": "Hits (CSV)",
  ".counts.csv": "Counts by page (CSV)",
  ".json": "JSON",
  ".parquet": "Parquet",
  ".coco.json": "COCO",
  ".takeoff": "The whole take-off",
};

/** Download an export, once the node has every edit. A `symbol` is saved under its own name. */
export const save = (takeoff, form, symbol = null) =>
  attempt("Exporting…", async () => {
    await takeoff.saved();
    const { files } = await takeoff.ask("/export", { form, symbol });
    const stem = takeoff.document.symbols[symbol]?.name ?? (takeoff.document.name || "takeoff");
    for (const [suffix, content] of Object.entries(files)) download(stem + form + suffix, content);
  });

export function exportMenu(takeoff) {
  const entries = Object.entries(FORMS).map(([form, label]) =>
    button(label, () => {
      menu.open = false;
      save(takeoff, form);
    }),
  );
  const menu = el("details", { class: "menu" }, el("summary", { class: "primary" }, "Export"), el("div", {}, entries));
  document.addEventListener("pointerdown", (event) => menu.contains(event.target) || (menu.open = false));
  return menu;
}

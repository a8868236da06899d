// The counts as a table: a row for each page, zone or text, a column for each symbol.

import { options } from "./fields.js";
import { button, el, fill, pageName } from "./frame.js";

const ROWS = { page: pageName, zone: (item) => item.zone || "no zone", text: (item) => item.word || "no text" };

/** Show what a take-off counts, until the user closes it. */
export function showTable(root, takeoff) {
  const symbols = takeoff.symbols();
  const counting = takeoff.standing().filter((item) => takeoff.counts(item));

  function rowsBy(labelOf) {
    const groups = [...Map.groupBy(counting, labelOf)].sort(([one], [other]) =>
      one.localeCompare(other, "en", { numeric: true }),
    );
    return groups.map(([label, items]) => {
      const totals = takeoff.totals((item) => item.symbol, items);
      const cells = [...symbols.map(({ id }) => totals.get(id) ?? ""), items.length];
      return el(
        "tr",
        {},
        el("th", {}, label),
        cells.map((count) => el("td", {}, `${count}`)),
      );
    });
  }

  const heads = symbols.map(({ name, tint }) => el("th", { style: { borderBottom: `3px solid ${tint}` } }, name));
  const body = el("tbody", {}, rowsBy(ROWS.page));
  const onchange = () => fill(body, rowsBy(ROWS[choice.value]));
  const choice = el(
    "select",
    { "aria-label": "Rows", onchange },
    options({ page: "By page", zone: "By zone", text: "By text" }),
  );
  const head = el("thead", {}, el("tr", {}, el("th", {}, choice), heads, el("th", {}, "All")));
  const table = el(
    "table",
    {},
    head,
    body,
    el(
      "tfoot",
      {},
      rowsBy(() => "Total"),
    ),
  );
  const top = el(
    "div",
    { class: "row" },
    el("h2", {}, "Counts"),
    button("Close", () => dialog.close()),
  );
  const dialog = el("dialog", { class: "counts", onclose: () => dialog.remove() }, top, el("div", {}, table));
  root.append(dialog);
  dialog.showModal();
}

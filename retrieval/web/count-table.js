// The counts as a table: a row for each page, a column for each symbol.

import { colour, el, fill, pageKey, pageName } from "./frame.js";

/** Show what a review counts, by page and by text, until the user closes it. */
export function showTable(root, review) {
  const names = review.results.map(({ query }) => query);
  const counting = review.items.filter((item) => review.counts(item));

  function rowsBy(keyOf, labelOf) {
    const rows = new Map();
    for (const item of counting) {
      if (!rows.has(keyOf(item))) rows.set(keyOf(item), [labelOf(item), names.map(() => 0)]);
      rows.get(keyOf(item))[1][item.symbol]++;
    }
    return [...rows.values()].sort(([one], [other]) => one.localeCompare(other, "en", { numeric: true }));
  }

  const sum = (counts) => counts.reduce((total, count) => total + count, 0);
  const line = ([label, counts]) => el("tr", {}, el("th", {}, label), [...counts, sum(counts)].map((count) => el("td", {}, `${count || ""}`)));
  const heads = names.map((name, at) => el("th", { style: { borderBottom: `3px solid ${colour(at)}` } }, name));
  const body = el("tbody");
  const word = (item) => item.text[0] ?? "no text";
  const group = (byText) => fill(body, (byText ? rowsBy(word, word) : rowsBy(pageKey, pageName)).map(line));
  const choice = el(
    "select",
    { "aria-label": "Rows", onchange: () => group(choice.selectedIndex === 1) },
    el("option", {}, "By page"),
    el("option", {}, "By text"),
  );
  group(false);
  const totals = rowsBy(() => "", () => "Total").map(line);
  const table = el("table", {}, el("thead", {}, el("tr", {}, el("th", {}, choice), heads, el("th", {}, "All"))), body, el("tfoot", {}, totals));
  const top = el("div", { class: "row" }, el("h2", {}, "Counts"), el("button", { onclick: () => dialog.close() }, "Close"));
  const dialog = el("dialog", { class: "counts", onclose: () => dialog.remove() }, top, el("div", {}, table));
  root.append(dialog);
  dialog.showModal();
}

// Form fields that stand for values of a take-off, and lists of rows that keep the focus while they are updated.

import { el, fill } from "./frame.js";
import { valueAt } from "./takeoff.js";

/**
 * Tie a field to a path. `sync()` shows the present value, unless someone is typing: their edit is then of the value
 * that they saw, and so cannot overwrite a newer one. An empty field is `empty`; by default it is no change.
 */
export function bind(field, takeoff, label, path, empty = undefined) {
  let seen = null;
  const show = () => (field.value = (seen = valueAt(takeoff.document, path)) ?? "");
  field.addEventListener("change", async () => {
    const change = { path, old: seen, new: field.value.trim() || empty };
    if (field.matches("select")) field.blur();
    if (change.new === undefined) return show();
    seen = change.new;
    if (!(await takeoff.edit(label, [change]))) show();
  });
  field.addEventListener("keydown", (event) => event.key === "Enter" && field.blur());
  field.addEventListener("blur", () => setTimeout(field.sync));
  show();
  return Object.assign(field, { sync: () => field === document.activeElement || show() });
}

export const options = (labels) => Object.entries(labels).map(([value, label]) => el("option", { value }, label));

export const labelled = (label, field) => el("label", {}, el("span", {}, label), field);

/** An element whose children are made once for each id, by `make(id)`, which gives `{root, update(record)}`. */
export function keyedList(make) {
  const root = el("div");
  let rows = new Map();
  const show = (records) => {
    rows = new Map(records.map(({ id }) => [id, rows.get(id) ?? make(id)]));
    const roots = [...rows.values()].map((row) => row.root);
    for (const child of [...root.children]) if (!roots.includes(child)) child.remove();
    for (const [at, child] of roots.entries()) {
      if (root.children[at] !== child) root.insertBefore(child, root.children[at] ?? null);
    }
    for (const record of records) rows.get(record.id).update(record);
  };
  return { root, show };
}

/** Fill an element anew only when `content`, as JSON, is another; a button that is replaced loses its click. */
export function refill(element, content, make) {
  const key = JSON.stringify(content);
  if (element.shown !== key) fill(element, make()).shown = key;
}

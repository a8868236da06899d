// The symbols of a take-off: a row for each, which opens to its examples and settings.

import { Eraser } from "./eraser.js";
import { save } from "./export-menu.js";
import { bind, keyedList, labelled, options, refill } from "./fields.js";
import { base64Url, button, chooseFiles, complain, el, fill } from "./frame.js";

/** A hit that becomes an example is cut out with this share of its longer side round it. */
const MARGIN = 0.08;

const pictures = new Map();

function picturesOf(takeoff, example) {
  const key = JSON.stringify([example.file, example.erase]);
  const forget = () => {
    pictures.delete(key);
    return { pictures: [] }; // the count says what is wrong
  };
  if (!pictures.has(key)) pictures.set(key, takeoff.ask("/pictures", example).catch(forget));
  return pictures.get(key);
}

function regionOf({ drawing, page, box: [x0, y0, x1, y1] }) {
  const margin = MARGIN * Math.max(x1 - x0, y1 - y0);
  return { drawing, page, box: [x0 - margin, y0 - margin, x1 + margin, y1 + margin] };
}

/** `list` is "examples", or "unlike" for the counter-examples. */
function exampleCard(takeoff, symbol, list, example) {
  const [path, examples] = [["symbols", symbol.id, list], symbol[list]];
  const replace = (label, ...others) =>
    takeoff.edit(label, [{ path, old: examples, new: examples.flatMap((one) => (one === example ? others : one)) }]);
  const root = el("div", { class: `example ${list}`, title: "Pale ink is not used, and blue ink is taken for lettering" });
  picturesOf(takeoff, example).then(({ pictures, is_saved_symbol }) => {
    const eraser = new Eraser((strokes) => replace("Erase", { ...example, erase: [...example.erase, ...strokes] }));
    const quiet = (sign, title, act) => button(sign, act, { class: "quiet", title, "aria-label": title });
    if (!is_saved_symbol && pictures.length) eraser.show(pictures[0]);
    fill(
      root,
      is_saved_symbol ? pictures.map((png) => el("img", { src: base64Url(png, "image/png"), alt: "" })) : eraser.root,
      example.erase.length > 0 &&
        quiet("↺", "Bring back what was erased", () => replace("Restore", { ...example, erase: [] })),
      (list === "unlike" || examples.length > 1) && quiet("✕", "Remove this example", () => replace("Remove an example")),
    );
  });
  return root;
}

function settingsOf(workspace, id) {
  const { takeoff } = workspace;
  const select = () => el("select", {}, options({ any: "any", same: "same as the example" }));
  const setting = (name) => bind(select(), takeoff, `Change the ${name}`, ["symbols", id, name]);
  const fields = ["lettering", "colour"].map(setting);
  const examples = el("div", { class: "row wrap" });
  const addHit = () => {
    if (!workspace.selected) return complain("Click a hit first: it then stands for the symbol too.");
    const entries = [{ name: "example", example: regionOf(workspace.selected) }];
    workspace.add("Add an example", { legend: { entries }, into: id });
  };
  const addFiles = async () => workspace.addFiles(await chooseFiles({ multiple: true }), id);
  const root = el(
    "div",
    { class: "stack settings", hidden: true },
    examples,
    el("div", { class: "fields" }, labelled("Lettering", fields[0]), labelled("Colour", fields[1])),
    el(
      "div",
      { class: "row wrap" },
      button("+ Hit", addHit, { title: "Use the selected hit as a further example" }),
      button("+ File…", addFiles, { title: "Add an example from a file" }),
      button("Save symbol", () => save(takeoff, ".symbol", id), {
        title: "Its examples, and what your decisions teach",
      }),
    ),
  );
  const update = (symbol) => {
    for (const field of fields) field.sync();
    const cards = (list) => symbol[list].map((example) => exampleCard(takeoff, symbol, list, example));
    refill(examples, [symbol.examples, symbol.unlike], () => ["examples", "unlike"].flatMap(cards));
  };
  return { root, update };
}

function remove(takeoff, id) {
  const own = Object.entries(takeoff.document.decisions).filter(([, { symbol }]) => symbol === id);
  const paths = [...own.map(([key]) => ["decisions", key]), ["symbols", id]];
  takeoff.edit(
    "Remove a symbol",
    paths.map((path) => ({ path, new: null })),
  );
}

function symbolRow(workspace, id) {
  const { takeoff } = workspace;
  const [picture, total] = [el("img", { alt: "" }), el("b")];
  const choose = () => {
    workspace.choose(workspace.chosen === id ? null : id);
    if (workspace.review.order.value === "piles") workspace.review.show("piles"); // so that a key decides the first
  };
  const swatch = button(picture, choose, { class: "swatch" });
  const name = bind(el("input", { class: "grow", "aria-label": "Name" }), takeoff, "Rename", ["symbols", id, "name"]);
  const remover = button("✕", () => remove(takeoff, id), { class: "quiet", title: "Remove" });
  const settings = settingsOf(workspace, id);
  const root = el("div", { class: "symbol" }, el("div", { class: "row" }, swatch, name, total, remover), settings.root);
  const update = (symbol) => {
    const isOpen = workspace.current()?.id === id;
    name.sync();
    swatch.style.borderColor = symbol.tint ?? "";
    swatch.title = swatch.ariaLabel = `Review ${symbol.name}`;
    remover.ariaLabel = `Remove ${symbol.name}`;
    fill(total, symbol.tint ? symbol.total.toLocaleString("en") : "…");
    root.ariaCurrent = isOpen ? "true" : null;
    const opens = isOpen && settings.root.hidden;
    settings.root.hidden = !isOpen;
    if (isOpen) settings.update(symbol);
    if (opens) root.scrollIntoView({ block: "nearest" });
    picturesOf(takeoff, symbol.examples[0]).then(({ pictures: [png] }) => {
      if (png && picture.png !== png) Object.assign(picture, { png, src: base64Url(png, "image/png") });
    });
  };
  return { root, update };
}

export function symbolList(workspace) {
  const { root, show } = keyedList((id) => symbolRow(workspace, id));
  const update = () => {
    const totals = workspace.takeoff.totals((item) => item.symbol);
    show(workspace.takeoff.symbols().map((symbol) => ({ ...symbol, total: totals.get(symbol.id) ?? 0 })));
  };
  return { root, update };
}

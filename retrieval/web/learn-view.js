// In the Search tab: learn from the decisions so far, show further examples, and save the symbol.

import { attempt, chooseFiles, counted, download, el, fill, onKeys, upload } from "./frame.js";
import { learn, savedSymbol } from "./learning.js";
import { addSearchTool } from "./search-view.js";

/** A hit that becomes an example is cut out with this share of its longer side round it. */
const MARGIN = 0.08;

function regionOf({ drawing, page, box: [x0, y0, x1, y1] }) {
  const margin = MARGIN * Math.max(x1 - x0, y1 - y0);
  return { drawing, page, box: [x0 - margin, y0 - margin, x1 + margin, y1 + margin] };
}

addSearchTool((search) => {
  const status = el("p", { class: "muted" });
  const pictures = el("div", { class: "taught" });

  /** Learn, with any further examples, and search again. Give the saved symbol. */
  const teach = (...further) =>
    attempt("Learning…", async () => {
      const { example, bench } = search;
      const [symbol, warnings] = await learn([example, ...further], bench.decisions());
      if (example !== search.example) return; // another search was started meanwhile
      await search.run(symbol, { keepDecisions: true });
      if (warnings.length) fill(search.warnings, warnings.map((warning) => el("p", {}, warning)));
      return symbol;
    });

  async function save() {
    const symbol = await teach();
    const name = search.fields.name.value.trim();
    if (symbol) download(name ? `${name}.symbol` : symbol.name, symbol.content);
  }

  async function addFiles() {
    const files = await chooseFiles({ multiple: true });
    const given = files.length && (await attempt("Reading…", () => Promise.all(files.map(upload))));
    if (given) teach(...given);
  }

  function addSelected() {
    if (search.bench.selected) teach(regionOf(search.bench.selected));
    else fill(status, "Click a hit first.");
  }

  const improve = el("button", { onclick: () => teach() }, el("kbd", {}, "L"), "Learn");
  const root = el(
    "div",
    { class: "stack", hidden: true },
    el("div", { class: "row" }, improve, el("button", { onclick: save }, "Save symbol")),
    status,
    pictures,
    el(
      "div",
      { class: "row" },
      el("span", { class: "muted" }, "Show"),
      el("button", { onclick: addSelected, title: "The selected hit stands for the symbol too" }, "this hit too"),
      el("button", { onclick: addFiles, "aria-label": "Add an example from a file" }, "more…"),
    ),
  );
  onKeys(root, { l: () => improve.click() });

  search.onChange(() => {
    const saved = savedSymbol(search.example);
    const made = search.bench.decisions().length;
    root.hidden = !search.bench.review;
    improve.disabled = !made;
    fill(pictures, saved?.pictures.map((src) => el("img", { src, alt: "" }))).hidden = !saved;
    const known = saved && `Taught by ${counted(saved.pictures.length, "example")} and ${counted(saved.decisions.length, "decision")}.`;
    fill(status, known ?? (made ? `${counted(made, "decision")} to learn from.` : "Decide a few hits where the near misses begin, then learn."));
  });
  return root;
});

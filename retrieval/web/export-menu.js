// Hand on what a review counts, and save or load its decisions.

import { attempt, call, chooseFiles, download, el } from "./frame.js";

const FORMS = {
  ".pdf": "Marked-up sheets (PDF)",
  ".csv": "Hits (CSV)",
  ".counts.csv": "Counts by page (CSV)",
  ".json": "JSON",
  ".parquet": "Parquet",
  ".coco.json": "COCO",
};
/** These show or measure the pages, so they need the very commit that was searched. */
const FROM_PAGES = [".pdf", ".coco.json"];

const stemOf = ({ results }) => (results.length > 1 ? "count" : results[0].query.replace(/\.[a-z]+$/i, ""));

async function save(review, form) {
  const commit = FROM_PAGES.includes(form) ? review.commit : null;
  download(stemOf(review) + form, await call("export", { results: review.outcome(), form }, commit));
}

function saveDecisions(review) {
  const content = JSON.stringify({ threshold: review.threshold, decisions: review.saved() }, null, 1);
  download(`${stemOf(review)}.decisions.json`, new Blob([content]));
}

async function loadDecisions(review, file) {
  const saved = await new Response(file).json().catch(() => null);
  if (!Array.isArray(saved?.decisions))
    throw new Error(`${file.name} holds no decisions; choose a file from “Save decisions”.`);
  await review.apply(saved.decisions);
  if (typeof saved.threshold === "number") review.threshold = saved.threshold;
}

/** `reviewOf()` gives the present review; `onLoad()` is called once decisions have been loaded into it. */
export function exportMenu(reviewOf, onLoad) {
  const entry = (label, act) => el("button", { onclick: () => ((menu.open = false), act(reviewOf())) }, label);
  const load = async (review) => {
    for (const file of await chooseFiles()) await attempt("Loading decisions…", () => loadDecisions(review, file));
    onLoad();
  };
  const menu = el(
    "details",
    { class: "menu" },
    el("summary", { class: "primary" }, "Export"),
    el(
      "div",
      {},
      Object.entries(FORMS).map(([form, label]) =>
        entry(label, (review) => attempt("Exporting…", () => save(review, form))),
      ),
      el("hr"),
      entry("Save decisions", saveDecisions),
      entry("Load decisions…", load),
    ),
  );
  document.addEventListener("pointerdown", (event) => menu.contains(event.target) || (menu.open = false));
  return menu;
}

// The Search tab: an example, from a box or a file, and its hits. All that defines a search is in the URL.

import { Eraser } from "./eraser.js";
import { addView, attempt, call, chooseFiles, el, fill, isVisible, onFiles, remember, upload } from "./frame.js";
import { Workbench } from "./workbench.js";

const tools = [];

/** Add to the search panel the element that `make(search)` returns. */
export const addSearchTool = (make) => tools.push(make);

/** A short key for a long text. Browsers offer their own hashes only over HTTPS. */
function fingerprint(text) {
  let [one, other] = [1, 1];
  for (let at = 0; at < text.length; at++) {
    one = Math.imul(one ^ text.charCodeAt(at), 16777619);
    other = Math.imul(other, 131) + text.charCodeAt(at);
  }
  return `${one} ${other}`;
}

class Search {
  constructor(root) {
    Object.assign(this, { root, example: null, listeners: [] });
    const hint = [
      el("h2", {}, "Find a symbol"),
      el("p", {}, "Drag a box round one symbol on the page, or drop or paste a picture of it."),
      el("p", { class: "muted" }, "The wheel zooms; the right button pans."),
    ];
    this.bench = new Workbench(root, { onBox: (region) => this.run(region), hint });
    this.bench.onReview = () => (this.remember(), this.announce());
    const again = () => this.example && this.run(this.example, { keepDecisions: true });
    const field = (placeholder, onchange) => el("input", { placeholder, onchange });
    this.fields = {
      name: field("for the exports", () => (this.rename(), this.remember())),
      text: field("any; or such as S1 or R*", again),
      under: field("the whole archive", again),
    };
    this.eraser = new Eraser((strokes) => this.erase([...(this.example.erase ?? []), ...strokes]));
    this.picture = el("div", { class: "dropzone example" }, "No example yet");
    this.warnings = el("div", { class: "warnings" });
    const useFile = ([file]) =>
      file && attempt("Reading…", () => upload(file)).then((given) => given && this.run(given));
    this.restore = el("button", { hidden: true, onclick: () => this.erase([]) }, "Undo erasing");
    this.bench.panel.append(
      el(
        "div",
        { class: "row" },
        el("h2", {}, "Example"),
        this.restore,
        el("button", { onclick: () => chooseFiles().then(useFile) }, "File…"),
      ),
      this.picture,
      this.warnings,
      el(
        "div",
        { class: "fields" },
        Object.entries({ name: "Name", text: "Text", under: "Under" }).map(([name, label]) =>
          el("label", {}, el("span", {}, label), this.fields[name]),
        ),
      ),
      ...tools.map((make) => make(this)),
    );
    onFiles(root, useFile);
  }

  /** Call a function whenever there are new hits, or a decision. */
  onChange(listener) {
    this.listeners.push(listener);
  }

  announce() {
    for (const listener of this.listeners) listener();
  }

  state() {
    const filled = Object.entries(this.fields).filter(([, field]) => field.value.trim());
    const texts = Object.fromEntries(filled.map(([name, field]) => [name, field.value.trim()]));
    return { example: this.example ?? undefined, ...texts, threshold: this.bench.review?.threshold ?? undefined };
  }

  remember(step = false) {
    return !isVisible(this.root) || remember(this.state(), { step });
  }

  rename() {
    const [hits] = this.bench.review?.results ?? [];
    if (hits) hits.query = this.fields.name.value.trim() || this.query;
  }

  erase(strokes) {
    return this.run({ ...this.example, erase: strokes }, { keepDecisions: true });
  }

  async showExample(example) {
    const png = await call("preview", { example }).catch(() => null); // the search says what is wrong with it
    if (example !== this.example) return;
    fill(this.picture, png ? [this.eraser.root, el("span", {}, "Drag over stray lines to erase them")] : example.name);
    if (png) await this.eraser.show(png);
  }

  /** Search for an Upload or a Region. A new example starts afresh, unless it is to keep the decisions so far. */
  async run(example, { keepDecisions = false, linked = null } = {}) {
    const { review } = this.bench;
    const decisions = keepDecisions ? (review?.saved() ?? []) : [];
    const threshold = linked?.threshold ?? (keepDecisions ? review?.threshold : null) ?? null;
    if (!keepDecisions && !linked) this.fields.name.value = "";
    this.searching?.abort();
    const { signal } = (this.searching = new AbortController());
    this.example = example;
    this.restore.hidden = !example.erase?.length;
    this.bench.clear(el("p", { class: "working" }, "Searching…"));
    this.bench.outline(example.drawing ? [{ ...example, label: "example" }] : []);
    const isShareable = linked || this.remember(true);
    fill(this.warnings);
    this.showExample(example);
    this.announce();
    const { text, under } = this.state();
    await attempt("Searching…", async () => {
      const options = { near_misses: true, text, under };
      const hits = await call("search", { example, options }, null, signal).catch((error) => error);
      const all = text && hits.hits && [...new Set(hits.hits.flatMap((hit) => hit.text))];
      const words = all ? new Set(await call("matching_words", { words: all, pattern: text }).catch(() => all)) : null;
      if (signal.aborted) return;
      if (hits instanceof Error) {
        const retry = el("button", { onclick: () => this.run(example, { keepDecisions: true }) }, "Try again");
        return this.bench.clear(
          el("h2", {}, "The search failed"),
          el("p", { class: "failure", role: "alert" }, hits.message),
          retry,
        );
      }
      this.query = hits.query;
      const warnings = isShareable
        ? hits.warnings
        : [...hits.warnings, "This file is too large for a link; send it along."];
      fill(
        this.warnings,
        warnings.map((warning) => el("p", {}, warning)),
      );
      const key = fingerprint(JSON.stringify({ ...example, erase: undefined }));
      await this.bench.show([hits], { key, decisions, threshold, words });
      this.rename();
      this.remember();
      if (!example.drawing && !keepDecisions && hits.hits.length) this.bench.reveal({ ...hits.hits[0], box: null });
    });
    this.announce();
  }

  open(state) {
    if (state.show) this.bench.reveal(state.show);
    if (JSON.stringify(state) === JSON.stringify(this.state())) return;
    for (const [name, field] of Object.entries(this.fields)) field.value = state[name] ?? "";
    if (state.example) {
      if (state.example.drawing) this.bench.reveal(state.example);
      this.run(state.example, { linked: state });
    } else {
      this.searching?.abort();
      this.example = null;
      fill(this.picture, "No example yet");
      fill(this.warnings);
      this.restore.hidden = true;
      this.bench.clear();
      this.bench.outline(state.show?.box ? [state.show] : []);
      this.announce();
    }
  }
}

addView({ name: "search", title: "Search", order: 10, mount: (root) => new Search(root) });

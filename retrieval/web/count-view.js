// The Count tab: a legend, from files or from a sheet, and its take-off. The legend is in the URL.

import { showTable } from "./count-table.js";
import { addView, attempt, base64Url, call, chooseFiles, colour, counted, download, el, fill, isVisible, onFiles, pageName, remember, upload } from "./frame.js";
import { learn, savedSymbol } from "./learning.js";
import { Workbench } from "./workbench.js";

const LEFT_OUT = "#5f6b78";
const LEAVE_OUT_FILE = "leave-out.json";
const BOX_USES = {
  split: "splits a legend",
  add: "adds one symbol",
  leave: "is left out here",
  leaveAll: "is left out on all pages",
};

const stemOf = (name) => name.replace(/\.[^.]*$/, "");

/** The URLs of the examples' pictures, as promises. */
const pictures = new WeakMap();

function pictureOf(example) {
  if (!pictures.has(example)) {
    const saved = savedSymbol(example)?.pictures[0];
    pictures.set(example, saved ? Promise.resolve(saved) : call("preview", { example }).then((png) => base64Url(png, "image/png")));
  }
  return pictures.get(example);
}

class Count {
  constructor(root) {
    Object.assign(this, { root, entries: [], areas: [] });
    const hint = [
      el("h2", {}, "Count a whole legend"),
      el("p", {}, "Drag a box round the legend on a sheet, or drop one picture for each symbol."),
      el("p", {}, "Correct the names, leave out what is not to be counted, and press Count."),
    ];
    this.bench = new Workbench(root, { onBox: (region) => this.useBox(region), hint });
    this.bench.onReview = () => this.showState();
    this.use = el("select", { "aria-label": "What a box does" }, Object.entries(BOX_USES).map(([value, label]) => el("option", { value }, label)));
    this.under = el("input", { placeholder: "the whole archive", onchange: () => this.changed() });
    this.strict = el("input", { type: "checkbox", onchange: () => this.changed() });
    this.list = el("div", { class: "entries" });
    this.warnings = el("div", { class: "warnings stack" });
    this.start = el("button", { class: "primary", onclick: () => this.count() }, "Count");
    this.table = el("button", { onclick: () => showTable(root, this.bench.review) }, "Table");
    this.improve = el("button", { title: "Learn from your decisions, and count again", onclick: () => this.learn() }, "Learn");
    const choose = (label, how) => el("button", { onclick: () => chooseFiles(how).then((files) => this.addFiles(files)) }, label);
    this.bench.panel.append(
      el("div", { class: "row" }, el("h2", {}, "Legend"), choose("Files…", { multiple: true }), choose("Folder…", { folder: true })),
      el("div", { class: "fields" }, el("label", {}, el("span", {}, "A box"), this.use), el("label", {}, el("span", {}, "Under"), this.under)),
      el("label", { class: "muted", title: "Count only places where a search accepts a symbol" }, this.strict, " Strict: skip doubtful places"),
      el("div", { class: "row" }, this.start, this.table, this.improve),
      this.warnings,
      this.list,
    );
    onFiles(root, (files) => this.addFiles(files));
    this.showLegend();
  }

  state() {
    const { entries, areas } = this;
    return entries.length || areas.length ? { entries, areas, under: this.under.value.trim() || undefined, strict: this.strict.checked } : {};
  }

  names() {
    return [...new Set(this.entries.map(({ name }) => name))];
  }

  warn(warnings) {
    fill(this.warnings, warnings.map((warning) => el("p", {}, warning)));
  }

  /** The legend is another, so the counts no longer hold. */
  changed(warnings = []) {
    this.ticket = null;
    this.bench.clear();
    const isKept = !isVisible(this.root) || remember(this.state());
    this.warn(isKept ? warnings : [...warnings, "These files are too large for a link, and a reload will lose them."]);
    this.showLegend();
  }

  freeName(wanted) {
    let [name, number] = [wanted, 1];
    while (this.names().includes(name)) name = `${wanted} (${++number})`;
    return name;
  }

  async useBox(region) {
    const { drawing, page, box } = region;
    let warnings = [];
    if (this.use.value === "split") {
      const legend = await attempt("Splitting the legend…", () => call("split_legend", { sheet: region }));
      if (!legend) return;
      for (const entry of legend.entries) this.entries.push({ ...entry, name: this.freeName(entry.name), drawing, page });
      this.areas.push(...legend.leave_out);
      this.use.value = "add";
      warnings = legend.warnings;
    } else if (this.use.value === "add") {
      this.entries.push({ name: this.freeName("symbol"), example: region, ...region });
    } else {
      this.areas.push(this.use.value === "leave" ? { drawing, page, box } : { box });
    }
    this.changed(warnings);
  }

  async addFiles(files) {
    const warnings = [];
    const taught = new Set(files.filter(({ name }) => name.toLowerCase().endsWith(".symbol")).map(({ name }) => stemOf(name)));
    await attempt("Reading…", async () => {
      for (const file of files.filter(({ name }) => !name.startsWith(".")).sort((one, other) => one.name.localeCompare(other.name))) {
        try {
          if (file.name === LEAVE_OUT_FILE) {
            this.areas.push(...JSON.parse(await file.text()));
            continue;
          }
          const example = await upload(file);
          await pictureOf(example);
          if (taught.has(stemOf(file.name)) && !savedSymbol(example)) warnings.push(`${file.name} is passed over for its saved symbol.`);
          else this.entries.push({ name: stemOf(file.name), example });
        } catch (error) {
          warnings.push(`Not counted: ${error.message.includes(file.name) ? "" : `${file.name}: `}${error.message}`);
        }
      }
    });
    if (files.length) this.changed(warnings);
  }

  remover(items, item, label) {
    const onclick = () => (items.splice(items.indexOf(item), 1), this.changed());
    return el("button", { "aria-label": `Remove ${label}`, title: "Remove", onclick }, "✕");
  }

  entryRow(entry) {
    const style = { borderColor: colour(this.names().indexOf(entry.name)) };
    const picture = el("img", { alt: "", style, onclick: () => entry.drawing && this.bench.reveal(entry) });
    pictureOf(entry.example).then((url) => (picture.src = url), () => {}); // the count says what is wrong with it
    const rename = () => ((entry.name = field.value.trim() || entry.name), this.changed());
    const field = el("input", { value: entry.name, "aria-label": "Name", title: "Examples of one name are one symbol", onchange: rename });
    const onclick = () => download(`${entry.name}.symbol`, entry.example.content);
    const save = savedSymbol(entry.example) && el("button", { "aria-label": `Save ${entry.name}`, title: "Save what was learned", onclick }, "↓");
    return el("div", { class: "row" }, picture, field, save, this.remover(this.entries, entry, entry.name));
  }

  areaRow(area) {
    const label = `Left out on ${!area.drawing ? "all pages" : area.page ? pageName(area) : area.drawing}`;
    return el("div", { class: "row" }, el("span", { class: "muted" }, label), this.remover(this.areas, area, label));
  }

  showLegend() {
    const rows = [this.entries.map((entry) => this.entryRow(entry)), this.areas.map((area) => this.areaRow(area))];
    fill(this.list, rows, !this.entries.length && el("div", { class: "dropzone" }, "No symbols yet"));
    const names = this.names();
    this.bench.outline([
      ...this.areas.map((area) => ({ ...area, label: "left out", colour: LEFT_OUT })),
      ...this.entries.filter(({ drawing }) => drawing).map(({ drawing, page, box, name }) => ({ drawing, page, box, colour: colour(names.indexOf(name)) })),
    ]);
    this.showState();
  }

  showState() {
    this.start.disabled = !this.entries.length;
    this.table.disabled = !this.bench.review;
    this.improve.disabled = !this.bench.decisions().length;
  }

  async count() {
    const ticket = (this.ticket = {});
    const { under, strict } = this.state();
    const legend = { entries: this.entries.map(({ name, example }) => ({ name, example })), leave_out: this.areas };
    this.bench.clear(el("p", { class: "working" }, `Counting ${counted(this.names().length, "symbol")}…`));
    this.showState();
    await attempt("Counting…", async () => {
      const takeoff = await call("count", { legend, under, strict, near_misses: true }).catch((error) => error);
      if (ticket !== this.ticket) return;
      if (takeoff instanceof Error) {
        return this.bench.clear(el("h2", {}, "The count failed"), el("p", { class: "failure", role: "alert" }, takeoff.message));
      }
      this.warn(takeoff.warnings);
      await this.bench.show(takeoff.hits, { key: this.names().length > 1 ? "count" : `count ${this.names()[0]}` });
    });
    this.showState();
  }

  /** Put a saved symbol in place of the examples of each name that has decisions. */
  async learn() {
    const decisions = this.bench.decisions();
    const isDone = await attempt("Learning…", async () => {
      for (const name of new Set(decisions.map(({ query }) => query))) {
        const own = this.entries.filter((entry) => entry.name === name);
        const [example] = await learn(own.map((entry) => entry.example), decisions.filter(({ query }) => query === name));
        own[0].example = example;
        this.entries = this.entries.filter((entry) => entry === own[0] || !own.includes(entry));
      }
      return true;
    });
    if (!isDone) return;
    this.changed();
    await this.count();
  }

  async open(state) {
    if (JSON.stringify(state) === JSON.stringify(this.state())) return;
    [this.entries, this.areas] = [state.entries ?? [], state.areas ?? []];
    [this.under.value, this.strict.checked] = [state.under ?? "", state.strict ?? false];
    this.changed();
    if (this.entries.length) await this.count();
  }
}

addView({ name: "count", title: "Count", order: 20, stylesheet: "count.css", mount: (root) => new Count(root) });

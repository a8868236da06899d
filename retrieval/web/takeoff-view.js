// The Take-off tab: the symbols and zones, the sheet, and the hits under review. A search is a take-off of one symbol.

import { bind, labelled } from "./fields.js";
import {
  addView,
  attempt,
  busy,
  button,
  chooseFiles,
  complain,
  el,
  fill,
  go,
  isVisible,
  onFiles,
  onKeys,
  remember,
  upload,
} from "./frame.js";
import { additionOf } from "./links.js";
import { Review } from "./review.js";
import { Sheet } from "./sheet.js";
import { symbolList } from "./symbol-list.js";
import { takeoffList } from "./takeoff-list.js";
import { newId, Takeoff } from "./takeoff.js";
import { zoneList } from "./zone-list.js";

class Workspace {
  constructor(root) {
    /** `chosen` is the id of the symbol under review, or null for all; `selected` is an item. */
    Object.assign(this, { root, takeoff: null, chosen: null, selected: null, sheet: new Sheet(this) });
    [this.panel, this.side] = [el("div", { class: "panel stack" }), el("aside")];
    root.classList.add("workspace");
    fill(root, el("aside", {}, this.panel, this.sheet.pages.root), this.sheet.viewer.root, this.side);
    onFiles(root, (files) => this.addFiles(files));
    const step = (route) => () => this.takeoff.send(route);
    const undo = (event) => step(event.shiftKey ? "redo" : "undo")();
    onKeys(root, { u: undo, "Ctrl+z": undo, "Ctrl+y": step("redo") });
  }

  /** Show the take-off of an id, or a new one, which the node keeps from its first edit. */
  async open(link) {
    if (link.id && link.id === this.takeoff?.id) return void (this.opening = null);
    const opening = (this.opening = {});
    const onChange = () => takeoff === this.takeoff && this.update();
    const takeoff = await busy("Opening…", () => Takeoff.open(link.id ?? newId(), onChange)).catch((error) => error);
    if (opening !== this.opening) return;
    this.opening = null;
    if (link.id && (takeoff.status === 400 || takeoff.state?.revision === 0)) {
      remember(null);
      await this.open({});
      return complain("This node has no take-off of that link. Check that the link is whole, and is for this node.");
    }
    if (takeoff instanceof Error) return complain(takeoff.message);
    if (this.takeoff) this.takeoff.isClosed = true;
    Object.assign(this, { takeoff, chosen: null, selected: null, outcome: null, start: null, hasOpenedPage: false });
    this.review = new Review(this);
    this.makePanel();
    this.update();
    takeoff.follow();
    const addition = additionOf(link);
    if (addition) this.add("Open a link", addition);
    else if (!link.id && isVisible(this.root)) remember(null);
  }

  makePanel() {
    const { takeoff } = this;
    const field = (placeholder, label, key, empty) => bind(el("input", { placeholder }), takeoff, label, [key], empty);
    const name = Object.assign(field("Name this take-off", "Rename the take-off", "name", ""), { className: "grow" });
    const text = field("any; or such as S1 or R*", "Change the text", "text", null);
    const under = field("the whole archive", "Change the folder", "under", null);
    const step = (label, route) => button(label, () => takeoff.send(route));
    const shelve = (label, title, values) => {
      const changes = Object.entries(values).map(([key, value]) => ({ path: [key], new: value }));
      return button(label, () => takeoff.edit(label, changes), { class: "quiet", title });
    };
    const choose = (label, how) => button(label, async () => this.addFiles(await chooseFiles(how)));
    Object.assign(this, {
      fields: [name, text, under],
      lists: [symbolList(this), zoneList(this)],
      undo: step("Undo", "undo"),
      redo: step("Redo", "redo"),
      saving: el("span", { class: "saving grow muted", role: "status" }),
      archive: shelve("Archive", "Keep it, but fold it away in the list", { archived: true }),
      delete: shelve("Delete", "It can be restored for some weeks", { deleted: true }),
      restore: shelve("Restore", "Put it back in the list", { archived: false, deleted: false }),
    });
    fill(
      this.panel,
      el(
        "div",
        { class: "row" },
        name,
        button("New", () => go("takeoff"), { title: "Begin another take-off, or open one" }),
      ),
      el("div", { class: "row steps" }, this.undo, this.redo, this.saving),
      el(
        "div",
        { class: "row" },
        el("h2", {}, "Symbols"),
        choose("Files…", { multiple: true }),
        choose("Folder…", { folder: true }),
      ),
      this.lists.map((list) => list.root),
      el("div", { class: "fields" }, labelled("Text", text), labelled("Under", under)),
      el("div", { class: "row shelves" }, this.archive, this.restore, this.delete),
    );
  }

  /** The symbol that is being worked on: the chosen one, or the only one. */
  current() {
    const symbols = this.takeoff.symbols();
    return symbols.length === 1 ? symbols[0] : symbols.find(({ id }) => id === this.chosen);
  }

  choose(id) {
    Object.assign(this, { chosen: id, selected: null });
    this.review.crops.root.scrollTop = 0;
    this.update();
  }

  /** Select an item, and bring it into view unless it was picked on the sheet. */
  select(item, { isPicked = false } = {}) {
    if (!item) return;
    Object.assign(this, { selected: item, isPicked });
    this.update();
    this.review.crops.scrollTo(item);
    if (!isPicked) this.sheet.reveal(item);
  }

  /** Send a request that the node must work on, and keep what it says. */
  async perform(label, route, fields) {
    const { takeoff } = this;
    const outcome = await busy(label, () => takeoff.send(route, fields));
    if (outcome && takeoff === this.takeoff) this.outcome = outcome;
    this.update();
    return outcome;
  }

  async add(label, fields) {
    const before = this.takeoff.document.symbols;
    const outcome = await this.perform("Adding…", "add", { label, ...fields });
    const added = this.takeoff.symbols().filter(({ id }) => !before[id]);
    if (outcome && added.length) this.choose(added.length === 1 ? added[0].id : null);
    return outcome;
  }

  async addFiles(files, into = null) {
    const read = async (file) => ({ ...(await upload(file)), name: file.webkitRelativePath || file.name });
    const given = files.length && (await attempt("Reading…", () => Promise.all(files.map(read))));
    if (given) this.add("Add files", { files: given, into });
  }

  /** The symbols under review that have decisions on their hits. */
  teachable() {
    const decided = this.takeoff.standing().filter((item) => !item.mark && this.takeoff.verdict(item) !== null);
    return [...new Set(decided.map(({ symbol }) => symbol))].filter((id) => (this.chosen ?? id) === id);
  }

  learn() {
    return this.perform("Learning…", "learn", { symbols: this.teachable() });
  }

  showSaving() {
    const { state, pending, trouble, document } = this.takeoff;
    for (const step of ["undo", "redo"]) {
      const key = step === "undo" ? "U" : "Shift+U";
      Object.assign(this[step], { disabled: !state[step], title: state[step] ? `${state[step]} (${key})` : "" });
    }
    fill(this.saving, trouble ? "Not saved yet" : pending.length ? "Saving…" : state.revision > 0 && "Saved");
    this.saving.classList.toggle("failure", Boolean(trouble));
    if (trouble !== this.trouble && (trouble || this.trouble))
      complain(trouble && `${trouble} Keep this tab open: your changes are sent as soon as that works.`);
    this.trouble = trouble;
    this.restore.hidden = !document.archived && !document.deleted;
    this.archive.hidden = !state.revision || !this.restore.hidden;
    this.delete.hidden = !state.revision || document.deleted;
  }

  /** A take-off opens on a page that has hits. */
  openPage() {
    const hits = this.takeoff.standing().filter((item) => this.takeoff.counts(item));
    if (this.hasOpenedPage || !hits.length) return;
    this.hasOpenedPage = true;
    if (!hits.some((item) => this.sheet.isOpen(item))) this.sheet.reveal({ ...hits[0], box: null });
  }

  update() {
    const { takeoff } = this;
    if (!takeoff) return;
    if (!takeoff.document.symbols[this.chosen]) this.chosen = null;
    const needsLink = takeoff.state.revision && !this.opening && !location.hash.endsWith(takeoff.id);
    if (needsLink && isVisible(this.root)) remember(takeoff.id);
    this.showSaving();
    for (const field of this.fields) field.sync();
    for (const list of this.lists) list.update();
    const shown = takeoff.symbols().length ? this.review.root : (this.start ??= takeoffList());
    if (this.side.firstChild !== shown) fill(this.side, shown);
    if (shown === this.review.root) this.review.update();
    this.sheet.update();
    this.openPage();
  }
}

addView({
  name: "takeoff",
  title: "Take-off",
  order: 10,
  stylesheet: "takeoff.css",
  mount: (root) => new Workspace(root),
});

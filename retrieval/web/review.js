// The hits of a take-off as crops, in some order, with the threshold and the keys that decide them.

import { showTable } from "./count-table.js";
import { Crops } from "./crops.js";
import { exportMenu } from "./export-menu.js";
import { options, refill } from "./fields.js";
import { attempt, button, counted, cropUrl, el, fill, node, onKeys, pageKey, pageName } from "./frame.js";
import { noticesOf } from "./notices.js";
import { colourOf } from "./sheet.js";

/** Groups by text beyond this many are summed up in one line. */
const MOST_GROUPS = 12;
const ORDERS = { best: "Best first", piles: "Piles", doubtful: "Doubtful", decided: "Decided", changes: "Changes" };

export class Review {
  constructor(workspace) {
    /** `word` narrows the crops to one group by text; `piles` are lists of ids; `changes` is a notice's sections. */
    Object.assign(this, { workspace, takeoff: workspace.takeoff, word: null, piles: null, changes: null });
    this.crops = new Crops(
      (item) => this.makeCard(item),
      (card, item) => this.updateCard(card, item),
    );
    this.root = el("div", { class: "results" }, this.makeControls(), this.crops.root, this.makeKeys());
  }

  makeControls() {
    const { workspace } = this;
    [this.total, this.level, this.decided] = [
      el("h2", { class: "total" }),
      el("output"),
      el("span", { class: "muted" }),
    ];
    [this.groups, this.notices] = [el("div", { class: "groups" }), el("div", { class: "warnings notices stack" })];
    this.slider = el("input", {
      type: "range",
      min: node.thresholds.near_miss,
      max: 1,
      step: 0.01,
      oninput: () => this.slide(),
      onchange: () => this.setThreshold(),
      onpointerup: () => this.setThreshold(), // there is no change if it ends where it began
    });
    this.order = el("select", { "aria-label": "Order", onchange: () => this.show(this.order.value) }, options(ORDERS));
    this.oneSheet = el("input", { type: "checkbox", onchange: () => workspace.update() });
    this.everySymbol = button("", () => workspace.choose(null), { class: "chip", title: "Show all symbols" });
    this.doubts = button("", () => this.show("doubtful"), { class: "link", title: "Undecided, and not sure" });
    const table = button("Table", () => showTable(this.root, this.takeoff));
    return el(
      "div",
      { class: "stack controls" },
      el("div", { class: "row" }, this.total, table, exportMenu(this.takeoff)),
      el("div", { class: "row progress" }, this.doubts, this.decided),
      this.notices,
      el("label", { class: "row" }, "Threshold", this.slider, this.level),
      el("div", { class: "row wrap" }, this.order, el("label", {}, this.oneSheet, "This sheet"), this.everySymbol),
      this.groups,
    );
  }

  makeKeys() {
    const move = (places, rows) => () =>
      this.workspace.select(this.crops.neighbour(this.workspace.selected, places, rows));
    const decide = (accepted) => (event) => event.repeat || this.decide(accepted, event.shiftKey);
    const key = (letter, label, act) => button([el("kbd", {}, letter), el("span", {}, label)], act);
    [this.accept, this.reject] = [key("A", "Accept", decide(true)), key("R", "Reject", decide(false))];
    this.learn = Object.assign(
      key("L", "Learn", () => this.workspace.learn()),
      { title: "Correct the search by your decisions" },
    );
    this.mover = el("select", { class: "grow", "aria-label": "Move to", onchange: () => this.move() });
    const keys = {
      ArrowLeft: move(-1, 0),
      ArrowRight: move(1, 0),
      ArrowUp: move(0, -1),
      ArrowDown: move(0, 1),
      a: decide(true),
      r: decide(false),
      l: () => this.learn.click(),
      p: () => this.show(this.order.value === "piles" ? "best" : "piles"),
    };
    const root = el("div", { class: "row wrap keys" }, this.accept, this.reject, this.learn, this.mover);
    onKeys(root, keys);
    return root;
  }

  /** The threshold is that of the chosen symbol, or of all. While the slider is held, nothing is saved. */
  thresholds() {
    const symbols = this.takeoff.symbols().filter(({ id }) => (this.workspace.chosen ?? id) === id);
    return new Map(symbols.map(({ id, threshold }) => [id, threshold]));
  }

  slide() {
    this.held ??= this.thresholds();
    for (const id of this.held.keys()) this.takeoff.document.symbols[id].threshold = Number(this.slider.value);
    this.workspace.update();
  }

  setThreshold() {
    if (!this.held) return;
    const [before, value] = [[...this.held], Number(this.slider.value)];
    this.held = null;
    this.takeoff.edit(
      "Move the threshold",
      before.map(([id, old]) => ({ path: ["symbols", id, "threshold"], old, new: value })),
    );
  }

  /** Show the crops in one of the ORDERS, from the first. */
  async show(order, changes = this.changes) {
    Object.assign(this, { changes, piles: null });
    this.order.value = order;
    this.order.blur();
    this.workspace.selected = null;
    this.crops.root.scrollTop = 0;
    this.workspace.update();
    await this.piling;
    if (order !== "best") this.workspace.select(this.crops.neighbour(null));
  }

  /** Piles stay as they are while they are decided. They are made anew when there are hits that they lack. */
  pileSections(items) {
    const { takeoff } = this;
    const open = new Map(items.filter((item) => takeoff.verdict(item) === null).map((item) => [item.id, item]));
    const piled = new Set(this.piles?.flat());
    const basis = JSON.stringify([...this.thresholds()]);
    const isOutdated = !this.piles || this.basis !== basis || [...open.keys()].some((id) => !piled.has(id));
    if (isOutdated && !this.piling && !this.held && this.piledFor !== (this.piles && takeoff.tally)) {
      const make = () => takeoff.saved().then(() => takeoff.ask("/piles", {}));
      this.piledFor = takeoff.tally;
      this.piling = attempt("Making piles…", make).then((piles) => {
        Object.assign(this, { piles: piles ?? [], basis, piling: null });
        this.workspace.update();
      });
    }
    const piles = (this.piles ?? [])
      .map((ids) => ids.map((id) => open.get(id)).filter(Boolean))
      .filter((pile) => pile.length);
    const sections = piles.map((pile, at) => {
      const kind = counted(pile.length, takeoff.passes(pile[0]) ? "hit" : "near miss");
      return { heading: `Pile ${at + 1} of ${piles.length}: ${kind} of ${this.nameOf(pile[0])}`, items: pile };
    });
    return sections.length
      ? sections
      : [{ heading: this.piling ? "Making piles…" : "Everything here is decided", items: [] }];
  }

  isDoubtful(item) {
    return this.takeoff.verdict(item) === null && item.score < this.takeoff.tally.sure;
  }

  sections(items) {
    const { takeoff } = this;
    const section = (heading, fits) => ({ heading, items: items.filter(fits) });
    const hits = (fits, heading) => [
      section(heading, (item) => fits(item) && takeoff.passes(item)),
      section("Near misses count only if you accept them", (item) => fits(item) && !takeoff.passes(item)),
    ];
    const ways = {
      best: () => hits(() => true, "Hits"),
      doubtful: () => hits((item) => this.isDoubtful(item), "Counted, but not sure"),
      decided: () =>
        [true, false].map((way) =>
          section(way ? "Accepted or added" : "Rejected", (item) => takeoff.verdict(item) === way),
        ),
      changes: () =>
        this.changes.map(({ heading, items }) => ({ heading, items: items.filter((item) => this.nameOf(item)) })),
    };
    if (this.order.value === "piles") return this.pileSections(items);
    const filled = ways[this.order.value]().filter((section) => section.items.length);
    return filled.length ? filled : [{ heading: "Nothing to show here", items: [] }];
  }

  /** The items that a decision would be about: the selected one, or all of its pile unless it was picked on the sheet. */
  targets(isAlone = false) {
    const { selected } = this.workspace;
    const pile = this.crops.sections.find(({ items }) => items.includes(selected))?.items;
    if (!selected?.decision) return [];
    return this.order.value === "piles" && pile && !isAlone && !this.workspace.isPicked ? pile : [selected];
  }

  /** Make an edit about some of the crops, and go on to the next. */
  settle(items, edit) {
    const all = this.crops.sections.flatMap((section) => section.items);
    const at = all.indexOf(items.at(-1));
    edit();
    if (at >= 0) this.workspace.select(all[at + 1]);
  }

  decide(accepted, isAlone) {
    const [{ takeoff }, items] = [this, this.targets(isAlone)];
    if (!items.length) return;
    const label = `${accepted ? "Accept" : "Reject"} ${counted(items.length, "hit")}`;
    this.settle(items, () =>
      takeoff.edit(
        label,
        items.map((item) => takeoff.deciding(item, accepted)),
      ),
    );
  }

  move() {
    const [symbol, items] = [this.mover.value, this.targets()];
    this.mover.value = "";
    this.mover.blur();
    this.settle(items, () => this.takeoff.assign(items, symbol));
  }

  nameOf(item) {
    return this.takeoff.document.symbols[item.symbol]?.name;
  }

  makeCard(item) {
    const card = button([el("img", { alt: "", draggable: "false" }), el("span")], () => this.workspace.select(item));
    return Object.assign(card, { className: "crop", tabIndex: -1 });
  }

  updateCard(card, item) {
    const [{ takeoff }, [picture, caption]] = [this, card.children];
    const score = item.mark ? "added" : item.decision ? (Math.floor(item.score * 100 + 1e-6) / 100).toFixed(2) : "gone";
    const label = this.workspace.current() ? item.word : this.nameOf(item);
    if (picture.getAttribute("src") !== cropUrl(item)) picture.src = cropUrl(item);
    refill(caption, [score, label], () => [el("b", {}, score), " ", label]);
    card.title = [this.nameOf(item), pageName(item), item.word, item.zone].filter(Boolean).join("\n");
    card.style.borderColor = colourOf(takeoff, item);
    card.ariaCurrent = item === this.workspace.selected ? "true" : null;
    const counts = Boolean(this.nameOf(item)) && takeoff.counts(item);
    Object.assign(card.dataset, { decision: takeoff.verdict(item) ?? "", counts, chosen: this.chosen?.has(item) });
  }

  /** Chips that count by text. Each narrows the crops to its own, but never the count or an export. */
  showGroups(items) {
    const all = this.workspace.current() ? [...this.takeoff.totals((item) => item.word, items)] : [];
    const groups = all.some(([word]) => word) ? all.sort((one, other) => other[1] - one[1]) : [];
    const shown = groups.slice(0, MOST_GROUPS);
    if (!shown.some(([word]) => word === this.word)) this.word = null;
    const chip = ([word, count]) => {
      const narrow = () => {
        this.word = word === this.word ? null : word;
        this.workspace.update();
      };
      const attributes = { class: "chip", "aria-pressed": String(word === this.word), title: "Show only these" };
      return button([word || "no text", el("b", {}, ` × ${count}`)], narrow, attributes);
    };
    const rest = groups.length - shown.length;
    refill(this.groups, [shown, rest, this.word], () => [
      shown.map(chip),
      rest > 0 && `and ${counted(rest, "other text")}`,
    ]);
  }

  showTotals(items) {
    const { takeoff } = this;
    const counts = takeoff.totals(pageKey, items);
    const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
    const none =
      takeoff.tally.revision === takeoff.state.revision ? "No hits" : takeoff.failure ? "No count" : "Counting…";
    fill(this.total, total ? `${counted(total, "hit")} on ${counted(counts.size, "page")}` : none);
    const decided = (way) => items.filter((item) => takeoff.verdict(item) === way).length;
    fill(this.decided, decided(null) < items.length && `Accepted ${decided(true)}, rejected ${decided(false)}`);
    const doubtful = items.filter((item) => this.isDoubtful(item)).length;
    refill(this.doubts, doubtful, () => `${doubtful.toLocaleString("en")} doubtful`);
    this.doubts.hidden = !doubtful;
    const levels = [...new Set(this.thresholds().values())];
    if (!this.held) this.slider.value = levels[0];
    this.level.value = levels.length === 1 ? levels[0].toFixed(2) : "various";
  }

  update() {
    const { takeoff, workspace } = this;
    const [items, symbols] = [takeoff.standing(), takeoff.symbols()];
    const own = items.filter((item) => (workspace.chosen ?? item.symbol) === item.symbol);
    const here = own.filter((item) => !this.oneSheet.checked || workspace.sheet.isOpen(item));
    this.showTotals(items);
    this.showGroups(here);
    const notices = noticesOf(workspace);
    const line = ([text, actions = {}]) =>
      el(
        "p",
        {},
        text,
        Object.entries(actions).map(([label, act]) => button(label, act, { class: "link" })),
      );
    refill(this.notices, [notices, takeoff.tally.revision], () => notices.map(line));
    refill(this.everySymbol, workspace.current()?.name, () => `Only ${workspace.current()?.name} ✕`);
    this.everySymbol.hidden = !workspace.chosen || symbols.length < 2;
    this.order.querySelector("[value=changes]").hidden = !this.changes;
    this.crops.sections = this.sections(here.filter((item) => (this.word ?? item.word) === item.word));
    const isShown = this.crops.sections.some((section) => section.items.includes(workspace.selected));
    if (!isShown && !(items.includes(workspace.selected) && workspace.isPicked)) workspace.selected = null;
    this.chosen = new Set(this.targets());
    this.crops.show(this.crops.sections);
    const names = { "": "Move to…", ...Object.fromEntries(symbols.map(({ id, name }) => [id, name])) };
    refill(this.mover, names, () => options(names));
    this.mover.hidden = symbols.length < 2;
    for (const control of [this.accept, this.reject, this.mover]) control.disabled = !this.chosen.size;
    const many = this.chosen.size > 1 ? ` ${this.chosen.size}` : "";
    refill(this.accept.lastChild, many, () => `Accept${many}`);
    refill(this.reject.lastChild, many, () => `Reject${many}`);
    this.learn.disabled = !workspace.teachable().length;
  }
}

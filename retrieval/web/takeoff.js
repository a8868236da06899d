// One take-off, kept in step with the node. An edit shows at once, and is sent until the node has it.

import { busy, complain, node, readInfo, request } from "./frame.js";

/** Milliseconds between looks for others' edits and for a new commit, and between attempts to save. */
const INTERVAL = 1500;
/** No answer, or a proxy's or a busy node's. */
const PASSING_FAULTS = [0, 502, 503, 504];
/** An upload that is too large may look like a lost connection, and must not hold up later edits for ever. */
const ADD_ATTEMPTS = 4;
const NO_TALLY = {
  items: [],
  colours: {},
  zones: {},
  legends: [],
  digests: {},
  progress: [0, 0],
  revised: {},
  unplaced: [],
  warnings: [],
};

const pause = () => new Promise((resolve) => setTimeout(resolve, INTERVAL));

export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(10))].map((byte) => (byte % 36).toString(36)).join("");

/** Undo takes back this tab's edits, also after a reload. */
const editor = (sessionStorage["symspot editor"] ??= newId());

const unsaved = new Set();
addEventListener("beforeunload", (event) => {
  document.activeElement.blur(); // what is being typed becomes an edit
  if (unsaved.size) event.preventDefault();
});

export const valueAt = (fields, path) => path.reduce((holder, key) => holder?.[key], fields) ?? null;

export class Takeoff {
  /** `onChange()` is called whenever the document, the count or the state of saving is another. */
  static async open(id, onChange) {
    const takeoff = Object.assign(new Takeoff(), { id, onChange, pending: [], tally: NO_TALLY, items: [] });
    await takeoff.read();
    return takeoff;
  }

  ask(route, body) {
    return request(`takeoffs/${this.id}${route}`, body);
  }

  async read() {
    this.adopt(await this.ask(`?editor=${editor}`));
  }

  /** The document is the node's, with the edits that are on their way. */
  adopt(state = this.state) {
    if (state.revision >= (this.state?.revision ?? 0)) this.state = state;
    this.document = structuredClone(this.state.document);
    for (const { path, new: value } of this.pending.flatMap(({ body }) => body.changes ?? [])) {
      const holder = valueAt(this.document, path.slice(0, -1)) ?? {};
      if (value === null) delete holder[path.at(-1)];
      else holder[path.at(-1)] = structuredClone(value);
    }
  }

  /** Make changes, each `{path, new}`. `old` is what the user saw there; by default what is there now. */
  edit(label, changes) {
    const whole = changes.map((change) => ({ old: valueAt(this.document, change.path), ...change }));
    return this.send("edit", { label, changes: whole });
  }

  /** Send a request after those before it. Give its outcome, or undefined once the banner has its refusal. */
  send(route, fields = {}) {
    complain();
    return new Promise((resolve) => {
      this.pending.push({
        route,
        body: { id: newId(), editor, ...fields },
        resolve,
        attempts: route === "add" ? ADD_ATTEMPTS : Infinity,
      });
      this.adopt();
      this.onChange();
      if (!unsaved.has(this)) this.flush();
    });
  }

  async flush() {
    unsaved.add(this);
    while (this.pending.length) {
      const [sent] = this.pending;
      const { route, body, resolve } = sent;
      const outcome = await this.ask(`/${route}`, body).catch((error) => error);
      const isRefused = outcome instanceof Error;
      const passes = PASSING_FAULTS.includes(outcome.status) || (outcome.status === 500 && route === "edit");
      this.trouble = isRefused && passes && --sent.attempts > 0 ? outcome.message : null;
      if (this.trouble) {
        this.onChange();
        await pause();
        continue;
      }
      if (isRefused) await this.read().catch(() => {}); // the next look will
      this.pending.shift();
      this.adopt(outcome.state);
      if (isRefused) complain(outcome.message);
      this.onChange();
      resolve(isRefused ? undefined : outcome);
    }
    unsaved.delete(this);
    this.count();
  }

  /** Wait until the node has every edit. */
  async saved() {
    while (unsaved.has(this)) await new Promise((resolve) => setTimeout(resolve, 50));
  }

  /** Count again if the count is of an older revision or commit, or not of all pages. A failure keeps the last. */
  async count() {
    const wanted = `${this.state.revision} ${node.info.commit} ${node.info.created}`;
    if (this.isCounting || this.counted === wanted || !this.state.revision) return;
    [this.isCounting, this.counted] = [true, wanted];
    try {
      const before = new Map(this.items.map((item) => [item.id, item]));
      this.tally = await busy("Counting…", () => this.ask("/count?to_end=false", {}));
      const items = this.tally.items.map((item) => Object.assign(before.get(item.id) ?? {}, item));
      Object.assign(this, { items: items.sort((one, other) => other.score - one.score), failure: null });
      if (this.tally.progress[0] < this.tally.progress[1]) this.counted = null;
    } catch (error) {
      this.failure = error;
    }
    this.isCounting = false;
    this.onChange();
    if (!this.pending.length) this.count();
  }

  countAgain() {
    this.counted = null;
    return this.count();
  }

  /** Follow others' edits and new commits, until `isClosed` is set. */
  async follow() {
    for (; !this.isClosed; await pause()) {
      try {
        const { revision, commit, created } = await this.ask("/version");
        if (commit !== node.info.commit || created !== node.info.created) await readInfo();
        if (revision > this.state.revision && !this.pending.length) await this.read().then(() => this.onChange());
        if (PASSING_FAULTS.includes(this.failure?.status)) this.counted = null;
        if (!this.pending.length) this.count();
      } catch {
        // The node is away. An edit says so, and waits for it.
      }
    }
  }

  /** The symbols in order, each with its `id` and `tint`. */
  symbols() {
    const ids = Object.keys(this.document.symbols).sort();
    return ids.map((id) => ({ ...this.document.symbols[id], id, tint: this.tally.colours[id] }));
  }

  /** The hits, near misses and marks, less those that an edit has just removed. */
  standing() {
    const { symbols, decisions } = this.document;
    return this.items.filter((item) => symbols[item.symbol] && (!item.mark || decisions[item.decision]));
  }

  /** True or false if someone has decided an item, else null. */
  verdict(item) {
    return this.document.decisions[item.decision]?.accepted ?? null;
  }

  passes(item) {
    return item.score >= this.document.symbols[item.symbol].threshold;
  }

  counts(item) {
    return this.verdict(item) ?? this.passes(item);
  }

  /** Count what counts, by a key. */
  totals(keyOf, items = this.standing()) {
    const totals = new Map();
    for (const item of items) if (this.counts(item)) totals.set(keyOf(item), (totals.get(keyOf(item)) ?? 0) + 1);
    return totals;
  }

  /** The change that accepts or rejects an item. To reject a mark is to remove it. */
  deciding({ symbol, drawing, page, box, decision, mark }, accepted) {
    const kept = { symbol, drawing, page, box, accepted, origin: mark ? "hand" : "hit" };
    const digest = this.tally.digests[drawing];
    return { path: ["decisions", decision], new: mark && !accepted ? null : { ...kept, digest } };
  }

  /** The change that marks a symbol by hand. */
  marking(symbol, { drawing, page, box }, digest = this.tally.digests[drawing]) {
    return {
      path: ["decisions", newId()],
      new: { symbol, drawing, page, box, accepted: true, origin: "hand", digest },
    };
  }

  /** Count items as a symbol, which may be another than their own. */
  assign(items, symbol) {
    const changesOf = (item) =>
      item.symbol === symbol ? this.deciding(item, true) : [this.deciding(item, false), this.marking(symbol, item)];
    return this.edit(`Count as ${this.document.symbols[symbol].name}`, items.flatMap(changesOf));
  }
}

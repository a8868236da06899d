// The hits under review: the threshold, the reviewer's decisions, and what is counted as a result.

import { call, node } from "./frame.js";

export class Review {
  /** `results` are the Hits of one or more symbols. Under a `key`, decisions outlast the page in this browser. */
  constructor(results, key = null) {
    this.results = results;
    this.key = key && `symspot ${node.info.archive} ${key}`;
    this.commit = results[0]?.commit;
    /** Null leaves acceptance as the node gave it. */
    this.threshold = null;
    /** Decisions about places that have no hit now. Another search may bring them back. */
    this.unplaced = [];
    this.history = [];
    this.bySymbol = results.map(({ hits }, symbol) => hits.map((hit) => ({ ...hit, symbol, decision: null })));
    this.items = this.bySymbol.flat().sort((one, other) => other.score - one.score);
  }

  passes(item) {
    return this.threshold === null ? item.accepted : item.score >= this.threshold;
  }

  counts(item) {
    return item.decision ?? this.passes(item);
  }

  /** Count the hits that count, by a key. */
  tally(keyOf) {
    const counts = new Map();
    for (const item of this.items) {
      if (this.counts(item)) counts.set(keyOf(item), (counts.get(keyOf(item)) ?? 0) + 1);
    }
    return counts;
  }

  decisions() {
    return this.items
      .filter((item) => item.decision !== null)
      .map(({ symbol, drawing, page, box, decision }) => {
        return { query: this.results[symbol].query, drawing, page, box, accepted: decision };
      });
  }

  /** All decisions as they are saved. Those on a lone symbol fit its hits under any name. */
  saved() {
    const plain = (decision) => (this.results.length > 1 ? decision : { ...decision, query: undefined });
    return [...this.unplaced, ...this.decisions()].map(plain);
  }

  decide(item, decision) {
    this.history.push([item, item.decision]);
    item.decision = decision;
    this.store();
  }

  /** Take back the last decision, or else an older one on the given hit. Give the hit that it was about. */
  undo(otherwise) {
    const [item, before] = this.history.pop() ?? [otherwise, null];
    if (item) item.decision = before;
    this.store();
    return item;
  }

  store() {
    const saved = this.saved();
    if (this.key && saved.length) localStorage.setItem(this.key, JSON.stringify(saved));
    else if (this.key) localStorage.removeItem(this.key);
  }

  stored() {
    return JSON.parse((this.key && localStorage.getItem(this.key)) ?? "[]");
  }

  /** Give decisions to the hits that they are about. */
  async apply(given) {
    const placeOf = ({ query, drawing, page, box }) => JSON.stringify([query, drawing, page, box]);
    const decisions = [...new Map([...this.unplaced, ...given].map((each) => [placeOf(each), each])).values()];
    if (!decisions.length) return;
    const unplaced = new Set(decisions);
    for (const [symbol, hits] of this.results.entries()) {
      const own = decisions.filter(({ query }) => !query || query === hits.query || this.results.length === 1);
      const numbers = own.length ? await call("place_decisions", { hits, decisions: own }) : [];
      for (const [at, number] of numbers.entries()) {
        if (number === null) continue;
        this.bySymbol[symbol][number].decision = own[at].accepted;
        unplaced.delete(own[at]);
      }
    }
    this.unplaced = [...unplaced];
    this.store();
  }

  /** The results with only the hits that count. */
  outcome() {
    return this.results.map(({ query }, symbol) => ({
      query,
      hits: this.bySymbol[symbol].filter((item) => this.counts(item)).map((item) => ({ ...item, accepted: true })),
    }));
  }
}

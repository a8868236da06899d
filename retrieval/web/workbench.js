// The screen on which hits are checked: a panel and the pages, the viewer, and the crops with their counts.

import { Crops } from "./crops.js";
import { exportMenu } from "./export-menu.js";
import {
  attempt,
  colour,
  complain,
  counted,
  cropUrl,
  el,
  explainPictures,
  fill,
  node,
  onKeys,
  pageKey,
  pageName,
} from "./frame.js";
import { PageList } from "./page-list.js";
import { Review } from "./review.js";
import { Viewer } from "./viewer.js";

const [NEAR_MISS, REJECTED, SELECTED] = ["#d97706", "#c62828", "#1d5fd6"];
/** Groups by text beyond this many are summed up in one line. */
const MOST_GROUPS = 12;

const wordOf = (item) => item.word;

export class Workbench {
  constructor(root, { onBox = () => {}, hint = "" } = {}) {
    Object.assign(this, { hint, review: null, selected: null, only: null, outlines: [] });
    /** Called after each decision, and once the threshold has moved. */
    this.onReview = () => {};
    this.panel = el("div", { class: "panel stack" });
    this.pages = new PageList((place) => this.reveal(place));
    this.viewer = new Viewer({ onBox, onClick: (x, y) => this.pick(x, y), onTurn: (step) => this.pages.turn(step) });
    this.crops = new Crops(
      (item) => this.makeCard(item),
      (card, item) => this.updateCard(card, item),
    );
    this.message = el("div", { class: "empty" });
    this.results = el("div", { class: "results" });
    this.results.append(this.makeControls(), this.crops.root, this.makeKeys());
    root.classList.add("workbench");
    fill(
      root,
      el("aside", {}, this.panel, this.pages.root),
      this.viewer.root,
      el("aside", {}, this.message, this.results),
    );
    this.clear();
    this.pages.load().then(() => this.viewer.wanted || (this.pages.places[0] && this.reveal(this.pages.places[0])));
  }

  makeControls() {
    this.total = el("h2", { class: "total" });
    this.level = el("output");
    this.slider = el("input", {
      type: "range",
      min: node.thresholds.near_miss,
      max: 1,
      step: 0.01,
      oninput: () => ((this.review.threshold = Number(this.slider.value)), this.update()),
      onchange: () => this.onReview(),
    });
    this.groups = el("div", { class: "groups" });
    const menu = exportMenu(
      () => this.review,
      () => (this.update(), this.onReview()),
    );
    const threshold = el("label", { class: "row" }, "Threshold", this.slider, this.level);
    const toNearMisses = () => {
      const first = this.crops.sections[1].items[0];
      this.doubts.blur();
      this.select(first);
      this.crops.scrollTo(first, { centred: true });
    };
    this.doubts = el("button", { class: "link", title: "Go to where the hits end", onclick: toNearMisses });
    this.decided = el("span", { class: "muted" });
    const progress = el("div", { class: "row progress" }, this.doubts, this.decided);
    return el(
      "div",
      { class: "stack controls" },
      el("div", { class: "row" }, this.total, menu),
      threshold,
      progress,
      this.groups,
    );
  }

  makeKeys() {
    const move = (places, rows) => () => this.select(this.crops.neighbour(this.selected, places, rows));
    const decide = (decision) => () => this.decide(decision);
    onKeys(this.results, {
      ArrowLeft: move(-1, 0),
      ArrowRight: move(1, 0),
      ArrowUp: move(0, -1),
      ArrowDown: move(0, 1),
      a: decide(true),
      r: decide(false),
      u: () => this.undo(),
    });
    const button = (key, label, onclick) => el("button", { onclick }, el("kbd", {}, key), label);
    const buttons = [
      button("A", "Accept", decide(true)),
      button("R", "Reject", decide(false)),
      button("U", "Undo", () => this.undo()),
    ];
    return el(
      "div",
      { class: "row keys" },
      buttons,
      el("span", { class: "muted", title: "The arrow keys move from hit to hit" }, "← →"),
    );
  }

  /** Drop the hits, and say why there are none; by default the hint. */
  clear(...message) {
    Object.assign(this, { review: null, selected: null, only: null });
    fill(this.message, message.length ? message : this.hint).hidden = false;
    this.results.hidden = true;
    this.crops.show([]);
    this.pages.tally(null, null);
    this.markPage();
  }

  /**
   * Show the Hits of one or more symbols. Decisions that were made under the same `key` come back.
   * Hits are grouped by their nearest word; if a set of `words` is given, by the nearest of those.
   */
  async show(results, { key = null, decisions = [], threshold = null, words = null } = {}) {
    const review = new Review(results, key);
    for (const item of review.items) item.word = item.text.find((word) => words?.has(word) ?? true) ?? "";
    Object.assign(this, { review, selected: null, only: null });
    review.threshold = threshold;
    this.message.hidden = true;
    this.results.hidden = false;
    this.crops.root.scrollTop = 0;
    this.update();
    if (this.viewer.facts)
      this.viewer.open(this.viewer.facts, review.commit).then(
        () => this.markPage(),
        () => {},
      );
    await review.apply([...review.stored(), ...decisions]);
    if (review === this.review) this.update();
  }

  decisions() {
    return this.review?.decisions() ?? [];
  }

  /** Draw a view's own boxes, each `{drawing, page, box, label, colour}`; one with no drawing is on every page. */
  outline(boxes) {
    this.outlines = boxes;
    this.markPage();
  }

  /** Open a page, and go to the box on it if there is one. */
  async reveal(place) {
    if (!(await this.viewer.open(place, this.review?.commit).catch((error) => complain(error.message)))) return;
    if (place.box) this.viewer.reveal(place.box);
    this.pages.highlight(place);
    this.markPage();
  }

  select(item) {
    if (!item) return;
    this.selected = item;
    this.crops.scrollTo(item);
    this.reveal(item);
  }

  /** Select the best hit under a point of the open page. */
  pick(x, y) {
    const covers = ({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
    const item = this.marked().find(covers);
    if (!item) return;
    this.selected = item;
    this.crops.scrollTo(item);
    this.markPage();
  }

  decide(decision) {
    const item = this.selected;
    if (!item) return this.select(this.crops.neighbour(null));
    attempt("Saving…", () => this.review.decide(item, decision));
    this.update();
    this.select(this.crops.neighbour(item, 1, 0));
    this.onReview();
  }

  undo() {
    this.select(this.review.undo(this.selected));
    this.update();
    this.onReview();
  }

  colourOf(item) {
    return this.review.counts(item) ? colour(item.symbol) : item.decision === false ? REJECTED : NEAR_MISS;
  }

  makeCard(item) {
    const explain = () => explainPictures(this.review?.commit);
    const title = [this.review.results[item.symbol].query, pageName(item), item.text.join(" ")].join("\n");
    return el(
      "button",
      { class: "crop", title, tabindex: -1, onclick: () => this.select(item) },
      el("img", { src: cropUrl(item, this.review.commit), alt: "", draggable: "false", onerror: explain }),
      el("span", {}, el("b", {}, (Math.floor(item.score * 100 + 1e-6) / 100).toFixed(2)), " ", wordOf(item)),
    );
  }

  updateCard(card, item) {
    card.style.borderColor = this.colourOf(item);
    card.dataset.decision = item.decision ?? "";
    card.ariaCurrent = item === this.selected ? "true" : null;
  }

  /** The hits to mark on the open page. Near misses would bury it, so only those under review are. */
  marked() {
    if (!this.review || !this.viewer.facts) return [];
    const { drawing, page } = this.viewer.facts;
    const matters = (item) => this.review.passes(item) || item.decision !== null || item === this.selected;
    return this.review.items.filter((item) => item.page === page && item.drawing === drawing && matters(item));
  }

  markPage() {
    if (!this.viewer.facts) return;
    const { drawing, page } = this.viewer.facts;
    const own = this.outlines.filter((each) => (each.drawing ?? drawing) === drawing && (each.page ?? page) === page);
    const hits = this.marked().flatMap((item) => [
      item === this.selected && { box: item.box, color: SELECTED, weight: 10, opacity: 0.35, fill: false },
      { box: item.box, color: this.colourOf(item), dashArray: this.review.counts(item) ? null : "4 4" },
    ]);
    const outlines = own.map(({ box, label, colour: color = SELECTED }) => ({ box, label, color, fillOpacity: 0.06 }));
    this.viewer.mark([...hits.filter(Boolean), ...outlines]);
  }

  /** Chips that count by symbol and by text. Each narrows the crops to its own, but never the count or an export. */
  showGroups() {
    const chip = (name, label, count, fits, swatch) => {
      const pressed = this.only?.name === name;
      const onclick = () => ((this.only = pressed ? null : { name, fits }), this.update());
      const attributes = { class: "chip", "aria-pressed": String(pressed), title: "Show only these", onclick };
      return el(
        "button",
        attributes,
        swatch && el("i", { style: { background: swatch } }),
        el("b", {}, `${count}`),
        label,
      );
    };
    const { results } = this.review;
    const bySymbol = this.review.tally((item) => item.symbol);
    const symbols = results.map(({ query }, at) =>
      chip(at, query, bySymbol.get(at) ?? 0, (item) => item.symbol === at, colour(at)),
    );
    const byText = [...this.review.tally(wordOf)].sort((one, other) => other[1] - one[1]);
    const texts = results.length === 1 && byText.some(([word, count]) => word && count > 1) ? byText : [];
    const chips = texts
      .slice(0, MOST_GROUPS)
      .map(([word, count]) => chip(word, word || "no text", count, (item) => wordOf(item) === word));
    const rest = texts.length - chips.length;
    if (![...results.keys(), ...texts.slice(0, MOST_GROUPS).map(([word]) => word)].includes(this.only?.name))
      this.only = null;
    fill(
      this.groups,
      results.length > 1 && symbols,
      chips,
      rest > 0 && el("span", { class: "muted" }, `and ${counted(rest, "other text")}`),
    );
  }

  update() {
    const { review } = this;
    if (!review) return;
    const counts = review.tally(pageKey);
    const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
    fill(this.total, total ? `${counted(total, "hit")} on ${counted(counts.size, "page")}` : "No hits");
    this.slider.value = review.threshold ?? node.thresholds.accepted;
    this.level.value = Number(this.slider.value).toFixed(2);
    const places = [...new Map(review.items.map((item) => [pageKey(item), item]))].filter(([key]) => counts.has(key));
    const byName = (one, other) =>
      one.drawing === other.drawing ? one.page - other.page : one.drawing < other.drawing ? -1 : 1;
    this.pages.tally(counts, places.map(([, { drawing, page }]) => ({ drawing, page })).sort(byName));
    this.showGroups();
    const shown = this.only ? review.items.filter(this.only.fits) : review.items;
    const [above, below] = [true, false].map((side) => shown.filter((item) => review.passes(item) === side));
    const sections = [
      {
        heading: above.length
          ? "Best first"
          : `${below.length ? "Lower the threshold" : "Widen the search"}, or try a cleaner example`,
        items: above,
      },
      below.length && { heading: "Near misses count only if you accept them", items: below },
    ];
    const decided = (decision) => review.items.filter((item) => item.decision === decision).length;
    fill(this.doubts, `${counted(below.length, "near miss")} ↓`).hidden = !below.length;
    fill(
      this.decided,
      decided(null) < review.items.length && `You accepted ${decided(true)}, rejected ${decided(false)}`,
    );
    this.crops.show(sections.filter(Boolean));
    this.markPage();
  }
}

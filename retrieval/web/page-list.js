// The archive's pages, by name; after a search, those with hits and their counts.

import { call, complain, counted, el, fill, pageKey, pageName } from "./frame.js";

/** Rows shown at first, and added by each "More". */
const BATCH = 200;

export class PageList {
  constructor(onOpen) {
    Object.assign(this, {
      onOpen,
      places: [],
      total: 0,
      tallied: null,
      counts: new Map(),
      limit: BATCH,
      openKey: null,
    });
    const again = () => {
      this.limit = BATCH;
      this.load();
    };
    this.filter = el("input", {
      type: "search",
      placeholder: "Filter by name",
      "aria-label": "Filter pages",
      oninput: again,
    });
    this.onlyHits = el("input", { type: "checkbox", onchange: again });
    this.choice = el("label", { class: "muted", hidden: true }, this.onlyHits, " with hits");
    this.list = el("div", { class: "list" });
    const heading = el("div", { class: "row" }, el("h2", {}, "Pages"), this.choice);
    this.root = el("div", { class: "pages" }, heading, this.filter, this.list);
  }

  /** Show counts by `pageKey`, and the places that have any; null goes back to the plain archive. */
  tally(counts, places) {
    const needsArchive = !places && this.tallied;
    Object.assign(this, { counts: counts ?? new Map(), tallied: places });
    this.choice.hidden = !places;
    if (needsArchive || (places && this.onlyHits.checked)) this.load();
    else this.draw();
  }

  async load() {
    const ticket = (this.ticket = {});
    const containing = this.filter.value;
    if (this.tallied && this.onlyHits.checked) {
      const fitting = this.tallied.filter(({ drawing }) => drawing.toLowerCase().includes(containing.toLowerCase()));
      Object.assign(this, { total: fitting.length, places: fitting.slice(0, this.limit) });
    } else {
      const listed = await call("list_pages", { containing, count: this.limit }).catch((error) =>
        complain(error.message),
      );
      if (!listed || ticket !== this.ticket) return;
      Object.assign(this, { total: listed.total, places: listed.pages.map(([drawing, page]) => ({ drawing, page })) });
    }
    this.draw();
  }

  async more() {
    this.limit += BATCH;
    await this.load();
  }

  highlight(place) {
    this.openKey = pageKey(place);
    this.draw();
    this.list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  /** Open the page before or after the open one. */
  async turn(step) {
    const at = this.places.findIndex((place) => pageKey(place) === this.openKey) + step;
    if (at === this.places.length && at < this.total) await this.more();
    if (this.places[at]) this.onOpen(this.places[at]);
  }

  draw() {
    const row = (place) =>
      el(
        "button",
        {
          title: pageName(place),
          "aria-current": pageKey(place) === this.openKey && "true",
          onclick: () => this.onOpen(place),
        },
        el("span", {}, el("bdi", {}, pageName(place))),
        this.counts.has(pageKey(place)) && el("b", {}, this.counts.get(pageKey(place)).toLocaleString("en")),
      );
    const left = this.total - this.places.length;
    fill(
      this.list,
      this.places.map(row),
      left > 0 &&
        el("button", { class: "muted", onclick: () => this.more() }, `Show more (${counted(left, "page")} left)`),
      !this.total && el("p", { class: "muted" }, this.filter.value ? "No page has such a name." : "No page has a hit."),
    );
  }
}

// A scrolling grid of cards under headings. Only the rows in sight exist, so its length costs nothing.

import { el } from "./frame.js";

/** Pixels. */
const NARROWEST_CARD = 84;
const [GAP, CAPTION, HEADING, LOOK_AHEAD] = [6, 20, 34, 200];

export class Crops {
  /** `makeCard(item)` gives an item's element, and `updateCard(card, item)` its present state. */
  constructor(makeCard, updateCard) {
    Object.assign(this, { makeCard, updateCard, sections: [], rows: [], made: new Map(), columns: 1 });
    this.sheet = el("div");
    this.root = el("div", { class: "crops", onscroll: () => this.draw() }, this.sheet);
    new ResizeObserver(() => this.show(this.sections)).observe(this.root);
  }

  /** Lay out sections, each `{heading, items}`. */
  show(sections) {
    const room = this.root.clientWidth - GAP;
    this.sections = sections;
    this.columns = Math.max(1, Math.floor(room / (NARROWEST_CARD + GAP)));
    this.side = Math.floor(room / this.columns) - GAP;
    this.rows = [];
    let top = 0;
    const add = (height, items) => {
      this.rows.push({ top, height, items });
      top += height;
    };
    for (const { heading, items } of sections) {
      add(HEADING, [heading]);
      for (let at = 0; at < items.length; at += this.columns)
        add(this.side + CAPTION + GAP, items.slice(at, at + this.columns));
    }
    this.sheet.style.height = `${top}px`;
    this.draw();
  }

  draw() {
    const from = this.root.scrollTop - LOOK_AHEAD;
    const to = from + this.root.clientHeight + 2 * LOOK_AHEAD;
    const before = this.made;
    this.made = new Map();
    for (const { top, items } of this.rows.filter((row) => row.top + row.height > from && row.top < to)) {
      for (const [column, item] of items.entries()) {
        const isHeading = typeof item === "string";
        const element =
          before.get(item) ?? this.sheet.appendChild(isHeading ? el("h3", {}, item) : this.makeCard(item));
        Object.assign(element.style, { top: `${top}px`, left: `${GAP + column * (this.side + GAP)}px` });
        if (!isHeading) {
          element.style.width = `${this.side}px`;
          this.updateCard(element, item);
        }
        this.made.set(item, element);
        before.delete(item);
      }
    }
    for (const element of before.values()) element.remove();
  }

  scrollTo(item, { centred = false } = {}) {
    const row = this.rows.find(({ items }) => items.includes(item));
    const { scrollTop, clientHeight } = this.root;
    if (row && centred) this.root.scrollTop = row.top - clientHeight / 2;
    else if (row)
      this.root.scrollTop = Math.min(row.top - HEADING, Math.max(scrollTop, row.top + row.height - clientHeight));
    this.draw();
  }

  /** The item so many places and rows on from one, or the first of all. */
  neighbour(item, places, rows) {
    const grid = this.rows.map((row) => row.items).filter(([first]) => typeof first !== "string");
    const at = grid.findIndex((items) => items.includes(item));
    if (at < 0) return grid[0]?.[0];
    if (rows) return grid[at + rows]?.[grid[at].indexOf(item)] ?? grid[at + rows]?.at(-1) ?? item;
    const near = grid.slice(Math.max(0, at - 1), at + 2).flat();
    return near[near.indexOf(item) + places] ?? item;
  }
}

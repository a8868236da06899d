// The catalogue's tree. Nodes are numbered as in SciPy: the leaves, then one for each link.

import { svg } from "./shapes-pictures.js";

/** The dendrogram shows this many branches of a node, each in a row of this many pixels. */
const BRANCHES = 24;
const ROW = 30;
/** Pixels: the width of the links, and of the whole. */
const LINKS_WIDTH = 150;
const TREE_WIDTH = 250;
/** A dissimilarity that is only rounding. */
const ROUNDING = 1e-6;

export class Tree {
  /** `leafOf` gives the leaf of each item, and `weight` the number of things that an item stands for. */
  constructor(links, leafOf, weight) {
    this.leaves = links.length + 1;
    this.root = 2 * links.length;
    this.links = links;
    this.items = Array.from({ length: this.leaves }, () => []);
    for (const [item, leaf] of leafOf.entries()) this.items[leaf].push(item);
    this.sizes = this.items.map((items) => items.reduce((sum, item) => sum + weight(item), 0));
    this.heights = this.items.map(() => 0);
    for (const [left, right, height] of links) {
      this.sizes.push(this.sizes[left] + this.sizes[right]);
      this.heights.push(Math.max(height, this.heights[left], this.heights[right]));
    }
  }

  children(node) {
    return node < this.leaves ? [] : this.links[node - this.leaves].slice(0, 2);
  }

  /** The highest nodes, from `top` down, that are leaves or no higher than a cut. */
  cut(height, top = this.root) {
    const found = [];
    for (const open = [top]; open.length; ) {
      const node = open.pop();
      if (node < this.leaves || this.heights[node] <= height + ROUNDING) found.push(node);
      else open.push(...this.children(node));
    }
    return found;
  }

  members(node) {
    return this.cut(-1, node).flatMap((leaf) => this.items[leaf]);
  }

  /** Draw the highest links under `top`. What the cut leaves together is drawn in colour. */
  draw(top, cut, icon, choose) {
    const tips = new Set([top]);
    while (tips.size < BRANCHES) {
      const highest = [...tips].reduce((one, other) => (this.heights[other] > this.heights[one] ? other : one));
      if (this.heights[highest] <= ROUNDING) break;
      tips.delete(highest);
      for (const child of this.children(highest)) tips.add(child);
    }
    const across = (height) => 8 + LINKS_WIDTH * (1 - height / (this.heights[top] || 1));
    const parts = [];
    let rows = 0;
    const place = (node) => {
      const x = across(this.heights[node]);
      const group = { class: this.heights[node] <= cut + ROUNDING ? "together" : "", onclick: () => choose(node) };
      if (tips.has(node)) {
        const y = ROW * (rows++ + 0.5);
        const picture = icon(node);
        const frame = { x: LINKS_WIDTH + 12, y: y - ROW / 2 + 1, width: ROW - 2, height: ROW - 2 };
        for (const [name, value] of Object.entries(frame)) picture.setAttribute(name, value);
        const label = svg("text", { x: LINKS_WIDTH + ROW + 16, y: y + 4 }, this.sizes[node].toLocaleString("en"));
        const stem = svg("path", { class: "link", d: `M${x},${y}H${across(0)}` });
        parts.push(svg("g", group, svg("rect", { ...frame, width: 2.8 * ROW }), stem, picture, label));
        return [x, y];
      }
      const [one, other] = this.children(node).sort((a, b) => this.sizes[b] - this.sizes[a]).map(place);
      const y = (one[1] + other[1]) / 2;
      const link = svg("path", { class: "link", d: `M${one}H${x}V${other[1]}H${other[0]}` });
      parts.push(svg("g", group, link, svg("circle", { cx: x, cy: y, r: 4 })));
      return [x, y];
    };
    place(top);
    const line = svg("path", { class: "cut", d: `M${Math.max(1, across(cut))},0V${rows * ROW}` });
    return svg("svg", { class: "dendrogram", width: TREE_WIDTH, height: rows * ROW }, line, parts.reverse());
  }
}

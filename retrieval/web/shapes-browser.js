// The catalogue's viewer, on a node and in a saved file: the tree, the families at a cut, and one family's members.

import { counted, el, fill } from "./frame.js";
import { shapesKind, symbolsKind } from "./shapes-kinds.js";
import { outlineIcon } from "./shapes-pictures.js";
import { Tree } from "./shapes-tree.js";

/** Cards that are made at a time. */
const CARDS = 120;

/** A grid with a card for each item, and a button for the rest if there are many. */
function cardsOf(items, card, kind = "") {
  const grid = el("div", { class: `cards ${kind}` });
  const showFrom = (first) => {
    const left = items.length - first - CARDS;
    const showMore = () => {
      more.remove();
      showFrom(first + CARDS);
    };
    const more = el("button", { onclick: showMore }, `${left} more`);
    grid.append(...items.slice(first, first + CARDS).map(card), ...(left > 0 ? [more] : []));
  };
  showFrom(0);
  return grid;
}

/** Show a catalogue in an element. `host` is what a node adds; see `symbolsKind`. */
export function showCatalogue(root, view, host = null) {
  const [branches, families, detail] = ["branches", "families", "detail"].map((name) => el("div", { class: `${name} stack` }));
  const kind = view.kind === "shapes" ? shapesKind(view, list) : symbolsKind(view, host);
  const tree = new Tree(view.links, kind.leafOf, kind.weight);
  const trail = [tree.root];
  let cut = kind.cut;

  const itemCard = (item, onclick, note = kind.caption) => el("button", { class: "card", onclick }, kind.icon(item), note(item));

  function list(title, items, note, tools = []) {
    const one = el("div", { class: "stack" }, kind.detail(items[0]));
    const showItem = (item) => {
      fill(one, kind.detail(item));
      detail.scrollTo(0, 0);
    };
    const card = (item) => itemCard(item, () => showItem(item), note);
    fill(detail, el("div", { class: "row" }, el("h2", {}, title), tools), one, items.length > 1 && cardsOf(items, card, "small"));
  }

  function showNode(node) {
    const members = tree.members(node).sort((one, other) => (other === view.medoids[node]) - (one === view.medoids[node]) || one - other);
    const spread = node < tree.leaves ? "" : `, joined at ${tree.heights[node].toFixed(3)}`;
    list(counted(tree.sizes[node], kind.noun) + spread, members, undefined, kind.nodeTools(node));
  }

  function showTree() {
    const choose = (node) => {
      showNode(node);
      if (tree.heights[node] > 0 && node !== trail.at(-1)) trail.push(node);
      showTree();
    };
    const goBack = () => {
      trail.pop();
      showTree();
    };
    const up = el("button", { disabled: trail.length === 1, onclick: goBack }, "Back");
    const fit = view.cophenetic !== null && el("p", { class: "muted" }, `Cophenetic coefficient ${view.cophenetic.toFixed(3)}`);
    const icon = (node) => kind.icon(view.medoids[node]);
    fill(branches, el("div", { class: "row" }, el("h2", {}, "Tree"), up), fit, tree.draw(trail.at(-1), cut, icon, choose));
  }

  function familyCard(node) {
    const members = tree.members(node);
    const face = el("button", { class: "face", onclick: () => showNode(node) }, kind.face(node, members));
    return el("div", { class: "card" }, face, el("div", { class: "row" }, el("b", {}, tree.sizes[node].toLocaleString("en")), kind.cardTools(node, members)));
  }

  function regionCard(given) {
    const { tile, title, show } = kind.region(given);
    return el("button", { class: "card", title, onclick: () => fill(detail, el("h2", {}, title), show()) }, outlineIcon(tile), counted(given.tiles, "tile"));
  }

  function showFamilies() {
    const nodes = kind.leafOf.length ? tree.cut(cut).sort((one, other) => tree.sizes[other] - tree.sizes[one] || one - other) : [];
    const outliers = nodes.filter((node) => tree.sizes[node] === 1).map((node) => view.medoids[node]);
    const section = (title, items, card, size) => items.length > 0 && [el("h2", {}, `${title} (${items.length})`), cardsOf(items, card, size)];
    const alone = (item) => itemCard(item, () => list(kind.caption(item), [item]));
    fill(
      families,
      section(kind.groups, nodes.filter((node) => tree.sizes[node] > 1), familyCard, "large"),
      [["Outliers", outliers], ...kind.apart].map(([title, items]) => section(title, items, alone, "small")),
      section("Tiled regions", view.textures, regionCard, "small"),
    );
    if (nodes.length) showTree();
    return nodes;
  }

  const value = el("output", {}, cut.toFixed(3));
  const max = Math.max(cut, tree.heights[tree.root] + 0.001).toFixed(3);
  const oninput = ({ target }) => {
    cut = target.valueAsNumber;
    value.value = cut.toFixed(3);
    showFamilies();
  };
  const slider = el("input", { type: "range", "aria-label": "Cut", min: 0, max, step: 0.001, value: cut, oninput });
  const controls = el("div", { class: "controls stack" },
    el("div", { class: "row" }, "Cut", slider, value, kind.tools(), host?.tools),
    el("p", { class: "muted" }, kind.notes.filter(Boolean).join(" ")));
  fill(root, el("div", { class: "catalogue" }, branches, el("div", { class: "middle" }, controls, families), detail));
  const [largest] = showFamilies();
  if (largest !== undefined) showNode(largest);
}

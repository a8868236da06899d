// The catalogue's viewer, on a node and in a saved file: the tree, the families at a cut, and one family's members.

import { counted, el, fill, pageName } from "./frame.js";
import { shapesKind, symbolsKind } from "./shapes-kinds.js";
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

/** Mark one card within an element as the selected one, or none. */
function select(within, card) {
  for (const other of within.querySelectorAll(".card[aria-current]")) other.ariaCurrent = null;
  if (card) card.ariaCurrent = "true";
}

/** Show a catalogue in an element. On a node, `host` has `tools`, and keeps the cut, the selection and the ticks. */
export function showCatalogue(root, view, host = { kept: {}, keep() {} }) {
  const [branches, families, detail] = ["branches", "families", "detail"].map((name) => el("div", { class: `${name} stack` }));
  const kind = view.kind === "shapes" ? shapesKind(view, list) : symbolsKind(view, host);
  const tree = new Tree(view.links, kind.leafOf, kind.weight);
  const trail = [tree.root];
  const keyOf = (node) => kind.keyOf(view.medoids[node]);
  let { cut = kind.cut, selected } = host.kept;

  const itemCard = (item, onclick, note = kind.caption) => el("button", { class: "card", onclick }, kind.icon(item), note(item));

  function list(title, items, note, tools = []) {
    const one = el("div", { class: "stack" });
    const showItem = (item) => {
      fill(one, el("div", { class: "row shown-item" }, kind.icon(item), el("b", {}, kind.caption(item))), kind.detail(item));
      detail.scrollTo(0, 0);
    };
    const choose = (item) => (event) => {
      select(detail, event.currentTarget);
      showItem(item);
    };
    const card = (item) => itemCard(item, choose(item), note);
    fill(detail, el("div", { class: "row" }, el("h2", {}, title), tools), one, items.length > 1 && cardsOf(items, card, "small"));
    select(detail, detail.querySelector(".card"));
    showItem(items[0]);
  }

  function showNode(node) {
    const members = tree.members(node).sort((one, other) => (other === view.medoids[node]) - (one === view.medoids[node]) || one - other);
    const spread = node < tree.leaves ? "" : `, joined at ${tree.heights[node].toFixed(3)}`;
    list(counted(tree.sizes[node], kind.noun) + spread, members, undefined, kind.nodeTools(node));
  }

  function showTree() {
    const choose = (node) => {
      select(families, families.querySelector(`[data-node="${node}"]`));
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
    const onclick = () => {
      host.keep({ selected: (selected = keyOf(node)) });
      showNode(node);
    };
    const face = el("button", { class: "face", onclick }, kind.face(node, members));
    const row = el("div", { class: "row" }, el("b", {}, tree.sizes[node].toLocaleString("en")), kind.cardTools(node, members));
    return el("div", { class: "card", "data-node": node, "aria-current": keyOf(node) === selected && "true" }, face, row);
  }

  function patternCard(pattern) {
    const regions = pattern.regions.map((number) => view.textures[number]);
    const onclick = () => {
      const shown = el("div", { class: "stack" }, kind.region(regions[0]));
      const options = regions.map((region) => el("option", {}, `${counted(region.tiles, "tile")} on ${pageName(region)}`));
      const onchange = ({ target }) => fill(shown, kind.region(regions[target.selectedIndex]));
      const title = el("div", { class: "row shown-item" }, kind.patternIcon(pattern), el("h2", {}, counted(regions.length, "tiled region")));
      fill(detail, title, shown, el("select", { size: 10, "aria-label": "Regions", onchange }, options));
    };
    return el("button", { class: "card", onclick }, kind.patternIcon(pattern), counted(regions.length, "region"));
  }

  function showFamilies() {
    const ranked = (kind.leafOf.length ? tree.cut(cut) : []).map((node) => [kind.rank?.(tree.members(node)) ?? -tree.sizes[node], node]);
    const nodes = ranked.sort((one, other) => one[0] - other[0] || one[1] - other[1]).map(([, node]) => node);
    const outliers = nodes.filter((node) => tree.sizes[node] === 1).map((node) => view.medoids[node]);
    const section = (title, items, card, size) => items.length > 0 && [el("h2", {}, `${title} (${items.length})`), cardsOf(items, card, size)];
    const alone = (title) => (item) => itemCard(item, () => list(title, [item]));
    fill(
      families,
      section(kind.groups, nodes.filter((node) => tree.sizes[node] > 1), familyCard, "large"),
      [["Outliers", outliers], ...kind.apart].map(([title, items]) => section(title, items, alone(title), "small")),
      section("Tiled regions", view.patterns, patternCard, "small"),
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
  const slider = el("input", { type: "range", "aria-label": "Cut", min: 0, max, step: 0.001, value: cut, oninput, onchange: () => host.keep({ cut }) });
  const controls = el("div", { class: "controls stack" },
    el("div", { class: "row" }, "Cut", slider, value, kind.tools(), host.tools),
    el("p", { class: "muted" }, kind.notes.filter(Boolean).join(" ")));
  fill(root, el("div", { class: "catalogue" }, branches, el("div", { class: "middle" }, controls, families), detail));
  families.addEventListener("click", ({ target }) => target.closest(".face, button.card") && select(families, target.closest(".card")));
  const nodes = showFamilies();
  const first = nodes.find((node) => keyOf(node) === selected) ?? nodes[0];
  if (first === undefined) return;
  selected = keyOf(first);
  select(families, families.querySelector(`[data-node="${first}"]`));
  showNode(first);
}

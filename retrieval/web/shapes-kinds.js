// The two kinds of catalogue, closed shapes and an index's symbols, behind the one interface that the browser uses.

import { base64Url, counted, download, el, pageKey, pageName } from "./frame.js";
import { imageIcon, markedPage, outlineIcon, polygonPath, svg, svgFile, viewOf } from "./shapes-pictures.js";
import { zipOf } from "./shapes-zip.js";

const action = (label, onclick, more = {}) => el("button", { onclick, ...more }, label);
const tiled = (region) => `${counted(region.tiles, "tile")} on ${pageName(region)}`;

/** `list(title, items, note)` shows some items in the browser's detail. */
export function shapesKind(view, list) {
  const shapes = view.pages.flatMap((page) => page.shapes.map(([element, path]) => ({ page, element, path })));
  const save = (label, name, path) => action(label, () => download(`${name}.svg`, svgFile(path)));
  const inPage = (page, marked) => {
    const drawn = page.paths + page.shapes.map(([, path]) => path).join("");
    return markedPage(viewOf(drawn), svg("path", { class: "drawn", d: drawn }), marked);
  };
  const showAlike = (item) => {
    const own = view.descriptors[view.leafOf[item]];
    const apart = view.descriptors.map((other) => Math.hypot(...other.map((value, index) => value - own[index])));
    const of = (other) => apart[view.leafOf[other]] * view.descriptorUnit;
    const ranked = [...shapes.keys()].sort((one, other) => of(one) - of(other) || (other === item) - (one === item));
    list(`Shapes like ${shapes[item].element}`, ranked, (other) => of(other).toFixed(3));
  };
  return {
    cut: view.cut,
    leafOf: view.leafOf,
    noun: "shape",
    groups: "Families",
    notes: [
      `${counted(shapes.length, "closed shape")} and ${counted(view.openPaths, "open path")} on ${counted(view.pages.length, "page")}.`,
      view.grain > 1e-4 && `Shapes within ${view.grain.toPrecision(2)} of each other may share a leaf.`,
      ...view.skipped.map(([drawing, reason]) => `Skipped ${drawing}: ${reason}.`),
    ],
    apart: [],
    weight: () => 1,
    icon: (item) => outlineIcon(shapes[item].path),
    caption: (item) => shapes[item].element,
    face: (node) => [
      el("figure", {}, outlineIcon(shapes[view.medoids[node]].path), el("figcaption", {}, "medoid")),
      el("figure", {}, outlineIcon(view.means[node], "mean"), el("figcaption", {}, "mean")),
    ],
    cardTools: () => [],
    tools: () => [],
    nodeTools: (node) => save("Save the mean as SVG", "mean", view.means[node]),
    detail: (item) => [
      el("div", { class: "row" }, save("Save as SVG", "shape", shapes[item].path), action("Shapes like this", () => showAlike(item))),
      el("p", {}, el("b", {}, shapes[item].element), ` in ${pageName(shapes[item].page)}`),
      inPage(shapes[item].page, shapes[item].path),
    ],
    region(region) {
      const page = view.pages.find((other) => pageKey(other) === pageKey(region));
      const place = ([x, y]) => [x - page.origin[0], (page.yUp ? -y : y) - page.origin[1]];
      const [tile, extent] = [region.tile, region.extent].map((ring) => polygonPath(ring.map(place)));
      return { tile, title: tiled(region), show: () => [save("Save the tile as SVG", "tile", tile), inPage(page, extent + tile)] };
    },
  };
}

/** On a node, `host` has `search(example)`, `count(entries)`, `tryMore()` and `picture(page)`. */
export function symbolsKind(view, host) {
  const entries = [...view.clusters, ...view.lettering, ...view.hatching];
  const pages = new Map(view.pages.map((page) => [pageKey(page), page]));
  const selected = new Set();
  const url = (item) => base64Url(entries[item].picture, "image/png");
  const bytesOf = (item) => Uint8Array.from(atob(url(item).split(",")[1]), (char) => char.charCodeAt(0));
  const pixels = (place, ring) => {
    const { corner, zoom } = pages.get(pageKey(place));
    return polygonPath(ring.map((point) => point.map((value, axis) => (value - corner[axis]) * zoom[axis])));
  };
  const inPage = (place, marked) => {
    const { width, height } = pages.get(pageKey(place));
    const picture = host ? host.picture(place) : view.pictures[pageKey(place)];
    if (!picture) return el("p", { class: "muted" }, "This file has no picture of that page; see it on a node.");
    const image = svg("image", { width, height, preserveAspectRatio: "none" });
    Promise.resolve(picture).then((png) => png && image.setAttribute("href", base64Url(png, "image/png")));
    return markedPage([0, 0, width, height], image, marked);
  };
  const exampleOf = (item) => ({ name: `${entries[item].name}.png`, content: entries[item].picture });
  const ticked = () => (selected.size ? [...selected] : [...view.clusters.keys()]);
  const count = host && action("Count them", () => host.count(ticked().map((item) => ({ name: entries[item].name, example: exampleOf(item) }))));
  const legend = action("Export legend", () => {
    download("legend.zip", zipOf(ticked().map((item) => [`legend/${entries[item].name}.png`, bytesOf(item)])));
  }, { title: "The ticked symbols, or all, as a folder of examples for count" });
  const tick = (items) => {
    const onchange = ({ target }) => {
      for (const item of items) selected[target.checked ? "add" : "delete"](item);
      legend.textContent = `Export legend${selected.size ? ` of ${selected.size}` : ""}`;
    };
    const checked = items.every((item) => selected.has(item));
    return el("input", { type: "checkbox", "aria-label": "For the legend", checked, onchange });
  };
  const search = (item, more) =>
    host && action("Search", () => host.search(exampleOf(item)), more);
  const among = (some) => some.map((entry) => entries.indexOf(entry));
  return {
    cut: 0,
    leafOf: [...view.clusters.keys()],
    noun: "instance",
    groups: "Symbols",
    notes: [
      `${counted(view.clusters.length, "symbol")} on ${counted(view.pages.length, "page")}; ${counted(view.characters, "character")} set apart.`,
      "Counts are estimates.",
      view.surveyed < view.pages.length && `They were drawn from ${view.surveyed} pages, and counted on all.`,
      !view.complete && "Rarer figures were left untried.",
    ],
    apart: [["Lettering", among(view.lettering)], ["Hatching", among(view.hatching)]],
    weight: (item) => entries[item].size,
    icon: (item) => imageIcon(url(item)),
    caption: (item) => `${entries[item].size} × ${entries[item].name}`,
    face: (node, members) =>
      el("figure", {}, imageIcon(url(view.medoids[node])),
        el("figcaption", {}, members.length > 1 ? counted(members.length, "symbol") : `${entries[members[0]].name}, ${counted(entries[members[0]].sheets.length, "sheet")}`)),
    cardTools: (node, members) => [tick(members), search(view.medoids[node])],
    tools: () => [legend, count, !view.complete && host && action("Try rarer figures", host.tryMore)],
    nodeTools: () => [],
    detail(item) {
      const { name, sheets } = entries[item];
      const shown = el("div");
      const corners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
      const show = (sheet) => shown.replaceChildren(inPage(sheet, sheet.boxes.map((box) => pixels(sheet, corners(box))).join("")));
      const options = sheets.map((sheet) => el("option", {}, `${sheet.boxes.length} on ${pageName(sheet)}`));
      show(sheets[0]);
      return [
        el("div", { class: "row" }, search(item, { class: "primary" }), action("Save as PNG", () => download(`${name}.png`, entries[item].picture))),
        shown,
        el("h3", {}, counted(sheets.length, "sheet")),
        el("select", { size: 10, "aria-label": "Sheets", onchange: ({ target }) => show(sheets[target.selectedIndex]) }, options),
      ];
    },
    region(region) {
      const [tile, extent] = [region.tile, region.extent].map((ring) => pixels(region, ring));
      const save = action("Save the tile as SVG", () => download("tile.svg", svgFile(tile)));
      return { tile, title: tiled(region), show: () => [save, inPage(region, extent + tile)] };
    },
  };
}

// The two kinds of catalogue, closed shapes and an index's symbols, behind the one interface that the browser uses.

import { base64Url, button, counted, download, el, pageKey, pageName } from "./frame.js";
import { around, imageIcon, markedPage, outlineIcon, polygonPath, svg, svgFile, viewOf } from "./shapes-pictures.js";
import { zipOf } from "./shapes-zip.js";

/** The picture of a pattern shows this many tiles along its side. */
const TILES_SHOWN = 3;

/** A drawing's file name, less its folders and its ending. */
const stemOf = ({ drawing }) => drawing.replace(/^.*\/|\.[^./]*$/g, "");

/** `list(title, items, note)` shows some items in the browser's detail. */
export function shapesKind(view, list) {
  const shapes = view.pages.flatMap((page) => page.shapes.map(([element, path]) => ({ page, element, path })));
  const save = (label, name, path) => button(label, () => download(`${name}.svg`, svgFile(path)));
  const outlines = (page) => page.paths + page.shapes.map(([, path]) => path).join("");
  const drawn = (page) => svg("path", { class: "drawn", d: outlines(page) });
  const inPage = (page, marked) => markedPage(viewOf(outlines(page)), drawn(page), [marked]);
  const nameOf = (item) => `${stemOf(shapes[item].page)}-${shapes[item].element}`;
  const placed = (region) => {
    const page = view.pages.find((other) => pageKey(other) === pageKey(region));
    const place = ([x, y]) => [x - page.origin[0], (page.yUp ? -y : y) - page.origin[1]];
    return [page, ...[region.tile, region.extent].map((ring) => polygonPath(ring.map(place)))];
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
    caption: (item) => `${shapes[item].element} in ${pageName(shapes[item].page)}`,
    keyOf: (item) => item,
    face: (node) => [
      el("figure", {}, outlineIcon(shapes[view.medoids[node]].path), el("figcaption", {}, "medoid")),
      el("figure", {}, outlineIcon(view.means[node], "mean"), el("figcaption", {}, "mean")),
    ],
    cardTools: () => [],
    tools: () => [],
    nodeTools: (node) => save("Save the mean as SVG", `${nameOf(view.medoids[node])}-mean`, view.means[node]),
    detail: (item) => [
      el("div", { class: "row" }, save("Save as SVG", nameOf(item), shapes[item].path), button("Shapes like this", () => showAlike(item))),
      inPage(shapes[item].page, shapes[item].path),
    ],
    patternIcon({ regions }) {
      const [page, tile] = placed(view.textures[regions[0]]);
      return svg("svg", { class: "icon pattern", viewBox: around(viewOf(tile), TILES_SHOWN).join(" ") }, drawn(page));
    },
    region(region) {
      const [page, tile, extent] = placed(region);
      return [save("Save the tile as SVG", `${stemOf(region)}-tile`, tile), inPage(page, extent + tile)];
    },
  };
}

/** On a node, `host` has `takeOff(names)` and `picture(page)`. */
export function symbolsKind(view, host) {
  const entries = [...view.clusters, ...view.lettering, ...view.hatching];
  const pages = new Map(view.pages.map((page) => [pageKey(page), page]));
  const ticks = new Set(host.kept.ticks);
  const url = (item) => base64Url(entries[item].picture, "image/png");
  const bytesOf = (item) => Uint8Array.from(atob(url(item).split(",")[1]), (char) => char.charCodeAt(0));
  const pixels = (place, ring) => {
    const { corner, zoom } = pages.get(pageKey(place));
    return polygonPath(ring.map((point) => point.map((value, axis) => (value - corner[axis]) * zoom[axis])));
  };
  const inPage = (place, marks) => {
    const { width, height } = pages.get(pageKey(place));
    const picture = host.picture ? host.picture(place) : view.pictures[pageKey(place)];
    if (!picture) return el("p", { class: "muted" }, "This file has no picture of that page; see it on a node.");
    const image = svg("image", { width, height, preserveAspectRatio: "none" });
    Promise.resolve(picture).then((png) => png && image.setAttribute("href", base64Url(png, "image/png")));
    return markedPage([0, 0, width, height], image, marks);
  };
  const ticked = () => [...view.clusters.keys()].filter((item) => ticks.has(entries[item].name));
  const chosen = () => (ticked().length ? ticked() : [...view.clusters.keys()]);
  const takeOff = (label, items, more) =>
    host.takeOff && button(label, () => host.takeOff(items().map((item) => entries[item].name)), more);
  const legendLabel = () => `Export legend${ticked().length ? ` of ${ticked().length}` : ""}`;
  const legend = button(legendLabel(), () => {
    download("legend.zip", zipOf(chosen().map((item) => [`legend/${entries[item].name}.png`, bytesOf(item)])));
  }, { title: "The ticked symbols, or all, as a folder of examples for count" });
  const tick = (items) => {
    const names = items.map((item) => entries[item].name);
    const onchange = ({ target }) => {
      for (const name of names) ticks[target.checked ? "add" : "delete"](name);
      legend.textContent = legendLabel();
      host.keep({ ticks: [...ticks] });
    };
    return el("input", { type: "checkbox", "aria-label": "For the legend", checked: names.every((name) => ticks.has(name)), onchange });
  };
  const search = (item, more) => takeOff("Search", () => [item], more);
  const among = (some) => some.map((entry) => entries.indexOf(entry));
  return {
    cut: 0,
    leafOf: [...view.clusters.keys()],
    noun: "instance",
    groups: "Symbols",
    notes: [
      `${counted(view.clusters.length, "symbol")} on ${counted(view.pages.length, "page")}.`,
      view.uncounted > 0 && `${counted(view.uncounted, "new or changed page")} not counted yet.`,
      !view.complete && "Rarer figures were left untried.",
    ],
    apart: [["Lettering", among(view.lettering)], ["Hatching", among(view.hatching)]],
    weight: (item) => entries[item].size,
    icon: (item) => imageIcon(url(item)),
    caption: (item) => `${entries[item].size} × ${entries[item].name}`,
    keyOf: (item) => entries[item].name,
    rank: (members) => Math.min(...members),
    face: (node, members) =>
      el("figure", {}, imageIcon(url(view.medoids[node])),
        el("figcaption", {}, members.length > 1 ? counted(members.length, "symbol") : `${entries[members[0]].name}, ${counted(entries[members[0]].sheets.length, "sheet")}`)),
    cardTools: (node, members) => [tick(members), search(view.medoids[node])],
    tools: () => view.clusters.length > 0 && [legend, takeOff("Count them", chosen, { title: "The ticked symbols, or all, in a new take-off" })],
    nodeTools: () => [],
    detail(item) {
      const { name, sheets, twins } = entries[item];
      const shown = el("div");
      const corners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
      const show = (sheet) => shown.replaceChildren(inPage(sheet, sheet.boxes.map((box) => pixels(sheet, corners(box)))));
      const options = sheets.map((sheet) => el("option", {}, `${sheet.boxes.length} on ${pageName(sheet)}`));
      show(sheets[0]);
      return [
        el("div", { class: "row" }, search(item, { class: "primary" }), button("Save as PNG", () => download(`${name}.png`, entries[item].picture))),
        twins.length > 0 && el("p", { class: "muted" }, `Places that ${twins.join(" or ")} fits better are not counted.`),
        shown,
        el("h3", {}, counted(sheets.length, "sheet")),
        el("select", { size: 10, "aria-label": "Sheets", onchange: ({ target }) => show(sheets[target.selectedIndex]) }, options),
      ];
    },
    patternIcon: ({ picture }) => imageIcon(base64Url(picture, "image/png")),
    region(region) {
      const [tile, extent] = [region.tile, region.extent].map((ring) => pixels(region, ring));
      return [button("Save the tile as SVG", () => download(`${stemOf(region)}-tile.svg`, svgFile(tile))), inPage(region, [extent + tile])];
    },
  };
}

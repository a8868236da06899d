// The catalogue's pictures: an outline alone, and a page with places marked on it.

import { fill } from "./frame.js";

/** A picture's margin, as a share of its longer side. */
const MARGIN = 0.05;
/** A close look at a page is this many times as large as what is marked. */
const SURROUNDINGS = 6;

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

export const polygonPath = (points) => `M${points.join(" ")}Z`;

/** The viewBox round a path of straight lines in absolute coordinates. */
export function viewOf(path) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  (path.match(/[-+\de.]+/g) ?? []).forEach((text, index) => {
    box[index % 2] = Math.min(box[index % 2], text);
    box[2 + (index % 2)] = Math.max(box[2 + (index % 2)], text);
  });
  const [width, height] = [box[2] - box[0], box[3] - box[1]];
  const margin = MARGIN * Math.max(width, height);
  return [box[0] - margin, box[1] - margin, width + 2 * margin, height + 2 * margin];
}

export const outlineIcon = (path, kind = "") =>
  svg("svg", { class: `icon ${kind}`, viewBox: viewOf(path).join(" ") }, svg("path", { d: path }));

export const imageIcon = (href) =>
  svg("svg", { class: "icon", viewBox: "0 0 100 100" }, svg("image", { href, width: 100, height: 100 }));

export function svgFile(path) {
  const view = viewOf(path);
  const outline = svg("path", { d: path, fill: "none", stroke: "black", "stroke-width": Math.max(...view.slice(2)) / 100 });
  const markup = new XMLSerializer().serializeToString(svg("svg", { viewBox: view.join(" ") }, outline));
  return new Blob([markup], { type: "image/svg+xml" });
}

/** The viewBox of some proportions that shows `times` as much as another, round its middle. */
export function around([left, top, width, height], times, [across, down] = [1, 1]) {
  const zoom = times * Math.max(width / across, height / down);
  return [left + (width - zoom * across) / 2, top + (height - zoom * down) / 2, zoom * across, zoom * down];
}

/** A page with some paths marked, zoomed to the first. A click shows the whole, and another looks closer at that place. */
export function markedPage(whole, background, marks) {
  const first = around(viewOf(marks[0]), SURROUNDINGS, whole.slice(2));
  const [width, height] = first.slice(2).map((side, axis) => Math.min(side, whole[2 + axis] / 2));
  const look = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(page.getScreenCTM().inverse());
    show(page.classList.contains("closer") ? whole : [x - width / 2, y - height / 2, width, height]);
  };
  const page = svg("svg", { class: "sheet", onclick: look }, background, svg("path", { class: "marked", d: marks.join("") }));
  const show = (view) => {
    page.setAttribute("viewBox", view.join(" "));
    page.classList.toggle("closer", view !== whole);
  };
  show(first[2] < whole[2] ? first : whole);
  return page;
}

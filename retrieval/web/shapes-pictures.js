// The catalogue's pictures: an outline alone, and a page with places marked on it.

import { fill } from "./frame.js";

/** Shares of a picture's longer side: its margin, and what a closer look shows of a page. */
const MARGIN = 0.05;
const CLOSER = 0.25;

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

/** A page, with a path marked on it. A click looks closer at that place, and another shows the whole again. */
export function markedPage(view, background, marked) {
  let whole = true;
  const look = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(page.getScreenCTM().inverse());
    const [width, height] = [CLOSER * view[2], CLOSER * view[3]];
    page.setAttribute("viewBox", (whole ? [x - width / 2, y - height / 2, width, height] : view).join(" "));
    whole = !page.classList.toggle("closer");
  };
  const marks = svg("path", { class: "marked", d: marked });
  const page = svg("svg", { class: "sheet", viewBox: view.join(" "), onclick: look }, background, marks);
  return page;
}

// One page, to pan, zoom and draw a box on. Leaflet's map coordinates are the page's pixels, with y down.

import { button, call, el, explainPictures, fill, node, onKeys, pageKey, pageName, pictureUrl } from "./frame.js";

/** Pixels along a tile (retrieval/service/server/page.py). */
const TILE = 512;
/** Screen pixels. A shorter drag is a click. */
const SHORTEST_DRAG = 6;
/** Screen pixels across a box that is shown in place. */
const REVEALED_SIZE = 110;
/** Screen pixels. A smaller shape has no label, which would hide it and its neighbours. */
const SMALLEST_LABELLED = 18;
const BOX_TOOL = { box: { label: "Box", key: "b", title: "Drag a box round a symbol" } };
const MOVE_TOOL = { move: { label: "Pan", key: "m", title: "Drag to move the page; so does the right button" } };
const ZOOMS = { minZoom: -10, maxZoom: 3 };

const sideOf = (bounds) => Math.max(bounds.getEast() - bounds.getWest(), bounds.getNorth() - bounds.getSouth());

export class Viewer {
  /**
   * `onBox(region)` gets a drawn box; `onClick(x, y)` a point, in the file's units; `onTurn(step)` a page turn.
   * All `tools` draw boxes; `tool` is the name of the chosen one, and `onTool()` is called when that changes.
   */
  constructor({ onBox, onClick, onTurn, tools = BOX_TOOL, onTool = () => {} }) {
    Object.assign(this, { onBox, onClick, facts: null, wanted: null, labelled: [] });
    const tool = (label, title, onclick) => button(label, onclick, { title });
    const every = Object.entries({ ...tools, ...MOVE_TOOL });
    const choose = (name) => () => {
      this.setTool(name);
      onTool();
    };
    this.tools = new Map(
      every.map(([name, { label, key, title }]) => [
        name,
        tool(label, `${title} (${key.toUpperCase()})`, choose(name)),
      ]),
    );
    this.title = el("span", { class: "title" });
    this.canvas = el("div", { class: "map" });
    const bar = el(
      "div",
      { class: "toolbar" },
      el(
        "span",
        { class: "joined" },
        tool("‹", "Previous page (Page Up)", () => onTurn(-1)),
        tool("›", "Next page (Page Down)", () => onTurn(1)),
      ),
      this.title,
      el("span", { class: "joined" }, [...this.tools.values()]),
      el(
        "span",
        { class: "joined" },
        tool("−", "Zoom out (−)", () => this.map.zoomOut()),
        tool("+", "Zoom in (+)", () => this.map.zoomIn()),
        tool("Fit", "Show the whole page (F)", () => this.fit()),
      ),
    );
    this.root = el("div", { class: "viewer" }, bar, this.canvas);
    this.map = L.map(this.canvas, {
      ...ZOOMS,
      crs: L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) }),
      renderer: L.canvas({ padding: 0.5 }),
      zoomSnap: 0,
      wheelPxPerZoomLevel: 140,
      attributionControl: false,
      zoomControl: false,
      boxZoom: false,
      keyboard: false,
    }).setView([0, 0], 0);
    this.paper = L.layerGroup().addTo(this.map);
    this.marks = L.layerGroup().addTo(this.map);
    this.labels = L.layerGroup().addTo(this.map);
    this.map.on("moveend", () => this.showLabels());
    this.setTool("box");
    new ResizeObserver(() => this.canvas.clientWidth && this.map.invalidateSize()).observe(this.canvas);
    this.canvas.addEventListener("pointerdown", (event) => this.drag(event));
    this.canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    onKeys(this.root, {
      ...Object.fromEntries(every.map(([name, { key }]) => [key, choose(name)])),
      f: () => this.fit(),
      "+": () => this.map.zoomIn(),
      "-": () => this.map.zoomOut(),
      PageUp: () => onTurn(-1),
      PageDown: () => onTurn(1),
    });
  }

  setTool(tool) {
    Object.assign(this, { tool, boxing: tool !== "move" });
    for (const [name, element] of this.tools) element.ariaPressed = name === tool;
    this.canvas.classList.toggle("boxing", this.boxing);
    this.map.dragging[this.boxing ? "disable" : "enable"]();
  }

  toPoint([x, y]) {
    const { corner, zoom } = this.facts;
    return [(y - corner[1]) * zoom[1], (x - corner[0]) * zoom[0]];
  }

  toMap([x0, y0, x1, y1]) {
    return L.latLngBounds(this.toPoint([x0, y0]), this.toPoint([x1, y1]));
  }

  toUnits({ lng, lat }) {
    const { corner, zoom } = this.facts;
    const rounded = (axis, pixel) => {
      const decimals = Math.max(0, Math.ceil(Math.log10(Math.abs(zoom[axis]))) + 1);
      return Number((corner[axis] + pixel / zoom[axis]).toFixed(decimals));
    };
    return [rounded(0, lng), rounded(1, lat)];
  }

  /** Follow a pointer until it is lifted: draw a box, pan by another button, or click. */
  drag(down) {
    if (!this.facts || !down.isPrimary) return;
    const corner = this.map.mouseEventToLatLng(down);
    const band = L.rectangle([corner, corner], { color: "#1d5fd6", weight: 2, dashArray: "5 4", interactive: false });
    const listening = new AbortController();
    const listen = (name, handle) => addEventListener(name, handle, { signal: listening.signal });
    const end = () => {
      listening.abort();
      band.remove();
    };
    const isBox = this.boxing && down.button === 0;
    let last = down;
    listen("pointermove", (move) => {
      if (!move.isPrimary) return end(); // a second finger: a pinch
      if (isBox) band.setBounds([corner, this.map.mouseEventToLatLng(move)]).addTo(this.map);
      else if (down.button)
        this.map.panBy([last.clientX - move.clientX, last.clientY - move.clientY], { animate: false });
      last = move;
    });
    listen("pointercancel", end);
    listen("keydown", (event) => event.key === "Escape" && end());
    listen("pointerup", (up) => {
      end();
      const sides = [Math.abs(up.clientX - down.clientX), Math.abs(up.clientY - down.clientY)];
      const [[xa, ya], [xb, yb]] = [corner, this.map.mouseEventToLatLng(up)].map((point) => this.toUnits(point));
      const { drawing, page } = this.facts;
      if (Math.max(...sides) < SHORTEST_DRAG) down.button || this.onClick(xa, ya);
      else if (isBox && xa !== xb && ya !== yb) {
        this.onBox({ drawing, page, box: [Math.min(xa, xb), Math.min(ya, yb), Math.max(xa, xb), Math.max(ya, yb)] });
      }
    });
  }

  /** Show a page of some commit, or of the newest. Say whether it is shown: a later call may have won. */
  async open({ drawing, page }, commit) {
    const keyOf = () => `${commit ?? node.commit} ${node.info.created} ${pageKey({ drawing, page })}`;
    const wanted = (this.wanted = {});
    if (this.key === keyOf()) return true;
    const facts = await call("page_facts", { drawing, page }, commit);
    if (wanted !== this.wanted) return false;
    const isOther = !this.facts || pageKey(this.facts) !== pageKey(facts);
    Object.assign(this, { facts, key: keyOf(), bounds: L.latLngBounds([0, 0], [facts.height, facts.width]) });
    fill(this.title, pageName(facts)).title = pageName(facts);
    this.paper.clearLayers();
    this.mark([]);
    if (isOther) this.fit(false);
    const tiles = L.tileLayer("", {
      ...ZOOMS,
      tileSize: TILE / 2, // so that a tile is only ever reduced, which keeps thin lines sharp
      maxNativeZoom: -1,
      bounds: this.bounds,
      updateWhenZooming: false,
    });
    const shown = commit ?? node.commit;
    tiles.getTileUrl = ({ x, y, z }) => pictureUrl("tile", { drawing, page, level: -1 - z, x, y }, shown);
    tiles.once("tileerror", () => explainPictures(shown));
    const ring = (box) => [box.getNorthWest(), box.getNorthEast(), box.getSouthEast(), box.getSouthWest()];
    const desk = { stroke: false, fillColor: "#dde1e5", fillOpacity: 1, interactive: false };
    this.paper.addLayer(tiles).addLayer(L.polygon([ring(this.bounds.pad(500)), ring(this.bounds)], desk));
    return true;
  }

  fit(animate = true) {
    if (this.facts) this.map.invalidateSize().fitBounds(this.bounds, { padding: [12, 12], animate });
  }

  /** Bring a box of the open page to the middle, at a size to judge it by. */
  reveal(box) {
    const bounds = this.toMap(box);
    this.map.setView(bounds.getCenter(), Math.min(1, Math.log2(REVEALED_SIZE / sideOf(bounds))), { animate: false });
  }

  /** Draw shapes, each `{box or points, label, ...Leaflet's path options}`, in place of those before. */
  mark(shapes) {
    this.marks.clearLayers();
    this.labelled = [];
    for (const { box, points, label, ...style } of shapes) {
      const options = { weight: 2, fillOpacity: 0.16, interactive: false, ...style };
      const shape = box
        ? L.rectangle(this.toMap(box), options)
        : L.polygon(
            points.map((at) => this.toPoint(at)),
            options,
          );
      this.marks.addLayer(shape);
      if (label) this.labelled.push({ label, bounds: shape.getBounds(), color: style.color });
    }
    this.showLabels();
  }

  showLabels() {
    const view = this.map.getBounds();
    const isLegible = ({ bounds }) => sideOf(bounds) * 2 ** this.map.getZoom() >= SMALLEST_LABELLED;
    this.labels.clearLayers();
    for (const { label, bounds, color } of this.labelled.filter(
      (one) => view.intersects(one.bounds) && isLegible(one),
    )) {
      const html = el("span", { style: { borderColor: color } }, label);
      const icon = L.divIcon({ html, className: "label", iconSize: [0, 0] });
      this.labels.addLayer(
        L.marker([bounds.getSouth(), bounds.getWest()], { icon, interactive: false, keyboard: false }),
      );
    }
  }
}

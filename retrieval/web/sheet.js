// The open page of a take-off: what is drawn over it, and what its tools do.

import { call, complain, el, node, onKeys, pageKey } from "./frame.js";
import { PageList } from "./page-list.js";
import { newId } from "./takeoff.js";
import { Viewer } from "./viewer.js";

const TOOLS = {
  box: { label: "Symbol", key: "b", title: "Drag a box round one symbol, to count all like it" },
  legend: { label: "Legend", key: "g", title: "Drag a box round a legend, to count all its symbols" },
  also: { label: "Also", key: "o", title: "Drag a box round another form of the chosen symbol, to count its like too" },
  unlike: { label: "Not", key: "x", title: "Drag a box round a look-alike that is not the chosen symbol" },
  mark: { label: "Add", key: "d", title: "Click or box a missed one of the chosen symbol" },
  zone: { label: "Zone", key: "z", title: "Drag a box, or click the corners and press Enter" },
};
const [GREY, SELECTED] = ["#5f6b78", "#1c2530"];
/** Pixels along a mark whose symbol has neither a hit nor a place to take its size from. */
const USUAL_MARK = 40;
/** A hit whose area is off a symbol's by this factor only overlaps a missed one, as a door's swing does a light. */
const OTHER_SIZE = 4;

export const colourOf = (takeoff, item) =>
  takeoff.verdict(item) === false ? GREY : takeoff.tally.colours[item.symbol];

const sidesOf = ({ box }) => [box[2] - box[0], box[3] - box[1]];
const area = (item) => sidesOf(item)[0] * sidesOf(item)[1];

/** The even-odd rule. */
function isInside([x, y], points) {
  const crosses = ([x0, y0], [x1, y1]) => y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  return points.filter((point, at) => crosses(point, points.at(at - 1))).length % 2 === 1;
}

export class Sheet {
  constructor(workspace) {
    /** `place` is the open page, with the digest of its drawing; `corners` are of the zone that is being drawn. */
    Object.assign(this, { workspace, place: null, corners: [] });
    this.pages = new PageList((place) => this.turnTo(place));
    this.viewer = new Viewer({
      tools: TOOLS,
      onBox: (region) => this.useBox(region),
      onClick: (x, y) => this.useClick(x, y),
      onTurn: (step) => this.pages.turn(step),
      onTool: () => this.dropCorners(),
    });
    const toggle = () => el("input", { type: "checkbox", onchange: () => this.draw() });
    [this.nearMisses, this.whatIsLeft, this.names] = [toggle(), toggle(), Object.assign(toggle(), { checked: true })];
    const toggles = Object.entries({
      "Near misses": this.nearMisses,
      "What is left": this.whatIsLeft,
      Names: this.names,
    });
    this.viewer.root.append(
      el(
        "div",
        { class: "toolbar" },
        toggles.map(([label, box]) => el("label", {}, box, label)),
      ),
    );
    this.finisher = el("span", { class: "muted", hidden: true }, "Enter closes the zone; Esc drops it");
    this.viewer.root.lastChild.append(this.finisher);
    onKeys(this.finisher, { Enter: () => this.addZone(this.corners), Escape: () => this.dropCorners() });
    onKeys(this.viewer.root, { n: () => this.nearMisses.click(), w: () => this.whatIsLeft.click() });
    this.pages.load().then(() => this.viewer.wanted || (this.pages.places[0] && this.reveal(this.pages.places[0])));
  }

  get takeoff() {
    return this.workspace.takeoff;
  }

  isOpen({ drawing, page }) {
    return (
      this.place &&
      (drawing ?? this.place.drawing) === this.place.drawing &&
      (page ?? this.place.page) === this.place.page
    );
  }

  /** A hit that is no longer in view must not be decided. */
  async turnTo(place) {
    this.workspace.selected = null;
    await this.reveal(place);
  }

  /** Open a page, and go to the box on it if there is one. */
  async reveal({ drawing, page, box }) {
    const key = `${node.commit} ${node.info.created} ${pageKey({ drawing, page })}`;
    const wanted = (this.wanted = { drawing, page });
    try {
      const digests = this.key === key ? null : await call("drawing_digests", { drawings: [drawing] });
      if (wanted !== this.wanted || !(await this.viewer.open(wanted))) return;
      if (digests) Object.assign(this, { key, corners: [], place: { drawing, page, digest: digests[drawing] } });
    } catch (error) {
      return complain(error.message);
    }
    if (box) this.viewer.reveal(box);
    this.pages.highlight(wanted);
    this.workspace.update();
  }

  /** After a new commit, show the open page as it is now; or the first, if it is gone. */
  async reopen() {
    await this.pages.load();
    const digests = await call("drawing_digests", { drawings: [this.place.drawing] });
    await this.turnTo(digests[this.place.drawing] ? this.place : this.pages.places[0]);
  }

  useBox(region) {
    const { workspace, viewer } = this;
    const [x0, y0, x1, y1] = region.box;
    if (viewer.tool === "zone")
      this.addZone([
        [x0, y0],
        [x1, y0],
        [x1, y1],
        [x0, y1],
      ]);
    else if (viewer.tool === "mark") this.addMark(() => region.box);
    else if (["also", "unlike"].includes(viewer.tool)) this.addExample(region, viewer.tool === "unlike");
    else if (viewer.tool === "box")
      workspace.add("Add a symbol", { legend: { entries: [{ name: "symbol", example: region }] } });
    else workspace.add("Add a legend", { split: region }).then((outcome) => outcome && viewer.setTool("box"));
  }

  addExample(region, unlike) {
    const into = this.workspace.current()?.id;
    if (!into) return complain("Choose a symbol first: click its picture in the list.");
    const legend = { entries: [{ name: "example", example: region }] };
    this.workspace.add(unlike ? "Add a counter-example" : "Add an example", { legend, into, unlike });
  }

  useClick(x, y) {
    if (this.viewer.tool === "zone") {
      this.corners.push([x, y]);
      return this.draw();
    }
    const { takeoff, workspace } = this;
    const covers = ({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
    const under = this.marked()
      .filter(covers)
      .sort((one, other) => area(one) - area(other));
    if (this.viewer.tool !== "mark") return under.length && workspace.select(under[0], { isPicked: true });
    const symbol = workspace.current();
    const own = takeoff.standing().find((item) => item.symbol === symbol?.id && this.isOpen(item) && covers(item));
    const model = symbol && this.usualOf(symbol);
    const isAsLarge = (other) => !model || Math.abs(Math.log(area(other) / area(model))) < Math.log(OTHER_SIZE);
    const item = own ?? under.find((other) => takeoff.counts(other) && isAsLarge(other));
    if (symbol && item) takeoff.assign([item], symbol.id);
    else this.addMark(() => this.boxAt(x, y, model));
  }

  /** A symbol's hit of the usual size on this page, or else its example if that is from here. */
  usualOf(symbol) {
    const own = this.marked().filter((item) => item.symbol === symbol.id && this.takeoff.counts(item));
    const { place } = symbol.examples[0];
    return own.sort((one, other) => area(one) - area(other))[own.length >> 1] ?? (place && this.isOpen(place) && place);
  }

  /** A box round a point, as large as the `model` if there is one. */
  boxAt(x, y, model) {
    const [width, height] = model ? sidesOf(model) : this.viewer.facts.zoom.map((zoom) => USUAL_MARK / Math.abs(zoom));
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2].map((at) => Number(at.toPrecision(10)));
  }

  addMark(boxOf) {
    const { takeoff, place } = this;
    const symbol = this.workspace.current();
    if (!symbol) return complain("Choose the symbol to add first: click its picture in the list.");
    const box = boxOf();
    const middle = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
    const zone = this.zones().find(({ leave_out, points }) => leave_out && isInside(middle, points));
    if (zone) return complain(`Nothing is counted in the zone “${zone.name}”. Change or remove it first.`);
    takeoff.edit("Add a mark", [takeoff.marking(symbol.id, { ...place, box }, place.digest)]);
  }

  addZone(points) {
    if (points.length < 3) return complain("A zone needs three corners or more.");
    const taken = new Set(Object.values(this.takeoff.document.zones).map(({ name }) => name));
    let number = 1;
    while (taken.has(`zone ${number}`)) number++;
    this.corners = [];
    const zone = { name: `zone ${number}`, points, ...this.place, leave_out: false };
    this.takeoff.edit("Add a zone", [{ path: ["zones", newId()], new: zone }]);
  }

  dropCorners() {
    this.corners = [];
    this.draw();
  }

  /** The items to show on the open page. Near misses would bury it, so they are shown when asked for. */
  marked() {
    const { takeoff, workspace } = this;
    const isAsked = (item) => this.nearMisses.checked && (workspace.chosen ?? item.symbol) === item.symbol;
    const matters = (item) => takeoff.passes(item) || takeoff.counts(item) || item === workspace.selected;
    return takeoff.standing().filter((item) => this.isOpen(item) && (matters(item) || isAsked(item)));
  }

  /** The zones on the open page. One that has followed its drawing is on the page that the count names. */
  zones() {
    const { document, tally } = this.takeoff;
    const followed = ([id, zone]) => ({ ...zone, drawing: zone.drawing && (tally.zones[id] ?? zone).drawing });
    return [...Object.entries(document.zones).map(followed), ...tally.legends].filter((zone) => this.isOpen(zone));
  }

  shapeOf(item, isNamed) {
    const { takeoff } = this;
    const [{ box }, color] = [item, colourOf(takeoff, item)];
    if (!takeoff.counts(item)) return { box, color, dashArray: "4 4", fillOpacity: 0 };
    if (this.whatIsLeft.checked) return { box, color: "white", weight: 3, opacity: 0.88, fillOpacity: 0.88 };
    return { box, color, label: isNamed && takeoff.document.symbols[item.symbol].name };
  }

  draw() {
    this.finisher.hidden = !this.corners.length;
    if (!this.place || !this.takeoff || pageKey(this.viewer.facts) !== pageKey(this.place)) return;
    const { selected } = this.workspace;
    const isNamed = this.names.checked && this.takeoff.symbols().length > 1;
    this.viewer.mark([
      ...this.zones().map(({ points, name, leave_out }) => {
        return {
          points,
          color: GREY,
          label: leave_out ? `${name}: not counted` : name,
          fillOpacity: leave_out ? 0.2 : 0.03,
        };
      }),
      ...(this.corners.length ? [{ points: this.corners, color: SELECTED, weight: 3 }] : []),
      ...(selected && this.isOpen(selected)
        ? [{ box: selected.box, color: SELECTED, weight: 12, opacity: 0.25, fill: false }]
        : []),
      ...this.marked().map((item) => this.shapeOf(item, isNamed)),
    ]);
  }

  update() {
    const counts = this.takeoff.totals(pageKey);
    const places = new Map(
      this.takeoff.standing().map(({ drawing, page }) => [pageKey({ drawing, page }), { drawing, page }]),
    );
    const byName = (one, other) =>
      one.drawing === other.drawing ? one.page - other.page : one.drawing < other.drawing ? -1 : 1;
    const key = JSON.stringify([...counts]);
    if (key !== this.tallied)
      this.pages.tally(counts, counts.size ? [...counts.keys()].map((at) => places.get(at)).sort(byName) : null);
    this.tallied = key;
    const [before, index] = [this.index, `${node.info.commit} ${node.info.created}`];
    this.index = index;
    if (this.place && before && before !== index) this.reopen().catch((error) => complain(error.message));
    this.draw();
  }
}

// The example's picture, on which stray lines are rubbed out.

import { base64Url, el } from "./frame.js";

/** Screen pixels. */
const [RADIUS, SIDE] = [6, 110];

export class Eraser {
  /** `onErase(strokes)` gets the strokes of one rub: x0, y0, x1, y1, radius, as shares of the longer side. */
  constructor(onErase) {
    this.root = el("canvas", { class: "eraser", title: "Drag to erase stray lines" });
    this.root.addEventListener("pointerdown", (down) => {
      const frame = this.root.getBoundingClientRect();
      const side = Math.max(frame.width, frame.height);
      const share = (pixels) => Number(Math.min(1.5, Math.max(-0.5, pixels / side)).toFixed(3));
      const pointOf = (event) => [share(event.clientX - frame.left), share(event.clientY - frame.top)];
      const strokes = [];
      let last = pointOf(down);
      const rub = (event) => {
        strokes.push([...last, ...(last = pointOf(event)), share(RADIUS)]);
        this.paint(strokes.at(-1));
      };
      this.root.setPointerCapture(down.pointerId);
      this.root.onpointermove = rub;
      this.root.onlostpointercapture = () => {
        this.root.onpointermove = null;
        onErase(strokes);
      };
      rub(down);
    });
  }

  /** Show a PNG, given in base64. */
  async show(png) {
    const picture = el("img", { src: base64Url(png, "image/png") });
    await picture.decode();
    Object.assign(this.root, { width: picture.width, height: picture.height });
    this.root.style.width = `${(picture.width * SIDE) / Math.max(picture.width, picture.height)}px`;
    this.root.getContext("2d").drawImage(picture, 0, 0);
  }

  paint(stroke) {
    const [x0, y0, x1, y1, radius] = stroke.map((share) => share * Math.max(this.root.width, this.root.height));
    const pen = Object.assign(this.root.getContext("2d"), {
      strokeStyle: "white",
      lineCap: "round",
      lineWidth: 2 * radius,
    });
    pen.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}`));
  }
}

// Name a symbol by a folder of models, and show its relatives. The symbol is boxed on a page, or is a file.

import { addView, attempt, base64Url, button, call, chooseFiles, complain, counted, el, fill, go, onFiles, upload } from "./frame.js";
import { PageList } from "./page-list.js";
import { Viewer } from "./viewer.js";

const METHODS = {
  blend: "Directions and relations",
  directions: "Directions of strokes",
  relations: "Relations of parts",
  clusters: "Relations, by thick parts",
  geometric: "Geometric fit",
  "dtw-radon": "DTW-Radon",
  zernike: "Zernike moments",
  "shape-context": "Shape contexts",
  fourier: "Generic Fourier",
  "r-signature": "R-signature",
};
const RELATIVES = 6;

const png = (bytes) => el("img", { src: base64Url(bytes, "image/png"), alt: "" });

/** A file's path within the folder that was chosen. */
const pathOf = (file) => file.webkitRelativePath.split("/").slice(1).join("/") || file.name;

class NamingView {
  constructor(root) {
    Object.assign(this, { library: [], images: [], asked: 0 });
    this.holdings = el("div", { class: "dropzone" }, "No library yet");
    this.warnings = el("div", { class: "warnings stack" });
    this.answers = el("div", { class: "answers" });
    const options = Object.entries(METHODS).map(([value, label]) => el("option", { value }, label));
    this.method = el("select", { onchange: () => this.ask(this.images) }, options);
    this.pages = new PageList((place) => this.reveal(place));
    this.viewer = new Viewer({
      onBox: (region) => {
        this.viewer.mark([{ box: region.box, color: "#1d5fd6" }]);
        this.ask([region]);
      },
      onClick: () => {},
      onTurn: (step) => this.pages.turn(step),
    });
    const panel = el(
      "div",
      { class: "panel stack" },
      el("h3", {}, "Library"),
      this.holdings,
      button("Choose a folder of models…", () => this.chooseLibrary(), { class: "primary" }),
      this.warnings,
      el("h3", {}, "Symbols to name"),
      button("Choose images…", async () => this.takeImages(await chooseFiles({ multiple: true }))),
      el("label", { class: "stack" }, el("h3", {}, "Rank relatives by"), this.method),
    );
    root.classList.add("workspace");
    fill(root, el("aside", {}, panel, this.pages.root), this.viewer.root, el("aside", {}, this.answers));
    onFiles(root, (files) => this.takeImages(files));
    this.ask([]);
    this.pages.load().then(() => this.pages.places[0] && this.reveal(this.pages.places[0]));
  }

  async reveal(place) {
    if (!(await this.viewer.open(place).catch((error) => complain(error.message)))) return;
    this.pages.highlight(place);
    this.viewer.mark([]);
  }

  async chooseLibrary() {
    const chosen = await chooseFiles({ folder: true });
    if (!chosen.length) return;
    const library = await attempt("Reading models…", async () => {
      const models = new Set(await call("model_files", { names: chosen.map(pathOf) }));
      const files = chosen.filter((file) => models.has(pathOf(file)));
      if (!files.length) throw new Error("That folder holds no pictures, drawings or saved symbols.");
      return Promise.all(files.map(async (file) => ({ ...(await upload(file)), name: pathOf(file) })));
    });
    if (!library) return;
    this.library = library.sort((one, other) => (one.name < other.name ? -1 : 1));
    fill(this.holdings, `${chosen[0].webkitRelativePath.split("/")[0]}: ${counted(library.length, "model")}`);
    fill(this.warnings);
    await this.ask(this.images);
  }

  async takeImages(files) {
    const images = files.length && (await attempt("Reading…", () => Promise.all(files.map(upload))));
    if (images) await this.ask(images);
  }

  /** Show the answer for each image as it comes. A newer question ends this one. */
  async ask(images) {
    const asked = ++this.asked;
    this.images = images;
    if (!this.library.length || !images.length) {
      const hint = this.library.length
        ? "Box a symbol on the page, or drop pictures of symbols here."
        : "Choose a folder of models: one symbol a file, which is named after it.";
      return fill(this.answers, el("div", { class: "empty" }, hint));
    }
    fill(this.answers);
    await attempt("Comparing…", async () => {
      for (const image of images) {
        const failed = (error) => el("p", { class: "pad failure" }, error.message);
        const answer = await this.answer(image).catch(failed);
        if (asked !== this.asked) return;
        this.answers.append(answer);
      }
    });
  }

  async answer(image) {
    const { library } = this;
    const { naming, warnings } = await call("recognize", { library, image });
    fill(this.warnings, warnings.map((warning) => el("p", {}, warning)));
    const ranking = { top: RELATIVES, method: this.method.value };
    const relatives = await call("similar", { library, image, ranking }).then(
      (found) => el("div", { class: "cards" }, found.relatives.map((relative) => this.card(relative))),
      (error) => el("p", { class: "muted" }, error.message),
    );
    const shown = png(await call("preview", { example: image }));
    const asked = el("div", { class: "card" }, shown, el("span", { class: "muted" }, naming.query));
    return el(
      "article",
      { class: "stack pad" },
      el("h2", { class: "total" }, naming.doubtful ? `Perhaps ${naming.symbol}` : (naming.symbol ?? "No model fits")),
      el("div", { class: "cards" }, asked, naming.symbol !== null && this.card(naming)),
      el("h3", {}, "Related"),
      relatives,
    );
  }

  card({ symbol, score, model, picture }) {
    const onclick = () => go("takeoff", { example: this.library.find(({ name }) => name === model) });
    const caption = el("span", {}, el("b", {}, score.toFixed(2)), " ", symbol);
    return el("button", { class: "card", title: `Search the index for ${model}`, onclick }, png(picture), caption);
  }
}

addView({ name: "naming", title: "Name", order: 30, stylesheet: "naming.css", mount: (root) => new NamingView(root) });

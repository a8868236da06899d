// Name a symbol by a folder of models, and show its relatives. The symbol is boxed on a page, or is a file.

import { addView, attempt, base64Url, button, call, chooseFiles, complain, counted, el, fill, go, onFiles, pageKey, upload } from "./frame.js";
import { KeptWork } from "./kept-work.js";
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
    Object.assign(this, { work: new KeptWork("naming"), asked: 0 });
    this.holdings = el("div", { class: "dropzone" });
    this.warnings = el("div", { class: "warnings stack" });
    this.answers = el("div", { class: "answers" });
    const options = Object.entries(METHODS).map(([value, label]) => el("option", { value }, label));
    this.method = el("select", { onchange: () => this.change({ method: this.method.value }) }, options);
    this.pages = new PageList((place) => this.reveal(place));
    this.viewer = new Viewer({
      onBox: (region) => {
        this.change({ images: [region] });
        this.markBox(region);
      },
      onClick: () => {},
      onTurn: (step) => this.pages.turn(step),
    });
    const panel = el(
      "div",
      { class: "panel stack" },
      el("h3", {}, "Library"),
      this.holdings,
      button("Choose a folder of models…", async () => this.takeLibrary(await chooseFiles({ folder: true })), { class: "primary" }),
      this.warnings,
      el("h3", {}, "Symbols to name"),
      button("Choose images…", async () => this.takeImages(await chooseFiles({ multiple: true }))),
      el("label", { class: "stack" }, el("h3", {}, "Rank relatives by"), this.method),
    );
    root.classList.add("workspace");
    fill(root, el("aside", {}, panel, this.pages.root), this.viewer.root, el("aside", {}, this.answers));
    root.addEventListener("drop", ({ target }) => (this.isOnLibrary = target === this.holdings)); // before the next
    onFiles(root, (files) => {
      this.isOnLibrary ? this.takeLibrary(files) : this.takeImages(files);
      this.isOnLibrary = false;
    });
    this.listed = this.pages.load();
  }

  async open(link) {
    if (!(await this.work.open(link))) return;
    const { method = "blend", images = [] } = this.work.fields;
    this.method.value = method;
    this.ask();
    await this.listed;
    const place = images[0]?.box ? images[0] : this.pages.places[0];
    if (place) await this.reveal(place);
  }

  change(fields) {
    this.work.keep(fields);
    return this.ask();
  }

  async reveal(place) {
    if (!(await this.viewer.open(place).catch((error) => complain(error.message)))) return;
    this.pages.highlight(place);
    this.markBox(place);
  }

  markBox(place) {
    const here = (this.work.fields.images ?? []).filter((image) => image.box && pageKey(image) === pageKey(place));
    this.viewer.mark(here.map(({ box }) => ({ box, color: "#1d5fd6" })));
  }

  async takeLibrary(chosen) {
    if (!chosen.length) return;
    const library = await attempt("Reading models…", async () => {
      const models = new Set(await call("model_files", { names: chosen.map(pathOf) }));
      const files = chosen.filter((file) => models.has(pathOf(file)));
      if (!files.length) throw new Error("There is no picture, drawing or saved symbol among these.");
      return Promise.all(files.map(async (file) => ({ ...(await upload(file)), name: pathOf(file) })));
    });
    if (!library) return;
    library.sort((one, other) => (one.name < other.name ? -1 : 1));
    await this.change({ library, folder: chosen[0].webkitRelativePath.split("/")[0] });
  }

  async takeImages(files) {
    const images = files.length && (await attempt("Reading…", () => Promise.all(files.map(upload))));
    if (images) await this.change({ images });
  }

  /** Show the answer for each image as it comes. A newer question ends this one. */
  async ask() {
    const [asked, { library = [], images = [], folder }] = [++this.asked, this.work.fields];
    fill(this.holdings, library.length ? `${folder || "Library"}: ${counted(library.length, "model")}` : "No library yet. Drop models here.");
    fill(this.warnings);
    if (!library.length || !images.length) {
      const hint = library.length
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
    const { library } = this.work.fields;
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
    const onclick = () => go("takeoff", { example: this.work.fields.library.find(({ name }) => name === model) });
    const caption = el("span", {}, el("b", {}, score.toFixed(2)), " ", symbol);
    return el("button", { class: "card", title: `Search the index for ${model}`, onclick }, png(picture), caption);
  }
}

addView({ name: "naming", title: "Name", order: 30, stylesheet: "naming.css", mount: (root) => new NamingView(root) });

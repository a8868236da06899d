// The catalogue on a node: the symbols of its index, or the shapes of vector files that the user brings.

import { addView, attempt, button, call, chooseFiles, el, fill, go, onFiles, request, upload } from "./frame.js";
import { KeptWork } from "./kept-work.js";
import { showCatalogue } from "./shapes-browser.js";
import { newId } from "./takeoff.js";

const VECTOR_FILE = /\.(svgz?|dxf|pdf)$/i;
/** Milliseconds between looks at how far an update is. */
const INTERVAL = 500;

/** Begin a new take-off of some entries, each with its twins. */
async function takeOff(names) {
  const id = newId();
  const added = await attempt("Adding…", async () => {
    const files = [{ name: "Catalogue.takeoff", content: await call("catalogue_takeoff", { names }) }];
    return request(`takeoffs/${id}/add`, { id, editor: id, label: "Add from the catalogue", files });
  });
  if (added) go("takeoff", { id });
}

class CatalogueView {
  constructor(root) {
    Object.assign(this, { work: new KeptWork("shapes"), job: el("div", { class: "job row" }), shown: el("div", { class: "shown" }) });
    fill(root, this.job, this.shown);
    onFiles(root, (files) => this.takeFiles(files));
  }

  async open(link) {
    if (!(await this.work.open(link))) return;
    await (this.work.fields.files?.length ? this.showFiles(this.work.fields.files) : this.showIndex());
  }

  folderButton() {
    return button("A folder of vector files…", async () => this.takeFiles(await chooseFiles({ folder: true })));
  }

  show(view, more) {
    const keep = (fields) => this.work.keep({ [view.kind ?? "symbols"]: { ...kept(), ...fields } });
    const kept = () => this.work.fields[view.kind ?? "symbols"] ?? {};
    showCatalogue(this.shown, view, { kept: kept(), keep, ...more });
  }

  /** Show the catalogue that the index has, and again once an update has changed it. Whatever is shown later ends this. */
  async showIndex(tries) {
    const turn = (this.turn = {});
    const read = async () => {
      const view = await call("kept_symbols");
      if (turn === this.turn) this.showSymbols(view);
      return view;
    };
    await attempt("Opening…", async () => {
      const view = await read();
      const status = await call("update_catalogue", { tries });
      if (status.running || !view || view.uncounted) this.follow(status, turn, read, tries);
      else fill(this.job);
    });
  }

  async follow(first, turn, read, tries) {
    const bar = el("progress", { "aria-label": "Cataloguing" });
    let status = first;
    if (turn === this.turn) fill(this.job, "Finding what recurs", bar, button("Cancel", () => attempt("Cancelling…", () => call("cancel_catalogue"))));
    while (status.running && turn === this.turn) {
      if (status.done) bar.value = status.done;
      await new Promise((resolve) => setTimeout(resolve, INTERVAL));
      status = await call("catalogue_status").catch((error) => ({ failure: error.message }));
    }
    if (turn !== this.turn) return;
    fill(this.job, status.failure && [`Stopped: ${status.failure}`, button("Start again", () => this.showIndex(tries))]);
    if (!status.failure) await attempt("Opening…", read);
  }

  showSymbols(view) {
    if (!view) {
      const hint = "The symbols of the index are found without an example, once, and then kept with it. Or drop SVG, DXF and PDF files here.";
      return fill(this.shown, el("div", { class: "empty" }, el("h2", {}, "What recurs?"), el("p", { class: "muted" }, hint), this.folderButton()));
    }
    this.show(view, {
      takeOff,
      picture: ({ drawing, page }) => attempt("Drawing the page…", () => call("page_picture", { drawing, page })),
      tools: [view.more_tries && button("Try rarer figures", () => this.showIndex(view.more_tries)), this.folderButton()],
    });
  }

  async takeFiles(given) {
    const named = async (file) => ({ ...(await upload(file)), name: file.webkitRelativePath || file.name });
    const files = given.length && (await attempt("Reading…", () => {
      const drawings = given.filter((file) => VECTOR_FILE.test(file.name));
      if (!drawings.length) throw new Error("None of these is an SVG, DXF or PDF file; scans are catalogued through an index.");
      return Promise.all(drawings.map(named));
    }));
    if (files) await this.showFiles(files, { files, shapes: {} });
  }

  /** Show the shapes of some files. If they have any, the work takes `fields`. */
  async showFiles(files, fields = null) {
    const asked = (this.asked = {});
    const view = await attempt("Sorting the shapes…", () => call("shape_families", { files }));
    if (!view || asked !== this.asked) return;
    if (fields) this.work.keep(fields);
    this.turn = asked;
    fill(this.job);
    const toIndex = () => {
      this.work.keep({ files: [] });
      this.showIndex();
    };
    this.show(view, { tools: [button("The index's symbols", toIndex), this.folderButton()] });
  }
}

addView({ name: "shapes", title: "Catalogue", order: 50, stylesheet: "shapes.css", mount: (root) => new CatalogueView(root) });

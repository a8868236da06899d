// The catalogue on a node: the symbols of its index, or the shapes of vector files that the user brings.

import { addView, attempt, call, chooseFiles, el, fill, go, onFiles, upload } from "./frame.js";
import { showCatalogue } from "./shapes-browser.js";

const VECTOR_FILE = /\.(svgz?|dxf|pdf)$/i;
/** "Try rarer figures" multiplies the node's usual number of tries by this each time. */
const MORE_TRIES = 2;

addView({
  name: "shapes",
  title: "Catalogue",
  order: 50,
  stylesheet: "shapes.css",
  mount(root) {
    const choose = async () => showFiles(await chooseFiles({ folder: true }));
    const buttons = () => [
      el("button", { onclick: () => showIndex() }, "The index's symbols"),
      el("button", { onclick: choose }, "A folder of vector files…"),
    ];
    const host = {
      picture: ({ drawing, page }) => attempt("Drawing the page…", () => call("page_picture", { drawing, page })),
      count: (entries) => go("takeoff", { entries }),
      search: (example) => go("takeoff", { example }),
    };

    async function showIndex(tries) {
      const view = await attempt("Finding what recurs…", () => call("recurring_symbols", { tries }));
      if (view) showCatalogue(root, view, { ...host, tools: buttons()[1], tryMore: () => showIndex(MORE_TRIES * view.tries) });
    }

    async function showFiles(given) {
      if (!given.length) return;
      const view = await attempt("Sorting the shapes…", async () => {
        const named = async (file) => ({ ...(await upload(file)), name: file.webkitRelativePath || file.name });
        const files = await Promise.all(given.filter((file) => VECTOR_FILE.test(file.name)).map(named));
        if (!files.length) throw new Error("None of these is an SVG, DXF or PDF file; scans are catalogued through an index.");
        return call("shape_families", { files });
      });
      if (view) showCatalogue(root, view, { ...host, tools: buttons() });
    }

    const hint = "Symbols are found without an example, which takes as long as a hundred searches. Or drop SVG, DXF and PDF files here.";
    fill(root, el("div", { class: "empty" }, el("h2", {}, "What recurs?"), el("p", { class: "muted" }, hint), el("div", { class: "row" }, buttons())));
    onFiles(root, showFiles);
    showIndex();
  },
});

// What every view shares: calls to the node, the busy line and the banner, the URL, and making elements.

/** Characters. Browsers refuse a URL not much longer. */
const LONGEST_LINK = 1_000_000;

const views = [];
const tasks = [];
let current = null;

/** What the page knows of its node: the newest `commit` seen, `info` on the index, and the `thresholds`. */
export const node = {};

/** Make an element. Strings become text nodes, so nothing in a drawing or its name is ever read as markup. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children; those that are null or false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** The colour of a symbol, as in the marked-up PDF: hues a golden angle apart. */
export const colour = (number) => `hsl(${(145 + 137.5 * number) % 360} 85% 38%)`;

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

export const pageName = ({ drawing, page }) => (page > 1 ? `${drawing}, p. ${page}` : drawing);

/** A key that is equal for places on the same page. */
export const pageKey = ({ drawing, page }) => `${page} ${drawing}`;

/** Carry out an operation, on the newest commit or on the given one. */
export async function call(operation, args = {}, commit = null, signal = null) {
  const request = {
    signal,
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(args),
  };
  const url = new URL(
    `api/${operation}${commit == null ? "" : `?commit=${commit}`}`,
    location.origin + location.pathname,
  );
  const response = await fetch(url, request).catch(() => {
    throw new Error("The node cannot be reached. Check that “symspot serve” is running, then try again.");
  });
  const result = await response.json().catch(() => null);
  if (!response.ok) throw new Error(result?.message ?? `The node answered ${response.status}. Try again in a moment.`);
  if (commit == null) node.commit = Number(response.headers.get("Symspot-Commit"));
  return result;
}

/** The URL of one of the node's pictures. `made` keeps the cached pictures of a rebuilt index apart. */
export const pictureUrl = (name, fields, commit) =>
  `${name}.png?${new URLSearchParams({ ...fields, commit: commit ?? node.commit, made: node.info.created })}`;

export const cropUrl = ({ drawing, page, box: [x0, y0, x1, y1] }, commit) =>
  pictureUrl("crop", { drawing, page, x0, y0, x1, y1 }, commit);

/** Show a message in the banner; none hides it. */
export function complain(message) {
  const banner = document.getElementById("banner");
  const dismiss = el("button", { "aria-label": "Dismiss", onclick: () => complain() }, "✕");
  fill(banner, el("span", {}, message), dismiss).hidden = !message;
}

/** Say why the pictures of a commit fail to load: the node is gone, or has moved on. */
export const explainPictures = (commit) => call("info", {}, commit).catch((error) => complain(error.message));

/** Do some work under a busy line. Give its result, or undefined once the banner has its error. */
export async function attempt(label, work) {
  const showBusy = () => fill(document.getElementById("busy"), tasks.at(-1));
  tasks.push(label);
  showBusy();
  complain();
  try {
    return await work();
  } catch (error) {
    complain(error.message);
  } finally {
    tasks.splice(tasks.indexOf(label), 1);
    showBusy();
  }
}

const standardBase64 = (text) => text.replaceAll("-", "+").replaceAll("_", "/");

export const base64Url = (bytes, type) => `data:${type};base64,${standardBase64(bytes)}`;

/** Save base64 bytes, or a Blob, as a file. */
export function download(name, content) {
  const bytesOf = (text) => Uint8Array.from(atob(standardBase64(text)), (char) => char.charCodeAt(0));
  const href = URL.createObjectURL(content instanceof Blob ? content : new Blob([bytesOf(content)]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Read a File as an operation's Upload. */
export function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, content: reader.result.split(";base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read; choose a file, not a folder.`));
    reader.readAsDataURL(file);
  });
}

/** Ask for files; none if the user cancels. */
export function chooseFiles({ multiple = false, folder = false } = {}) {
  return new Promise((resolve) => {
    const done = () => resolve([...input.files]);
    const input = el("input", { type: "file", multiple, webkitdirectory: folder, onchange: done, oncancel: done });
    input.click();
  });
}

export const isVisible = (element) => element.getClientRects().length > 0;

/** Hand over the files that are dropped on an element, or pasted while it is shown. */
export function onFiles(root, handle) {
  const take = (event, { files }) => {
    root.classList.remove("dropping");
    if (!files.length) return;
    event.preventDefault();
    handle([...files]);
  };
  root.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    root.classList.add("dropping");
  });
  root.addEventListener("dragleave", () => root.classList.remove("dropping"));
  root.addEventListener("drop", (event) => take(event, event.dataTransfer));
  document.addEventListener("paste", (event) => isVisible(root) && take(event, event.clipboardData));
}

/** Bind keys while an element is shown, and nobody is typing. */
export function onKeys(root, actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const field = event.key.startsWith("Arrow")
      ? "input, select, textarea"
      : "input:not([type=range]), select, textarea";
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!isVisible(root) || event.target.matches(field)) return;
    event.preventDefault();
    action(event);
  });
}

function linkTo(name, state) {
  const link = `#${name}${Object.keys(state).length ? "?" + encodeURIComponent(JSON.stringify(state)) : ""}`;
  return link.length <= LONGEST_LINK ? link : null;
}

/** Put the shown view's state in the URL, as a new step of the history or not. Say whether it fitted. */
export function remember(state, { step = false } = {}) {
  const link = linkTo(current.name, state);
  current.tab.href = link ?? `#${current.name}`;
  history[step ? "pushState" : "replaceState"](null, "", current.tab.href);
  return link !== null;
}

function open(name, state) {
  current = views.find((view) => view.name === name) ?? views[0];
  for (const view of views) {
    view.root.hidden = view !== current;
    view.tab.ariaCurrent = view === current ? "page" : null;
  }
  complain();
  current.tab.href = linkTo(current.name, state) ?? `#${current.name}`;
  current.mounted ??= current.mount(current.root) ?? {};
  current.mounted.open?.(state);
}

/** Show a view in some state. */
export function go(name, state = {}) {
  history.pushState(null, "", linkTo(name, state) ?? `#${name}`);
  open(name, state);
}

function followLink() {
  const [, name, state] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  try {
    open(name, JSON.parse(decodeURIComponent(state) || "{}"));
  } catch (error) {
    open(name, {});
    complain(`This link is damaged or cut short (${error.message}). Ask for it again.`);
  }
}

/** Add a tab. `mount(root)` is called on the first visit, and the `open(state)` that it returns on every visit. */
export function addView(view) {
  if (view.stylesheet) document.head.append(el("link", { rel: "stylesheet", href: `web/${view.stylesheet}` }));
  const root = el("section", { id: view.name, hidden: true });
  views.push({ ...view, root, tab: el("a", { href: `#${view.name}` }, view.title) });
}

export async function start() {
  const known = await attempt("Connecting…", () => Promise.all([call("info"), call("thresholds")]));
  if (!known) return;
  [node.info, node.thresholds] = known;
  const { pages, drawings, created } = node.info;
  const holdings = `${counted(pages, "page")} of ${counted(drawings, "drawing")}, indexed ${created.slice(0, 10)}`;
  fill(document.getElementById("holdings"), holdings);
  views.sort((one, other) => one.order - other.order);
  fill(
    document.querySelector("nav"),
    views.map((view) => view.tab),
  );
  fill(
    document.querySelector("main"),
    views.map((view) => view.root),
  );
  addEventListener("popstate", followLink);
  followLink();
}

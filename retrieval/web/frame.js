// What every view shares: calls to the node, the busy line and the banner, the URL, and making elements.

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

export const button = (label, onclick, attributes = {}) => el("button", { onclick, ...attributes }, label);

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

export const pageName = ({ drawing, page }) => (page > 1 ? `${drawing}, p. ${page}` : drawing);

/** A key that is equal for places on the same page. */
export const pageKey = ({ drawing, page }) => `${page} ${drawing}`;

/** Ask the node: a POST if there is a body. An error has the `status`, which is 0 if no answer came. */
export async function request(path, body = null, signal = null) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const fail = (status, message) => {
    throw Object.assign(new Error(message), { status });
  };
  const unreachable = () => fail(0, "The node cannot be reached. Check that “symspot serve” is running.");
  const response = await fetch(new URL(path, location.origin + location.pathname), { signal, ...post }).catch(
    unreachable,
  );
  if (!response.ok) {
    const refusal = await response.json().catch(() => null);
    fail(response.status, refusal?.message ?? `The node answered ${response.status}. Try again in a moment.`);
  }
  const commit = response.headers.get("Symspot-Commit");
  if (commit && !path.includes("?commit=")) node.commit = Number(commit);
  return response.json().catch(unreachable);
}

/** Carry out an operation, on the newest commit or on the given one. */
export const call = (operation, args = {}, commit = null, signal = null) =>
  request(`api/${operation}${commit == null ? "" : `?commit=${commit}`}`, args, signal);

/** The URL of one of the node's pictures. `made` keeps the cached pictures of a rebuilt index apart. */
export const pictureUrl = (name, fields, commit) =>
  `${name}.png?${new URLSearchParams({ ...fields, commit: commit ?? node.commit, made: node.info.created })}`;

export const cropUrl = ({ drawing, page, box: [x0, y0, x1, y1] }, commit) =>
  pictureUrl("crop", { drawing, page, x0, y0, x1, y1 }, commit);

/** Show a message in the banner; none hides it. */
export function complain(message) {
  const banner = document.getElementById("banner");
  const dismiss = button("✕", () => complain(), { "aria-label": "Dismiss" });
  fill(banner, el("span", {}, message), dismiss).hidden = !message;
}

/** Say why the pictures of a commit fail to load: the node is gone, or has moved on. */
export const explainPictures = (commit) => call("info", {}, commit).catch((error) => complain(error.message));

/** Show a busy line until some work is done, and give its result. */
export async function busy(label, work) {
  const show = () => fill(document.getElementById("busy"), tasks.at(-1));
  tasks.push(label);
  show();
  try {
    return await work();
  } finally {
    tasks.splice(tasks.indexOf(label), 1);
    show();
  }
}

/** Do some work under a busy line. Give its result, or undefined once the banner has its error. */
export function attempt(label, work) {
  complain();
  return busy(label, work).catch((error) => complain(error.message));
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
    const done = () => {
      input.remove();
      resolve([...input.files]);
    };
    const input = el("input", { type: "file", multiple, webkitdirectory: folder, onchange: done, oncancel: done });
    document.body.appendChild(Object.assign(input, { hidden: true })).click();
  });
}

export const isVisible = (element) => element.getClientRects().length > 0;

/** The files in a dropped file or folder, at any depth, less hidden ones, each with its path. */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [Object.defineProperty(file, "webkitRelativePath", { value: entry.fullPath.slice(1) })];
  }
  const [reader, files] = [entry.createReader(), []];
  const readSome = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let some; (some = await readSome()).length;) files.push(...(await Promise.all(some.map(filesIn))).flat());
  return files;
}

/** Hand over the files that are dropped on an element, or pasted while it is shown. */
export function onFiles(root, handle) {
  const take = async (event, { files, items }) => {
    root.classList.remove("dropping");
    if (!files.length) return;
    event.preventDefault();
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return handle([...files]);
    const found = await attempt("Reading…", () => Promise.all(entries.map(filesIn)));
    if (found) handle(found.flat());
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

/** Bind keys while an element is shown, no dialog is open and nobody is typing. "Ctrl+z" is also ⌘Z. */
export function onKeys(root, actions) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const action = actions[event.ctrlKey || event.metaKey ? `Ctrl+${key}` : key];
    const field = key.startsWith("Arrow")
      ? "input:not([type=checkbox]), select"
      : "input:not([type=range], [type=checkbox]), select";
    if (!action || event.altKey || !isVisible(root) || event.target.matches(field)) return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action(event);
  });
}

/** Put the id of what the shown view holds in the URL. */
export function remember(id) {
  current.tab.href = `#${current.name}${id ? `/${id}` : ""}`;
  history.replaceState(null, "", current.tab.href);
}

function open(name, state) {
  current = views.find((view) => view.name === name) ?? views[0];
  for (const view of views) {
    view.root.hidden = view !== current;
    view.tab.ariaCurrent = view === current ? "page" : null;
  }
  complain();
  current.mounted ??= current.mount(current.root) ?? {};
  current.mounted.open?.(state);
}

/** Show a view in some state. */
export function go(name, state = {}) {
  history.pushState(null, "", `#${name}`);
  open(name, state);
}

/** A link is "#view/id", or "#view?" with a state in JSON. */
function followLink() {
  const [, name, id, state] = location.hash.match(/^#?([^?/]*)\/?([^?]*)\??(.*)$/);
  try {
    open(name, id ? { id } : JSON.parse(decodeURIComponent(state) || "{}"));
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

/** Learn what the index holds now. */
export async function readInfo() {
  const { pages, drawings, created } = (node.info = await call("info"));
  const holdings = `${counted(pages, "page")} of ${counted(drawings, "drawing")}, indexed ${created.slice(0, 10)}`;
  fill(document.getElementById("holdings"), holdings);
}

export async function start() {
  const known = await attempt("Connecting…", () => Promise.all([call("thresholds"), readInfo()]));
  if (!known) return;
  [node.thresholds] = known;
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

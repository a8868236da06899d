// Links that hold their examples, and decisions that a browser holds: how they become a take-off on the node.

import { node } from "./frame.js";

const prefix = () => `symspot ${node.info.archive} `;

/** The key under which a browser holds the decisions on an example. */
function fingerprint(text) {
  let [one, other] = [1, 1];
  for (let at = 0; at < text.length; at++) {
    one = Math.imul(one ^ text.charCodeAt(at), 16777619);
    other = Math.imul(other, 131) + text.charCodeAt(at);
  }
  return `${one} ${other}`;
}

const decisionsUnder = (key) => JSON.parse(localStorage.getItem(key) ?? "[]");

/** Every list of decisions that this browser holds for the archive. */
export const decisionsInBrowser = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix()))
    .map(decisionsUnder);

/** What to add to a new take-off for a link with an `example` or with a legend's `entries`; else null. */
export function additionOf({ example, name, entries = [], areas = [], under, text, threshold }) {
  if (!example && !entries.length) return null;
  const names = [...new Set(entries.map((entry) => entry.name))];
  const key = example
    ? fingerprint(JSON.stringify({ ...example, erase: undefined }))
    : names.length > 1
      ? "count"
      : `count ${names[0]}`;
  const lone = example && [{ name: name ?? example.name?.replace(/\.[^.]*$/, "") ?? "symbol", example }];
  const legend = { entries: lone ?? entries, leave_out: areas };
  return { legend, under, text, threshold, decisions: decisionsUnder(prefix() + key) };
}

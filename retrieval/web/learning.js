// Saved symbols on the page: making one, and looking into one.

import { base64Url, call } from "./frame.js";

/** Learn from decisions. Give the saved symbol as an Upload, and the node's warnings. */
export async function learn(examples, decisions) {
  const plain = decisions.map(({ drawing, page, box, accepted }) => ({ drawing, page, box, accepted }));
  const { name, content, warnings } = await call("learn", { examples, decisions: plain });
  return [{ name, content }, warnings];
}

/** The fields of a saved symbol, or null for any other example. */
export function savedSymbol(example) {
  if (!example?.name?.toLowerCase().endsWith(".symbol")) return null;
  try {
    const text = atob(example.content.replaceAll("-", "+").replaceAll("_", "/"));
    const { examples, decisions } = JSON.parse(new TextDecoder().decode(Uint8Array.from(text, (char) => char.charCodeAt(0))));
    return { pictures: examples.map(({ png }) => base64Url(png, "image/png")), decisions: [...decisions] };
  } catch {
    return null; // the node says what is wrong with it
  }
}

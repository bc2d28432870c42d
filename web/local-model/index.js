// The entry of the bundle that a site gets when its agent has an `InBrowser` model.

import { LocalModel } from "./download.js";
import { dropAllBut, keyOf } from "./pieces.js";

/**
 * The manifest's `localModels`, as pagehand_native/site/local_models.py writes it.
 * @typedef {import("./pieces.js").Piece} Piece
 * @typedef {{id: string, name: string, isDefault: boolean, pieces: Piece[], sha256?: string}} Weights
 * @typedef {{script: string, engine: Piece[], compatEngine: Piece[], models: Weights[]}} Entry
 */

/** @type {Map<string, Promise<LocalModel[]>>} */
const opened = new Map();

/** The same objects each time, until a redeploy changes the models. @param {Entry} entry */
export function open(entry) {
  const key = JSON.stringify(entry);
  const models = opened.get(key) ?? load(entry);
  opened.set(key, models);
  return models;
}

/** @param {Entry} entry */
async function load(entry) {
  const engine = needsCompat() ? entry.compatEngine : entry.engine;
  const models = entry.models.map((weights) => new LocalModel(weights, engine));
  const wanted = [...engine, ...entry.models.flatMap((weights) => weights.pieces)];
  await dropAllBut(wanted.map(keyOf)).catch(console.warn);
  await Promise.all(models.map((model) => model.carryOn()));
  return models;
}

/** wllama's slower build, for Safari and older browsers. Firefox manages without JSPI. */
function needsCompat() {
  try {
    new WebAssembly.Memory(/** @type {any} */ ({ address: "i64", initial: 1n }));
  } catch {
    return true;
  }
  return !("Suspending" in WebAssembly) && !navigator.userAgent.includes("Firefox/");
}

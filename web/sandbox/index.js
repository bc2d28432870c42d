// The entry of the bundle that a site gets when its agent has `python_tools`.
// Each run has an interpreter of its own. The next one starts ahead, so that it is ready.

import { BASE } from "../client/hint.js";
import { download } from "../download.js";
import { Sealed } from "./frame.js";
import { Outputs } from "./outputs.js";

export { withControls } from "./block.js";

const FILES = `pagehand-python-v1 ${BASE}`;
const IDLE_MS = 120_000;

/**
 * The manifest's `python`, as pagehand_native/site/sandbox.py writes it.
 * @typedef {{url: string, bytes: number, unpacked: number}} File
 * @typedef {object} Entry
 * @property {string} script
 * @property {string} opening
 * @property {string[]} modules
 * @property {object} lock
 * @property {File[]} files The worker, the decoder, the interpreter, the library and the wheels.
 * @typedef {{ok: boolean, text: string, pieces: import("./outputs.js").Piece[]}} Ran
 */

/** @type {(() => Sealed) | undefined} */
let seal;
/** @type {Sealed | undefined} */
let spare;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
/** @type {ReturnType<typeof setTimeout> | undefined} */
let idle;
/** Fires "progress", with the bytes `loaded` of a `total`. */
export const downloads = new EventTarget();

/** Never rejects. @type {(entry: Entry, code: string, signal: AbortSignal) => Promise<Ran>} */
export function run(entry, code, signal) {
  const ran = queue.then(async () => {
    const outputs = new Outputs();
    clearTimeout(idle);
    try {
      signal.throwIfAborted();
      seal ??= await sealer(entry, signal);
      const sealed = spare ?? seal();
      spare = seal();
      return outputs.end(await sealed.run(code, (piece) => outputs.add(piece), signal));
    } catch (/** @type {any} */ error) {
      return outputs.end(`Python could not start. ${error.message}`);
    } finally {
      idle = setTimeout(rest, IDLE_MS);
    }
  });
  queue = ran;
  // Also while it waits its turn.
  return new Promise((resolve) => {
    signal.addEventListener("abort", () => resolve(new Outputs().end("Stopped.")));
    ran.then(resolve);
  });
}

function rest() {
  spare?.end();
  [seal, spare] = [undefined, undefined];
}

/** @param {Entry} entry @param {AbortSignal} signal */
async function sealer({ opening, modules, lock, files }, signal) {
  const [worker, decoder, interpreter, library, ...wheels] = await fetchAll(files, signal);
  const parts = {
    ...{ decoder, wheels, modules, lock },
    interpreter: { bytes: interpreter, unpacked: files[2].unpacked },
    library: { bytes: library, unpacked: files[3].unpacked },
  };
  const script = new TextDecoder().decode(worker);
  return () => new Sealed(opening, script, parts);
}

/** They are kept where the browser allows. @param {File[]} files @param {AbortSignal} signal */
async function fetchAll(files, signal) {
  const cache = await globalThis.caches?.open(FILES).catch(() => undefined);
  const urls = files.map(({ url }) => new URL(url, BASE).href);
  for (const { url } of (await cache?.keys()) ?? []) urls.includes(url) || cache?.delete(url);
  const counts = files.map(() => 0);
  const sum = (/** @type {number[]} */ sizes) => sizes.reduce((a, b) => a + b);
  const total = sum(files.map(({ bytes }) => bytes));
  const fetched = files.map(async ({ bytes: size }, at) => {
    const kept = await (await cache?.match(urls[at]))?.arrayBuffer().catch(() => undefined);
    counts[at] = kept?.byteLength === size ? size : 0;
    if (kept && counts[at]) return new Uint8Array(kept);
    function onBytes(/** @type {number} */ count) {
      counts[at] = count;
      downloads.dispatchEvent(new ProgressEvent("progress", { loaded: sum(counts), total }));
    }
    const bytes = await download(new URL(urls[at]), { size, signal, onBytes });
    await cache?.put(urls[at], new Response(bytes)).catch(() => {});
    return bytes;
  });
  return Promise.all(fetched);
}

export { resultsOf } from "./results.js";

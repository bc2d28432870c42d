// The sealed interpreter. It is given every file as bytes, runs one piece of code, and is ended.

import { loadPyodide } from "pyodide";
// @ts-expect-error: it has no types.
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { unzstd } from "../../runtime/js/zstd.js";
import RUNNER from "./runner.py";

const MEMORY_BYTES = 512 * 2 ** 20;
const FILE_BYTES = 100 * 2 ** 20;
const PAGE_BYTES = 2 ** 16;

/**
 * @typedef {{bytes: Uint8Array<ArrayBuffer>, unpacked: number}} Packed
 * @typedef {object} Parts
 * @property {Uint8Array<ArrayBuffer>} decoder
 * @property {Packed} interpreter
 * @property {Packed} library
 * @property {Uint8Array<ArrayBuffer>[]} wheels
 * @property {string[]} modules
 * @property {object} lock
 */

self.onmessage = async ({ data: parts, ports: [port] }) => {
  const post = (/** @type {string} */ text) => port.postMessage(text);
  const fail = (/** @type {unknown} */ why) =>
    post(JSON.stringify({ error: `Python stopped: ${String(why).slice(-500)}` }));
  post("{}"); // It has started.
  try {
    if (!(await isSealed())) throw "this browser cannot seal it, so no code is run.";
    const run = await boot(parts, fail);
    port.onmessage = ({ data: code }) => run(code, post).catch(fail);
    post(JSON.stringify({ done: true }));
  } catch (error) {
    fail(error);
  }
};

/** A `data:` address reaches no server, and is refused only under the frame's own policy. */
async function isSealed() {
  const address = "data:text/javascript,";
  const tries = [() => fetch(address), () => import(address), () => indexedDB.open("seal")];
  for (const attempt of tries) {
    try {
      await attempt();
      return false;
    } catch {}
  }
  return origin === "null";
}

/** @param {Parts} parts @param {(why: unknown) => void} fail */
async function boot({ decoder, interpreter, library, wheels, modules, lock }, fail) {
  const zstd = await WebAssembly.compile(decoder);
  const ownFetch = fetch;
  // Pyodide asks for these two, and for nothing else.
  globalThis.fetch = async (url) => {
    const { bytes, unpacked } = String(url).endsWith(".wasm") ? interpreter : library;
    const headers = { "content-type": "application/wasm" };
    return new Response(unzstd(zstd, bytes, unpacked), { headers });
  };
  const pyodide = await loadPyodide({
    createPyodideModule,
    indexURL: "https://sealed.invalid/",
    packageBaseUrl: "https://sealed.invalid/",
    lockFileContents: /** @type {any} */ ({ info: lock, packages: {} }),
  });
  globalThis.fetch = ownFetch;
  pyodide.setStdin({ stdin: () => null });
  for (const wheel of wheels) pyodide.unpackArchive(wheel, "wheel", { extractDir: "/packages" });
  const names = pyodide.toPy({ __name__: "runner" });
  pyodide.runPython(`${RUNNER}\nsys.path.append("/packages")`, { globals: names });
  names.get("prepare")(modules);
  bound(pyodide.FS);
  // A crash of the interpreter shows only as this.
  self.onunhandledrejection = ({ reason }) => reason?.pyodide_fatal_error && fail(reason);
  self.onerror = (message) => fail(message);
  return names.get("run");
}

/** Past these, Python raises MemoryError or OSError. Its files are in memory too. @param {any} FS */
function bound(FS) {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * PAGE_BYTES > MEMORY_BYTES) throw new RangeError("Full.");
    return grow.call(this, pages);
  };
  const { write } = FS;
  let written = 0;
  /** @type {(stream: unknown, buffer: unknown, offset: number, length: number, ...rest: unknown[]) => number} */
  FS.write = (stream, buffer, offset, length, ...rest) => {
    written += length;
    if (written > FILE_BYTES) throw new FS.ErrnoError(51); // No space left on the device.
    return write.call(FS, stream, buffer, offset, length, ...rest);
  };
}

// Brings up Pyodide from parts already in memory, and takes and restores memory snapshots.
// All use of Pyodide's private interfaces is here and in scripts/runtime/patches.py.

/**
 * @typedef {import("pyodide").PyodideAPI} Pyodide
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 * @typedef {object} Loaded
 * @property {import("./python.js").Runtime} runtime
 * @property {any[]} scripts Pyodide's loader and its Emscripten module.
 * @property {WebAssembly.Module} interpreter
 * @property {WebAssembly.Module} pydanticCore
 * @property {Bytes[]} packs
 */

/** @param {Bytes} wasm */
export async function compile(wasm) {
  try {
    return await WebAssembly.compile(wasm);
  } catch (cause) {
    throw new Error(
      "The browser refused to run WebAssembly. A Content-Security-Policy needs " +
        `'wasm-unsafe-eval' in script-src; if there is none, update the browser. (${cause})`,
      { cause },
    );
  }
}

/**
 * @param {Loaded} loaded
 * @param {Bytes} [snapshot]
 * @returns {Promise<Pyodide>}
 */
export async function boot({ runtime, scripts, interpreter, pydanticCore, packs }, snapshot) {
  const [loader, emscripten] = scripts;
  /** @param {any} module Emscripten's settings, which become its module. */
  function createPyodideModule(module) {
    // Pyodide's snapshots leave native libraries out. Linked before Python starts, this one gets
    // the same addresses every time, so the pointers to it in a snapshot stay good.
    module.onRuntimeInitialized = () => {
      const { path } = runtime.pydanticCore;
      module.preloadedWasm[path] = module.loadWebAssemblyModule(pydanticCore, {}, path);
      if (snapshot) module.API.restoreSnapshot = () => restoreSnapshot(module, snapshot);
    };
    return emscripten.default(module);
  }
  try {
    /** @type {Pyodide} */
    const pyodide = await new Promise((resolve, onFailure) => {
      const options = {
        createPyodideModule,
        interpreter,
        onFailure,
        fsInit: (/** @type {any} */ FS) => packs.map((pack) => unpack(FS, pack)),
        env: { PYTHONPATH: "/lib/python3.14:/opt" },
        // With these, Pyodide neither fetches a list of packages nor turns to its CDN for one.
        lockFileContents: { info: runtime.lock, packages: {} },
        indexURL: "file:///",
        packageBaseUrl: "file:///",
        _loadSnapshot: snapshot,
      };
      loader.loadPyodide(options).then(resolve, onFailure);
    });
    if (!snapshot) pyodide.pyimport("pagehand_runtime").preload().destroy();
    return pyodide;
  } catch (cause) {
    throw new Error(`Python did not start. If memory is short, close other tabs. (${cause})`, {
      cause,
    });
  }
}

/** @type {(FS: any, pack: Bytes) => void} */
function unpack(FS, pack) {
  let [sizes, rest] = readHeader(pack);
  for (const [path, size] of Object.entries(sizes)) {
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, rest.subarray(0, size), { canOwn: true });
    rest = rest.subarray(size);
  }
}

/**
 * Python's memory, less the idle stack and the unused end, after a line of JSON that describes it.
 * @param {any} pyodide
 * @returns {Bytes}
 */
export function takeSnapshot({ _module: module }) {
  const stack = [module._emscripten_stack_get_end(), module._emscripten_stack_get_base()];
  const [memory, end] = [module.HEAPU8, module._sbrk(0)];
  const references = module.API.serializeHiwireState();
  const header = new TextEncoder().encode(
    `${JSON.stringify({ size: memory.length, stack, references })}\n`,
  );
  const snapshot = new Uint8Array(header.length + end - (stack[1] - stack[0]));
  snapshot.set(header);
  snapshot.set(memory.subarray(0, stack[0]), header.length);
  snapshot.set(memory.subarray(stack[1], end), header.length + stack[0]);
  return snapshot;
}

/** @type {(module: any, snapshot: Bytes) => object} */
function restoreSnapshot(module, snapshot) {
  const [{ size, stack, references }, memory] = readHeader(snapshot);
  module.growMemory(size);
  module.HEAPU8.set(memory.subarray(0, stack[0]));
  module.HEAPU8.set(memory.subarray(stack[0]), stack[1]);
  return references;
}

/** @type {(bytes: Bytes) => [any, Bytes]} */
function readHeader(bytes) {
  const end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  return [JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), bytes.subarray(end)];
}

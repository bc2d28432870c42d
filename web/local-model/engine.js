// Runs one model at a time with wllama, which does its work in a worker of its own.

import { Wllama } from "@wllama/wllama/esm/index.js";

const IDLE_MS = 300_000;
/** Loading, or one step of a completion, that takes longer has hung. */
const SILENCE_MS = 180_000;
/** Tokens a thread. A batch cannot be interrupted, and a Stop may have to wait for two. */
const CPU_BATCH = 2;
const GPU_BATCH = 128;
const MOST_THREADS = 8;

/**
 * @typedef {object} Request What pagehand/models/_in_browser.py sends.
 * @property {string} id
 * @property {{n_ctx: number, chat_template?: string}} settings
 * @property {any} body An OpenAI chat completion request.
 * @typedef {() => Promise<{engine: Blob[], weights: Blob}>} ReadFiles
 * @typedef {{key: string, wllama: Wllama, fault: ReturnType<typeof deferred>}} Running
 */

/** @type {Running | undefined} */
let running;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
/** Ends a worker that is idle, to free its memory, or one that hangs. @type {any} */
let timer;

/**
 * @param {Request} request
 * @param {import("../common/peer.js").CallContext} context
 * @param {ReadFiles} readFiles
 * @returns {Promise<void>}
 */
export function generate(request, context, readFiles) {
  const done = queue.then(() => complete(request, context, readFiles));
  queue = done.catch(() => {}).then(() => unloadAfter(IDLE_MS));
  return done;
}

export function unload(reason = "It was removed.") {
  running?.fault.reject(new Error(reason));
  running?.wllama.exit();
  running = undefined;
}

/** @param {number} milliseconds */
function unloadAfter(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(unload, milliseconds, "It stopped responding. Try again.");
}

/** @type {typeof generate} */
async function complete({ id, settings, body }, { signal, emit }, readFiles) {
  if (signal.aborted) return;
  unloadAfter(SILENCE_MS);
  const key = JSON.stringify([id, settings]);
  const { wllama, fault } =
    running?.key === key ? running : await load(key, settings, signal, readFiles);
  const completion = wllama.createChatCompletion({
    ...body,
    stream: true,
    return_progress: true, // Reading the prompt then shows signs of life too.
    abortSignal: signal,
    onData(/** @type {unknown} */ chunk) {
      unloadAfter(SILENCE_MS);
      if (!signal.aborted) emit(chunk);
    },
  });
  await Promise.race([completion, fault.promise]).catch((error) => {
    // After a refused request or a Stop the worker is sound. After a crash it is not.
    if (error?.type !== "inference_error" && !signal.aborted) unload();
    throw error;
  });
}

/** @type {(key: string, settings: Request["settings"], signal: AbortSignal, readFiles: ReadFiles) => Promise<Running>} */
async function load(key, settings, signal, readFiles) {
  unload();
  const { engine, weights } = await readFiles();
  const [wasm, compatScript] = await Promise.all(engine.map(inflate));
  const options = { ...(await hardware()), ...settings, n_parallel: 1, jinja: true, warmup: false };
  const code = await compatScript?.text();
  signal.throwIfAborted();

  const url = URL.createObjectURL(new Blob([wasm], { type: "application/wasm" }));
  const fault = deferred();
  const quiet = () => {};
  /** wllama only logs it when its worker does not start. @param {unknown[]} details */
  function error(...details) {
    console.error(...details);
    if (details[0] instanceof Event) fault.reject(new Error("Its worker did not start."));
  }
  const logger = { debug: quiet, log: quiet, warn: quiet, error };
  // Its own cache goes unused, and would refuse to start where there is no private file system.
  const wllama = new Wllama({ default: url }, { logger, cacheManager: /** @type {any} */ ({}) });
  // Left to itself, it would fetch the compatible build from a public CDN.
  wllama.setCompat(code ? { wasm: url, worker: { code } } : null, "firefox_safari");
  const loading = { key, wllama, fault };
  running = loading;
  const stop = () => unload();
  signal.addEventListener("abort", stop);
  try {
    await Promise.race([wllama.loadModel([weights], options), fault.promise]);
    if (!wllama.getLoadedContextInfo().n_ctx) throw new Error("llama.cpp refused the file.");
    return loading;
  } catch (cause) {
    unload();
    wllama.exit();
    if (!signal.aborted) console.error(cause);
    throw new Error(
      "It did not load. This device may be short of memory, the file may be of a kind that " +
        "cannot run here, or a Content-Security-Policy may lack blob: in worker-src and connect-src.",
    );
  } finally {
    signal.removeEventListener("abort", stop);
    URL.revokeObjectURL(url);
  }
}

async function hardware() {
  // A browser may have the API and no adapter, or one that is software and slower than the CPU.
  const adapter = await Reflect.get(navigator, "gpu")
    ?.requestAdapter()
    .catch(() => null);
  const hasGpu = !!adapter && !adapter.info?.isFallbackAdapter;
  // Half of a larger count, since the rest are usually hyperthreads or slow cores.
  const cores = navigator.hardwareConcurrency || 1;
  const usable = Math.min(MOST_THREADS, Math.max(Math.min(cores, 2), cores >> 1));
  const threads = crossOriginIsolated ? usable : 1;
  const batch = hasGpu ? GPU_BATCH : CPU_BATCH * threads;
  return { n_gpu_layers: hasGpu ? 999 : 0, n_threads: threads, n_batch: batch, n_ubatch: batch };
}

/** @param {Blob} packed */
function inflate(packed) {
  return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}

/** A promise that only ever rejects, and that nobody need be waiting for. */
function deferred() {
  /** @type {(error: Error) => void} */
  let reject = () => {};
  /** @type {Promise<never>} */
  const promise = new Promise((_, fail) => {
    reject = fail;
  });
  promise.catch(() => {});
  return { promise, reject };
}

// The worker: starts Python, and passes JSON between it and the page.

import { startPython } from "../runtime/js/python.js";
import { Database } from "./client/database.js";
import { channelFor, claimLock, inheritLock, lockName } from "./client/locks.js";
import { describe, Peer, PROTOCOL } from "./client/peer.js";

/** @type {(method: string, request: string) => Promise<string>} */
let handle;

const page = new Peer(globalThis, {
  /** The page learns that this worker is gone when it gets the lock. */
  async greet(/** @type {string} */ lock) {
    return { protocol: PROTOCOL, locked: await claimLock(lock, "wait").granted.catch(() => false) };
  },
  start,
  ping() {},
  python: ([method, request]) => handle(method, request),
});

/**
 * @param {{manifest: import("./client/python.js").Manifest, base: string, site: string}} settings
 * @param {import("./client/peer.js").CallContext} context
 */
async function start({ manifest, base, site }, { emit }) {
  const { pyodide, allowOrigin } = await startPython(manifest, base, emit);
  const relay = manifest.relay ? new URL(manifest.relay, base).href : null;
  if (relay) allowOrigin(relay);
  const { index, semantic, agent } = manifest;
  const settings = { base, site, relay, index, semantic: !!semantic, module: agent?.module ?? "" };
  try {
    const bridge = { ...storage(site), ask, allowOrigin, show: page.notifier("show") };
    handle = pyodide.pyimport("pagehand._browser").start(bridge, JSON.stringify(settings));
  } catch (error) {
    console.error(error);
    const reason = String(error).trim().split("\n").at(-1);
    throw new Error(`The agent file failed in the browser (${reason}). See the console.`);
  }
  // WebKit ends a worker only where it runs JavaScript. Looking for interrupts makes Python do so.
  if (/^(?!.*Chrome).*AppleWebKit/.test(navigator.userAgent)) {
    pyodide.setInterruptBuffer(new Uint8Array(1));
  }
  // A crash of the interpreter shows as one of these, and leaves the worker itself running.
  for (const type of ["error", "unhandledrejection"]) {
    addEventListener(type, () => {
      try {
        pyodide.runPython("");
      } catch {
        page.notifier("crashed")();
      }
    });
  }
}

/** @param {string} site */
function storage(site) {
  const database = new Database(site);
  return {
    /** @type {(method: "load", args: string) => Promise<string>} Any method, in truth. */
    database: (method, args) =>
      Reflect.apply(database[method], database, JSON.parse(args)).then(
        (/** @type {unknown} */ value) => JSON.stringify({ value }),
        (/** @type {unknown} */ error) => JSON.stringify({ error: describe(error) }),
      ),
    /** @type {(key: string, hasTurn: boolean) => object} */
    lock(key, hasTurn) {
      const name = lockName("log", site, JSON.parse(key));
      return hasTurn ? inheritLock(name) : claimLock(name, "try");
    },
    channel: (/** @type {string} */ topic) => channelFor(site, topic),
  };
}

/**
 * Calls one of the page's services. Each `next` gives Python all that has come since the last.
 * @param {string} service
 * @param {string} payload
 */
function ask(service, payload) {
  const controller = new AbortController();
  /** @type {{chunks: unknown[], done?: boolean, error?: object}} */
  const batch = { chunks: [] };
  let wake = () => {};
  /** @param {unknown} chunk */
  function onChunk(chunk) {
    if (chunk != null) batch.chunks.push(chunk);
    wake();
  }
  page.call(service, JSON.parse(payload), { signal: controller.signal, onChunk }).then(
    (value) => {
      batch.done = true;
      onChunk(value);
    },
    (error) => {
      batch.error = describe(error);
      wake();
    },
  );
  return {
    async next() {
      while (!(batch.chunks.length || batch.done || batch.error)) {
        await new Promise((resolve) => {
          wake = () => resolve(null);
        });
      }
      return JSON.stringify({ ...batch, chunks: batch.chunks.splice(0) });
    },
    abort: () => controller.abort(),
  };
}

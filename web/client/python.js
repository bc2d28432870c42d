// The page's hold on Python: starting a worker, calling it, and ending it.
import { spawnWorker, workerFailure } from "../spawn.js";
import { BASE } from "./hint.js";
import { claimLock } from "./locks.js";
import { newId } from "./notes.js";
import { Peer, PROTOCOL } from "./peer.js";
import { ChatError } from "./transcript.js";

const IDLE_SECONDS = 120;
const ANSWER_SECONDS = 60;
const RELOAD = "This site has been updated. Reload the page to go on.";

/**
 * @typedef {object} SiteManifest
 * @property {number} version
 * @property {string} build
 * @property {{worker: string}} entries
 * @property {{archive: string, module: string, searches: boolean} | null} agent
 * @property {string} index
 * @property {import("../semantic/index.js").SemanticEntry | null} semantic
 * @property {string[]} inference
 * @property {string} [relay]
 * @property {{script: string}} [offline]
 * @property {import("../local-model/index.js").Entry | null} [localModels]
 * @typedef {import("../../runtime/js/python.js").Manifest & SiteManifest} Manifest
 */

/** Why a worker's calls are rejected. `crashed` is false if the page ended it. */
export class WorkerEnded extends Error {
  /** @param {boolean} crashed */
  constructor(crashed) {
    super(crashed ? "Python stopped unexpectedly." : "The agent was closed.");
    this.crashed = crashed;
  }
}

/** One worker's life. */
export class PythonWorker {
  #worker;
  #url;
  #peer;
  #ending = new AbortController();
  /** Aborted, with the reason, when the worker is gone. */
  ended = this.#ending.signal;

  /** @param {URL} url @param {import("./peer.js").Handlers} services */
  constructor(url, services) {
    this.#url = url;
    this.#worker = spawnWorker(url);
    const crashed = () => this.end(new WorkerEnded(true));
    this.#peer = new Peer(this.#worker, { ...services, crashed });
  }

  get waiting() {
    return this.#peer.waiting;
  }

  /** @type {(settings: object, onChunk: (progress: any) => void) => Promise<void>} */
  async start(settings, onChunk) {
    const fail = () => this.end(workerFailure(this.#url));
    const timer = setTimeout(fail, ANSWER_SECONDS * 1000);
    this.#worker.onerror = fail;
    const name = `pagehand-worker-${newId()}`;
    const greeting = await this.#peer.call("greet", name).finally(() => clearTimeout(timer));
    this.#worker.onerror = null;
    if (greeting.protocol !== PROTOCOL) throw new Error(RELOAD);
    if (greeting.locked) {
      // No event tells of a worker's death, but its locks are freed.
      const { granted, release } = claimLock(name, "wait");
      this.ended.addEventListener("abort", release);
      granted.then((free) => free && this.end(new WorkerEnded(true)));
    }
    await this.#peer.call("start", settings, { onChunk });
  }

  /** Calls a method of Python's `Host`. @type {(method: string, request?: object) => Promise<any>} */
  async call(method, request = {}) {
    const reply = await this.#peer.call("python", [method, JSON.stringify(request)]);
    const { value, problem } = JSON.parse(reply);
    if (problem) throw new ChatError(problem.code, problem.message);
    return value;
  }

  /** False if sync code holds the worker for this long. @param {number} milliseconds */
  responds(milliseconds) {
    const late = new Promise((resolve) => setTimeout(resolve, milliseconds, false));
    const reply = this.#peer.call("ping").then(() => true);
    return Promise.race([reply, late]).catch(() => true);
  }

  /** @param {Error} reason */
  end(reason = new WorkerEnded(false)) {
    this.#worker.terminate();
    this.#peer.close(reason);
    this.#ending.abort(reason);
  }
}

/** Starts a worker when one is needed, and ends it when it has been idle, to free its memory. */
export class Python {
  /** @type {import("./types.js").ChatState["runtime"]} */
  progress = { phase: "off", loaded: 0, total: 0 };
  /** @type {Manifest | undefined} */
  manifest;
  #host;
  /** @type {Promise<Manifest> | undefined} */
  #fetching;
  /** @type {{ready: Promise<PythonWorker>, cancel: AbortController} | undefined} */
  #life;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #idle;

  /**
   * @param {object} host
   * @param {string} host.site
   * @param {import("./peer.js").Handlers} host.services
   * @param {() => boolean} host.inUse
   * @param {() => void} host.onChange
   */
  constructor(host) {
    this.#host = host;
  }

  /** The next worker starts from this one. Each later worker asks again, as sites are redeployed. */
  prefetch() {
    this.#fetching ??= fetchManifest().then((manifest) => {
      this.manifest = manifest;
      this.#host.onChange();
      return manifest;
    });
    this.#fetching.catch(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  /** Rejects with `WorkerEnded`, or with an error that names the cause and the fix. */
  start() {
    if (!this.#life) {
      const cancel = new AbortController();
      const life = { ready: this.#boot(cancel.signal), cancel };
      this.#life = life;
      const forget = () => this.#life === life && this.end();
      life.ready.then((worker) => worker.ended.addEventListener("abort", forget), forget);
      this.#report({ phase: "loading", loaded: 0, total: 0 });
    }
    this.touch();
    return this.#life.ready;
  }

  /** Starts the idle time again. */
  touch() {
    clearTimeout(this.#idle);
    const life = this.#life;
    if (!life) return;
    this.#idle = setTimeout(async () => {
      const worker = await life.ready.catch(() => null);
      if (this.#life !== life) return;
      if (worker?.waiting || this.#host.inUse()) this.touch();
      else this.end();
    }, IDLE_SECONDS * 1000);
  }

  end() {
    this.#life?.cancel.abort(new WorkerEnded(false));
    this.#life = undefined;
    clearTimeout(this.#idle);
    this.#report({ phase: "off", loaded: 0, total: 0 });
  }

  /** @param {AbortSignal} signal */
  async #boot(signal) {
    const manifest = await this.#takeManifest();
    return this.#launch(manifest, signal).catch(async (error) => {
      // A redeploy may have taken this build's files away.
      const latest = error instanceof WorkerEnded ? manifest : await this.#takeManifest();
      if (latest.build === manifest.build) throw error;
      return this.#launch(latest, signal);
    });
  }

  #takeManifest() {
    return this.prefetch().finally(() => {
      this.#fetching = undefined;
    });
  }

  /** @param {Manifest} manifest @param {AbortSignal} signal */
  async #launch(manifest, signal) {
    signal.throwIfAborted();
    const { site, services } = this.#host;
    const worker = new PythonWorker(new URL(manifest.entries.worker, BASE), services);
    signal.addEventListener("abort", () => worker.end());
    try {
      await worker.start({ manifest, base: BASE.href, site }, (bytes) =>
        this.#report({ phase: "loading", ...bytes }),
      );
    } catch (error) {
      worker.end();
      throw error;
    }
    this.#report({ ...this.progress, phase: "ready" });
    return worker;
  }

  /** @param {Python["progress"]} progress */
  #report(progress) {
    this.progress = progress;
    this.#host.onChange();
  }
}

/** @returns {Promise<Manifest>} */
async function fetchManifest() {
  const url = new URL("manifest.json", BASE);
  const signal = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  const response = await fetch(url, { cache: "no-cache", signal }).catch(() => {
    throw new Error(
      `Could not fetch ${url}. Check the connection, that another origin sends ` +
        `Access-Control-Allow-Origin, and that a Content-Security-Policy, if there is one, has ` +
        `connect-src ${url.origin}.`,
    );
  });
  const manifest = response.ok && (await response.json().catch(() => null));
  if (!manifest?.version) {
    throw new Error(`${url} is missing or damaged. Upload the whole pagehand/ folder.`);
  }
  if (manifest.version !== 1) throw new Error(RELOAD);
  return manifest;
}

// Search by meaning, as the page sees it: when to load the encoder, and how to ask it.
// Until it is ready, and if it never is, word search answers alone.

import { spawnWorker } from "../runtime/spawn.js";
import { areStored } from "./files.js";

const DECLINED = "pagehand:v1:encoder-declined";
const PATIENCE_MS = 4_000;

/**
 * @typedef {{index: string, worker: string, files: string[], bytes: number}} SemanticEntry
 * @typedef {"idle" | "needs_consent" | "loading" | "ready" | "failed"} SemanticState
 */

export class SemanticSearch {
  /** @type {SemanticState} */
  state = "idle";
  progress = 0;
  #entry;
  #base;
  #urls;
  #onChange;
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Promise<void> | undefined} */
  #started;
  /** @type {boolean | undefined} */
  #consent;
  /** Settles when a start that needs no download is over. @type {Promise<unknown> | undefined} */
  #waking;

  /**
   * @param {SemanticEntry} entry the manifest's
   * @param {URL | string} base the pagehand/ folder
   * @param {() => void} onChange called when `state` or `progress` changes
   */
  constructor(entry, base, onChange = () => {}) {
    this.#entry = entry;
    this.#base = String(base);
    this.#urls = entry.files.map((file) => new URL(file, base).href);
    this.#onChange = onChange;
    this.bytes = entry.bytes;
  }

  /** The visitor has asked something, so the encoder is now worth its download. */
  asked() {
    this.#waking = areStored(this.#urls).then((stored) => {
      if (stored) return this.#start();
      if (this.#consent === false || declinedInThisTab()) return;
      if (this.#consent || !mayBeMetered()) this.#start();
      else this.#set("needs_consent");
    });
  }

  accept() {
    this.#consent = true;
    this.#start();
  }

  decline() {
    this.#consent = false;
    try {
      sessionStorage.setItem(DECLINED, "yes");
    } catch {} // With storage blocked, the answer holds for this page.
    this.close();
  }

  /**
   * @param {string} question
   * @param {string} index the caller's: passages have other numbers in another build
   * @returns {Promise<string | null>} JSON, or null if words have to do
   */
  async nearest(question, index) {
    if (index !== this.#entry.index) return null;
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, null));
    await Promise.race([this.#waking, late]);
    if (this.state !== "ready") return null;
    const { port1, port2 } = new MessageChannel();
    const reply = new Promise((resolve) => {
      port1.onmessage = ({ data }) => resolve(data);
    });
    this.#worker?.postMessage(question, [port2]);
    return Promise.race([reply, late]).finally(() => port1.close());
  }

  /** Frees the encoder's memory. The next question starts it again. */
  close() {
    this.#end("idle");
  }

  #start() {
    this.#started ??= this.#load();
    return this.#started;
  }

  /** @returns {Promise<void>} */
  #load() {
    const worker = spawnWorker(new URL(this.#entry.worker, this.#base));
    this.#worker = worker;
    this.#set("loading");
    worker.postMessage({ urls: this.#urls, base: this.#base });
    return new Promise((resolve) => {
      const fail = (/** @type {string} */ cause) => {
        console.warn(`Pagehand searches by words alone, as the encoder failed: ${cause}`);
        this.#end("failed");
        resolve();
      };
      worker.onerror = (event) => fail(event.message ?? "its worker did not load.");
      worker.onmessage = ({ data }) => {
        if (data.error) return fail(data.error);
        this.#set(data.ready ? "ready" : "loading", data.progress ?? 1);
        if (data.ready) resolve();
      };
    });
  }

  /** @param {SemanticState} state */
  #end(state) {
    this.#worker?.terminate();
    this.#worker = this.#started = undefined;
    this.#set(state);
  }

  /** @param {SemanticState} state */
  #set(state, progress = 0) {
    this.state = state;
    this.progress = progress;
    this.#onChange();
  }
}

function declinedInThisTab() {
  try {
    return sessionStorage.getItem(DECLINED) !== null;
  } catch {
    return false;
  }
}

/** Safari and Firefox say nothing of the connection, so there a phone counts as mobile. */
function mayBeMetered() {
  const { saveData, type, effectiveType } = Reflect.get(navigator, "connection") ?? {};
  if (saveData || type === "cellular" || /[23]g$/.test(effectiveType)) return true;
  return type !== "wifi" && type !== "ethernet" && matchMedia("(pointer: coarse)").matches;
}

// One model on this device: how much of it is there, and getting or removing the rest.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import * as store from "./pieces.js";
import { BASE, keyOf, Problem, withDatabase } from "./pieces.js";

/** @typedef {import("./pieces.js").Piece} Piece */

const sizeOf = (/** @type {Piece[]} */ pieces) => pieces.reduce((sum, p) => sum + p.bytes, 0);

/** Fires "change". Its methods for visitors never reject: what goes wrong shows in `problem`. */
export class LocalModel extends EventTarget {
  /** @type {"missing" | "downloading" | "ready"} */
  state = "missing";
  /** @type {Problem["kind"] | null} */
  problem = null;
  loaded = 0;
  /** Whether any of the model itself is stored, and not only the engine that models share. */
  hasWeights = false;
  #weights;
  #engine;
  #tabs;
  /** @type {{cancel: AbortController, ended: Promise<void>} | undefined} */
  #download;
  /** @type {typeof import("./engine.js") | undefined} */
  #runner;

  /** @param {import("./index.js").Weights} weights @param {Piece[]} engine */
  constructor(weights, engine) {
    super();
    this.#weights = weights;
    this.#engine = engine;
    this.id = weights.id;
    this.name = weights.name;
    this.isDefault = weights.isDefault;
    this.host = new URL(weights.pieces[0].url, BASE).host;
    this.bytes = sizeOf(this.#pieces);
    this.#tabs = new BroadcastChannel(`pagehand-models ${BASE} ${this.id}`);
    this.#tabs.onmessage = ({ data }) => (data === "cancel" ? this.#halt() : this.refresh());
  }

  get #pieces() {
    return [...this.#engine, ...this.#weights.pieces];
  }

  /** Consent is for these bytes, and not for whatever a later build gives the same name. */
  get #consent() {
    return JSON.stringify(this.#weights.pieces.map(keyOf));
  }

  /** Goes on with a download that the last page left, or gets the new engine of a redeploy. */
  async carryOn() {
    const missing = await this.refresh();
    const isAccepted = await withDatabase((db) => db.get("accepted", this.#consent)).catch(
      () => {},
    );
    const lacksOnlyEngine = missing.length && missing.every((p) => this.#engine.includes(p));
    if (isAccepted || lacksOnlyEngine) this.download();
  }

  /** Looks at what is stored, and returns what is not. */
  async refresh() {
    const stored = await store.storedKeys().catch(() => /** @type {IDBValidKey[]} */ ([]));
    const missing = this.#pieces.filter((piece) => !stored.includes(keyOf(piece)));
    this.hasWeights = this.#weights.pieces.some((piece) => !missing.includes(piece));
    const settled = missing.length ? "missing" : "ready";
    this.state = this.#download ? "downloading" : settled;
    this.#report(this.bytes - sizeOf(missing));
    return missing;
  }

  /** Starts or resumes. Call it only when the visitor has agreed to `bytes`. */
  download() {
    if (!this.#download) {
      const cancel = new AbortController();
      this.#download = { cancel, ended: this.#downloadOnce(cancel.signal) };
      this.problem = null;
      this.state = "downloading";
      this.#report(this.loaded);
    }
    return this.#download.ended;
  }

  /** In every tab. What has arrived is kept, so that `download` can resume. */
  async cancel() {
    this.#tabs.postMessage("cancel");
    await this.#halt();
  }

  async remove() {
    await this.cancel();
    this.#runner?.unload();
    this.problem = null;
    const missing = await this.refresh();
    const own = this.#weights.pieces.filter((piece) => !missing.includes(piece)).map(keyOf);
    try {
      // The engine stays as long as another model has pieces here.
      const keys = await store.storedKeys();
      const isLast = keys.length <= own.length + this.#engine.length;
      await store.drop(isLast ? keys : own);
    } catch (error) {
      this.#fail(error);
    }
    await this.#settle();
  }

  /** @type {(request: import("./engine.js").Request, context: import("../common/peer.js").CallContext) => Promise<void>} */
  async generate(request, context) {
    this.#runner = await import("./engine.js");
    await this.#runner.generate(request, context, async () => {
      try {
        const blobs = await store.readAll(this.#pieces);
        return { engine: blobs.splice(0, this.#engine.length), weights: new Blob(blobs) };
      } catch (error) {
        this.#fail(error);
        await this.#settle();
        throw new Error("Its stored copy is damaged or unreadable. Resume the download.");
      }
    });
  }

  async #halt() {
    this.#download?.cancel.abort();
    await this.#download?.ended;
  }

  /** @param {AbortSignal} signal */
  async #downloadOnce(signal) {
    try {
      await withDatabase((db) => db.put("accepted", true, this.#consent));
      navigator.storage?.persist?.().catch(() => {});
      await navigator.locks.request(this.#tabs.name, { signal }, () => this.#fetchMissing(signal));
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
    await withDatabase((db) => db.delete("accepted", this.#consent)).catch(() => {});
    this.#download = undefined;
    await this.#settle();
  }

  /** @param {AbortSignal} signal */
  async #fetchMissing(signal) {
    const missing = await this.refresh();
    const { quota = Infinity, usage = 0 } = (await navigator.storage?.estimate?.()) ?? {};
    if (sizeOf(missing) > quota - usage) throw new Problem("full");
    for (const piece of missing) {
      const before = this.loaded;
      await store.fetchAndStore(piece, signal, (bytes) => this.#report(before + bytes));
      this.#tabs.postMessage("stored");
    }
    if (this.#weights.sha256) await this.#checkWhole();
  }

  /** A hub gives only the whole file's digest, and Web Crypto cannot take a file bit by bit. */
  async #checkWhole() {
    const { pieces } = this.#weights;
    const hash = sha256.create();
    for (const blob of await store.readAll(pieces)) {
      // A megabyte at a time, so that the page is never held up.
      for (let at = 0; at < blob.size; at += 2 ** 20) {
        hash.update(new Uint8Array(await blob.slice(at, at + 2 ** 20).arrayBuffer()));
      }
    }
    if (bytesToHex(hash.digest()) === this.#weights.sha256) return;
    await store.drop(pieces.map(keyOf));
    throw new Problem("damaged", `${pieces[0].url} is not the file that the site was built with.`);
  }

  /** @param {unknown} error */
  #fail(error) {
    console.warn(`Pagehand, ${this.name}:`, error instanceof Problem ? error.cause : error);
    this.problem = error instanceof Problem ? error.kind : "storage";
  }

  async #settle() {
    await this.refresh();
    this.#tabs.postMessage("stored");
  }

  /** @param {number} loaded */
  #report(loaded) {
    this.loaded = loaded;
    this.dispatchEvent(new Event("change"));
  }
}

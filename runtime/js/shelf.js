// What one page keeps in Cache Storage so that the next starts sooner. It is only ever a shortcut:
// whatever is missing, damaged or refused by the browser counts as not kept.

const CACHE = "pagehand-runtime-v1";
/** Long enough for the start to finish first, short enough to be done before the next page. */
const SAVE_AFTER_MS = 100;

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

export class Shelf {
  #base;
  #cache = (async () => caches.open(CACHE))().catch(() => undefined);
  /** @type {Set<string>} */
  #wanted = new Set();
  /** @type {Map<string, Bytes>} */
  #unsaved = new Map();

  /** @param {URL} base Sites that share an origin keep their entries apart by this. */
  constructor(base) {
    this.#base = base;
  }

  /**
   * @param {string} name
   * @returns {Promise<Bytes | undefined>}
   */
  async get(name) {
    const key = this.#key(name);
    this.#wanted.add(key);
    try {
      const response = await (await this.#cache)?.match(key);
      if (!response) return undefined;
      // Chromium, which alone has `userAgentData`, is faster by way of a blob. Others are slower.
      const body = "userAgentData" in navigator ? await response.blob() : response;
      const bytes = new Uint8Array(await body.arrayBuffer());
      return checksum(bytes) === response.headers.get("checksum") ? bytes : undefined;
    } catch {
      return undefined;
    }
  }

  /** @type {(name: string, bytes: Bytes) => Bytes} */
  add(name, bytes) {
    this.#unsaved.set(this.#key(name), bytes);
    return bytes;
  }

  /** Stores what was added, and drops the site's entries that this start did not ask for. */
  saveSoon() {
    if (this.#unsaved.size) setTimeout(() => this.#save().catch(console.warn), SAVE_AFTER_MS);
  }

  async #save() {
    const cache = await this.#cache;
    if (!cache) return;
    for (const { url } of await cache.keys()) {
      if (url.startsWith(this.#key("")) && !this.#wanted.has(url)) await cache.delete(url);
    }
    for (const [key, bytes] of this.#unsaved) {
      await cache.put(key, new Response(bytes, { headers: { checksum: checksum(bytes) } }));
    }
  }

  /** No file has this address, so a service worker's `caches.match` never serves an entry. */
  #key(/** @type {string} */ name) {
    return new URL(`kept/${encodeURIComponent(name)}`, this.#base).href;
  }
}

/**
 * Tells damage, not forgery, in a third of the time of `crypto.subtle.digest`. Every step can be
 * undone, so a change to any one word always shows.
 * @param {Bytes} bytes
 */
function checksum({ buffer, byteOffset, length }) {
  const words = new Int32Array(buffer, byteOffset, length >> 2);
  let sum = 0;
  for (let i = 0; i < words.length; i++) sum = Math.imul(sum ^ (sum >>> 15) ^ words[i], 0x2c1b3c6d);
  const rest = new Uint8Array(buffer, byteOffset + words.byteLength, length & 3);
  return [length, sum, ...rest].join();
}

// The encoder's files, kept in Cache Storage: browsers soon evict large files from the HTTP cache.

import { download } from "../download.js";

const CACHE = "pagehand-encoder-v1";

/** Undefined where storage is blocked. The files then last only as long as the page. */
async function openCache() {
  try {
    return await caches.open(CACHE);
  } catch {
    return undefined;
  }
}

/** @typedef {import("./index.js").SemanticEntry} SemanticEntry */

/** An edit of the site changes only its vectors. @param {SemanticEntry} entry @param {string} base */
export async function isEncoderStored({ files }, base) {
  const stored = (await (await openCache())?.keys())?.map((request) => request.url) ?? [];
  return files.every((name) => name.startsWith("vectors-") || stored.includes(base + name));
}

/**
 * Drops the files that earlier builds left below `base`.
 * @param {SemanticEntry} entry @param {string} base
 * @returns {Promise<(name: string) => Promise<ArrayBuffer>>} gives a file, unpacked
 */
export async function openFiles({ files, pieces }, base) {
  const cache = await openCache();
  for (const { url } of (await cache?.keys()) ?? []) {
    const name = url.slice(base.length);
    const isOld = url.startsWith(base) && !files.includes(name) && !name.startsWith(pieces);
    if (isOld) await cache?.delete(url);
  }
  // Two at a time, which leaves the connection to a question that is being answered.
  /** @type {Promise<unknown>[]} */
  const turns = [];
  return (name) => {
    if (!files.includes(name)) return read(base + name, "high", cache);
    const file = Promise.resolve(turns.at(-2)).then(() => read(base + name, "low", cache));
    turns.push(file);
    return file;
  };
}

/** @param {string} url @param {RequestPriority} priority @param {Cache | undefined} cache */
async function read(url, priority, cache) {
  const stored = await inflate(await cache?.match(url));
  if (stored) return stored.buffer;
  const fetched = await download(new URL(url), {
    request: { priority },
    async unpack(packed) {
      const bytes = await inflate(new Response(packed));
      if (bytes) cache?.put(url, new Response(packed)).catch(() => {}); // The disk is full.
      return bytes;
    },
  });
  return fetched.buffer;
}

/** Gives nothing for a file that fails the format's checksum. @param {Response} [file] */
async function inflate(file) {
  const unpacked = file?.body?.pipeThrough(new DecompressionStream("deflate"));
  const buffer = unpacked && (await new Response(unpacked).arrayBuffer().catch(() => {}));
  return buffer ? new Uint8Array(buffer) : undefined;
}

// The encoder's files, kept in Cache Storage: browsers soon evict large files from the HTTP cache.

const CACHE = "pagehand-encoder-v1";
const PIECE_TIMEOUT_MS = 300_000;

/** Undefined where storage is blocked. The files then last only as long as the page. */
async function openCache() {
  try {
    return await caches.open(CACHE);
  } catch {
    return undefined;
  }
}

/** @param {string[]} urls */
export async function areStored(urls) {
  const stored = (await (await openCache())?.keys())?.map((request) => request.url) ?? [];
  return urls.every((url) => stored.includes(url));
}

/**
 * Gets the files, and drops those that earlier builds left below `base`.
 * @param {string[]} urls of compressed pieces, named NAME-NUMBER.bin, in order
 * @param {string} base
 * @param {(share: number) => void} onProgress
 * @returns {Promise<(name: string) => Promise<ArrayBuffer>>} gives a file, its pieces joined
 */
export async function download(urls, base, onProgress) {
  const cache = await openCache();
  for (const { url } of (await cache?.keys()) ?? []) {
    if (url.startsWith(base) && !urls.includes(url)) await cache?.delete(url);
  }
  /** @type {Blob[]} */
  const pieces = [];
  // One at a time, which leaves the connection to the question that is being answered.
  for (const url of urls) {
    pieces.push(await piece(url, cache));
    onProgress(pieces.length / urls.length);
  }
  return (name) => {
    const wanted = pieces.filter((_, i) => urls[i].split("/").at(-1)?.startsWith(`${name}-`));
    return new Blob(wanted).arrayBuffer();
  };
}

/** @param {string} url @param {Cache | undefined} cache */
async function piece(url, cache) {
  const stored = await cache?.match(url);
  const response =
    stored ??
    (await fetch(url, { priority: "low", signal: AbortSignal.timeout(PIECE_TIMEOUT_MS) }));
  const packed = await response.blob();
  try {
    // The format's checksum tells a piece from an error page or a damaged copy.
    const unpacked = packed.stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = await new Response(unpacked).blob();
    if (!stored) await cache?.put(url, new Response(packed)).catch(() => {}); // The disk is full.
    return bytes;
  } catch (cause) {
    await cache?.delete(url);
    throw new Error(`${url} is missing or damaged. Upload the pagehand folder again.`, { cause });
  }
}

// The service worker's copy of the site: one cache for each build, with the pages visited.
// The manifest goes in last, so a cache that has one is whole.

/** @type {any} */
const scope = self;
export const ROOT = new URL(scope.pagehandRoot ?? ".", scope.registration.scope).href;
export const BASE = `${ROOT}pagehand/`;
export const MANIFEST = `${BASE}manifest.json`;

const PREFIX = `pagehand-offline-v1 ${ROOT} `;
const VISITED_LIMIT = 500;
const PARALLEL = 4;
const FILE_TIMEOUT_MS = 240_000;
/** The statuses of a page that is gone, or that this visitor may no longer read. */
const WITHDRAWN = [401, 403, 404, 410];

/** Writes take turns, so that none lands in a cache that is being replaced. */
export const inTurn = (/** @type {() => Promise<any>} */ write) =>
  navigator.locks.request(PREFIX, write);

/** No file has such an address, so a site's own `caches.match` never finds a stale entry here. */
const key = (/** @type {string} */ url) => `${BASE}offline?${encodeURIComponent(url)}`;
const urlOf = (/** @type {Request} */ entry) => decodeURIComponent(entry.url.split("?")[1]);

async function names() {
  return (await caches.keys()).filter((name) => name.startsWith(PREFIX)).reverse();
}

/** The latest whole copy. */
export async function current() {
  for (const cacheName of await names()) {
    if (await caches.match(key(MANIFEST), { cacheName })) return cacheName;
  }
}

/** @param {string[]} urls The first of these that is kept. */
export async function find(urls) {
  const cacheName = await current();
  for (const url of cacheName ? urls : []) {
    const found = await caches.match(key(url), { cacheName });
    if (found) return found;
  }
}

/** @param {string} url @param {Response} response */
export async function keep(url, response) {
  const name = await current();
  if (name) await putVisited(await caches.open(name), url, response);
}

/** @param {string[]} urls Those that a page loaded before this worker was there to see them. */
export async function keepMissing(urls) {
  await each(urls, async (url) => {
    if (!(await find([url]))) await keep(url, await get(url));
  });
}

/** @param {string} [spared] */
export async function dropAllBut(spared) {
  for (const name of await names()) if (name !== spared) await caches.delete(name);
}

/**
 * Makes this build the current one. If that fails the old one stays, and the next try goes on
 * from where this one ended.
 * @param {{build: string, offline: {listing: string}}} manifest
 */
export async function adopt(manifest) {
  const name = PREFIX + manifest.build;
  const cache = await caches.open(name);
  if (!(await cache.match(key(MANIFEST)))) {
    const oldName = await current();
    const old = oldName ? await caches.open(oldName) : undefined;
    await copyBuild(cache, old, BASE + manifest.offline.listing);
    await each(await visited(old), (url) => refresh(cache, old, url));
    const headers = { "content-type": "application/json" };
    await cache.put(key(MANIFEST), new Response(JSON.stringify(manifest), { headers }));
  }
  await dropAllBut(name);
  for (const url of (await visited(cache)).slice(0, -VISITED_LIMIT)) await cache.delete(key(url));
}

/** @param {Cache} cache @param {Cache | undefined} old @param {string} listing */
async function copyBuild(cache, old, listing) {
  const missing = (/** @type {string} */ url) => () => {
    throw new Error(`${url} is out of reach, or is not the file that was built.`);
  };
  /** @type {{files: Record<string, string>}} */
  const { files } = await get(listing)
    .then((response) => response.json())
    .catch(missing(listing));
  await each(Object.entries(files), async ([file, integrity]) => {
    const url = new URL(file, BASE).href;
    if (await cache.match(key(url))) return;
    // The integrity check refuses an error page, and the last build's pagehand.js from a CDN.
    const response =
      (isHashed(url) && (await old?.match(key(url)))) ||
      (await get(url, { integrity, cache: "default" })
        .catch(() => get(url, { integrity, cache: "reload" }))
        .catch(missing(url)));
    await cache.put(key(url), plain(response));
  });
}

/**
 * A visited page as the new build has it. One that cannot be had keeps its old copy, or a single
 * broken address would hold up every later build.
 * @param {Cache} cache @param {Cache | undefined} old @param {string} url
 */
async function refresh(cache, old, url) {
  const fresh = await get(url).catch(() => undefined);
  const response = fresh && fresh.status < 500 ? fresh : await old?.match(key(url));
  if (response) await putVisited(cache, url, response);
}

/** Whether this address always has the same content. @param {string} url */
export function isHashed(url) {
  return url.startsWith(BASE) && url !== MANIFEST && url !== `${BASE}pagehand.js`;
}

/** Oldest first. @param {Cache | undefined} cache */
async function visited(cache) {
  return ((await cache?.keys()) ?? []).map(urlOf).filter((url) => !url.startsWith(BASE));
}

/** @param {Cache} cache @param {string} url @param {Response} response */
async function putVisited(cache, url, response) {
  const isPrivate = /private|no-store/i.test(response.headers.get("cache-control") ?? "");
  if (response.status === 200 && !isPrivate) await cache.put(key(url), plain(response));
  else if (WITHDRAWN.includes(response.status) || isPrivate) await cache.delete(key(url));
}

/** A navigation refuses a response that remembers a redirect. @param {Response} response */
const plain = (response) => new Response(response.body, response);

/** @param {string} url @param {RequestInit} [options] */
export function get(url, options) {
  const signal = AbortSignal.timeout(FILE_TIMEOUT_MS);
  return fetch(url, { cache: "no-cache", priority: "low", signal, ...options });
}

/** @template T @param {T[]} items @param {(item: T) => Promise<unknown>} work */
async function each(items, work) {
  const queue = items.values();
  const lanes = Array.from({ length: PARALLEL }, async () => {
    for (const item of queue) await work(item);
  });
  await Promise.allSettled(lanes); // Nothing may still be writing when the turn ends.
  await Promise.all(lanes);
}

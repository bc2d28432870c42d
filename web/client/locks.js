// What the tabs of one site share, besides storage: locks and channels.

/**
 * A tab holds "turn" while it is a chat's writer, and its worker holds "log" while it writes.
 * The second outlives the first for as long as a worker takes to end.
 * @type {(kind: "turn" | "log", site: string, key: import("./database.js").Key) => string}
 */
export const lockName = (kind, site, key) => JSON.stringify(["pagehand", kind, site, ...key]);

/** @type {(site: string, topic: string) => BroadcastChannel} */
export const channelFor = (site, topic) =>
  new BroadcastChannel(JSON.stringify(["pagehand", site, topic]));

/** A release takes a moment, and a claim made in it would fail. @type {Map<string, unknown>} */
const releasing = new Map();

/**
 * `release` also withdraws a claim that is still waiting.
 * @param {string} name
 * @param {boolean} wait Otherwise `granted` is false if another holds the lock.
 */
export function claimLock(name, wait) {
  const withdrawn = new AbortController();
  const { signal } = withdrawn;
  const released = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const earlier = releasing.get(name);
  /** @type {Promise<unknown>} */
  let over;
  /** @type {Promise<boolean>} */
  const granted = new Promise((resolve, reject) => {
    over = (async () => {
      await earlier;
      await navigator.locks.request(name, wait ? { signal } : { ifAvailable: true }, (lock) => {
        resolve(!!lock);
        return lock && released;
      });
    })().catch((error) => (signal.aborted ? resolve(false) : reject(error)));
  });
  function release() {
    if (signal.aborted) return;
    withdrawn.abort();
    releasing.set(name, over);
    over.then(() => releasing.get(name) === over && releasing.delete(name));
  }
  return { granted, release };
}

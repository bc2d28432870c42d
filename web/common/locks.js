// What the tabs of one site share, besides storage: locks and channels.

const ENDING_SECONDS = 5;

/**
 * A tab holds "turn" while it is a chat's writer, and its worker holds "log" while it writes.
 * The second outlives the first for as long as a worker takes to end.
 * @type {(kind: "turn" | "log", site: string, key: import("../messages.d.ts").Key) => string}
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
 * @param {"wait" | "try" | "steal"} manner With "try", `granted` is false if another holds it.
 */
export function claimLock(name, manner) {
  const withdrawn = new AbortController();
  const { signal } = withdrawn;
  const released = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const options = { wait: { signal }, try: { ifAvailable: true }, steal: { steal: true } }[manner];
  const earlier = releasing.get(name);
  /** @type {Promise<unknown>} */
  let over;
  /** @type {Promise<boolean>} */
  const granted = new Promise((resolve, reject) => {
    over = (async () => {
      await earlier;
      await navigator.locks.request(name, options, (lock) => {
        resolve(!!lock && !signal.aborted);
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

/**
 * A "log" lock, for whoever holds the turn. Only a worker that was told to end can still have it,
 * and one that is stuck in native code may never let go. Being stuck, it writes nothing.
 * @type {(name: string) => ReturnType<typeof claimLock>}
 */
export function inheritLock(name) {
  let claim = claimLock(name, "wait");
  let wanted = true;
  const timer = setTimeout(claim.release, ENDING_SECONDS * 1000);
  const granted = claim.granted.then((free) => {
    clearTimeout(timer);
    if (free || !wanted) return free;
    claim = claimLock(name, "steal");
    return claim.granted;
  });
  function release() {
    wanted = false;
    claim.release();
  }
  return { granted, release };
}

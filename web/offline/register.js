// Runs on every page of a site built with --offline, and has the service worker keep that page.

const ROOT = new URL("..", import.meta.url).href;
const SCRIPT = "pagehand-sw.js";
/** Leaves the connection to the page, and lets a site register its own service worker first. */
const DELAY_MS = 1_000;
/** Browsers end a service worker's task after five minutes. */
const REPLY_MS = 310_000;

/** "none" means that this browser or site cannot have it, which is nothing to tell a visitor. */
export const offline = Object.assign(new EventTarget(), {
  /** @type {"none" | "saving" | "ready" | "failed"} */
  state: "none",
  start,
  keep,
});

let isStarted = false;

function start() {
  if (isStarted) return;
  isStarted = true;
  keep();
  addEventListener("online", keep);
  // Themes with instant navigation change the page without loading one.
  let path = location.pathname;
  Reflect.get(window, "navigation")?.addEventListener("currententrychange", () => {
    if (path !== location.pathname) keep();
    path = location.pathname;
  });
}

async function keep() {
  try {
    const worker = await activeWorker();
    if (offline.state !== "ready" && isOurs(worker)) report("saving");
    const { isKept, problem } = await ask(worker);
    if (problem && navigator.onLine) console.warn(`Pagehand, saving for offline use: ${problem}`);
    report(isKept ? "ready" : problem ? "failed" : "none");
  } catch (error) {
    console.warn(`Pagehand is not kept for offline use. ${error}`);
    report(offline.state === "none" ? "none" : "failed");
  }
}

/** @param {typeof offline.state} state */
function report(state) {
  offline.state = state;
  offline.dispatchEvent(new Event("change"));
}

const isOurs = (/** @type {ServiceWorker} */ worker) => worker.scriptURL.endsWith(`/${SCRIPT}`);

/** The site's own service worker if it has one, and otherwise ours. */
async function activeWorker() {
  const { serviceWorker } = navigator;
  if (!serviceWorker) throw new Error("Service workers need HTTPS, or localhost.");
  if (!location.href.startsWith(ROOT)) {
    throw new Error(`--offline needs pagehand/ at the root of this site, and it is at ${ROOT}.`);
  }
  const around = (await serviceWorker.getRegistrations()).filter((r) => ROOT.startsWith(r.scope));
  const isTheirs = (/** @type {ServiceWorkerRegistration} */ r) =>
    [r.installing, r.waiting, r.active].some((worker) => worker && !isOurs(worker));
  const theirs = around.findLast(isTheirs);
  const ours = around.find((r) => r.scope === ROOT && !isTheirs(r));
  // Being nearer to the pages, ours would hide one that the site has added further up.
  if (theirs) await ours?.unregister();
  const registration = theirs ?? ours ?? (await serviceWorker.register(ROOT + SCRIPT));
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (worker && worker.state !== "activated" && worker.state !== "redundant") {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  if (!registration.active) throw new Error("The service worker did not install.");
  return registration.active;
}

/** @param {ServiceWorker} worker @returns {Promise<{isKept: boolean, problem?: string}>} */
function ask(worker) {
  const loaded = /** @type {PerformanceResourceTiming[]} */ (
    performance.getEntriesByType("resource")
  );
  const parts = loaded
    .filter((entry) => ["link", "script", "css", "img"].includes(entry.initiatorType))
    .map((entry) => entry.name.split("#")[0]);
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ pagehand: ROOT, page: location.href, parts }, [port2]);
  const silent = `${worker.scriptURL} did not answer. It must import ${ROOT}${SCRIPT}.`;
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => resolve(data);
    setTimeout(reject, REPLY_MS, new Error(silent));
  });
}

// A visitor who saves data gets the files only on opening the chat.
if (!Reflect.get(navigator, "connection")?.saveData) {
  const soon = () => setTimeout(start, DELAY_MS);
  if (document.readyState === "complete") soon();
  else addEventListener("load", soon);
}

// The page's way to the courier, which only a page can reach.
import { BASE } from "../client/hint.js";
import { newId } from "../client/notes.js";

const PATIENCE_MS = 2_000;
const RENEWAL_MS = 10_000;
const LOCAL = /^(localhost|127\.0\.0\.1|\[::1\])$/;
const PAGE = newId();

/**
 * Emits the reply's pieces until the call is aborted. Resolves at once if there is no courier.
 * @param {string | undefined} script
 * @param {import("../messages.d.ts").Carry} request
 * @param {import("../common/peer.js").CallContext} context
 * @param {() => boolean} isLeaving Whether an abort means only that the page is being left.
 */
export async function carry(script, request, { signal, emit }, isLeaving) {
  // A browser asks before a public page reaches this computer, which a service worker cannot do.
  const needsConsent = LOCAL.test(new URL(request.url).hostname) && !LOCAL.test(location.hostname);
  if (!script || needsConsent) return;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const courier = await Promise.race([active(script), late]).catch(() => {});
  if (!courier || signal.aborted) return;

  const [id, { port1, port2 }] = [newId(), new MessageChannel()];
  port1.onmessage = ({ data }) => emit(data);
  courier.postMessage({ id, page: PAGE, request }, [port2]);
  const renewing = setInterval(() => courier.postMessage({ id }), RENEWAL_MS);
  await new Promise((resolve) => {
    signal.onabort = () => resolve(isLeaving() || courier.postMessage({ id, isOver: true }));
  });
  clearInterval(renewing);
  port1.close();
}

/** Rejects without HTTPS, or with the files on a CDN. @param {string} script */
async function active(script) {
  // No file is below this scope, so it stands in the way of no other service worker.
  const scope = new URL("courier/", BASE).href;
  const registration = await navigator.serviceWorker.register(new URL(script, BASE), { scope });
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (worker && !registration.active && worker.state !== "redundant") {
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  return registration.active;
}

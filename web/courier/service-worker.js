// The courier: a service worker that controls no page, and makes a model's request so that the
// reply outlasts a navigation. The next page asks for the same request, and gets it from its start.

/** How long a reply waits for a page that wants it. */
const KEEP_MS = 120_000;

/**
 * @typedef {{status: number, headers: [string, string][]} | Uint8Array | "end" | "failed"} Piece
 * @typedef {object} Parcel
 * @property {string} key The request, as text.
 * @property {string} page @property {string} id Who listens, and under what name.
 * @property {MessagePort} port
 * @property {Piece[]} pieces
 * @property {AbortController} connection
 * @property {ReturnType<typeof setTimeout>} [timer]
 */

/** @type {Set<Parcel>} */
const parcels = new Set();

addEventListener("message", (/** @type {MessageEvent & {waitUntil?: Function}} */ event) => {
  const { id, page, request, isOver } = event.data;
  const parcel = request
    ? takeOn(request, { id, page, port: event.ports[0] })
    : [...parcels].find((each) => each.id === id);
  if (!parcel) return;
  const drop = () => parcels.delete(parcel) && parcel.connection.abort();
  clearTimeout(parcel.timer);
  if (isOver) return drop();
  parcel.timer = setTimeout(drop, KEEP_MS);
  // Browsers end a long event, so the page renews this one, and each lasts only so long.
  event.waitUntil?.(
    new Promise((resolve) => {
      parcel.connection.signal.addEventListener("abort", resolve);
      setTimeout(resolve, KEEP_MS);
    }),
  );
});

/** @type {(request: import("../messages.d.ts").Carry, listener: Pick<Parcel, "id" | "page" | "port">) => Parcel} */
function takeOn(request, listener) {
  // Not the headers: a page may have a new token for the same request.
  const key = JSON.stringify([request.chat, request.url, request.body]);
  const left = [...parcels].find((each) => each.key === key && each.page !== listener.page);
  if (left) {
    for (const piece of left.pieces) listener.port.postMessage(piece);
    return Object.assign(left, listener);
  }
  /** @type {Parcel} */
  const parcel = { key, pieces: [], connection: new AbortController(), ...listener };
  parcels.add(parcel);
  receive(request, parcel.connection.signal, (piece) => {
    parcel.pieces.push(piece);
    parcel.port.postMessage(piece);
  });
  return parcel;
}

/** @type {(request: import("../messages.d.ts").Carry, signal: AbortSignal, add: (piece: Piece) => void) => Promise<void>} */
async function receive({ url, headers, body }, signal, add) {
  try {
    const settings = /** @type {const} */ ({ credentials: "omit", redirect: "error" });
    const response = await fetch(url, { method: "POST", headers, body, signal, ...settings });
    add({ status: response.status, headers: [...response.headers] });
    const reader = response.body?.getReader();
    for (let step = await reader?.read(); step?.value; step = await reader?.read()) add(step.value);
    add("end");
  } catch {
    add("failed");
  }
}

export {};

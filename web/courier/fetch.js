// In Python's worker: `fetch`, by way of the page and the courier, or else directly.

/** @import { Messages } from "../messages.d.ts" */

/** @type {(page: import("../common/peer.js").Peer<Messages["page"], any>, chat: string) => typeof fetch} */
export const fetchBy = (page, chat) => async (input, init) => {
  const request = /** @type {Request} */ (input);
  const [headers, body] = [[...request.headers], await request.clone().text()];
  init?.signal?.throwIfAborted();
  /** @type {ReadableStreamDefaultController} */
  let reply;
  const stream = new ReadableStream({
    start(controller) {
      reply = controller;
    },
  });
  return new Promise((resolve, reject) => {
    const fail = (/** @type {unknown} */ error) => {
      reject(error);
      reply.error(error);
    };
    const onChunk = (/** @type {import("./service-worker.js").Piece} */ piece) => {
      if (piece === "failed") fail(new TypeError("Failed to fetch"));
      else if (piece === "end") reply.close();
      else if (piece instanceof Uint8Array) reply.enqueue(piece);
      else resolve(new Response([204, 205, 304].includes(piece.status) ? null : stream, piece));
    };
    const options = { signal: init?.signal ?? undefined, onChunk };
    page
      .call({ type: "carry", chat, url: request.url, headers, body }, options)
      .then(() => resolve(fetch(request, init)), fail);
  });
};

// The encoder's own worker, so that loading it holds up neither the page nor Python.

import { Peer } from "../common/peer.js";
import { loadEncoder } from "./encoder.js";
import { openFiles } from "./files.js";

/** @type {Awaited<ReturnType<typeof loadEncoder>>} */
let nearest;

new Peer(globalThis, async (/** @type {import("./index.js").ToEncoder} */ message, { emit }) => {
  if ("question" in message) return nearest(message.question, message.wanted);
  const { entry, base } = message;
  const read = await openFiles(entry, base);
  let count = 0;
  nearest = await loadEncoder(entry, async (name) => {
    const file = await read(name);
    if (++count < entry.files.length) emit(count / entry.files.length);
    return file;
  });
});

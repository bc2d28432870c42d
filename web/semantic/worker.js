// The encoder's own worker, so that loading it holds up neither the page nor Python.

import { loadEncoder } from "./encoder.js";
import { openFiles } from "./files.js";

/** @type {Awaited<ReturnType<typeof loadEncoder>>} */
let nearest;

addEventListener("message", async ({ data, ports: [reply] }) => {
  if (reply) {
    // One of the question's word pieces may be out of reach, and the next question's not.
    reply.postMessage(await nearest(data.question, data.wanted).catch(console.warn));
    return;
  }
  try {
    const read = await openFiles(data.entry, data.base);
    let count = 0;
    nearest = await loadEncoder(data.entry, async (name) => {
      const file = await read(name);
      if (++count < data.entry.files.length) {
        postMessage({ progress: count / data.entry.files.length });
      }
      return file;
    });
    postMessage({ ready: true });
  } catch (error) {
    postMessage({ error: String(error) });
  }
});

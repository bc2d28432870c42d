// The encoder's own worker, so that loading it holds up neither the page nor Python.

import { loadEncoder } from "./encoder.js";
import { download } from "./files.js";

/** @type {Awaited<ReturnType<typeof loadEncoder>>} */
let nearest;

addEventListener("message", async ({ data, ports: [reply] }) => {
  try {
    if (reply) {
      reply.postMessage(JSON.stringify(await nearest(data)));
    } else {
      const read = await download(data.urls, data.base, (progress) => postMessage({ progress }));
      nearest = await loadEncoder(read);
      postMessage({ ready: true });
    }
  } catch (error) {
    postMessage({ error: String(error) });
  }
});

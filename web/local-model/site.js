// The client's way to the local models, whose code is shipped only with an agent that has one.

import { BASE } from "../client/hint.js";

/** @typedef {import("../client/python.js").Manifest} Manifest */

/** @param {Manifest | undefined} manifest @returns {Promise<import("./download.js").LocalModel[]>} */
export async function localModels(manifest) {
  const entry = manifest?.localModels;
  return entry ? (await import(new URL(entry.script, BASE).href)).open(entry) : [];
}

/**
 * Serves Python's `InBrowser`. It emits nothing if the model is not on this device. Otherwise it
 * emits `{}`, and then the chunks of an OpenAI chat completion.
 * @param {Manifest | undefined} manifest
 * @param {import("./engine.js").Request} request
 * @param {import("../common/peer.js").CallContext} context
 */
export async function generate(manifest, request, context) {
  const model = (await localModels(manifest)).find(({ id }) => id === request.id);
  if (!model) throw new Error("The build did not find this model. Put it in Agent(inference=...).");
  await model.refresh();
  if (model.state !== "ready") return;
  context.emit({});
  await model.generate(request, context);
}

// What the panel says about offline use, and the offer, progress and removal of a local model.

import { html, nothing } from "lit/html.js";
import { BASE } from "../client/hint.js";
import { Notes } from "../client/notes.js";
import { localModels } from "../local-model/site.js";
import { button, megabytes, notice, progress } from "../widget/controls.js";
import { fill } from "../widget/strings.js";
import { STRINGS } from "./strings.js";

/**
 * @typedef {import("../widget/panel.js").Panel} Panel
 * @typedef {import("../local-model/download.js").LocalModel} LocalModel
 * @typedef {typeof STRINGS.en & Panel["strings"]} Strings
 */

/** @type {typeof import("./register.js").offline | undefined} */
let offline;
/** @type {LocalModel[]} */
let models = [];
/** Remembers "Not now", after which the offer takes one line. @type {Notes | undefined} */
let tab;

/** @param {Panel} panel @param {import("../client/python.js").Manifest} manifest */
export async function watch(panel, manifest) {
  const update = () => panel.update();
  if (manifest.offline) {
    ({ offline } = await import(new URL(manifest.offline.script, BASE).href));
    offline?.addEventListener("change", update);
    offline?.start();
  }
  tab ??= new Notes(panel.site, "sessionStorage");
  models = await localModels(manifest);
  for (const model of models) model.addEventListener("change", update);
  addEventListener("online", update);
  addEventListener("offline", update);
  update();
}

/** @param {Panel} panel */
export function notes(panel) {
  const { chosen } = panel.chat.state.inference;
  const strings = { ...STRINGS.en, ...Reflect.get(STRINGS, panel.language), ...panel.strings };
  const shown = models.filter(
    (model) => model.state === "downloading" || (chosen ? chosen.id === model.id : model.isDefault),
  );
  return [shown.map((model) => modelNote(model, strings, panel)), offlineNote(strings)];
}

/** @param {Strings} strings */
function offlineNote(strings) {
  if (!offline || offline.state === "none") return nothing;
  if (offline.state === "saving") return line(strings.offlineSaving);
  if (offline.state === "failed") return line(strings.offlineFailed, strings.retry, offline.keep);
  return line(navigator.onLine ? strings.offlineReady : strings.offlineNow);
}

/** @param {LocalModel} model @param {Strings} strings @param {Panel} panel */
function modelNote(model, strings, panel) {
  const { language } = panel;
  const size = (/** @type {number} */ bytes) => megabytes(bytes, language);
  const remove = () => model.remove();
  if (model.state === "ready") {
    return line(
      `${fill(strings.modelKept, model.name)} · ${size(model.bytes)}`,
      strings.remove,
      remove,
    );
  }
  if (model.state === "downloading") {
    const body = progress(model.name, model.loaded, model.bytes, language);
    const buttons = [button(strings.cancel, () => model.cancel())];
    return notice({ symbol: "download", title: strings.modelDownloading, body, buttons });
  }
  const { problem, loaded } = model;
  const label = `${loaded ? strings.resume : strings.download} (${size(model.bytes - loaded)})`;
  const title = fill(strings.modelOffer, model.name);
  const download = () => model.download();
  if (!problem && !loaded && tab?.get("put-off") === model.id) return line(title, label, download);
  const putOff = () => {
    tab?.set("put-off", model.id);
    model.problem = null;
    panel.update();
  };
  const decline = loaded ? button(strings.remove, remove) : button(strings.notNow, putOff);
  return notice({
    tone: problem ? "warning" : "info",
    symbol: problem ? "warning" : "download",
    isAlert: !!problem,
    title,
    text: fill(problem ? strings[`${problem}Problem`] : strings.modelOfferDetail, model.host),
    buttons: [button(label, download, "primary"), decline],
  });
}

/** @param {string} text @param {string} [label] @param {() => unknown} [action] */
function line(text, label, action) {
  return html`<div class="note" part="note">
    <span role="status">${text}</span>
    ${action ? html`<button type="button" @click=${action}>${label}</button>` : nothing}
  </div>`;
}

// The panel's way to the notes about offline use and a model in the browser. Most sites have
// neither, and then load no more than this.

/** @typedef {import("../widget/panel.js").Panel} Panel */

/** @type {typeof import("./notes.js") | undefined} */
let loaded;
/** @type {WeakSet<Panel>} */
const asked = new WeakSet();

/** @param {Panel} panel */
export function deviceNotices(panel) {
  const { manifest } = panel.chat.python;
  if (manifest && !asked.has(panel)) {
    asked.add(panel);
    if (!manifest.localModels) dropModels();
    if (manifest.offline || manifest.localModels) {
      import("./notes.js").then((module) => {
        loaded = module;
        return module.watch(panel, manifest);
      });
    }
  }
  return loaded?.notes(panel);
}

/** A site that no longer offers a model has no button left to remove it with. */
function dropModels() {
  try {
    indexedDB.deleteDatabase(`pagehand-models ${new URL(".", import.meta.url)}`);
  } catch {
    // Storage is blocked, so nothing was kept.
  }
}

import { startPython } from "./runtime/js/python.js";

self.onmessage = async ({ data: { manifest, code } }) => {
  try {
    if (manifest) {
      const progress = [];
      const base = new URL(".", import.meta.url);
      Object.assign(self, await startPython(manifest, base, (step) => progress.push(step)));
      self.pyodide._api.on_fatal = (error) => postMessage({ error: `Python crashed: ${error}` });
      postMessage({ progress });
    } else {
      const value = await self.pyodide.runPythonAsync(code);
      postMessage({ value: value?.toJs?.({ dict_converter: Object.fromEntries }) ?? value });
    }
  } catch (error) {
    postMessage({ error: error.message });
  }
};

// Starts Python in the worker.
import { download, downloadNow } from "./download.js";
import { guardNetwork } from "./guard.js";

/** @type {(manifest: any, base: URL | string, onProgress?: (p: {loaded: number, total: number}) => void) => Promise<{pyodide: import("pyodide").PyodideAPI, allowOrigin: (url: string) => void}>} */
export async function startPython(manifest, base, onProgress = () => {}) {
  const { runtime } = manifest;
  const parts = [runtime.interpreter, runtime.pydanticCore, ...runtime.packs];
  const total = parts.reduce((sum, part) => sum + part.bytes, 0);
  const loaded = new Map();
  const get = (part, read) =>
    download(new URL(part.url, base), (body) => read(new Response(body.pipeThrough(new DecompressionStream("gzip")), { headers: { "content-type": "application/wasm" } })), (n) => {
      loaded.set(part, n);
      onProgress({ loaded: [...loaded.values()].reduce((a, b) => a + b), total });
    });
  const interpreter = get(runtime.interpreter, WebAssembly.compileStreaming);
  const core = get(runtime.pydanticCore, WebAssembly.compileStreaming);
  const packs = Promise.all(runtime.packs.map((p) => get(p, (r) => r.arrayBuffer())));
  const bytes = (url) => download(new URL(url, base), (body) => new Response(body).arrayBuffer());
  const archive = manifest.agent && bytes(manifest.agent.archive);
  const [loader, asm] = await Promise.all(runtime.scripts.map((url) => import(new URL(url, base).href)));
  const [, validator, files] = await Promise.all([interpreter, core, packs]);
  const pyodide = await new Promise((resolve, reject) => loader.loadPyodide({
    indexURL: String(base), env: { PYTHONPATH: "/lib/python3.14" }, interpreter, onFailure: reject,
    lockFileContents: { info: runtime.lock, packages: {} }, packageBaseUrl: String(base),
    async fsInit(FS) {
      for (const buffer of files) {
        const pack = new Uint8Array(buffer);
        let offset = pack.indexOf(10) + 1;
        for (const [path, size] of Object.entries(JSON.parse(new TextDecoder().decode(pack.subarray(0, offset))))) {
          FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
          FS.writeFile(path, pack.subarray(offset, offset + size), { canOwn: true });
          offset += size;
        }
      }
    },
    createPyodideModule(settings) {
      settings.onRuntimeInitialized = () => {
        const { path } = runtime.pydanticCore;
        settings.preloadedWasm[path] = settings.loadWebAssemblyModule(validator, {}, path);
      };
      return asm.default(settings);
    },
  }).then(resolve, reject));
  const python = pyodide.pyimport("pagehand_runtime");
  python.preload();
  const allowOrigin = guardNetwork([String(base), ...manifest.origins]);
  python.begin((url) => downloadNow(new URL(url, base)));
  if (archive) python.unpack_agent(await archive);
  const wheels = [];
  for (const url of manifest.requirements) {
    wheels.push(`/tmp/${url.split("/").pop()}`);
    pyodide.FS.writeFile(wheels.at(-1), new Uint8Array(await bytes(url)));
  }
  if (wheels.length) await python.install(JSON.stringify(wheels));
  return { pyodide, allowOrigin };
}

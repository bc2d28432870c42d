// Runs a script of this folder in Pyodide: only that Python's own version can make its bytecode.
//   node pyodide.mjs SCRIPT [PATH=FOLDER ...]     mounts each FOLDER at PATH, on Python's path
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [script, ...pairs] = process.argv.slice(2);
const mounts = pairs.map((pair) => pair.split(/=(.*)/));
// Node's own report would quote the line that threw, which is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const hasLibrary = mounts.some(([path]) => path.startsWith("/lib/"));
const pyodide = await loadPyodide({
  env: {
    PYTHONPATH: mounts.map(([path]) => path).join(":"),
    PYTHONHASHSEED: "0",
    // Column numbers serve only to underline source code, which is not shipped.
    PYTHONNODEBUGRANGES: "1",
  },
  // Given a file that is no zip, Python starts from the mounted library, as it does in a browser.
  stdLibURL: hasLibrary ? script : undefined,
  async fsInit(FS) {
    for (const [path, root] of mounts) {
      FS.mkdirTree(path);
      FS.mount(FS.filesystems.NODEFS, { root }, path);
    }
  },
});
pyodide.runPython(readFileSync(script, "utf8"));

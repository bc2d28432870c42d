// Runs a script of this folder in Pyodide: only that Python's own version can make its bytecode.
//   node pyodide.mjs SCRIPT [PATH=FOLDER ...]     mounts each FOLDER at PATH
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [script, ...mounts] = process.argv.slice(2);
// Node's own report would quote the line that threw, which is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const hasLibrary = mounts.some((mount) => mount.startsWith("/lib/"));
const pyodide = await loadPyodide({
  env: {
    PYTHONPATH: "/lib/python3.14:/opt",
    PYTHONHASHSEED: "0",
    // Column numbers serve only to underline source code, which is not shipped.
    PYTHONNODEBUGRANGES: "1",
  },
  // Given a file that is no zip, Python starts from the mounted library, as it does in a browser.
  stdLibURL: hasLibrary ? script : undefined,
  async fsInit(FS) {
    for (const mount of mounts) {
      const [path, root] = mount.split(/=(.*)/);
      FS.mkdirTree(path);
      FS.mount(FS.filesystems.NODEFS, { root }, path);
    }
  },
});
pyodide.runPython(readFileSync(script, "utf8"));

// Runs bytecode.py in Pyodide, since only the browser's own Python version can make its bytecode.
//   library TREE                   compile the standard library and the wheels in TREE
//   own LIBRARY SOURCES REPORT     compile SOURCES, and list in REPORT what they import
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [step, library, sources, report] = process.argv.slice(2);
// Node's own report would quote the line that threw, which is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const pyodide = await loadPyodide({
  env: {
    PYTHONPATH: "/lib/python3.14",
    PYTHONHASHSEED: "0",
    // Column numbers serve only to underline source code, which is not shipped.
    PYTHONNODEBUGRANGES: "1",
  },
  // Any file that is no zip will do: Python then starts from the compiled library.
  stdLibURL: step === "own" ? process.argv[1] : undefined,
  async fsInit(FS) {
    /** @type {(folder: string, path: string) => void} */
    const mount = (folder, path) => {
      FS.mkdirTree(path);
      // @ts-expect-error Pyodide's declarations leave out `filesystems`.
      FS.mount(FS.filesystems.NODEFS, { root: folder }, path);
    };
    if (step === "own") mount(`${library}/lib/python3.14`, "/lib/python3.14");
    mount(step === "own" ? sources : library, "/tree");
  },
});
pyodide.runPython(readFileSync(new URL("bytecode.py", import.meta.url), "utf8"));
if (step === "own") writeFileSync(report, pyodide.runPython("compile_own()"));
else pyodide.runPython("compile_library()");

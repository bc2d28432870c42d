"""Pyodide as its makers ship it, with micropip and pydantic's wheels beside it."""

import shutil

from runtime.wheels import browser_wheels
from scripts.node import node_modules

PYDANTIC = ("pydantic", "annotated_types", "typing_")
WORKER = """
import { loadPyodide } from "./pyodide.mjs";
onmessage = async ({ data: { micropip, wheels, code } }) => {
  try {
    const pyodide = await loadPyodide();
    await pyodide.loadPackage(micropip, { messageCallback() {} });
    await pyodide.pyimport("micropip").install.callKwargs(pyodide.toPy(wheels), { deps: false });
    postMessage({ value: await pyodide.runPythonAsync(code) });
  } catch (error) {
    postMessage({ error: error.message });
  }
};
"""
RUN = """(job) => new Promise((resolve, reject) => {
    const began = performance.now();
    const worker = new Worker("stock.js", { type: "module" });
    worker.onerror = () => reject(new Error("The worker did not start."));
    worker.onmessage = ({ data: { value, error } }) =>
        error ? reject(new Error(error)) : resolve([value, performance.now() - began]);
    worker.postMessage(job);
})"""


def write_stock(folder):
    shutil.copytree(node_modules() / "pyodide", folder, dirs_exist_ok=True)
    shutil.copytree(browser_wheels(), folder, dirs_exist_ok=True)
    (folder / "stock.js").write_text(WORKER)
    (folder / "index.html").write_text("<!doctype html>")
    return folder


def stock_job(url, code):
    """The argument of RUN, which gives the value of `code` and the milliseconds since its start."""
    names = [wheel.name for wheel in browser_wheels().iterdir()]
    return {
        "micropip": next(url + name for name in names if name.startswith("micropip")),
        "wheels": [url + name for name in names if name.startswith(PYDANTIC)],
        "code": code,
    }

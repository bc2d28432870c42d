"""The runtime alone, in a real worker that runs whatever Python it is given."""

import json
import shutil
import textwrap
import zipfile
from pathlib import Path

from runtime.build import build_runtime
from runtime.wheels import browser_wheels
from scripts.assets import JS_SOURCES
from scripts.cache import ROOT

HERE = Path(__file__).parent


def pinned_wheels(pins):
    """The Pyodide wheels that a requirements file names."""
    return sorted(browser_wheels(pins).glob("*.whl"))


def write_runtime(folder, files=None, wheels=()):
    """Fill `folder` like a site's pagehand/, with `files` as the agent's. Returns the manifest."""
    shutil.copytree(build_runtime(), folder, dirs_exist_ok=True)
    for source in JS_SOURCES:
        shutil.copytree(source, folder / source.relative_to(ROOT), dirs_exist_ok=True)
    for file in [*HERE.glob("*.js"), *wheels]:
        shutil.copy(file, folder)
    (folder / "index.html").write_text(page_html("./"))
    with zipfile.ZipFile(folder / "agent.zip", "w") as archive:
        for name, content in (files or {}).items():
            archive.writestr(name, content)
    return {
        "runtime": json.loads((folder / "runtime.json").read_bytes()),
        "agent": {"archive": "agent.zip"},
        "requirements": [wheel.name for wheel in wheels],
        "origins": [],
    }


def page_html(files_url):
    return f'<!doctype html><script type="module" src="{files_url}page.js"></script>'


class Python:
    """Opens `url` and starts the worker. Calling it runs code and gives the last expression."""

    def __init__(self, page, url, manifest):
        self.page = page
        page.goto(url)
        self.progress = page.evaluate("manifest => start(manifest)", manifest)["progress"]

    def __call__(self, code):
        return self.page.evaluate("code => run(code)", textwrap.dedent(code)).get("value")

    def js(self, function, argument=None):
        return self.page.workers[-1].evaluate(function, argument)

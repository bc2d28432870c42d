"""The built parts that the distribution carries. `python -m scripts.assets NAME` prints where."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scripts import node
from scripts.cache import ROOT, cached
from scripts.runtime import build_runtime
from scripts.wheels import browser_wheels


def bundle(name: str) -> Path:
    """One of the JavaScript bundles that bundle.mjs lists."""
    script = ROOT / "scripts" / "bundle.mjs"

    def make(out: Path) -> None:
        node.node_modules()
        node.run("node", script, name, out)

    return cached(name, [ROOT / "web", ROOT / "package-lock.json", script], make)


ASSETS: dict[str, Callable[[], Path]] = {
    "runtime": build_runtime,
    "wheels": browser_wheels,
    "widget": partial(bundle, "widget"),
    "semantic": partial(bundle, "semantic"),
}

if __name__ == "__main__":
    print(ASSETS[sys.argv[1]]())

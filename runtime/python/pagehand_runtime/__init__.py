"""The Python half of the worker's start. runtime/js/ calls these functions in this order."""

import io
import json
import logging
import os
import random
import sys
import time
import zipfile
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import sitecustomize
from pyodide.ffi import JsBuffer
from pyodide.webloop import WebLoop

from pagehand_runtime._http_clients import HttpClientPatcher
from pagehand_runtime._json_depth import raw_decode
from pagehand_runtime._packs import PackFinder
from pagehand_runtime._timers import call_later

AGENT_FOLDER = "/agent"


def preload() -> dict[object, Any]:
    """Import what every chat needs, just before the snapshot. The result is for the build."""
    import_module("pagehand._browser")
    import_module("encodings.cp437")  # For the names in the agent's zip file.
    return sitecustomize.finish()


def begin(download: Callable[[str], JsBuffer]) -> None:
    """Prepare for the owner's code, whether or not this start came from a snapshot."""
    random.seed()
    logging._startTime = time.time_ns()  # type: ignore[attr-defined]
    WebLoop.call_later = call_later
    json.JSONDecoder.raw_decode = raw_decode  # type: ignore[method-assign]
    packs = json.loads(Path(__file__).with_name("packs.json").read_bytes())
    sys.meta_path.append(PackFinder(packs, download))
    sys.meta_path.insert(0, HttpClientPatcher())
    Path(AGENT_FOLDER).mkdir()
    os.chdir(AGENT_FOLDER)
    sys.path[0] = AGENT_FOLDER


def unpack_agent(archive: JsBuffer) -> None:
    zipfile.ZipFile(io.BytesIO(archive.to_bytes())).extractall(AGENT_FOLDER)


async def install(names: Iterable[str], wheels: Iterable[JsBuffer]) -> None:
    """Install the agent's requirements, which `pagehand build` has resolved in full."""
    import micropip

    paths = [Path("/tmp", name) for name in names]
    for path, wheel in zip(paths, wheels, strict=True):
        path.write_bytes(wheel.to_bytes())
    await micropip.install([f"emfs:{path}" for path in paths], deps=False)
    for path in paths:
        path.unlink()

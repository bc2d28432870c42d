"""The wheels that run in a browser: the pinned third-party ones, and the slim wheel of core/."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from functools import cache
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from scripts.cache import ROOT, cached
from scripts.node import node_modules

PINS = Path(__file__).with_name("requirements.txt")


@cache
def pyodide_info() -> dict[str, str]:
    """The pinned Pyodide's own word on its `python` and `abi_version`, which nothing repeats."""
    lock = json.loads((node_modules() / "pyodide" / "pyodide-lock.json").read_bytes())
    return dict(lock["info"])


def browser_wheels(pins: Path = PINS) -> Path:
    """A folder of the pinned wheels, each checked against its hash."""
    info = pyodide_info()
    platform = f"pyemscripten_{info['abi_version']}_{info['arch']}"
    target = [f"--platform={platform}", f"--python-version={info['python']}"]

    def download(out: Path) -> None:
        pip = [sys.executable, "-m", "pip", "download", "-qq", "--only-binary=:all:", "--no-deps"]
        subprocess.run([*pip, *target, "-r", pins, "-d", out], check=True)

    return cached("wheels", [pins, *target], download)


def core_wheel() -> Path:
    """A wheel of core/ alone, which needs only pydantic: for `micropip.install` in any Pyodide."""
    inputs = [ROOT / "core", ROOT / "pyproject.toml", ROOT / "LICENSE", Path(__file__)]
    return next(cached("core-wheel", inputs, _build_core).glob("*.whl"))


def _build_core(out: Path) -> None:
    full = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    shared = ("version", "description", "license", "requires-python")
    project = {"name": "pagehand-core"} | {key: full[key] for key in shared}
    project["dependencies"] = [d for d in full["dependencies"] if d.startswith("pydantic")]
    with tempfile.TemporaryDirectory() as source:
        shutil.copytree(ROOT / "core" / "pagehand", Path(source, "pagehand"))
        shutil.copy(ROOT / "LICENSE", source)
        tool = {"hatch": {"build": {"packages": ["pagehand"]}}}
        builder = WheelBuilder(source, config={"project": project, "tool": tool})
        list(builder.build(directory=str(out), versions=["standard"]))

"""Node and the pinned npm packages, which making the web files needs and using them does not."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from scripts.cache import BUILT, ROOT


def node_modules() -> Path:
    """The folder of npm packages, installed first unless it holds the pinned versions."""
    modules = ROOT / "node_modules"
    BUILT.mkdir(parents=True, exist_ok=True)
    with FileLock(BUILT / "npm.lock"):
        pins = json.loads((ROOT / "package.json").read_bytes())["devDependencies"]
        if any(_version(modules / name) != version for name, version in pins.items()):
            run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
    return modules


def run(program: str, *arguments: str | Path) -> None:
    """Run node, npm or npx in the project's root."""
    path = shutil.which(program)
    if path is None:
        raise SystemExit(
            f"Building Pagehand from source needs Node 20 or later, and `{program}` is not on "
            "the PATH. Install Node, or install Pagehand from its wheel, which needs none."
        )
    # Standard output is kept for the path that scripts.assets prints.
    if subprocess.run([path, *arguments], cwd=ROOT, stdout=sys.stderr).returncode:
        raise SystemExit(f"`{program} {arguments[0]}` failed: see its error above.")


def _version(package: Path) -> str | None:
    metadata = package / "package.json"
    return json.loads(metadata.read_bytes())["version"] if metadata.exists() else None

"""Finds the built web files and the Python runtime that sites are given."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from pagehand_native.errors import UserError

PACKAGE = Path(__file__).resolve().parent


@cache
def asset(name: str) -> Path:
    """The read-only folder of one part that scripts/assets.py lists."""
    if (PACKAGE / "built").is_dir():
        return PACKAGE / "built" / name
    # A checkout holds no built files: they are made from its sources, and cached.
    command = [sys.executable, "-m", "scripts.assets", name]
    made = subprocess.run(command, cwd=PACKAGE.parent.parent, stdout=subprocess.PIPE, text=True)
    if made.returncode:
        raise UserError(f"Could not make the {name} files from this checkout: see the error above.")
    return Path(made.stdout.splitlines()[-1])

"""Runs in Pyodide: replaces the source files under /tree with bytecode."""

import marshal
from importlib.util import MAGIC_NUMBER
from pathlib import Path

for source in sorted(Path("/tree").rglob("*.py")):
    installed = Path("/", source.relative_to("/tree"))
    # The library loses its docstrings. Pagehand's own, under /opt, describe the built-in tools.
    optimize = 2 if installed.is_relative_to("/lib") else 0
    code = compile(source.read_bytes(), installed, "exec", dont_inherit=True, optimize=optimize)
    source.with_suffix(".pyc").write_bytes(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
    source.unlink()

"""Runs inside Pyodide at build time, on the files under /tree. See pyodide.mjs."""

import json
import marshal
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from pathlib import Path

TREE = Path("/tree")


def compile_library() -> None:
    _compile_tree(Path("/"), optimize=2)


def compile_own() -> str:
    """Keeps docstrings, which describe the built-in tools. Returns the imported files, as JSON."""
    modules = _compile_tree(Path("/lib/python3.14/site-packages"), optimize=0)
    sys.path.insert(0, str(TREE))
    for module in modules:
        # A module that serves an optional dependency, like OpenTelemetry, cannot be imported.
        with suppress(ImportError):
            import_module(".".join(module.parts).removesuffix(".__init__"))
    _rehearse()
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return json.dumps([file.lstrip("/") for file in files if file])


def _rehearse() -> None:
    """Do what most agents do, since that imports more."""
    import pydantic

    order = pydantic.create_model("Order", count=(int, pydantic.Field(gt=0)))
    order.model_json_schema()
    pydantic.TypeAdapter(order).validate_json('{"count": 1}')
    b"x".decode("cp437")  # The default encoding of the names in a zip file.


def _compile_tree(installed_at: Path, optimize: int) -> list[Path]:
    """Replace each source file by bytecode whose tracebacks name the installed file."""
    modules = []
    for source in sorted(TREE.rglob("*.py")):
        name = source.relative_to(TREE)
        code = compile(
            source.read_bytes(), installed_at / name, "exec", dont_inherit=True, optimize=optimize
        )
        source.with_suffix(".pyc").write_bytes(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
        source.unlink()
        modules.append(name.with_suffix(""))
    return modules

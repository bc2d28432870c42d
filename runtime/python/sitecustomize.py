"""Shortcuts for the imports that every start repeats. Python runs this before anything else.

Those imports search the same folders, and compile the same dataclasses and annotations, each
time. The build rehearses a start and saves the results, which are looked up here. `finish` takes
every shortcut away again, before any of the owner's code runs.
"""

import marshal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourcelessFileLoader
from importlib.util import spec_from_file_location
from typing import Any

RESULTS_FILE = "/opt/start.marshal"

with open(RESULTS_FILE, "rb") as _file:  # noqa: PTH123
    _results: dict[object, Any] = marshal.loads(_file.read())


def finish() -> dict[object, Any]:
    """Put everything back, and give up the results."""
    global _results
    sys.meta_path[sys.meta_path.index(_Finder)] = PathFinder
    del _annotationlib.compile, _dataclasses.exec
    results, _results = _results, {}
    return results


def _result(key: object, work: Callable[[], object]) -> Any:
    if key not in _results:
        _results[key] = work()
    return _results[key]


class _Finder(PathFinder):
    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        def search() -> str | None:
            return getattr(PathFinder.find_spec(name, path), "origin", None)

        file = _result(name, search)
        if file and file.endswith(".pyc"):
            return spec_from_file_location(name, file, loader=SourcelessFileLoader(name, file))
        return PathFinder.find_spec(name, path) if file else None


def _compile(source: str, filename: str, mode: str) -> Any:
    return _result((source, mode), lambda: compile(source, filename, mode, dont_inherit=True))


sys.meta_path[sys.meta_path.index(PathFinder)] = _Finder
# A module's own global hides the builtin of that name.
_annotationlib: Any = import_module("annotationlib")
_annotationlib.compile = _compile
_dataclasses: Any = import_module("dataclasses")
_dataclasses.exec = lambda source, *names: exec(_compile(source, "<string>", "exec"), *names)

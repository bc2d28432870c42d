"""What a function relies on, as text that is the same in each process until one of them changes.

It follows what is bound to the function, the names that the owner's code uses, and the variables
and files that their texts name. A library's code counts by its name, and its objects by their
`repr` and their text attributes.
"""

import dis
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

_PLAIN = (str, bytes, int, float, set, frozenset, CodeType, NoneType)
_FUNCTIONS = (FunctionType, MethodType, partial)
_FILE_BYTES = 1_000_000


def behaviour(value: object) -> str:
    """Compiled code as text that does not depend on its file, its line or the hash seed."""
    if isinstance(value, CodeType):
        return repr((value.co_code, value.co_names, [behaviour(c) for c in value.co_consts]))
    return repr(sorted(map(repr, value)) if isinstance(value, set | frozenset) else value)


def reachable_from(function: object) -> str:
    lines: list[str] = []
    seen: dict[int, object] = {}  # Holding each keeps its id from being used again.
    waiting = [function]
    while waiting:
        value = waiting.pop()
        with suppress(Exception):  # An object that cannot be looked into counts for nothing.
            if isinstance(value, _PLAIN) and not _is_owners(type(value).__module__):
                lines.append(behaviour(value))
                waiting += _outside(value, Path()) if isinstance(value, str) else []
            elif id(value) not in seen:
                seen[id(value)] = value
                parts = _parts(value)
                lines.append(f"{type(value).__name__} of {len(parts)}")
                waiting += parts
    return "\n".join(lines)


def _parts(value: Any) -> list[Any]:
    match value:
        case list() | tuple():
            return [*value]
        case dict():
            return [*value.keys(), *value.values()]
        case PurePath():
            return [str(value)]
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case property() | staticmethod() | classmethod():
            return [value.fget if isinstance(value, property) else value.__func__]
        case FunctionType():
            bound = [value.__defaults__, value.__kwdefaults__, *_enclosed(value)]
            if not _is_owners(value.__globals__.get("__name__")):
                return [value.__qualname__, *bound]
            steps = list(_steps(value.__code__))
            names = sorted({each.argval for each in steps if each.opcode in dis.hasname})
            imported = [_source(each.argval) for each in steps if each.opname == "IMPORT_NAME"]
            constants = (each.argval for each in steps if each.opcode in dis.hasconst)
            texts = [each for each in constants if isinstance(each, str)]
            beside = [_outside(text, Path(value.__code__.co_filename).parent) for text in texts]
            used = _named(names, value.__globals__, set())
            return [value.__code__, *bound, *imported, *texts, *beside, *used]
        case type() if _is_owners(value.__module__):
            members = vars(value).items()
            own = {k: v for k, v in members if not k.startswith("__") or type(v) is FunctionType}
            own.pop("__annotate_func__", None)  # Python 3.14's, which holds all of the class.
            return [value.__bases__, own, vars(value).get("__pydantic_fields__")]
        case ModuleType() | type():
            return [value.__name__]
    if _is_owners(type(value).__module__):
        plain = behaviour(value) if isinstance(value, _PLAIN) else None
        return [type(value), object.__getstate__(value), plain]
    held: list[Any] = [*vars(value).values()] if type(value).__dictoffset__ else []
    if wrapped := [each for each in held if isinstance(each, _FUNCTIONS)]:  # As a cache or a tool.
        return wrapped
    texts = [str(each) for each in held if "__str__" in vars(type(each))]
    return [re.sub(r" at 0x[0-9a-fA-F]+>", ">", text) for text in (repr(value), *texts)]


def _outside(text: str, folder: Path) -> list[bytes]:
    """The environment variable of this name, and the file that it, or else the text, names."""
    found = [os.fsencode(os.environ[text])] if text in os.environ else []
    with suppress(OSError, ValueError):
        if (path := folder / os.environ.get(text, text)).is_file():
            with path.open("rb") as file:
                found.append(file.read(_FILE_BYTES))
    return found


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _steps(step.argval) if isinstance(step.argval, CodeType) else [step]


def _source(module: str) -> list[bytes]:
    """Of a package that a function imports. It may not be loaded yet, and is not run for this."""
    spec = PathFinder.find_spec(package := module.partition(".")[0])
    if not (spec and spec.origin and _is_owners(package, spec.origin)):
        return []
    files = Path(spec.origin).parent.rglob("*.py") if spec.parent else [Path(spec.origin)]
    return [file.read_bytes() for file in sorted(files)]


def _named(names: list[str], scope: Mapping[str, object], searched: set[str]) -> Iterator[object]:
    """What these names stand for in a module, and in the owner's modules that they lead to."""
    for value in (scope[name] for name in names if name in scope):
        yield value
        name = value.__name__ if type(value) is ModuleType else None
        if name and _is_owners(name) and name not in searched:
            searched.add(name)
            yield from _named(names, vars(value), searched)


def _is_owners(module: str | None, file: str | None = None) -> bool:
    package = (module or "").partition(".")[0]
    if package in sys.modules:
        file = vars(sys.modules[package]).get("__file__")
    is_installed = re.search(r"(site|dist)-packages", file or "")
    return not (is_installed or package in sys.stdlib_module_names or package == "pagehand")

"""What a function relies on, as text that is the same in each process until one of them changes.

It follows what is bound to the function, and the names that the owner's code uses. A library's
code counts by its name, and its objects by their `repr`. Files and servers cannot be seen.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType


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
        if (parts := _parts(value)) is None:
            with suppress(Exception):
                lines.append(re.sub(r" at 0x[0-9a-fA-F]+>", ">", behaviour(value)))
        elif id(value) not in seen:
            seen[id(value)] = value
            lines.append(f"{type(value).__name__} of {len(parts)}")
            waiting += parts
    return "\n".join(lines)


def _parts(value: object) -> list[object] | None:
    """None for a value that its `repr` describes."""
    match value:
        case list() | tuple():
            return [*value] or None
        case dict():
            return [*value.keys(), *value.values()]
        case partial():
            return [value.func, value.args, value.keywords]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case FunctionType():
            bound = [value.__defaults__, value.__kwdefaults__, *_enclosed(value)]
            if not _is_owners(value.__globals__.get("__name__")):
                return [value.__qualname__, *bound]
            names = sorted(set(_names_in(value.__code__)))
            return [value.__code__, *bound, *_named(names, value.__globals__, set())]
        case type() if _is_owners(value.__module__):
            members = vars(value).items()
            own = {k: v for k, v in members if not k.startswith("__") or type(v) is FunctionType}
            return [value.__bases__, own]
        case ModuleType():
            return [value.__name__]
    if _is_owners(type(value).__module__):
        return [type(value), value.__getstate__()]
    with suppress(Exception):  # As behind `lru_cache` or `staticmethod`.
        return [value.__wrapped__]  # type: ignore[attr-defined]
    return None


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _named(names: list[str], scope: Mapping[str, object], searched: set[str]) -> Iterator[object]:
    """What these names stand for in a module, and in the owner's modules that they lead to."""
    for value in (scope[name] for name in names if name in scope):
        yield value
        if (
            type(value) is ModuleType
            and _is_owners(value.__name__)
            and value.__name__ not in searched
        ):
            searched.add(value.__name__)
            yield from _named(names, vars(value), searched)


def _is_owners(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    file = vars(sys.modules[package]).get("__file__") if package in sys.modules else None
    is_installed = re.search(r"(site|dist)-packages", file or "")
    return not (is_installed or package in sys.stdlib_module_names or package == "pagehand")

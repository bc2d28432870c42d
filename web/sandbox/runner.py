"""Runs in the sealed interpreter: one piece of code, and what it has to show.

Nothing here is a guard. The browser seals the interpreter, and the page checks all that is sent.
"""

import ast
import base64
import builtins
import io
import json
import linecache
import re
import sys
import textwrap
import traceback
from collections.abc import Callable
from contextlib import suppress
from html import unescape
from importlib import import_module
from types import ModuleType
from typing import Any

from pyodide.code import CodeRunner

_TEXT_CHARS = 12_000
_ROWS, _COLUMNS, _CELL_CHARS = 50, 20, 200
_EXAMPLE = r"(?m)^[ \t]*>>> ?(.*)((?:\n[ \t]*\.\.\.(?: .*)?$)*)"
_FILE = "<code>"


class Output(io.TextIOBase):
    """Sent as it comes, so that what was printed outlasts an endless loop."""

    encoding = "utf-8"

    def __init__(self, post: Callable[[str], object]) -> None:
        self._post = post
        self._room = _TEXT_CHARS

    def send(self, **piece: object) -> None:
        self._post(json.dumps(piece))

    def write(self, text: str) -> int:
        if text and self._room >= 0:
            cut = "\n[The rest of the output is cut.]\n" if len(text) > self._room else ""
            self.send(text=text[: self._room] + cut)
            self._room -= len(text)
        return len(text)

    def display(self, value: object) -> None:
        if png := _form(value, "png", rb"\x89PNG"):
            self.send(png=png if isinstance(png, str) else base64.b64encode(png).decode())
        elif svg := _form(value, "svg", r"(?s)\s*(<\?xml.{0,500}?)?<svg\b"):
            space = "" if "xmlns=" in svg else ' xmlns="http://www.w3.org/2000/svg"'
            self.send(svg=svg.replace("<svg", f"<svg{space}", 1))
        elif rows := _table(value):
            cells = [[str(cell)[:_CELL_CHARS] for cell in row[:_COLUMNS]] for row in rows[:_ROWS]]
            self.send(table=cells)
            self.write(f"[{len(rows) - _ROWS:,} more rows]\n" if len(rows) > _ROWS else "")
        else:
            self.write(f"{value!r}\n")


def _form(value: Any, name: str, start: Any = None) -> Any:
    """The value itself if it is such a file, or else what it offers to notebooks."""
    if type(value) is type(start) and start and re.match(start, value):
        return value
    with suppress(Exception):
        offered = getattr(value, f"_repr_{name}_")()
        offered = offered[0] if isinstance(offered, tuple) else offered  # With its metadata.
        return offered if isinstance(offered, str | type(start)) else None


def _table(value: Any) -> list[list[object]]:
    if isinstance(value, list) and len(value) > 1 and all(type(row) is dict for row in value):
        is_even = value[0] and all(row.keys() == value[0].keys() for row in value)
        return [[*value[0]], *([row[key] for key in value[0]] for row in value)] if is_even else []
    rows = re.findall(r"(?s)<tr\b.*?</tr>", str(_form(value, "html")))
    cells = (re.findall(r"(?s)<t[hd]\b[^>]*>(.*?)</t[hd]>", row) for row in rows)
    return [[unescape(re.sub("<[^>]*>", "", cell)).strip() for cell in row] for row in cells]


class AwaitsInPlace(ast.NodeTransformer):
    """A browser's event loop is always running, so a script's `asyncio.run(x)` is `await x`."""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            return node
        match node:
            case ast.Call(ast.Attribute(ast.Name("asyncio"), "run"), [coroutine]):
                return ast.copy_location(ast.Await(coroutine), node)
        return self.generic_visit(node)


def prepare(modules: list[str]) -> None:
    """While nobody is waiting. Code that imports a broken one gets the error itself."""
    for name in modules:
        with suppress(Exception):
            import_module(name)


async def run(code: str, post: Callable[[str], object]) -> None:
    output = Output(post)
    sys.stdout = sys.stderr = output
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(builtins)["display"] = output.display
    is_session = re.match(r"(?:\s|#.*\n)*+>>>", code)
    found = re.findall(_EXAMPLE, code) if is_session else []
    examples = [first + re.sub(r"\n[ \t]*\.\.\. ?", "\n", rest) for first, rest in found]
    try:
        for source in examples or [textwrap.dedent(code)]:
            linecache.cache[_FILE] = (len(source), None, source.splitlines(True), _FILE)
            runner = CodeRunner(source, filename=_FILE, flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            AwaitsInPlace().visit(runner.ast)
            value = await runner.compile().run_async(vars(main))
            if value is not None:
                vars(builtins)["_"] = value
                output.display(value)
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            return output.send(error=_traceback(error))
    output.send(done=True)


def _traceback(error: BaseException) -> str:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != _FILE:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return text if len(text) < 4_000 else f"{text[:1_000]}\n[…]\n{text[-3_000:]}"

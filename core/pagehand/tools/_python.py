"""A tool that runs a model's code, in the sealed interpreter that a page provides."""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from os import PathLike, fspath
from typing import Any

from .._definition.function_tool import FunctionTool
from .._definition.tool import Tool, ToolError
from ..session import ToolSpec

sandbox: ContextVar[Callable[[str], Awaitable[Any]] | None] = ContextVar("sandbox", default=None)
"""Set by the worker. It gives `ok` and `text`, as `run` in web/sandbox/index.js does."""
for_a_page: ContextVar[bool] = ContextVar("for_a_page", default=False)
"""Set by a relay, which describes tools that run elsewhere."""

_ELSEWHERE = "Code runs only in a browser, where it can be sealed. Try `pagehand serve`."


class PythonTool(FunctionTool):
    guidance = (
        "Try Python code with run_python before you give it. If it fails, correct it and try "
        "again. In your answer, give exactly the code that ran."
    )

    def __init__(self, packages: list[str]) -> None:
        async def run_python(code: str) -> str:
            if (run := sandbox.get()) is None:
                raise ToolError(_ELSEWHERE)
            ran = await run(code)
            if not ran["ok"]:
                raise ToolError(ran["text"])
            return str(ran["text"])

        names = [each.replace("\\", "/").rpartition("/")[2] for each in packages]
        run_python.__doc__ = (
            "Run Python. Returns what it prints and its last expression's value, or a traceback. "
            "Each call starts clean, with no network. "
            f"It has {', '.join(['the standard library', *names])}."
        )
        # The page bounds the run. A first download takes as long as it takes.
        super().__init__(run_python, name=None, repeatable=True, timeout=None)
        self.packages = packages

    async def describe(self) -> ToolSpec:
        if not (sandbox.get() or for_a_page.get()):
            raise ToolError(_ELSEWHERE)
        return await super().describe()


def python_tools(packages: Sequence[str | PathLike[str]] = ()) -> list[Tool]:
    """`run_python`. Each package is a requirement, or a wheel's path from the agent's folder."""
    if isinstance(packages, str | PathLike):
        raise TypeError(f"python_tools takes a list. Write packages=[{fspath(packages)!r}].")
    return [PythonTool([fspath(each) for each in packages])]

"""Application code around model requests and tool calls."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..session import ModelRequest, ModelResponse, ToolResult
from .context import Context
from .tool import Arguments

_Value = TypeVar("_Value")
Hook = Callable[[Context[Any], _Value], _Value | Awaitable[_Value | None] | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Hooks:
    """Each is sync or async, and returns a replacement or None.

    `before_tool` runs before validation and permissions, and again after an approval or a
    reload, so it should have no effect of its own.
    """

    before_request: Hook[ModelRequest] | None = None
    after_response: Hook[ModelResponse] | None = None
    before_tool: Hook[Arguments] | None = None
    after_tool: Hook[ToolResult] | None = None


async def apply(hook: Hook[_Value] | None, context: Context[Any], value: _Value) -> _Value:
    if hook is None:
        return value
    result = hook(context, value)
    replacement = await result if inspect.isawaitable(result) else result
    if replacement is None:
        return value
    if not isinstance(replacement, type(value)):
        raise TypeError(f"A hook must return a {type(value).__name__} or None.")
    return replacement

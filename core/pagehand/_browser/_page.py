"""The way out of Python: what web/worker.js hands in. Only JSON text crosses, so no proxy leaks."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from pydantic_core import to_json

from ._messages import ToPage

_bridge: Any = None


class PageError(Exception):
    """The page's code threw an error with this `name`."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def connect(js_bridge: Any) -> None:
    global _bridge
    _bridge = js_bridge


def bridge() -> Any:
    if _bridge is None:
        raise RuntimeError(
            "This works only in Pagehand's worker. Elsewhere, use another Store or PubSub."
        )
    return _bridge


def dumps(value: object) -> str:
    return to_json(value).decode()


async def ask(message: ToPage) -> AsyncGenerator[Any, None]:
    """The chunks that the page emits in reply, and then its value, unless that is None.

    Closing the generator aborts the page's work.
    """
    from pyodide.ffi import create_proxy

    replies: asyncio.Queue[str] = asyncio.Queue()
    put = create_proxy(replies.put_nowait)
    abort = bridge().ask(dumps(message), put)
    try:
        reply: dict[str, Any] = {}
        while not reply.get("done"):
            reply = json.loads(await replies.get())
            if error := reply.get("error"):
                raise PageError(error["name"], error["message"])
            if reply.get("chunk") is not None:
                yield reply["chunk"]
    finally:
        abort()
        put.destroy()


async def call(message: ToPage) -> Any:
    """The value of a reply that has no chunks."""
    async with aclosing(ask(message)) as replies:
        values = [reply async for reply in replies]
    return values[0] if values else None

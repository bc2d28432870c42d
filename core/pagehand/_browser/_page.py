"""The way out of Python: what web/worker.js hands in. Only JSON text crosses, so no proxy leaks."""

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
    exchange = bridge().ask(dumps(message))
    try:
        while True:
            batch = json.loads(await exchange.next())
            for chunk in batch["chunks"]:
                yield chunk
            if error := batch.get("error"):
                raise PageError(error["name"], error["message"])
            if batch.get("done"):
                return
    finally:
        exchange.abort()


async def call(message: ToPage) -> Any:
    """The value of a reply that has no chunks."""
    async with aclosing(ask(message)) as replies:
        values = [reply async for reply in replies]
    return values[0] if values else None

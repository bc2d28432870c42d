"""The way out of Python: what web/worker.js hands in. Only JSON text crosses, so no proxy leaks."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from pydantic_core import to_json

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


async def ask(service: str, payload: object = None) -> AsyncGenerator[Any, None]:
    """The chunks that one of the page's services emits, and then its value, unless that is None.

    Closing the generator aborts the service's signal.
    """
    exchange = bridge().ask(service, dumps(payload))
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


async def call(service: str, payload: object = None) -> Any:
    """The value of a service that emits no chunks."""
    async with aclosing(ask(service, payload)) as replies:
        values = [reply async for reply in replies]
    return values[0] if values else None

"""Timers that are freed when they are cancelled.

Pyodide's event loop keeps a cancelled timer, and all that it refers to, until its time comes.
Every chunk of a stream sets and cancels one, so a long answer would leave thousands behind.
"""

import asyncio
from collections.abc import Callable
from contextvars import Context
from typing import Any

from pyodide.ffi import create_once_callable
from pyodide.webloop import WebLoop

_LONGEST_SECONDS = 24 * 24 * 3600  # Beyond this, `setTimeout` overflows and fires at once.
_call_later = WebLoop.call_later


class _Timer(asyncio.Handle):
    __slots__ = ("_pending",)
    _pending: tuple[int, Any] | None

    def start(self, loop: asyncio.AbstractEventLoop, delay: float) -> None:
        import js

        def fire() -> None:
            self._pending = None
            loop.call_soon(self._run_unless_cancelled)

        proxy = create_once_callable(fire)
        self._pending = js.setTimeout(proxy, delay * 1000), proxy

    def cancel(self) -> None:
        import js

        if self._pending:
            (timeout, proxy), self._pending = self._pending, None
            js.clearTimeout(timeout)
            proxy.destroy()
        super().cancel()

    def _run_unless_cancelled(self) -> None:
        if not self.cancelled():
            self._run()


def call_later(
    loop: asyncio.AbstractEventLoop,
    delay: float,
    callback: Callable[..., object],
    *args: object,
    context: Context | None = None,
) -> asyncio.Handle:
    if not 0 < delay < _LONGEST_SECONDS:
        return _call_later(loop, delay, callback, *args, context=context)  # type: ignore[no-any-return]
    timer = _Timer(callback, args, loop, context)
    timer.start(loop, delay)
    return timer

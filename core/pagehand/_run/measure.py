"""Telemetry and tracing around an operation. Neither can fail a run."""

import asyncio
import atexit
import inspect
import logging
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any

from .._definition.observers import Kind, Measurement, Telemetry
from .scope import RunScope

logger = logging.getLogger("pagehand")
_deliveries: set[asyncio.Task[None]] = set()


@contextmanager
def measure(
    scope: RunScope, kind: Kind, name: str, **known: Any
) -> Iterator[tuple[Measurement, dict[str, object]]]:
    """Yield a measurement to complete, and a place for content that only a tracer sees."""
    measurement = Measurement(kind=kind, name=name, agent=scope.name, run=scope.run, **known)
    measurement.conversation = scope.driver.conversation
    content: dict[str, object] = {}
    agents = [each.agent for each in scope.lineage()]
    span = ExitStack()
    if tracer := next((agent.tracer for agent in agents if agent.tracer), None):
        with _harmless():
            span.enter_context(tracer.span(measurement, content))
    started = time.perf_counter()
    try:
        yield measurement, content
    except BaseException as error:
        measurement.outcome = "error" if isinstance(error, Exception) else "cancelled"
        raise
    finally:
        measurement.seconds = time.perf_counter() - started
        if tracer:
            with _harmless():
                span.close()  # Not told of the exception, whose text may be private.
        callbacks = [each for agent in agents for each in agent.telemetry]
        for position, callback in enumerate(callbacks):
            if callback not in callbacks[:position]:
                _deliver(callback, measurement)


def _deliver(callback: Telemetry, measurement: Measurement) -> None:
    """Call back later, and off the event loop where there are threads."""
    loop = asyncio.get_running_loop()

    async def finish(result: Awaitable[object]) -> None:
        with _harmless():
            await result

    def start(result: Awaitable[object]) -> None:
        task = loop.create_task(finish(result))
        _deliveries.add(task)
        task.add_done_callback(_deliveries.discard)

    def call() -> None:
        with _harmless():
            if inspect.isawaitable(result := callback(measurement)):
                loop.call_soon_threadsafe(start, result)

    if sys.platform == "emscripten" or inspect.iscoroutinefunction(callback):
        loop.call_soon(call)
    else:
        _telemetry_thread().put(call)


@cache
def _telemetry_thread() -> SimpleQueue[Callable[[], None]]:
    """A daemon, which gets a moment to finish at exit but cannot keep the process alive."""
    calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
    drained = threading.Event()

    def work() -> None:
        while True:
            calls.get()()

    @atexit.register
    def drain() -> None:
        calls.put(drained.set)
        drained.wait(2)

    threading.Thread(target=work, name="pagehand-telemetry", daemon=True).start()
    return calls


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("A telemetry callback or tracer failed. The run goes on.")

"""Telemetry and tracing around an operation. Neither can fail a run."""

import asyncio
import inspect
import logging
import sys
import time
from collections.abc import Awaitable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from .._agent.observers import Measurement, Telemetry
from .scope import RunScope

logger = logging.getLogger("pagehand")
_deliveries: set[asyncio.Task[None]] = set()


@contextmanager
def measure(
    scope: RunScope, kind: Any, name: str, **known: Any
) -> Iterator[tuple[Measurement, dict[str, object]]]:
    """Yield a measurement to complete, and a place for content that only a tracer sees."""
    measurement = Measurement(kind=kind, name=name, agent=scope.name, run=scope.run, **known)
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

    def call() -> None:
        with _harmless():
            callback(measurement)

    async def wait() -> None:
        with _harmless():
            if isinstance(result := callback(measurement), Awaitable):
                await result

    if sys.platform == "emscripten" or inspect.iscoroutinefunction(callback):
        task = asyncio.create_task(wait())
        _deliveries.add(task)
        task.add_done_callback(_deliveries.discard)
    else:
        _telemetry_thread().submit(call)


@cache
def _telemetry_thread() -> Executor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1, "pagehand-telemetry")


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("A telemetry callback or tracer failed. The run goes on.")

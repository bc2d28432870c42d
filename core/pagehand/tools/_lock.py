"""A lock for the tools of an agent, which outlives any one `asyncio.run`."""

import asyncio


class LoopLock:
    """Calling it gives the running loop's lock. A plain one stays bound to its first loop."""

    def __init__(self) -> None:
        self._current: tuple[asyncio.AbstractEventLoop, asyncio.Lock] | None = None

    def __call__(self) -> asyncio.Lock:
        loop, current = asyncio.get_running_loop(), self._current
        if current is None or current[0] is not loop:
            current = self._current = (loop, asyncio.Lock())
        return current[1]

"""What all the runs of one session share: the host's services and the listeners."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..session import Model, Question, Session
from .events import RunEvent

Ask = Callable[[Question], bool | Awaitable[bool]]

_P = ParamSpec("_P")
_T = TypeVar("_T")


@dataclass(eq=False)
class _Timer:
    timeout: asyncio.Timeout
    paused: Callable[[], bool]
    left: float


class Driver:
    """The host of a one-shot run. A conversation overrides the first four members."""

    conversation: str | None = None
    """Its id."""

    def __init__(self, session: Session, ask: Ask | None = None) -> None:
        self.session = session
        self.listeners: list[Callable[[RunEvent], None]] = []
        self.suspended = False
        """Set when the host leaves its work unfinished, for a later one to recover."""
        self._ask = ask
        self._announced = len(session.log)
        self._timers: list[_Timer] = []

    @property
    def model(self) -> Model | None:
        """A model that replaces every agent's own."""
        return None

    @property
    def may_run_again(self) -> bool:
        """Whether a store holds this run as unfinished, and will not learn what it does next."""
        return False

    async def save(self) -> None:
        """Return once all of the log so far is safe, and work may go on."""

    async def put(self, question: Question) -> None:
        """Return once the question is no longer open. With nobody to ask, the answer is no."""
        answer = self._ask(question) if self._ask else False
        approved = await answer if inspect.isawaitable(answer) else answer
        if question in self.session.questions:
            self.session.answer(question.question_id, "approve" if approved is True else "deny")

    async def commit(self) -> None:
        """Record, then act: every effect and every announcement comes after this."""
        if self.suspended:
            raise asyncio.CancelledError
        log = self.session.log
        end = len(log)
        self._tick()
        await self.save()
        while self._announced < end:
            self._announced += 1
            self.announce(log[self._announced - 1])

    def announce(self, event: RunEvent) -> None:
        for listener in self.listeners:
            listener(event)

    @asynccontextmanager
    async def time_limit(
        self, seconds: float | None, paused: Callable[[], bool]
    ) -> AsyncIterator[asyncio.Timeout]:
        """`asyncio.timeout`, with a clock that stands still while a person is being asked."""
        async with asyncio.timeout(None) as timeout:
            timers = [] if seconds is None else [_Timer(timeout, paused, seconds)]
            self._timers += timers
            self._tick()
            try:
                yield timeout
            finally:
                self._timers = [each for each in self._timers if each not in timers]

    def _tick(self) -> None:
        for timer in self._timers:
            now, when = asyncio.get_running_loop().time(), timer.timeout.when()
            if timer.timeout.expired() or timer.paused() == (when is None):
                continue
            if when is None:
                timer.timeout.reschedule(now + timer.left)
            else:
                timer.left = when - now
                timer.timeout.reschedule(None)


async def cancel_and_wait(*tasks: asyncio.Task[object]) -> None:
    """Give tasks a moment to clean up. One that ignores cancellation is left behind."""
    if unfinished := [task for task in tasks if task.cancel()]:
        await asyncio.wait(unfinished, timeout=2)


def uninterrupted(
    command: Callable[_P, Coroutine[Any, Any, _T]],
) -> Callable[_P, Coroutine[Any, Any, _T]]:
    """Let a command finish even if its caller is cancelled, since half of one would wedge."""

    @wraps(command)
    async def shielded(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await asyncio.shield(command(*args, **kwargs))

    return shielded

"""How a conversation's updates reach those who watch it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from .._run.events import RunEvent
from ._view import Head, Item


@dataclass(frozen=True, slots=True)
class Update:
    """A confirmed step, with its head and changed items, or else a delta.

    `save_error` says why the step after this head could not be saved.
    """

    chat: str
    events: Sequence[RunEvent] = ()
    items: Sequence[Item] = ()
    head: Head | None = None
    save_error: str | None = None


Listener = Callable[[Update], None]


class PubSub(Protocol):
    """Best-effort delivery, in order. The topic is the namespace. Neither method may block."""

    def publish(self, topic: str, update: Update) -> None: ...

    def subscribe(self, topic: str, listener: Listener) -> Callable[[], None]:
        """Return a function that unsubscribes."""
        ...


class LocalPubSub:
    """Within one process. Listeners are called at once, so they should only hand the update on."""

    def __init__(self) -> None:
        self._listeners: list[tuple[str, Listener]] = []

    def publish(self, topic: str, update: Update) -> None:
        for wanted, listener in self._listeners:
            if wanted == topic:
                try:
                    listener(update)
                except Exception:
                    logging.getLogger("pagehand").exception("A listener failed.")

    def subscribe(self, topic: str, listener: Listener) -> Callable[[], None]:
        subscription = (topic, listener)
        self._listeners = [*self._listeners, subscription]

        def unsubscribe() -> None:
            self._listeners = [each for each in self._listeners if each is not subscription]

        return unsubscribe

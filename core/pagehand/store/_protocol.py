"""What a store must do. It keeps text, and never interprets it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol


class Key(NamedTuple):
    namespace: str
    id: str


@dataclass(frozen=True, slots=True)
class Commit:
    """One step: the log's next record, the new head, and the display items that changed."""

    record: str
    head: str
    items: Mapping[int, str] = field(default_factory=dict)


class Conflict(Exception):
    """The log is not as long as the writer expected. Nothing was written."""


class Busy(Exception):
    """Another tab or process is the writer."""


class Store(Protocol):
    """A method returns only once its effect is durable. Any other exception leaves it unknown."""

    async def append(self, key: Key, position: int, commit: Commit) -> None:
        """Store all of the commit if the log has `position` records, or raise `Conflict`."""
        ...

    async def load(self, key: Key, start: int = 0) -> list[str]:
        """The records from `start` on."""
        ...

    async def items(self, key: Key) -> list[str]:
        """Each display item's latest text, by number."""
        ...

    async def heads(self, namespace: str) -> dict[str, str]:
        """The head of each log in the namespace, by id."""
        ...

    async def delete(self, key: Key) -> None: ...

    async def save_snapshot(self, key: Key, snapshot: str) -> None: ...

    async def load_snapshot(self, key: Key) -> str | None: ...

    async def lock(self, key: Key) -> Callable[[], None] | None:
        """Become the one writer and return a function that ends it, or None if another is.

        A lock must end with the tab or process that holds it.
        """
        ...

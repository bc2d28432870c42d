"""The terminal as a host of a `Conversation`."""

from ._host import Terminal
from ._text import exact, harmless

__all__ = ["Terminal", "exact", "harmless"]

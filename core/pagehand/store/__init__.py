"""Confirmed logs. To implement a `Store`, see `pagehand.store.conformance`."""

from ._journal import SaveError, Unreadable
from ._memory import MemoryStore
from ._protocol import Busy, Commit, Conflict, Key, Store

__all__ = ["Busy", "Commit", "Conflict", "Key", "MemoryStore", "SaveError", "Store", "Unreadable"]

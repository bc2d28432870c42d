"""What an agent file can use of the browser. It imports anywhere, and works in the worker."""

from ._browser._pubsub import BroadcastPubSub
from ._browser._store import IndexedDBStore
from ._browser._tools import page_tool

__all__ = ["BroadcastPubSub", "IndexedDBStore", "page_tool"]

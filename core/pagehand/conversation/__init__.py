"""One history over many runs, which outlives the process that started it."""

from ._chats import delete_chat, list_chats
from ._conversation import Conversation
from ._pubsub import LocalPubSub, PubSub, QueueFull, Update
from ._view import Head

__all__ = [
    "Conversation",
    "Head",
    "LocalPubSub",
    "PubSub",
    "QueueFull",
    "Update",
    "delete_chat",
    "list_chats",
]

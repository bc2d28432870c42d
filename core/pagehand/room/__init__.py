"""Agents and people taking turns over one shared state."""

from ._policy import FixedOrder, RoundRobin, Supervisor, Turn, TurnPolicy
from ._room import Codec, Person, Room

__all__ = [
    "Codec",
    "FixedOrder",
    "Person",
    "Room",
    "RoundRobin",
    "Supervisor",
    "Turn",
    "TurnPolicy",
]

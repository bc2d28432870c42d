"""The owner's relay: it keeps the key, serves one agent file, and bounds what is spent."""

from ._admission import RelayLimits
from ._app import create_app
from ._environment import from_environment

__all__ = ["RelayLimits", "create_app", "from_environment"]

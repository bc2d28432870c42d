"""Built-in tools. Each set is imported when it is first named, so a page loads only its own."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._github import github_tools
    from ._mcp import mcp_tools
    from ._python import python_tools
    from ._site import site_tools

__all__ = ["github_tools", "mcp_tools", "python_tools", "site_tools"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"._{name.removesuffix('_tools')}", __name__), name)

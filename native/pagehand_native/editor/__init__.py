"""The editor as a host, over the Agent Client Protocol."""

from ._host import serve_editor

__all__ = ["serve_editor"]

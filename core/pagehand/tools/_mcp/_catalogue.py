"""What a server says about the allowed tools, remembered between model requests."""

import asyncio
import math
import time
from collections.abc import Collection

from ..._definition.tool import ToolError
from .._lock import LoopLock
from ._connection import Connection
from ._wire import RemoteTool, has_valid_marks

FRESH_SECONDS = 300  # Unless the server says.
LEAST_SECONDS = 0.1  # So that one listing serves all the tools of a request.
RETRY_SECONDS = 30
LISTING_SECONDS = 15  # A model request waits for the listing.
MAX_PAGES = 100


class Catalogue:
    def __init__(self, connection: Connection, allowed: Collection[str]) -> None:
        self.connection = connection
        self._allowed = frozenset(allowed)
        self._tools: dict[str, RemoteTool] = {}
        self._problem = ""
        self._due = -math.inf
        self._lock = LoopLock()

    async def get(self, name: str) -> RemoteTool:
        async with self._lock():
            if time.monotonic() >= self._due:
                await self._refresh()
        if name not in self._tools:
            raise ToolError(self._problem or f"The MCP server has no tool named {name!r}.")
        if not has_valid_marks(self._tools[name].input_schema):
            raise ToolError(f"The MCP server's schema of {name!r} has an invalid x-mcp-header.")
        return self._tools[name]

    def expire(self) -> None:
        self._due = -math.inf

    async def _refresh(self) -> None:
        """A failure keeps the last listing, and is remembered, so that not every tool waits."""
        seconds: float = RETRY_SECONDS
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                (self._tools, seconds), self._problem = await self._list(), ""
        except TimeoutError:
            self._problem = f"The MCP server did not list its tools in {LISTING_SECONDS} seconds."
        except ToolError as error:
            self._problem = str(error)
        self._due = time.monotonic() + seconds

    async def _list(self) -> tuple[dict[str, RemoteTool], float]:
        """And for how many seconds that holds."""
        found: dict[str, RemoteTool] = {}
        cursor, seconds = None, math.inf
        for _ in range(MAX_PAGES):
            page = await self.connection.list_tools(cursor)
            found |= {tool.name: tool for tool in page.tools if tool.name in self._allowed}
            seconds = min(seconds, FRESH_SECONDS if page.ttl_ms is None else page.ttl_ms / 1000)
            if (cursor := page.next_cursor) is None or len(found) == len(self._allowed):
                return found, max(seconds, LEAST_SECONDS)
        raise ToolError(f"The MCP server's list of tools has more than {MAX_PAGES} pages.")

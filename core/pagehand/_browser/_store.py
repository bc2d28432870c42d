"""Stores over web/client/database.js, which the page reads too."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from ..store import Commit, Conflict, Key
from . import _page


class IndexedDBStore:
    """The visitor's store for this site, with a Web Lock for each writer."""

    _has_turn = False

    async def append(self, key: Key, position: int, commit: Commit) -> None:
        if not await self._call("append", key, position, commit):
            raise Conflict(f"The log does not have {position} records.")

    async def load(self, key: Key, start: int = 0) -> list[str]:
        return list(await self._call("load", key, start))

    async def items(self, key: Key) -> list[str]:
        return list(await self._call("items", key))

    async def heads(self, namespace: str) -> dict[str, str]:
        return dict(await self._call("heads", namespace))

    async def delete(self, key: Key) -> None:
        await self._call("delete", key)

    async def save_snapshot(self, key: Key, snapshot: str) -> None:
        await self._call("saveSnapshot", key, snapshot)

    async def load_snapshot(self, key: Key) -> str | None:
        snapshot: str | None = await self._call("loadSnapshot", key)
        return snapshot

    async def lock(self, key: Key) -> Callable[[], None] | None:
        claim = _page.bridge().lock(_page.dumps(key), self._has_turn)
        try:
            return claim.release if await claim.granted else None
        except asyncio.CancelledError:
            claim.release()
            raise

    async def _call(self, method: str, *arguments: object) -> Any:
        reply = json.loads(await _page.bridge().database(method, _page.dumps(arguments)))
        if "error" in reply:
            raise OSError(reply["error"]["message"])
        return reply.get("value")


class ChatStore(IndexedDBStore):
    """The page has made this tab the writer, so only a worker that is ending can hold the lock."""

    _has_turn = True


class PageMemoryStore(IndexedDBStore):
    """Kept by the page, so that it outlasts a worker. Nobody else can write to it."""

    async def lock(self, key: Key) -> Callable[[], None]:
        return lambda: None

    async def _call(self, method: str, *arguments: object) -> Any:
        return await _page.call("memory", [method, arguments])

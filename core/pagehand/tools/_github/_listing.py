"""The paths of one commit, and their copy in the browser.

Each navigation restarts the worker, so without that copy a visitor's 60 API calls an hour would
go on listing the same commit again. It is only a shortcut: what cannot be kept is fetched anew.
"""

from contextlib import suppress
from posixpath import join
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel

from ... import _http

_CACHE = "pagehand-github-v1"

Kind = Literal["file", "folder", "link", "submodule"]
_KINDS: dict[str, Kind] = {"040000": "folder", "120000": "link", "160000": "submodule"}


class TreeEntry(NamedTuple):
    kind: Kind
    size: int
    tree: str
    """A folder's own id, by which it is listed if the whole was too large."""


class _Node(BaseModel, defer_build=True):
    path: str
    mode: str
    sha: str
    size: int = 0


class Tree(BaseModel, defer_build=True):
    """GitHub's reply."""

    tree: list[_Node]
    truncated: bool = False

    def entries(self, folder: str = "") -> dict[str, TreeEntry]:
        found = {}
        for node in self.tree:
            kind = _KINDS.get(node.mode, "file")
            found[join(folder, node.path)] = TreeEntry(
                kind, node.size, node.sha if kind == "folder" else ""
            )
        return found


class Listing(BaseModel, defer_build=True):
    commit: str
    checked: float = 0
    """When the ref last pointed at `commit`, in seconds since 1970."""
    entries: dict[str, TreeEntry]
    truncated: bool
    completed: set[str] = set()
    """The folders of a truncated listing whose children are all known."""


async def load(name: str) -> Listing | None:
    if _http.IN_BROWSER:
        with suppress(Exception):
            kept = await (await _cache()).match(_key(name))
            return Listing.model_validate_json(await kept.text())
    return None


async def keep(name: str, listing: Listing) -> None:
    if _http.IN_BROWSER:
        import js

        with suppress(Exception):
            await (await _cache()).put(_key(name), js.Response.new(listing.model_dump_json()))


async def _cache() -> Any:
    import js

    return await js.caches.open(_CACHE)


def _key(name: str) -> str:
    """No request has this address, so a service worker never answers one with the entry."""
    return f"https://listing.invalid/{quote(name, safe='')}"

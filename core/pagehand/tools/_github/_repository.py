"""One repository at one ref. Two API calls list it, and files come from the raw host."""

import math
import re
import time
from collections.abc import Mapping
from posixpath import dirname, join
from urllib.parse import quote

from pydantic import ValidationError

from ... import _http
from ..._definition.tool import Retry, ToolError
from .._files import MAX_FILE_BYTES
from .._lock import LoopLock
from ._listing import Listing, Tree, TreeEntry, keep, load

FRESH_SECONDS = 3600
_RETRY_SECONDS = 60
_MAX_LISTING_BYTES = 40_000_000  # GitHub stops at 100,000 entries, of about 250 bytes each.
_NAME = r"(?a)([\w-]+/(?!\.\.?(?:@|$))[\w.-]+)(?:@(?!\.)(?!.*\.\.)([^\s~^:?*\[\\]+))?"
UNEXPECTED = "GitHub's reply could not be understood. A proxy or a login page may be in the way."


class Repository:
    def __init__(self, named: str, api_url: str, raw_url: str, web_url: str) -> None:
        if not isinstance(named, str) or not (match := re.fullmatch(_NAME, named)):
            raise ValueError(
                f"{named!r} is not a repository's name. Write github_tools('owner/repo'), or "
                "'owner/repo@ref' for a branch, tag or commit. Give several one after another."
            )
        self.name, self._ref = match[1], match[2] or "HEAD"
        self._api = f"{api_url}/repos/{self.name}"
        self._raw = f"{raw_url}/{self.name}"
        self.api_url, self.web = api_url, f"{web_url}/{self.name}"
        self._key = f"{self._api}@{self._ref}"
        self._listing: Listing | None = None
        self._lock = LoopLock()

    async def listing(self) -> Listing:
        async with self._lock():  # Calls that are made together share one listing.
            known = self._listing = self._listing or await load(self._key)
            if known and 0 <= time.time() - known.checked < FRESH_SECONDS:
                return known
            try:
                self._listing = await self._list(known)
            except ToolError:
                if known is None:
                    raise
                # Its files can still be read, and are cited at its commit.
                known.checked = time.time() - FRESH_SECONDS + _RETRY_SECONDS
                return known
            await keep(self._key, self._listing)
            return self._listing

    async def entry(self, path: str) -> TreeEntry:
        listing = await self.listing()
        reached, entry = "", TreeEntry("folder", 0, listing.commit)
        for name in path.split("/") if path else ():
            folder, reached = reached, join(reached, name)
            if reached not in listing.entries and entry.kind == "folder":
                await self._complete(listing, folder)
            if reached not in listing.entries:
                raise Retry(f"{self.name} has no such path. Use github_list or github_find.")
            entry = listing.entries[reached]
            if entry.kind == "submodule":
                raise ToolError(f"{reached} is a submodule: another repository, and out of reach.")
        return entry

    async def children(self, folder: str) -> dict[str, TreeEntry]:
        if (await self.entry(folder)).kind != "folder":
            raise Retry("That is not a folder. Read it with github_read.")
        listing = await self.listing()
        await self._complete(listing, folder)
        return {path: each for path, each in listing.entries.items() if dirname(path) == folder}

    async def download(self, path: str) -> tuple[bytes, str]:
        """The bytes of a listed file, and the address of its page."""
        place = f"{(await self.listing()).commit}/{quote(path)}"
        # No header at all: the raw host fails every preflight.
        return await self.get(f"{self._raw}/{place}", MAX_FILE_BYTES), f"{self.web}/blob/{place}"

    async def _list(self, known: Listing | None) -> Listing:
        url = f"{self._api}/commits/{quote(self._ref, safe='')}"
        reply = await self.get(url, 1_000_000, {"accept": "application/vnd.github.sha"})
        if not re.fullmatch(rb"[0-9a-f]{40,64}", reply := reply.strip()):
            raise ToolError(UNEXPECTED)
        if known is None or known.commit != reply.decode():
            tree = await self._tree(reply.decode(), "?recursive=1")
            known = Listing(commit=reply.decode(), entries=tree.entries(), truncated=tree.truncated)
        known.checked = time.time()
        return known

    async def _complete(self, listing: Listing, folder: str) -> None:
        """Make sure of a folder's children, which costs a call only in a huge repository."""
        async with self._lock():
            if listing.truncated and folder not in listing.completed:
                tree = await self._tree(listing.entries[folder].tree if folder else listing.commit)
                listing.entries.update(tree.entries(folder))
                listing.completed.add(folder)
                await keep(self._key, listing)

    async def _tree(self, sha: str, query: str = "") -> Tree:
        url = f"{self._api}/git/trees/{quote(sha, safe='')}{query}"
        try:
            return Tree.model_validate_json(await self.get(url, _MAX_LISTING_BYTES))
        except ValidationError:
            raise ToolError(UNEXPECTED) from None

    async def get(
        self, url: str, limit: int, headers: Mapping[str, str] | None = None, missing: str = ""
    ) -> bytes:
        try:
            async with _http.request("GET", url, headers=headers) as reply:
                if reply.status != 200:
                    raise ToolError(self._refusal(reply, missing))
                return await reply.read(limit)
        except _http.TooLarge as error:
            raise ToolError(f"GitHub sent too much: {error}.") from None
        except _http.NetworkError as error:
            problem = f"This tool needs the network, and could not reach GitHub: {error}."
            raise ToolError(problem) from None

    def _refusal(self, reply: _http.Response, missing: str) -> str:
        status, headers = reply.status, reply.headers
        spent = headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and (spent or "retry-after" in headers)):
            wait = "later"
            if (after := headers.get("retry-after", "")).isdecimal():
                wait = _in_minutes(int(after))
            elif spent and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
                wait = _in_minutes(int(reset) - time.time())
            return f"GitHub's rate limit for this network address is used up. Try again {wait}."
        if status in (404, 409, 410, 422):
            return missing or (
                f"GitHub does not have {self.name} at {self._ref}. The repository may be "
                "private, empty or misspelt, or the ref may be gone."
            )
        return f"GitHub answered with HTTP {status}. Try again later."


def _in_minutes(seconds: float) -> str:
    return f"in {math.ceil(seconds / 60)} minutes" if seconds > 60 else "in a minute"

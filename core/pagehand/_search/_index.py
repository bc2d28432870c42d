"""The index's files, each fetched when a query first needs it.

All are zlib-compressed JSON, so their size does not depend on the host, and a checksum tells them
from an error page. Passages are numbered through the site, page after page, and pages edition after
edition.

- `meta.bin`: a `Meta`.
- `words-N.bin`: one range of the sorted keys. A stem has an `StemEntry`, another form of a word has
  its stem's key, and "/" plus a page's path has where each of its parts starts and the last ends.
  A page's first passage, "#" and an anchor has that anchor's part, unless it is the first. "~" plus
  a letter has the words that start with it, most frequent first, and "~initials" has those letters.
  A `name_key` has the first passage of each section of that name.
- `text-N.bin`: one range of the passages.
"""

import asyncio
import json
import zlib
from bisect import bisect_right
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from .. import _http
from ._editions import Edition
from ._markdown import outdented
from ._words import name_key

VERSION = 2
LARGEST_FILE = 20_000_000
WEIGHT_OF_ONE_USE = 4  # Weights are stored as whole numbers.
TITLE_WEIGHT = 3 * WEIGHT_OF_ONE_USE
_FILES_KEPT = 400


class SearchError(Exception):
    """The index cannot be read. The message says why, and what to do."""


class MissingFile(SearchError):
    """A file is not there, or is not ours: the site may have been deployed again."""


class Meta(TypedDict):
    version: int
    first_words: list[str]  # of each words file
    first_passages: list[int]  # of each text file
    page_starts: list[int]  # each page's first passage, and then the number of passages
    link_counts: list[int]  # to each page
    listings: list[int]  # pages that are mostly links
    release_notes: list[int]
    editions: list[Edition]
    aliases: dict[str, str]  # each linked folder, and the one that it leads to
    stop_words: dict[str, list[str]]  # by language, English first
    filler_words: list[str]  # count for less than others


class StemEntry(NamedTuple):
    """Where a stem occurs. Numbers are stored as the gaps between them."""

    passage_gaps: list[int]
    passage_weights: list[int]
    label_gaps: list[int]  # pages with the stem in their title, path or incoming links
    label_weights: list[int]


class Passage(NamedTuple):
    """A page's Markdown is the `lead` and `body` of each of its passages."""

    path: str
    title: str
    anchor: str
    heading: str
    lead: str  # the headings and the space before the body
    opening: str  # what it needs to stand by itself: a tab's label, a table's header, a fence
    body: str
    closing: str

    @property
    def text(self) -> str:
        label, gap, rest = self.opening.rpartition("\n\n")
        text = label + gap + outdented(rest + self.body + self.closing)
        return text or self.lead.rpartition("\n")[2].lstrip("# ")


async def read_file(folder: str | Path, name: str) -> bytes:
    """A file from a folder on disk, or from a folder's URL."""
    if isinstance(folder, Path):
        try:
            return (folder / name).read_bytes()
        except OSError as error:
            raise MissingFile(
                f"Cannot read {folder / name}: {error.strerror}. Run `pagehand build`."
            ) from error
    try:
        async with _http.request("GET", folder + name) as response:
            if response.status != 200:
                raise MissingFile(
                    f"The site answered {response.status} for its search index. Try again later."
                )
            return await response.read(LARGEST_FILE)
    except _http.NetworkError as error:
        # A CDN's "not found" often lacks the headers that would let a page see it.
        raise MissingFile(
            f"The search index did not load: {error}. Check the connection and try again."
        ) from error


class Index:
    """One build's index."""

    def __init__(self, folder: str | Path, name: str, meta: Meta) -> None:
        self.name = name
        self.meta = meta
        self.editions = [Edition(*each) for each in meta["editions"]]
        pages = range(len(meta["page_starts"]) - 1)
        self.page_of = [page for page in pages for _ in self.passages_of(page)]
        self._folder = folder
        self._loads: dict[str, asyncio.Future[Any]] = {}

    @classmethod
    async def open(cls, folder: str | Path, name: str) -> "Index":
        meta = await _load(folder, f"{name}meta.bin")
        if meta["version"] != VERSION:
            raise SearchError(
                "The search index is from another version of Pagehand. "
                "Reload the page, or run `pagehand build` again."
            )
        return cls(folder, name, meta)

    async def lookup(self, key: str) -> Any:
        shard = max(bisect_right(self.meta["first_words"], key) - 1, 0)
        return (await self._file(f"words-{shard}")).get(key)

    async def stem(self, word: str) -> tuple[str, StemEntry] | None:
        """The stem of a word that the site has, and where it occurs."""
        found = await self.lookup(word)
        if isinstance(found, str):
            word, found = found, await self.lookup(found)
        return (word.rstrip(), StemEntry(*found)) if found else None

    async def sections_named(self, name: str) -> list[int]:
        return await self.lookup(name_key(name)) or []

    async def words_starting(self, initial: str) -> list[str]:
        return await self.lookup(f"~{initial}") or []

    async def passage(self, number: int) -> Passage:
        firsts = self.meta["first_passages"]
        block = bisect_right(firsts, number) - 1
        return Passage(*(await self._file(f"text-{block}"))[number - firsts[block]])

    def passages_of(self, page: int) -> range:
        return range(*self.meta["page_starts"][page : page + 2])

    def edition_of(self, passage: int) -> Edition:
        return next(each for each in self.editions if self.page_of[passage] < each.end_page)

    async def _file(self, name: str) -> Any:
        """Concurrent readers share one fetch, and one that failed is not remembered."""
        load = self._loads.pop(name, None)
        if load is None or (load.done() and (load.cancelled() or load.exception())):
            load = asyncio.ensure_future(_load(self._folder, f"{self.name}{name}.bin"))
        self._loads[name] = load
        if len(self._loads) > _FILES_KEPT:
            del self._loads[next(iter(self._loads))]
        # Shielded, so that a query that is stopped does not fail another that shares the file.
        return await asyncio.shield(load)


class Selection:
    """Some editions of an index, which are searched as if they were the whole site."""

    def __init__(self, index: Index, editions: list[Edition]) -> None:
        self.index = index
        starts = index.meta["page_starts"]
        self.pages = [range(each.first_page, each.end_page) for each in editions]
        self.passages = [range(starts[each.start], starts[each.stop]) for each in self.pages]
        self.page_count = sum(map(len, self.pages))
        self.passage_count = sum(map(len, self.passages))

    def __contains__(self, passage: int) -> bool:
        return any(passage in each for each in self.passages)


async def _load(folder: str | Path, name: str) -> Any:
    try:
        return json.loads(zlib.decompress(await read_file(folder, name)))
    except zlib.error as error:
        raise MissingFile(
            f"The search index's {name} is damaged or missing. Build and upload the site again."
        ) from error

"""A built site, to search and to read."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import quote, unquote, urlsplit

from ._excerpt import excerpt
from ._index import Index, MissingFile, Passage, SearchError, read_file
from ._markdown import outdented
from ._query import Term, terms_of
from ._rank import rank
from ._topic import is_on_topic

LONGEST_QUESTION = 4_000

Nearest = Callable[[str, str], Awaitable[str | None]]
"""Takes a question and an index's name. Gives JSON `[[passage, cosine], ...]`, or None for now."""

T = TypeVar("T")


class Hit(NamedTuple):
    url: str
    title: str
    text: str
    excerpt: str


class Part(NamedTuple):
    """A stretch of a page, by section. Joined by blank lines, their texts are its Markdown."""

    sections: list[Hit]
    number: int
    total: int


class Site:
    """`files` is the site's `pagehand/` folder, as a path or a URL that ends in a slash.

    Results link below `root`. `index` saves reading its name from the manifest.
    """

    def __init__(
        self,
        files: str | Path,
        *,
        root: str = "",
        index: str | None = None,
        nearest: Nearest | None = None,
    ) -> None:
        self._files = files
        self._root = root
        self._name = index
        self._nearest = nearest
        self._opened: dict[str, Index] = {}

    async def search(self, question: str, count: int = 10) -> list[Hit]:
        """Up to `count` passages, best first and at most two a page. Empty if it is off topic."""
        if len(question) > LONGEST_QUESTION:
            question = f"{question[: LONGEST_QUESTION // 2]} {question[-LONGEST_QUESTION // 2 :]}"
        return await self._using_index(lambda index: self._search(question, count, index))

    async def read(self, url: str, part: int | None = None) -> Part | None:
        """A part of a page: by default the one with the URL's anchor. None if it is not indexed."""
        return await self._using_index(lambda index: self._read(url, part, index))

    async def _search(self, question: str, count: int, index: Index) -> list[Hit]:
        terms = await terms_of(question, index)
        nearest = await self._nearest_to(question, index)
        if not is_on_topic(
            question, terms, index.passage_count, max(nearest.values(), default=None)
        ):
            return []
        passages = await rank(question, terms, nearest, index, count)
        return [self._hit(passage, terms) for passage in passages]

    async def _nearest_to(self, question: str, index: Index) -> dict[int, float]:
        """Passages and their cosines, if the encoder is there."""
        if self._nearest is None or not question.strip():
            return {}
        return dict(json.loads(await self._nearest(question, index.name) or "[]"))

    async def _read(self, url: str, part: int | None, index: Index) -> Part | None:
        starts = await self._part_starts(url, index)
        if starts is None:
            return None
        count = len(starts) - 1
        if part is None:
            anchor = unquote(url.partition("#")[2]) if count > 1 else ""
            part = (anchor and await index.lookup(f"{starts[0]}#{anchor}")) or 1
        if not 1 <= part <= count:
            return Part([], part, count)
        # A page with nothing but its template has that.
        numbers = range(starts[part - 1], max(starts[part], starts[0] + 1))
        passages = await asyncio.gather(*map(index.passage, numbers))
        runs = groupby(passages, lambda passage: (passage.anchor, passage.heading))
        return Part([self._section(list(run)) for _, run in runs], part, count)

    def _section(self, passages: list[Passage]) -> Hit:
        first, *rest = passages
        headings = first.lead.strip("\n> ")
        text = first.body + "".join(each.lead + each.body for each in rest) + passages[-1].closing
        text = f"{headings}\n\n{text}" if headings else outdented(first.opening + text)
        return self._hit(first)._replace(text=text.strip("\n"))

    async def _part_starts(self, url: str, index: Index) -> list[int] | None:
        """Hosts serve one file under several addresses, and models shorten them."""
        try:
            address, root = urlsplit(url), urlsplit(self._root)
        except ValueError:
            return None
        if address.netloc not in ("", root.netloc):
            return None
        path = unquote(f"{address.path}/".removeprefix(root.path)).strip("/")
        for link, folder in index.meta["aliases"].items():
            if f"{path}/".startswith(link):
                path = f"{folder}{path[len(link) :]}".rstrip("/")
        for ending in ("", "/index.html", ".html", "/index.htm", ".htm", "/index.xhtml"):
            if starts := await index.lookup("/" + f"{path}{ending}".lstrip("/")):
                return list(starts)
        return None

    def _hit(self, passage: Passage, terms: Sequence[Term] = ()) -> Hit:
        url = self._root + quote(passage.path)
        if passage.anchor:
            url += "#" + quote(passage.anchor, safe="/:")
        title = " \u203a ".join(dict.fromkeys(filter(None, (passage.title, passage.heading))))
        return Hit(url, title, passage.text, excerpt(passage.text, terms))

    async def _using_index(self, work: Callable[[Index], Awaitable[T]]) -> T:
        """Starts again on the new index if the site was deployed since this one was opened."""
        name = self._name = self._name or await self._deployed_index()
        try:
            return await work(await self._open(name))
        except MissingFile:
            self._name = await self._deployed_index(replacing=name)
            if self._name == name:
                raise
            return await work(await self._open(self._name))

    async def _open(self, name: str) -> Index:
        if name not in self._opened:
            index = await Index.open(self._files, name)
            # Another query may have opened it meanwhile, and the two should share their files.
            self._opened = {name: self._opened.get(name, index)}
        return self._opened[name]

    async def _deployed_index(self, replacing: str = "") -> str:
        # The query gets past a cached manifest that still names the old index.
        query = f"?after={quote(replacing)}" if replacing and isinstance(self._files, str) else ""
        try:
            return str(json.loads(await read_file(self._files, f"manifest.json{query}"))["index"])
        except (ValueError, LookupError, TypeError) as error:
            raise SearchError(
                "The site's pagehand/manifest.json names no index. Run `pagehand build` again."
            ) from error


_current: Site | None = None


def use_site(site: Site | None) -> None:
    """Called by a host, to say which site `site_tools()` read."""
    global _current
    _current = site


def current_site() -> Site | None:
    return _current

"""A site's folder as pages of passages, without what every page repeats."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from pathspec import GitIgnoreSpec

from pagehand._search import Passage

from ..errors import UserError
from ..html_files import html_files_in
from ._content import Content, content_of
from ._languages import language_of
from ._passages import passages_of

LARGEST_PAGE = 50_000_000

_NEVER_INDEXED = ("404.html", "/404/")
_RELEASE_NOTES = re.compile(
    r"change[-_ ]?log|rel(ease)?[-_ ]?notes|what.?s[-_ ]?new|new[-_ ]features"
    r"|(^|/)(changes|releases?)([-_ ]v?\d|\.html|/v?\d|/index|$)",
    re.IGNORECASE,
)
_LISTING = re.compile(r"(^|/)(genindex[^/]*|_modules/.*)$")


@dataclass
class Page:
    path: str
    title: str
    language: str
    passages: list[Passage]
    contexts: list[str]  # For each passage, the heading above its own.
    is_listing: bool
    is_release_notes: bool
    link_texts: list[str] = field(default_factory=list)  # What other pages call this one.


def html_files(site: Path, exclude: Iterable[str]) -> list[str]:
    """Paths relative to the site, those nearest the root first."""
    try:
        excluded = GitIgnoreSpec.from_lines([*_NEVER_INDEXED, *exclude])
    except ValueError as error:
        raise UserError(f"{error}. Write --exclude patterns as in .gitignore.") from error
    paths = [file.relative_to(site).as_posix() for file in html_files_in(site)]
    kept = [path for path in paths if not excluded.match_file(path)]
    if misnamed := next((path for path in kept if re.search("[\ud800-\udfff]", path)), None):
        raise UserError(f"The name of {misnamed!a} in {site} is not UTF-8. Rename the file.")
    return sorted(kept, key=lambda path: (path.count("/"), not path.endswith("index.html"), path))


def read_pages(
    site: Path, paths: list[str], on_page: Callable[[], None] = lambda: None
) -> list[Page]:
    contents = {}
    with ThreadPoolExecutor(2) as pool:  # Parsing releases the GIL, so one page parses meanwhile.
        for path, content in zip(paths, pool.map(_read, map(site.joinpath, paths)), strict=True):
            on_page()
            if content:
                contents[path] = content
    _drop_site_name(list(contents.values()))
    _drop_repeated_blocks(list(contents.values()))
    pages = {page.path: page for path in contents if (page := _page(path, contents[path])).passages}
    for path, page in pages.items():
        if not page.is_listing:
            for target, text in set(_internal_links(path, contents[path])):
                if target in pages and target != path:
                    pages[target].link_texts.append(text)
    return list(pages.values())


def is_garbled(site: Path, page: Page) -> bool:
    """Whether characters were lost in decoding. A page about Unicode may show U+FFFD on purpose."""
    if not any("\ufffd" in passage.text for passage in page.passages):
        return False
    data = (site / page.path).read_bytes()
    return data.decode(errors="ignore").encode() != data


def _read(file: Path) -> Content | None:
    try:
        if file.stat().st_size > LARGEST_PAGE:
            raise UserError(
                f"{file} is larger than {LARGEST_PAGE // 10**6} MB. Leave it out with --exclude."
            )
        return content_of(file.read_bytes())
    except OSError as error:
        raise UserError(
            f"Cannot read {file}: {error.strerror}. Fix that, or leave it out with --exclude."
        ) from error


def _drop_site_name(contents: list[Content]) -> None:
    pieces = [re.split(r"( [-|\u2013\u2014\u00b7\u00bb] )", content.title) for content in contents]
    counts = Counter(piece for title in pieces for piece in {title[0], title[-1]})
    for content, title in zip(contents, pieces, strict=True):
        for end, rest in ((-1, title[:-2]), (0, title[2:])):
            if rest and counts[title[end]] > max(1, len(contents) / 2):
                content.title = "".join(rest)
                break


def _drop_repeated_blocks(contents: list[Content]) -> None:
    """Text on most pages is the template's. One copy stays, since it may be the opening hours."""
    counts = Counter(
        block
        for content in contents
        for block in {block for section in content.sections for block in section.blocks}
    )
    repeated = {block for block, count in counts.items() if count > max(3, 0.6 * len(contents))}
    seen: set[str] = set()
    for content in contents:
        for section in content.sections:
            section.blocks = [block for block in section.blocks if block not in seen]
            seen.update(repeated.intersection(section.blocks))


def _page(path: str, content: Content) -> Page:
    title = content.title[:200] or path
    found = list(passages_of(path, title, content.sections))
    return Page(
        path,
        title,
        language_of(content.language, " ".join(passage.text for passage, _ in found[:4])),
        passages=[passage for passage, _ in found],
        contexts=[context for _, context in found],
        is_listing=content.is_mostly_links or bool(_LISTING.search(path)),
        is_release_notes=any(map(_RELEASE_NOTES.search, (path, title))),
    )


def _internal_links(path: str, content: Content) -> Iterator[tuple[str, str]]:
    folder = posixpath.dirname(path)
    for address, text in set(content.links):
        if address := re.split("[#?]", address)[0]:
            target = posixpath.normpath(posixpath.join("/", folder, unquote(address)))
            if not target.endswith((".html", ".htm")):
                target = posixpath.join(target, "index.html")
            yield target[1:], text

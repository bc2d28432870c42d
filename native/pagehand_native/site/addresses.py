"""How a site writes its own addresses, as some of its pages show."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import isfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from turbohtml import parse

from pagehand_native.errors import UserError
from pagehand_native.html_files import html_files_in

_PAGES_READ = 12
_BYTES_READ = 300_000
_AS_FILES = {"page": ".html", "index": "/index.html"}


@dataclass(frozen=True)
class SiteAddresses:
    base: str | None
    """The path that the site must be served under, if pages name their files from the root."""
    home: str
    """The path that it is probably published under."""
    endings: dict[str, str] | None
    """What its links have for ".html" and for "/index.html", unless it is just those."""


def checked_base(path: str) -> str:
    if urlsplit(path)[:2] != ("", "") or set(path) & set('?#"<>\\') or ".." in path.split("/"):
        raise UserError(
            f"--base takes the path that the site is under, such as /docs/, not {path}."
        )
    return f"/{path.strip('/')}/".replace("//", "/")


def addresses_of(site: Path) -> SiteAddresses:
    files = list(html_files_in(site))
    references = [
        (file.relative_to(site).as_posix(), *reference)
        for file in files[:: -(-len(files) // _PAGES_READ) or 1]
        for reference in _references(file)
    ]
    roots: Counter[str] = Counter()
    homes: Counter[str] = Counter()
    for page, kind, host, path in references:
        if kind == "file" and not host and path.startswith("/"):
            parts = path.split("/")
            cuts = (n for n in range(1, len(parts)) if isfile(Path(site, *parts[n:])))  # noqa: PTH113
            roots.update("/".join([*parts[:n], ""]) for n in list(cuts)[:1])
        elif kind == "canonical":
            own = "/" + page.removesuffix("index.html").removesuffix(".html")
            named = path.removesuffix("index.html").removesuffix(".html").rstrip("/")
            if named.endswith(own := own.rstrip("/")):
                homes[f"{named.removesuffix(own)}/"] += 1
    base = max(roots, key=roots.__getitem__, default=None)

    seen: dict[str, Counter[str]] = {"page": Counter(), "index": Counter()}
    for page, kind, host, path in references:
        if kind == "link" and path and not host:
            inside = path.removeprefix(base or "/") if path.startswith("/") else None
            target = posixpath.join(posixpath.dirname(page), path) if inside is None else inside
            if form := _form_of(target, site):
                seen[form[0]][form[1]] += 1
    endings = {
        kind: max(seen[kind], key=seen[kind].__getitem__, default=_AS_FILES[kind]) for kind in seen
    }
    home = base or max(homes, key=homes.__getitem__, default="/")
    return SiteAddresses(base, home, None if endings == _AS_FILES else endings)


def _references(file: Path) -> Iterator[tuple[str, str, str]]:
    """Kind, host and path. Latin-1 leaves addresses, which are ASCII, as they are."""
    try:
        with file.open("rb") as page:
            tree = parse(page.read(_BYTES_READ).decode("latin-1"), positions=False)
    except OSError:  # The indexer names such a page.
        return
    for node in tree.select("a[href], link[href], script[src]"):
        kind = (
            "link"
            if node.tag == "a"
            else "canonical"
            if node.attr("rel") == "canonical"
            else "file"
        )
        try:
            url = urlsplit(node.attr("href") or node.attr("src") or "")
        except ValueError:
            continue
        yield kind, url.netloc or url.scheme, unquote(url.path)


def _form_of(target: str, site: Path) -> tuple[str, str] | None:
    """Which kind of page a link leads to, and how the link ends."""
    stem = target.removesuffix("index.html").removesuffix(".html").rstrip("/")
    if posixpath.normpath(stem) == "." or stem.startswith("/"):  # The front page has only one form.
        return None
    ending = target.removeprefix(stem)
    for kind, file in _AS_FILES.items():
        if ending in ("", "/", file) and isfile(site / f"{stem}{file}"):  # noqa: PTH113
            return kind, ending
    return None

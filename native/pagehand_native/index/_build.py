"""Building a site's index, and opening a built one."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from pagehand._search import Site

from ..errors import UserError
from ._pages import html_files, read_pages
from ._writer import Writer


@dataclass(frozen=True)
class BuiltIndex:
    """`index` and `semantic` go into the manifest, under those names."""

    pages: int
    passages: int
    index: str
    semantic: dict[str, Any] | None


def build_index(
    site: Path, out: Path, *, exclude: Iterable[str] = (), semantic: bool = False
) -> BuiltIndex:
    """Index the pages below `site`, into folders in `out` that are named after their content."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        paths = html_files(site, exclude)
        pages = read_pages(site, progress.track(paths, description="Reading pages"))
        if not pages:
            raise UserError(
                f"{site} has no HTML page with text to index. Name the folder that your site "
                "generator wrote, and check --exclude and the pages' noindex tags."
            )
        writer = Writer({page.language for page in pages})
        for page in progress.track(pages, description="Indexing"):
            writer.add(page)
        folder = out / "index"
        folder.mkdir(parents=True)
        writer.write(folder)
    passages = sum(len(page.passages) for page in pages)
    return BuiltIndex(len(pages), passages, _name_by_content(folder), None)


def _name_by_content(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(folder.iterdir()):
        digest.update(file.name.encode() + file.read_bytes())
    return folder.rename(f"{folder}-{digest.hexdigest()[:12]}").name + "/"


def open_site(site: Path, root: str = "") -> Site:
    """A site that `pagehand build` has been run on, with its encoder if it has one."""
    files = site / "pagehand"
    if not (files / "manifest.json").is_file():
        raise UserError(f"{site} has no search index. Run `pagehand build {site}` first.")
    return Site(files, root=root)

"""Building a site's index, and opening a built one."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from pagehand._search import Site

from ..errors import UserError
from ._folders import name_by_content
from ._pages import html_files, is_garbled, read_pages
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
    if semantic:
        _need_extra("--semantic")
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        paths = html_files(site, exclude)
        if not paths:
            raise UserError(
                f"{site} has no HTML page to index. Name the folder that your site generator "
                "wrote, and check --exclude."
            )
        reading = progress.add_task("Reading pages", total=len(paths))
        pages = read_pages(site, paths, lambda: progress.advance(reading))
        if not pages:  # An agent may live on an empty page, and use only tools of its own.
            console.print("No page has text that may be indexed, so search will find nothing.")
        if garbled := [page.path for page in pages if is_garbled(site, page)]:
            console.out(
                f"Search cannot read some characters in {len(garbled)} of the pages, such as "
                f"{garbled[0]!r}. Save them as UTF-8, or name their encoding in <meta charset>.",
                highlight=False,
            )
        writer = Writer({page.language for page in pages})
        for page in progress.track(pages, description="Indexing"):
            writer.add(page)
        folder = out / "index"
        folder.mkdir(parents=True)
        writer.write(folder)
        index = name_by_content(folder)
        entry = None
        if semantic:
            from ._semantic import write_semantic

            entry = write_semantic(pages, index, out, progress)
    return BuiltIndex(len(pages), sum(len(page.passages) for page in pages), index, entry)


def open_site(site: Path, root: str = "") -> Site:
    """A site that `pagehand build` has been run on, with its encoder if it has one."""
    files = site / "pagehand"
    try:
        semantic = json.loads((files / "manifest.json").read_bytes()).get("semantic")
    except (OSError, ValueError) as error:
        raise UserError(f"{site} has no search index. Run `pagehand build` on it.") from error
    if not semantic:
        return Site(files, root=root)
    _need_extra("A site that was built with --semantic")
    from ._semantic import nearest_in

    return Site(files, root=root, nearest=nearest_in(files, semantic))


def _need_extra(user: str) -> None:
    if not all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"))):
        raise UserError(
            f"{user} needs Pagehand's `semantic` extra. Install Pagehand again with it."
        )

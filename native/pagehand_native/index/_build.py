"""Building a site's index, and opening a built one."""

import gc
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from pagehand._search import Hit, Site

from ..errors import UserError
from ..reading import Omissions, find_pages, read_pages
from ._folders import name_by_content
from ._pages import indexed_pages
from ._writer import Writer


@dataclass(frozen=True)
class BuiltIndex:
    """`index` and `semantic` go into the manifest, under those names."""

    pages: int
    passages: int
    index: str
    semantic: dict[str, Any] | None
    omissions: Omissions


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Indexing makes millions of objects that stay, and looking through them costs a fifth."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 100, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_rare_collections()
def build_index(
    site: Path,
    out: Path,
    *,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    semantic: bool = False,
) -> BuiltIndex:
    """Index the pages below `site`, into folders in `out` that are named after their content."""
    if semantic:
        _need_extra("--semantic")
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        files = find_pages(site, exclude, include)
        if not files.paths and not files.omissions.pages:
            raise UserError(
                f"{site} has no HTML page to index. Name the folder that your site generator wrote."
            )
        task = progress.add_task("Reading pages", total=len(files.paths))
        read = read_pages(site, files.paths, files.omissions, lambda: progress.advance(task))
        pages = indexed_pages(read)
        if not pages:  # An agent may live on an empty page, and use only tools of its own.
            console.print("No page has text that may be indexed, so search will find nothing.")
        writer = Writer({page.language for page in pages})
        for page in progress.track(pages, description="Indexing"):
            writer.add(page)
        folder = out / "index"
        folder.mkdir(parents=True)
        writer.write(folder, files.aliases)
        index = name_by_content(folder)
        entry = None
        if semantic:
            from ._semantic import write_semantic

            entry = write_semantic(pages, index, out, progress)
    passages = sum(len(page.cuts) for page in pages)
    return BuiltIndex(len(pages), passages, index, entry, files.omissions)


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


async def whole_page(site: Site, path: str) -> list[Hit]:
    """Its sections, from all its parts. Empty if it is not indexed."""
    first = await site.read(path, 1)
    parts = [await site.read(path, n) for n in range(1, first.total + 1)] if first else []
    return [section for part in parts if part for section in part.sections]


def _need_extra(user: str) -> None:
    if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
        raise UserError(
            f"{user} needs Pagehand's `semantic` extra. Install Pagehand again with it."
        )

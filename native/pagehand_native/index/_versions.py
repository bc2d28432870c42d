"""Which version of the docs each page belongs to, and which version is the current one."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ._pages import IndexedPage, page_at

_PREFIX = r"version-|[a-z]+[-_](?=v?\d+\.)"
_NUMBER = r"v?(\d+(?:\.\d+)*)(?:\.x)?"
# From the one that readers most likely want. The last few are not released yet.
_RELEASED, _UNRELEASED = ("stable", "latest", "current"), ("dev", "devel", "next", "main", "master")
_LIKE_A_VERSION = re.compile(
    rf"(?i)({_PREFIX})?{_NUMBER}([-.]?[a-z]+\.?\d*)?|nightly|{'|'.join(_RELEASED + _UNRELEASED)}"
)
_PAGES_COMPARED = 10

Folders = dict[str, dict[str, IndexedPage]]  # The pages below each folder, by their paths from it.


@dataclass(eq=False)
class Version:
    """`product` tells apart the parts of a site that each have versions of their own."""

    product: str
    name: str
    aliases: set[str] = field(default_factory=set)
    is_preferred: bool = False  # It has no folder of its own, or the others point to it.

    @property
    def standing(self) -> tuple[object, ...]:
        """Highest for the current one."""
        names = {self.name, *self.aliases}
        number = re.fullmatch(f"(?:{_PREFIX})?{_NUMBER}", self.name)
        digits = [int(each) for each in re.findall(r"\d{1,9}", self.name)]
        return self.is_preferred, *(each in names for each in _RELEASED), bool(number), digits


def versions_of(
    site: Path, pages: dict[str, IndexedPage], places: dict[str, str], links: dict[str, str]
) -> dict[str, Version]:
    """By path. `places` are the paths without their language, and `links` the linked folders."""
    folders: Folders = defaultdict(dict)
    for path, page in pages.items():
        for end in (0, *(slash.end() for slash in re.finditer("/", places[path]))):
            folders[places[path][:end]].setdefault(places[path][end:], page)
    by_folder = dict(_parallel(folders))
    by_folder |= _pointed_to(folders, pages, places, links)
    by_folder |= _listed(site, folders)
    for link, folder in links.items():
        if folder in by_folder:
            by_folder[folder].aliases.add(_name_of(link))

    found: dict[str, Version] = {}
    claimed: dict[tuple[str, str], Version] = {}
    for path, page in pages.items():
        if name := page.claims.version:
            key = page.claims.product, name
            if key not in claimed:
                claimed[key] = _claimed(*key, places[path], by_folder)
            found[path] = claimed[key]
        elif version := _innermost(places[path], by_folder):
            found[path] = version
    # A page that names no version, among others that do, is for every version.
    return {path: v for path, v in found.items() if not claimed or pages[path].claims.version}


def _claimed(product: str, name: str, place: str, by_folder: dict[str, Version]) -> Version:
    steps = [step for step in place.split("/")[:-1] if _LIKE_A_VERSION.fullmatch(step)]
    if name == "current" and steps:  # Docusaurus calls the unreleased one so.
        name = steps[-1]
    known = _innermost(place, by_folder)
    is_preferred = known.is_preferred if known else not steps and name not in place
    return Version(product, name, {*steps[-1:], *(known.aliases if known else ())}, is_preferred)


def _innermost(place: str, by_folder: dict[str, Version]) -> Version | None:
    while place:
        place = _parent_of(place)
        if place in by_folder:
            return by_folder[place]
    return None


def _parallel(folders: Folders) -> Iterator[tuple[str, Version]]:
    """Folders that are named like versions, and that hold what a neighbour or their parent does."""
    children = defaultdict(list)
    for folder in filter(lambda each: _LIKE_A_VERSION.fullmatch(_name_of(each)), folders):
        children[_parent_of(folder)].append(folder)
    for parent, siblings in children.items():
        siblings.sort(key=lambda each: Version("", _name_of(each)).standing)
        for at, folder in enumerate(siblings):
            # Whole numbers are more often dates, chapters or the pages of a list.
            are_copies = _are_surely_copies if _name_of(folder).isdecimal() else _are_copies
            near = [each for each in siblings[max(at - 2, 0) : at + 3] if each != folder]
            if is_parents := are_copies(folders[folder], folders[parent]):
                has_latest = any(_name_of(each) in _RELEASED for each in siblings)
                yield parent, Version(parent, "current", is_preferred=not has_latest)
            if is_parents or any(are_copies(folders[folder], folders[each]) for each in near):
                yield folder, Version(parent, _name_of(folder))


def _pointed_to(
    folders: Folders, pages: dict[str, IndexedPage], places: dict[str, str], links: dict[str, str]
) -> dict[str, Version]:
    """Folders whose pages name those of another as canonical, and that other."""
    pairs = set()
    for path, page in pages.items():
        if target := page_at(page.claims.canonical, pages, links):
            own, other = places[path].split("/"), places[target.path].split("/")
            while own and other and own[-1] == other[-1]:
                own, other = own[:-1], other[:-1]
            pairs.add(("".join(f"{step}/" for step in own), "".join(f"{step}/" for step in other)))
    found = {}
    for old, new in sorted(pairs):
        is_pair = old and old in folders and new in folders and len(folders[old]) > 1
        if is_pair and _are_copies(folders[old], folders[new]):
            product = _parent_of(old)
            found[old] = Version(product, _name_of(old))
            name = _name_of(new) if _parent_of(new) == product != new else "current"
            found[new] = Version(product, name, is_preferred=True)
    return found


def _listed(site: Path, folders: Folders) -> dict[str, Version]:
    """The folders that a `versions.json` beside them names, as mike writes it."""
    found = {}
    for parent in {_parent_of(folder) for folder in folders}:
        # Other tools write other things under this name.
        with suppress(OSError, ValueError, TypeError, LookupError, AttributeError):
            for entry in json.loads((site / parent / "versions.json").read_bytes()):
                name = entry if isinstance(entry, str) else entry["version"]
                aliases = [] if isinstance(entry, str) else entry.get("aliases", [])
                for each in (name, *aliases):  # An alias may be a copy of the folder.
                    found[f"{parent}{each}/"] = Version(parent, str(each), {*map(str, aliases)})
    return {folder: version for folder, version in found.items() if folder in folders}


def _are_copies(own: dict[str, IndexedPage], other: dict[str, IndexedPage]) -> bool:
    """Whether a good part of a folder's pages are in the other too, under the same names."""
    pairs = _pairs(own, other, least_share=1 / 3)
    alike = sum(one.title == two.title or _say_the_same(one, two) for one, two in pairs)
    return 2 * alike >= len(pairs) > 0


def _are_surely_copies(own: dict[str, IndexedPage], other: dict[str, IndexedPage]) -> bool:
    pairs = _pairs(own, other, least_share=0.7)
    alike = sum(one.title == two.title and _say_the_same(one, two) for one, two in pairs)
    return alike >= max(2, 0.6 * len(pairs))


def _pairs(
    own: dict[str, IndexedPage], other: dict[str, IndexedPage], least_share: float
) -> list[tuple[IndexedPage, IndexedPage]]:
    """A sample of the pages that both have, if those are enough."""
    shared = [path for path in own if path in other]
    sample = shared[:: len(shared) // _PAGES_COMPARED + 1]
    is_enough = len(shared) >= least_share * min(len(own), len(other))
    return [(own[path], other[path]) for path in sample] if is_enough else []


def _say_the_same(one: IndexedPage, other: IndexedPage) -> bool:
    first, second = (set(" ".join(page.texts[:20]).split()) for page in (one, other))
    return len(first & second) > 0.6 * len(first | second)


def _name_of(folder: str) -> str:
    return posixpath.basename(folder.rstrip("/"))


def _parent_of(path: str) -> str:
    return path[: path.rstrip("/").rfind("/") + 1]

"""The little of a page's style sheets that changes what its text says."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from turbohtml import Document, Element

from ._addresses import Addresses

_UNSELECTABLE = re.compile(r"user-select\s*:\s*none")
_STRUCK = re.compile(r"text-decoration(-line)?\s*:[^;]*line-through")
_PREFORMATTED = re.compile(r"white-space\s*:\s*pre\s*(;|!|$)")
_SET_APART = re.compile(r"display\s*:\s*(block|flex|grid|list-item|table)")
_SPREADS = re.compile(r"display\s*:\s*(inline-)?(flex|grid)")

_LAST_CLASS = re.compile(r"\.((?:[\w-]|\\.)++)(?:\[[^\]]*\]|:where\([^)]*\))?$")
_ENDS_IN_INLINE_TAG = re.compile(r"[ >](span|small|strong|b|em|time)$")
_ENDS_IN_HOLDER_TAG = re.compile(r"[ >](li|p|div|a|h[1-6]|dt|summary)$")
_COMMA = re.compile(r",(?![^(),]*(?:,[^(),]*)*\))")


@dataclass(frozen=True, eq=False)
class Styles:
    """Selectors for what few rules say. For layout, which many do, mostly names of classes."""

    unselectable: str
    struck: str
    preformatted: str
    apart_tags: str
    spreading_tags: str
    set_apart: frozenset[str]
    spreading: frozenset[str]

    def apply_to(self, body: Element) -> None:
        """Writes into the page what only a selector can find."""
        for each in body.select(f"[style*=line-through], {self.struck}"):
            if _STRUCK.search(each.attr("style") or "") or each.matches(self.struck):
                each.wrap_children(Element("del"))
        for selector, display in ((self.apart_tags, "block"), (self.spreading_tags, "flex")):
            for each in body.select(selector):
                each.attrs["style"] = f"{each.attr('style') or ''};display:{display}"

    def spacing(self, element: Element) -> tuple[str, str]:
        """What its layout puts around it and between its children: a space, or nothing."""
        names, style = element.attr("class"), element.attr("style")
        return _spacing(self, names or "", style or "") if names or style else ("", "")


@lru_cache(4096)
def _spacing(styles: Styles, classes: str, style: str) -> tuple[str, str]:
    names = classes.split()
    is_apart = _SET_APART.search(style) or not styles.set_apart.isdisjoint(names)
    spreads = _SPREADS.search(style) or not styles.spreading.isdisjoint(names)
    return " " if is_apart else "", " " if spreads else ""


def styles_of(tree: Document, site: Path, addresses: Addresses) -> Styles:
    sheets = [
        sheet.text
        if sheet.tag == "style"
        else _read(site, addresses.of(sheet.attr("href") or "").partition("?")[0])
        for sheet in tree.select("style, link[rel~=stylesheet]")
    ]
    return _styles(tuple(sheets))


def forget_sheets() -> None:
    """Before each build, as a preview builds many times in one process."""
    _read.cache_clear()


@lru_cache(64)
def _read(site: Path, address: str) -> str:
    """An address from the host's root starts with the site's base path, which is not known."""
    steps = unquote(address).split("/")
    for skipped in range(len(steps) if address.startswith("/") else 1):
        try:
            file = site.joinpath(*steps[skipped:])
            if ".." not in steps and file.is_file():
                return file.read_text("utf-8", "replace")
        except OSError:
            break
    return ""


@lru_cache(16)
def _styles(sheets: tuple[str, ...]) -> Styles:
    def selectors(effect: re.Pattern[str]) -> list[str]:
        return [each for sheet in sheets for each in _selectors(sheet, effect)]

    # Tailwind and Bootstrap often come from a CDN, where their sheets cannot be read.
    spreading = [*selectors(_SPREADS), ".flex", ".d-flex", ".grid", ".inline-flex"]
    apart = [*selectors(_SET_APART), ".flex", ".d-flex", ".block", ".d-block"]
    return Styles(
        unselectable=_any_of(selectors(_UNSELECTABLE)),
        struck=_any_of([*selectors(_STRUCK), ".line-through, .text-decoration-line-through"]),
        preformatted=_any_of(selectors(_PREFORMATTED)),
        apart_tags=_any_of(list(filter(_ENDS_IN_INLINE_TAG.search, apart))),
        spreading_tags=_any_of(list(filter(_ENDS_IN_HOLDER_TAG.search, spreading))),
        set_apart=frozenset(_last_classes(apart)),
        spreading=frozenset(_last_classes(spreading)),
    )


@lru_cache(256)
def _selectors(sheet: str, effect: re.Pattern[str]) -> list[str]:
    """Rules are read flat: most sheets now keep theirs in `@layer`, which CSS libraries skip."""
    found = []
    for rule in re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", sheet).split("}"):
        before, _, declarations = rule.rpartition("{")
        if effect.search(declarations):
            selectors = before.rpartition("{")[2].rpartition(";")[2]
            found += [each.strip() for each in _COMMA.split(selectors[:10_000])]
    return found


def _any_of(selectors: list[str]) -> str:
    """`:is` passes over those that it does not know, provided that their brackets close."""
    whole = r"""(?:[^()\[\]"'\\&@]|\\.|\[(?:[^\]"']|"[^"]*"|'[^']*')*\]|\([^()"'\[\]]*\))+"""
    usable = [each for each in selectors if re.fullmatch(whole, each) and ":has(" not in each]
    return f":is({', '.join(usable)})"


def _last_classes(selectors: Iterable[str]) -> Iterator[str]:
    for selector in selectors:
        if name := _LAST_CLASS.search(selector):
            yield name[1].replace("\\", "")

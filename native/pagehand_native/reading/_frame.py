"""What on a page is its content, and what is the site's frame around that.

A name or a position is only a hint: a restaurant has a `#menu`, and a directory is all links. So
what is in doubt is marked as a margin, and `_template` decides once it has seen the other pages.
"""

import re
from functools import lru_cache

from turbohtml import Element

from ._addresses import Addresses
from ._blocks import Place

Places = dict[Element, Place]

_MAIN = "main, [role=main]"
_LIKE_MAIN = ("#main-content", "#content", "#main", "article")
_NAVIGATION = """nav, search, [role=navigation], [role=search], [role=menubar], .navheader,
    .navfooter, .breadcrumb, .breadcrumbs, .skip-link, .sphinxsidebar, .theme-doc-footer,
    .theme-doc-toc-mobile"""
_CONTROLS = "button, label, select, dialog, [role=dialog], [hidden]"
_EDGES = "header, footer, [role=banner], [role=contentinfo]"
_MAY_BE_NAMED = ":is(div, ul, ol, dl, table, p, section):is([class], [id]), header, footer, aside"
_NAME = re.compile(
    r"(?<![a-z])(?<!has-)(?<!with-)(?<!no-)(?:"
    r"(?P<navigation>(?:top|side|sub|main|page)?nav(?:bar|igation|path)?|breadcrumbs?|pagination"
    r"|paginav|pager|prev-?next|edit-(?:link|page|this-page)|skip)"
    r"|(?P<margin>side-?bar|footer|masthead|menu|toc|table-?of-?contents))(?![a-z])"
)
_MOST_LINKS_IN_A_BAR = 12


def drop_frame(body: Element, addresses: Addresses) -> tuple[Places, bool]:
    """Takes out what is surely navigation. Gives the rest's places, and whether there is a main."""
    mains = [each for each in body.select(_MAIN) if each.text.strip()] or _like_main(body)
    around = {ancestor for main in mains for ancestor in main.ancestors}
    places: Places = dict.fromkeys(mains, Place.CONTENT)
    for holder in around.difference(mains):
        if isinstance(holder, Element) and holder.closest("body") and not _is_in(holder, mains):
            for part in holder.children:
                if isinstance(part, Element) and part not in around and part not in places:
                    _place_outside(part, places)
    for found in body.select(_NAVIGATION):
        if found not in around and not _holds_content(found):
            found.decompose()
    for found in body.select(_MAY_BE_NAMED):
        if (kind := _kind_of(found)) and found not in around and found not in mains:
            _place_named(found, kind, places, addresses, has_main=bool(mains))
    return places, bool(mains)


def _is_in(element: Element, holders: list[Element]) -> bool:
    return any(ancestor in holders for ancestor in element.ancestors)


def _like_main(body: Element) -> list[Element]:
    """On a page with no landmark: the one element with its title and most of its text."""
    for selector in _LIKE_MAIN:
        found = body.select(selector)
        has_title = len(found) == 1 and (found[0].select_one("h1") or not body.select_one("h1"))
        if has_title and _unlinked(found[0]) > 0.7 * _unlinked(body):
            return found
    return []


def _place_outside(part: Element, places: Places) -> None:
    """Beside the main content there may be its title, or a box of facts."""
    has_title = _has_title(part)
    is_edge = part.matches(_EDGES) or part.select_one("footer") or "footer" in _names(part)
    if not has_title and (part.matches(_CONTROLS) or (not is_edge and _is_links(part))):
        part.decompose()
    else:
        part.remove(f":is({_CONTROLS}):not(h1 *, :has(h1))")
        places[part] = Place.TEMPLATE if is_edge and not has_title else Place.MARGIN


def _place_named(
    found: Element, kind: str, places: Places, addresses: Addresses, *, has_main: bool
) -> None:
    if _has_title(found) or not _is_links(found):
        if not has_main and found.closest("article, section") is None:
            places[found] = Place.MARGIN
        return
    targets = [addresses.of(link.attr("href") or "") for link in found.select("a[href]")]
    stays_on_page = all(to.partition("#")[0] in (addresses.page, "") for to in targets)
    has_headings = found.select_one("h2, h3") and found.matches("section")
    is_bar = kind == "navigation" and len(targets) <= _MOST_LINKS_IN_A_BAR
    if (stays_on_page or is_bar) and not has_headings:
        found.decompose()
    else:
        places.setdefault(found, Place.MARGIN)


def _kind_of(element: Element) -> str:
    """Whether it is called "navigation", or only something that may be a "margin"."""
    if named := _named(element.attr("class")):
        return named
    # An id may be made from a heading's words.
    if element.tag != "section" and (named := _named(element.attr("id"))):
        return named
    return {"header": "navigation", "footer": "navigation", "aside": "margin"}.get(element.tag, "")


@lru_cache(4096)
def _named(names: str | None) -> str:
    found = names and _NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "-", names).lower())
    return (found and found.lastgroup) or ""


def _names(element: Element) -> str:
    return f"{element.attr('class')} {element.attr('id')}".lower()


def _holds_content(navigation: Element) -> bool:
    """As one does that was never closed."""
    if navigation.select_one(_MAIN) or _has_title(navigation):
        return True
    prose = sum(_unlinked(each) for each in navigation.select("p, pre"))
    return prose > 200 and not _is_links(navigation)


def _has_title(element: Element) -> bool:
    """A linked `<h1>` is the site's logo."""
    title = "h1:not(a *, :has(a[href]:not([href^='#'])))"
    return element.matches(title) or element.select_one(title) is not None


def _is_links(element: Element) -> bool:
    return element.matches("a[href]") or _unlinked(element) < 0.5 * _length(element)


def _unlinked(element: Element) -> int:
    return _length(element) - sum(map(_length, element.select("a[href]")))


def _length(element: Element) -> int:
    return len("".join(element.text.split()))

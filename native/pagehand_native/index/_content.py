"""What on an HTML page is content, and what the page says about itself."""

import math
import re
from dataclasses import dataclass
from itertools import filterfalse
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ._sections import Section, sections_of, text_of

_MAIN = (
    "main article, [role=main] article",
    "main",
    "[role=main]",
    "article",
    "#main-content",
    "#content",
    "#main",
)
_IGNORED = "[data-pagehand-ignore], [data-pagefind-ignore]"
# No landmark in these is the page's. A hidden `<main>` is, as it only waits for a script.
_UNSEEN = "dialog, [hidden]:not(main, :has(main), [role=tabpanel], [hidden=until-found])"
_NEVER_TEXT = """script, style, template, noscript, svg, iframe, button, select, textarea,
    rt, annotation,
    [hidden]:not([role=tabpanel], [hidden=until-found]), [aria-hidden=true]:not([role=tabpanel]),
    .linenos, .lineno, .lnt, .ln, .sr-only, .visually-hidden, .viewcode-link,
    .footnote-ref, .footnote-backref, [data-footnote-ref],
    [role=doc-noteref], [role=doc-backlink]"""
_NAVIGATION = """nav, [role=navigation], [role=search], [role=banner], [role=contentinfo],
    .navheader, .navfooter, .breadcrumb, .breadcrumbs, .skip-link, .sphinxsidebar,
    .theme-doc-footer, .theme-doc-toc-mobile"""
# These names can be an accident, as with a restaurant's `#menu`: they go only if full of links.
_LIKELY_NAVIGATION = """header, footer, aside, .nav, .navbar, .navigation, .menu, .toc, .sidebar,
    .footer, .pagination, #nav, #navbar, #navigation, #menu, #toc, #sidebar, #footer"""
_LISTING_BLOCKS = 150
_PERMALINKS = "a.headerlink, a.hash-link, a.header-anchor, a.anchor-link, a.permalink"


@dataclass
class Content:
    title: str
    language: str
    sections: list[Section]
    links: list[tuple[str, str]]  # address and text
    is_mostly_links: bool


def content_of(html: bytes) -> Content | None:
    """None for a page that asks not to be indexed, or only leads to another."""
    tree = LexborHTMLParser(html, encoding=True)
    if tree.root is None or tree.body is None or _opts_out(tree):
        return None
    main = _main(tree.body)
    _remove(main, main.css(f"{_NEVER_TEXT}, {_NAVIGATION}"))
    _remove(main, list(filter(_is_full_of_links, main.css(_LIKELY_NAVIGATION))))
    for link in main.css(_PERMALINKS):
        _absorb_permalink(link)
    for line_break in main.css("br"):
        line_break.replace_with("\n")
    for exponent in main.css("sup"):  # Or 10³ would be quoted as 103.
        if exponent.text()[:1].isdigit():
            exponent.insert_before("^")

    links = [(link.attrs["href"] or "", link.text()) for link in main.css("a[href]")]
    linked = sum(len("".join(text.split())) for address, text in links if address[:1] != "#")
    share = 0.45 if len(links) >= 500 else 0.6  # A book's index has its terms beside the links.
    is_mostly_links = len(links) >= 10 and linked > share * len("".join(main.text().split()))
    # The start of such a page is enough to find it by. The rest is navigation.
    sections = sections_of(main, _LISTING_BLOCKS if is_mostly_links else math.inf)
    _drop_link_bars(sections, {text.strip() for _, text in links})
    language = (tree.root.attrs.get("lang") or "").lower().replace("_", "-").partition("-")[0]
    return Content(_title(tree, main), language, sections, links, is_mostly_links)


def _opts_out(tree: LexborHTMLParser) -> bool:
    if tree.css_first(f":is(html, body):is({_IGNORED})"):
        return True
    for meta in tree.tags("meta"):
        name = (meta.attrs.get("name") or meta.attrs.get("http-equiv") or "").strip().lower()
        value = (meta.attrs.get("content") or "").lower()
        rules = re.sub(r":\s*none", "", value)  # `max-image-preview:none` is not `none`.
        if name in ("robots", "pagehand") and re.search(r"\b(noindex|none)\b", rules):
            return True
        if name == "refresh" and re.match(r"\s*\d(\.\d*)?[\s;,]+[^\s;,]", value):
            return True
    return False


def _main(body: LexborNode) -> LexborNode:
    """The narrowest landmark that is the only one of its kind, and is not just a teaser."""
    _remove(body, body.css(f"{_IGNORED}, {_UNSEEN}"))
    for selector in _MAIN:
        found = list({node.mem_id: node for node in body.css(selector)}.values())
        if len(found) == 1 and (found[0].css_first("h1") or "article" not in selector):
            return found[0]
    return body


def _is_full_of_links(node: LexborNode) -> bool:
    linked = sum(len(text_of(link)) for link in node.css("a[href]"))
    has_page_title = node.css_first("h1:not(:has(a), a > *)")  # A linked one is the site's logo.
    return linked > 0.5 * len(text_of(node)) and not has_page_title


def _remove(within: LexborNode, nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):  # Children before their parents.
        if node.mem_id != within.mem_id:
            node.decompose()


def _drop_link_bars(sections: list[Section], link_texts: set[str]) -> None:
    """Unmarked menus and trails at a page's ends: "Home | About", "Docs > Guide > This page"."""

    def is_bar(block: str) -> bool:
        pieces = re.split(r" [|>/\u00b7\u00bb\u2022\u203a-] ", block)
        return sum(piece in link_texts for piece in pieces) >= max(2, len(pieces) - 1)

    sections[0].blocks[:3] = filterfalse(is_bar, sections[0].blocks[:3])
    sections[-1].blocks[-1:] = filterfalse(is_bar, sections[-1].blocks[-1:])


def _absorb_permalink(link: LexborNode) -> None:
    """A heading's own link names its best anchor, and its sign (¶, #) is not text."""
    address = link.attrs.get("href") or ""
    if link.parent is not None and address.startswith("#") and not link.parent.id:
        link.parent.attrs["id"] = unquote(address[1:])
    if not any(map(str.isalnum, link.text())):
        link.decompose()


def _title(tree: LexborHTMLParser, main: LexborNode) -> str:
    """The first heading, unless `<title>` shows that to be the site's name, or something else."""
    title, heading = (
        text_of(node) if node else "" for node in (tree.css_first("title"), main.css_first("h1"))
    )
    if heading and (title.startswith(heading) or main.tag != "body" or not title):
        return heading
    return title

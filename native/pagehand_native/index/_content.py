"""What on an HTML page is content, and what the page says about itself."""

import re
from dataclasses import dataclass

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
_NEVER_TEXT = """script, style, template, noscript, svg, iframe, button, select, textarea, dialog,
    rt, annotation, [data-pagehand-ignore], [data-pagefind-ignore],
    [hidden]:not([role=tabpanel], [hidden=until-found]), [aria-hidden=true]:not([role=tabpanel]),
    .linenos, .lineno, .lnt, .ln, .sr-only, .visually-hidden, .viewcode-link"""
_NAVIGATION = """nav, [role=navigation], [role=search], [role=banner], [role=contentinfo],
    .nav, .navbar, .navigation, .navheader, .navfooter, .menu, .toc, .breadcrumb, .breadcrumbs,
    .pagination, .skip-link, .sphinxsidebar, .theme-doc-footer, .theme-doc-toc-mobile,
    #nav, #navbar, #navigation, #menu, #toc, #sidebar, #footer"""
_AROUND_CONTENT = "body > header, footer, aside, .sidebar, .footer"
_PERMALINKS = "a.headerlink, a.hash-link, a.header-anchor, a.anchor-link, a.permalink"


@dataclass
class Content:
    title: str
    language: str
    sections: list[Section]
    links: list[tuple[str, str]]  # address and text


def content_of(html: bytes) -> Content | None:
    """None for a page that asks not to be indexed, or only leads to another."""
    tree = LexborHTMLParser(html, encoding=True)
    if tree.root is None or tree.body is None or _opts_out(tree):
        return None
    main = _main(tree.body)
    _remove(main.css(_NEVER_TEXT))
    navigation = _NAVIGATION + (f", {_AROUND_CONTENT}" if main.tag == "body" else "")
    _remove([node for node in main.css(navigation) if not _is_content(node, main)])
    for link in main.css(_PERMALINKS):
        _absorb_permalink(link)
    for line_break in main.css("br"):
        line_break.replace_with("\n")

    sections = sections_of(main)
    links = [(link.attrs["href"] or "", link.text()) for link in main.css("a[href]")]
    language = (tree.root.attrs.get("lang") or "en").lower().replace("_", "-").partition("-")[0]
    return Content(_title(tree, main), language, sections, links)


def _opts_out(tree: LexborHTMLParser) -> bool:
    if tree.css_first("html[data-pagehand-ignore]"):
        return True
    for meta in tree.tags("meta"):
        name = (meta.attrs.get("name") or meta.attrs.get("http-equiv") or "").lower()
        value = (meta.attrs.get("content") or "").lower()
        if name in ("robots", "pagehand") and re.search(r"\b(noindex|none)\b", value):
            return True
        if name == "refresh" and re.match(r"\s*\d(\.\d*)?\s*[;,]\s*\S", value):
            return True
    return False


def _main(body: LexborNode) -> LexborNode:
    """The narrowest landmark that is the only one of its kind, and is not just a teaser."""
    _remove(body.css("[data-pagehand-ignore]:not(body)"))
    for selector in _MAIN:
        found = list({node.mem_id: node for node in body.css(selector)}.values())
        if len(found) == 1 and (found[0].css_first("h1") or "article" not in selector):
            return found[0]
    return body


def _is_content(node: LexborNode, main: LexborNode) -> bool:
    """A class or id can be an accident: the section on a restaurant's menu is `#menu`."""
    if node.mem_id == main.mem_id:
        return True
    if node.tag in ("nav", "footer") or "role" in node.attrs:
        return False
    linked = sum(len(text_of(link)) for link in node.css("a[href]"))
    return linked < 0.4 * len(text_of(node))


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):  # Children before their parents.
        node.decompose()


def _absorb_permalink(link: LexborNode) -> None:
    """A heading's own link names its best anchor, and its sign (¶, #) is not text."""
    address = link.attrs.get("href") or ""
    if link.parent is not None and address.startswith("#") and not link.parent.id:
        link.parent.attrs["id"] = address[1:]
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

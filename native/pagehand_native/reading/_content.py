"""One page, read by itself: its blocks, and what it says about itself."""

import re
from dataclasses import dataclass
from pathlib import Path

from turbohtml import Document, Element

from ._addresses import Addresses
from ._blocks import Block, one_line
from ._claims import Claims, claims_of
from ._code import tidy_code
from ._folds import drop_hidden, label_tabs
from ._formulas import mark_formulas
from ._frame import drop_frame
from ._markdown import blocks_of
from ._marks import mark_places
from ._parse import UnreadablePage, parse_page
from ._styles import styles_of
from ._tables import FOR_SCREEN_READERS, mark_tables

NEVER_SHOWN = """script, style, template, noscript, noembed, noframes, title, desc, metadata, defs,
    datalist, iframe, video, audio, canvas, rp"""
_IGNORED = "[data-pagehand-ignore], [data-pagefind-ignore]"
# Readings above a word would split it. The others are signs and helpers, not text.
_NOT_TEXT = """rt, .material-icons, .material-symbols-outlined, .viewcode-link, .MathJax_Preview,
    .notable-traits,     div[class*=language-] > span.lang"""
_COPY_BUTTON = re.compile(r"(?i)\bcopy\b|clipboard|copy-?(btn|button|code)")


@dataclass
class Content:
    """`gaps` says what else a reader may get from the page."""

    title: str
    claims: Claims
    blocks: list[Block]
    has_main: bool
    gaps: list[str]


def content_of(site: Path, path: str) -> Content:
    """Raises `UnreadablePage` for a page that asks not to be indexed, or only leads to another."""
    data = (site / path).read_bytes()
    tree, is_garbled = parse_page(data, is_xml=path.lower().endswith(".xhtml"))
    root, body = tree.select_one("html"), tree.select_one("body")
    if root is None or body is None:
        raise UnreadablePage("only a set of frames")
    _check_wishes(tree, root, body)
    base, title = tree.select_one("base[href]"), tree.select_one("title:not(svg *)")
    addresses = Addresses(path, base.attr("href") if base else None)
    styles = styles_of(tree, site, addresses)
    title_text = one_line(title.text) if title else ""

    body.remove(_IGNORED)
    tidy_code(body, styles)  # Early, as highlighted code has half of a page's elements.
    gaps = ["with bytes that do not fit <meta charset> (save as UTF-8)"] * is_garbled
    if body.select_one("iframe[src]:not(noscript *), object[data], embed[src]"):
        gaps.append("with a frame, whose text is not read")
    has_typesetter = any(
        re.search("(?i)mathjax|katex", script.attr("src") or "") for script in tree.select("script")
    )
    mark_formulas(body, has_typesetter=has_typesetter)
    mark_tables(body)
    _drop_non_text(body)
    for each in body.select("div[role=heading]"):
        level = each.attr("aria-level") or ""
        each.tag = f"h{level if level in list('123456') else 2}"
    label_tabs(body)
    styles.apply_to(body)
    places, has_main = drop_frame(body, addresses)
    if any(hidden.text.strip() for hidden in drop_hidden(body)):
        gaps.append("with hidden text that nothing on the page unfolds")
    mark_places(places)
    blocks = blocks_of(body, styles, addresses)
    return Content(title_text, claims_of(tree, path), blocks, has_main, gaps)


def _check_wishes(tree: Document, root: Element, body: Element) -> None:
    if root.matches(_IGNORED) or body.matches(_IGNORED):
        raise UnreadablePage("marked data-pagehand-ignore")
    for meta in tree.select("meta"):
        name = (meta.attr("name") or meta.attr("http-equiv") or "").strip().lower()
        value = (meta.attr("content") or "").lower()
        rules = re.sub(r":\s*none", "", value)  # `max-image-preview:none` is not `none`.
        if name in ("robots", "pagehand") and re.search(r"\b(noindex|none)\b", rules):
            raise UnreadablePage("marked noindex")
        if name == "refresh" and re.match(r"\s*\d(\.\d*)?[\s;,]+[^\s;,]", value):
            raise UnreadablePage("a redirect")


def _drop_non_text(body: Element) -> None:
    body.remove(f"{NEVER_SHOWN}, {_NOT_TEXT}, {FOR_SCREEN_READERS}")
    for button in body.select("button:not([aria-expanded], [role=tab], :is(h2, h3, h4) *)"):
        names = [button.attr(name) or "" for name in ("class", "title", "aria-label")]
        if button.text.strip() in ("Copy", "Copy code") or _COPY_BUTTON.search(" ".join(names)):
            button.decompose()

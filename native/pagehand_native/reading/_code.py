"""Blocks of code, as a reader would copy them."""

import re

from turbohtml import Element, Text

from ._blocks import fenced, seen
from ._styles import Styles

_GUTTERS = ".linenos, .gutter, .rouge-gutter, .line-numbers-wrapper, .hljs-ln-numbers"
_LINE_NUMBERS = f"""{_GUTTERS}, .lineno, .linenr, .lnt, .ln, .line-number,
    .react-syntax-highlighter-line-number"""
_NUMBERS = re.compile(r"[\s|:.]*\d[\d\s|:.]*")
_NOT_INLINE_CODE = "a[href], br, div, p, li, pre, table, h2, h3"
# Code holds only text, in which 2³¹ must not become 231.
_SIGNS = {"sup": ("^", ""), "sub": ("_", ""), "del": ("~~", "~~"), "s": ("~~", "~~")}
_LINES = "div, p, li, tr, .line, .code-line, [data-line]"
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|sourceCode |src-)(\S+)")


def tidy_code(body: Element, styles: Styles) -> None:
    """Makes each block of code a `<pre>` of plain text, without its line numbers."""
    for each in body.select(", ".join(_SIGNS)):
        if each.closest("pre, code") and not each.select_one("a[href]"):
            before, after = _SIGNS[each.tag]
            each.text = before + each.text + after
    for pre in body.select("pre"):
        _tidy_block(pre, styles)
    for block in body.select(f"div{styles.preformatted}, div.fragment:has(> div.line)"):
        if block.select_one("pre, h1, h2, h3, p") is None:
            _tidy_block(block, styles)
    for code in body.select("code, kbd, samp, tt"):
        if inner := code.select_one(_NOT_INLINE_CODE):
            _tidy_inline(code, inner, styles)
    _drop_numbers(body, f"td:is({_GUTTERS}), div:is({_GUTTERS})")


def _tidy_block(pre: Element, styles: Styles) -> None:
    if pre.select_one("h2, h3") and pre.select_one("p"):
        pre.tag = "div"  # It was never closed.
        return
    pre.remove("button, script, style, svg, template, [hidden], .ttc")  # The last is a tooltip.
    if pre.text.lstrip()[:1].isdigit():
        unselectable = f"[style*=user-select], .select-none, {styles.unselectable}"
        _drop_numbers(pre, f"{_LINE_NUMBERS}, {unselectable}")
    for line_break in pre.select("br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(pre.select(_LINES)):
        following = line.next_sibling
        is_ended = isinstance(following, Text) and following.data.startswith("\n")
        if not is_ended and not line.text.endswith("\n"):
            line.append(Text("\n"))
    pre.attrs["data-language"] = _language(pre)
    pre.tag, pre.text = "pre", pre.text


def _drop_numbers(within: Element, selector: str) -> None:
    for number in within.select(selector):
        if _NUMBERS.fullmatch(number.text):
            number.decompose()


def _tidy_inline(code: Element, inner: Element, styles: Styles) -> None:
    """Markdown's inline code holds only text."""
    if inner.tag == "a":
        if inner.text == code.text:
            code.wrap(Element("a", {"href": inner.attr("href")}))
    elif code.select_one("p, li, pre, table, h2, h3"):
        code.tag = "span"  # It was never closed.
    else:
        _tidy_block(code, styles)


def code_block(pre: Element) -> str:
    code = re.sub(r"\A\s*\n", "", seen(pre.text).replace("\r", "").replace("\xa0", " ").rstrip())
    language = pre.attr("data-language") if pre.tag == "pre" else None  # Checked in `_language`.
    return code and fenced(code, language or "")


def _language(pre: Element) -> str:
    element: object = pre.select_one("code") or pre
    for _ in range(5):  # Highlighters name it on the code, or on one of its wrappers.
        if not isinstance(element, Element):
            break
        named = _LANGUAGE.search(element.attr("class") or "")
        name = element.attr("data-language") or element.attr("data-lang") or (named and named[1])
        if name and re.fullmatch(r"[\w+#-]{1,30}", name):
            return "" if name in ("default", "none", "fallback") else name
        element = element.parent
    return ""

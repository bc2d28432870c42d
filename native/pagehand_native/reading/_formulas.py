"""Formulas as TeX, whichever typesetter the page uses."""

import re

from turbohtml import Element, Node, Text

from ._blocks import one_line

_TYPESET = ".katex-display, .katex, mjx-container"
_DELIMITED = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]|\$\$(.{1,2000}?)\$\$", re.S)
_FORMS = {
    "mfrac": r"\frac{%s}{%s}",
    "msup": "%s^{%s}",
    "mover": "%s^{%s}",
    "msub": "%s_{%s}",
    "munder": "%s_{%s}",
    "msubsup": "%s_{%s}^{%s}",
    "munderover": "%s_{%s}^{%s}",
}
_ENCLOSURES = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ", ", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}


def mark_formulas(body: Element, *, has_typesetter: bool) -> None:
    """Leaves a `<math>` for each formula, and nothing of how it is drawn."""
    marked = body.select(".math, .arithmatex")
    pictures = ", img.math, .math > p > img" if marked else ""
    for drawn in body.select(f"{_TYPESET}, script[type^='math/tex']{pictures}"):
        is_block = drawn.matches(".katex-display, [display=true], [type*=display], .math > p > img")
        if math := drawn.select_one("math"):
            drawn.replace_with(_formula(tex_of(math), is_block))
        elif drawn.tag in ("script", "img"):
            drawn.replace_with(_formula(drawn.attr("alt") or drawn.text, is_block))
    # Otherwise a script finds them by their delimiters, once the page has loaded.
    for holder in [body] if has_typesetter else marked:
        for text in [node for node in holder.descendants if isinstance(node, Text)]:
            if _DELIMITED.search(text.data) and not _is_literal(text.parent):
                text.replace_with(*_with_formulas(text.data))


def _is_literal(parent: Node | None) -> bool:
    return parent is None or parent.closest("pre, code, script, style, textarea, math") is not None


def _with_formulas(text: str) -> list[Node]:
    return [
        _formula(piece, position % 4 > 1) if position % 4 else Text(piece)
        for position, piece in enumerate(_DELIMITED.split(text))
        if piece
    ]


def _formula(tex: str, is_block: bool) -> Element:
    return Element("math", {"alttext": tex, "display": "block" if is_block else "inline"})


def tex_of(math: Element) -> str:
    source = math.select_one("annotation[encoding*=tex i]")
    return (source.text if source else math.attr("alttext") or _from_mathml(math)).strip()


def _from_mathml(node: Element) -> str:
    if node.tag.startswith("annotation") or node.tag == "mphantom":
        return ""
    parts = [_from_mathml(child) for child in node.children if isinstance(child, Element)]
    if not parts:
        return one_line(node.text)
    if (form := _FORMS.get(node.tag)) and form.count("%s") == len(parts):
        if node.tag != "mfrac" and len(parts[0]) > 1 and not parts[0].isalnum():
            parts[0] = f"{{{parts[0]}}}"
        return form % tuple(parts)
    if node.tag == "mroot" and len(parts) == 2:
        return rf"\sqrt[{parts[1]}]{{{parts[0]}}}"
    before, between, after = _ENCLOSURES.get(node.tag, ("", " ", ""))
    return before + (between or " ").join(parts).strip() + after

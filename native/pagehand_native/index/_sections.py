"""A page's content as sections of plain text, each with the anchor that leads to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from selectolax.lexbor import LexborNode

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_DEFINITION_LEVEL = 7
_INLINE_TAGS = """a abbr acronym b bdi big cite code del dfn em font i ins kbd mark q ruby s samp
    small span strong sub sup time tt u var wbr"""
_INLINE = frozenset(_INLINE_TAGS.split())
_ONLY_TEXT = frozenset(("p", "code", "em", "cite", "kbd", "tt", "var"))  # Read in one call.
_CALLOUT_HEADINGS = (
    ":is(.note, .tip, .warning, .caution, .important, .admonition) :is(h2, h3, h4, h5, h6)"
)
_LONGEST_HEADING = 200


@dataclass
class Section:
    """Its blocks are paragraphs, table rows and fenced code."""

    level: int = 0
    anchor: str = ""
    heading: str = ""
    parent: "Section | None" = None
    blocks: list[str] = field(default_factory=list)


def sections_of(main: LexborNode, most_blocks: float) -> list[Section]:
    return _Reader(main).read(most_blocks)


def text_of(node: LexborNode) -> str:
    return " ".join(node.text().replace("\u200b", "").split())


class _Reader:
    def __init__(self, main: LexborNode) -> None:
        # A stack of nodes to enter and things to do on leaving them: pages nest without limit.
        self._work: list[LexborNode | Callable[[], None]] = [main]
        self._callouts = {node.mem_id for node in main.css(_CALLOUT_HEADINGS)}
        self._sections = [Section()]
        self._line: list[str] = []
        self._block_count = 0
        self._in_row = False
        self._anchor = ""  # The last one seen, if no text has followed it.

    def read(self, most_blocks: float) -> list[Section]:
        while self._work and self._block_count < most_blocks:
            step = self._work.pop()
            if isinstance(step, LexborNode):
                self._enter(step)
            else:
                step()
        self._end_row()
        self._end_block()
        return self._sections

    def _enter(self, node: LexborNode) -> None:
        tag = node.tag
        if tag == "-text":
            if (text := node.text_content) and (self._line or not text.isspace()):
                self._line.append(text)
            return
        if not node.is_element_node:
            return
        if tag not in _INLINE:
            self._end_block()
            self._work.append(self._end_block)
        if anchor := node.id or (tag == "a" and node.attrs.get("name")):
            self._anchor = anchor

        if tag in _ONLY_TEXT:
            self._line.append(node.text())
        elif tag == "pre":
            self._add_code(node.text())
        elif tag in _HEADINGS and node.mem_id not in self._callouts:
            self._start(_HEADINGS[tag], node.id or self._anchor or _anchor_in(node), text_of(node))
        elif tag == "dt" and (anchor := node.id or _anchor_in(node)):
            self._start_definition(node, anchor)
        else:
            if tag == "dl":
                self._work.append(partial(self._resume, self._sections[-1]))
            elif tag == "tr" and not node.css_first("h1, h2, h3, h4, pre, table"):
                self._in_row = True
                self._work.append(self._end_row)
            elif tag in ("td", "th") and self._in_row and "".join(self._line).strip():
                self._line.append("| ")
            self._work.extend(reversed(list(node.iter(include_text=True))))

    def _start(self, level: int, anchor: str, heading: str) -> None:
        parent = self._sections[-1]
        while parent.parent and parent.level >= level:
            parent = parent.parent
        section = Section(level, anchor or parent.anchor, heading[:_LONGEST_HEADING], parent)
        self._sections.append(section)
        self._anchor = ""
        if len(heading) > _LONGEST_HEADING:  # An unclosed heading swallows the text after it.
            self._line.append(heading)

    def _start_definition(self, term: LexborNode, anchor: str) -> None:
        """API references and option lists give each entry an anchor, but no heading."""
        signature = text_of(term)
        self._start(_DEFINITION_LEVEL, anchor, signature.partition("(")[0].strip())
        if signature != self._sections[-1].heading:
            self._line[:] = [signature]

    def _resume(self, section: Section) -> None:
        """Text after a list of definitions belongs to the section that holds the list."""
        self._end_block()
        if self._sections[-1] is not section and self._sections[-1].level == _DEFINITION_LEVEL:
            self._sections.append(
                Section(section.level, section.anchor, section.heading, section.parent)
            )

    def _add_code(self, code: str) -> None:
        if code.strip():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            self._sections[-1].blocks.append(f"{fence}\n{code.rstrip().lstrip(chr(10))}\n{fence}")
            self._anchor = ""

    def _end_row(self) -> None:
        self._in_row = False

    def _end_block(self) -> None:
        if self._in_row:
            self._line.append(" ")
            self._block_count += 1  # One cell may hold a whole index.
        elif self._line:
            if text := " ".join("".join(self._line).split()):
                self._sections[-1].blocks.append(text)
                self._block_count += 1
                self._anchor = ""
            self._line.clear()


def _anchor_in(node: LexborNode) -> str:
    inner = node.css_first("[id], a[name]")
    return (inner.id or inner.attrs.get("name") or "") if inner else ""

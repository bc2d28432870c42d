"""Sections cut into passages: long enough to answer, short enough to quote and to embed."""

import re
from collections.abc import Iterator

from pagehand._search import Passage

from ._sections import Section

PASSAGE_CHARS = 700


def passages_of(path: str, title: str, sections: list[Section]) -> Iterator[tuple[Passage, str]]:
    """Each passage, with the heading above its own."""
    parents = {id(section.parent) for section in sections}
    headed = set()
    for section in sections:
        context = section.parent.heading if section.parent else ""
        texts = list(_packed([piece for block in section.blocks for piece in _pieces(block)]))
        is_new = (section.anchor, section.heading) not in headed
        headed.add((section.anchor, section.heading))
        if not texts and section.heading and is_new and id(section) not in parents:
            texts = [section.heading]  # Or its words would be lost.
        for text in texts:
            yield Passage(path, title, section.anchor, section.heading, text), context


def _packed(pieces: list[str], separator: str = "\n") -> Iterator[str]:
    """Joins neighbours into runs of about even length, so that no scrap is left at the end."""
    total = sum(map(len, pieces))
    target = total / (total // PASSAGE_CHARS + 1)
    run: list[str] = []
    length = 0
    for piece in pieces:
        if run and length + len(piece) / 2 > target and length > PASSAGE_CHARS / 4:
            yield separator.join(run)
            run, length = [], 0
        run.append(piece)
        length += len(piece) + 1
    if run:
        yield separator.join(run)


def _pieces(block: str) -> list[str]:
    """Code is cut between lines and stays fenced. Prose is cut between sentences."""
    if len(block) <= PASSAGE_CHARS:
        return [block]
    if "\n" in block:
        fence, *lines, _ = block.split("\n")
        return [f"{fence}\n{code}\n{fence}" for code in _packed(_shortened(lines))]
    sentences = re.split(r"(?<=[.!?]) |(?<=[\u3002\uff01\uff1f])", block)
    return list(_packed(_shortened(sentences), " "))


def _shortened(lines: list[str]) -> list[str]:
    """Breaks overlong lines, at a space where there is one."""
    run = rf".{{1,{PASSAGE_CHARS}}}(?: |$)|.{{{PASSAGE_CHARS}}}"
    return [part.rstrip() for line in lines for part in re.findall(run, line) or [""]]

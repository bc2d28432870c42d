"""What only the other pages can tell: which margins are the template's, and the site's name."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from pagehand.indexing import plain_text

from ._blocks import LINK, Block, Place, link_share
from ._content import Content

_NEARLY_ALL = 0.9
_MANY_PAGES = 20
_FEW_PAGES = 3
_MOSTLY_LINKS = 0.6


def settle_places(contents: list[Content]) -> None:
    """For pages in one language. Afterwards no block is a margin, and no menu is left.

    What the content itself repeats stays on every page: five cakes may all contain nuts.
    """
    for content in contents:
        if not content.has_main:
            _mark_what_leads_in(content.blocks)
    doubts = [list(_in_doubt(content)) for content in contents]
    counts = Counter(text for page in doubts for text in {text for _, text, _ in page})
    headings = Counter(
        text for each in contents for text in {b.text for b in each.blocks if b.kind == "heading"}
    )
    everywhere = max(2, _NEARLY_ALL * len(contents))

    def is_shared(block: Block, text: str, is_links: bool) -> bool:
        if block.place is Place.CONTENT:
            return counts[text] >= everywhere
        enough = min(everywhere, _FEW_PAGES if is_links else _MANY_PAGES)
        return block.place is Place.TEMPLATE or counts[text] >= enough

    kept: set[str] = set()
    for content, page in zip(contents, doubts, strict=True):
        dropped = set()
        verdicts = {id(block): is_shared(block, text, is_links) for block, text, is_links in page}
        own_links = {
            id(block) for block, _, is_links in page if is_links and not verdicts[id(block)]
        }
        for caption, first in pairwise(content.blocks):
            if (
                id(first) in own_links
                and caption.place is Place.MARGIN
                and "](" not in caption.text
            ):
                verdicts[id(caption)] = False  # Many pages have it, each above a list of its own.
        for block, text, is_links in page:
            is_template = verdicts[id(block)]
            block.place = Place.TEMPLATE if is_template else Place.CONTENT
            # One copy of the template's own words stays, since they may be the opening hours.
            if is_template and (_is_menu(block, is_links) or text in kept or text in content.title):
                dropped.add(id(block))
            elif is_template:
                kept.add(text)
        emptied = _emptied_headings(content.blocks, dropped)
        dropped |= {id(heading) for heading in emptied if headings[heading.text] >= everywhere}
        content.blocks = [block for block in content.blocks if id(block) not in dropped]


def _emptied_headings(blocks: list[Block], dropped: set[int]) -> Iterator[Block]:
    """Those that lose all that stood below them, as "Links" does above a menu."""
    starts = [n for n, block in enumerate(blocks) if block.kind == "heading"]
    for start, end in pairwise([*starts, len(blocks)]):
        below = blocks[start + 1 : end]
        has_subsection = end < len(blocks) and blocks[end].level > blocks[start].level
        if below and not has_subsection and all(id(block) in dropped for block in below):
            yield blocks[start]


def _mark_what_leads_in(blocks: list[Block]) -> None:
    """With no landmark, what stands above the first heading may be the site's header."""
    first = next((n for n, block in enumerate(blocks) if block.kind == "heading"), 0)
    for block in blocks[:first]:
        links = len(LINK.findall(block.text))
        is_bar = block.kind == "text" and 2 <= links <= 20 and link_share(block.text) > 0.5
        block.place = Place.TEMPLATE if is_bar else Place.MARGIN


def _in_doubt(content: Content) -> Iterator[tuple[Block, str, bool]]:
    """Each such block, its text, and whether that is mostly links."""
    for block in content.blocks:
        if block.place is not Place.CONTENT:
            yield block, plain_text(block.text), link_share(block.text) > _MOSTLY_LINKS
        elif not content.has_main and _may_be_navigation(block):
            yield block, plain_text(block.text), True


def _may_be_navigation(block: Block) -> bool:
    """A logo, a menu's item or a bar. One link in a paragraph may be a fact: "Gluten free"."""
    if link_share(block.text) < 1:
        return False
    return bool(block.level == 1 or block.marker or len(LINK.findall(block.text)) > 1)


def _is_menu(block: Block, is_links: bool) -> bool:
    return is_links and not re.search(r"\]\((mailto|tel):", block.text)


def titles_of(contents: list[Content]) -> list[str]:
    pieces = [re.split(r"( [-|\u2013\u2014\u00b7\u00bb] )", _title(each)) for each in contents]
    counts = Counter(piece for title in pieces for piece in {title[0], title[-1]})

    def without_site_name(title: list[str]) -> str:
        for end, rest in ((-1, title[:-2]), (0, title[2:])):
            if rest and counts[title[end]] > max(1, len(contents) / 2):
                return "".join(rest)
        return "".join(title)

    return [without_site_name(title) for title in pieces]


def _title(content: Content) -> str:
    """The first heading, unless `<title>` shows that to be the site's name, or something else."""
    headings = (
        plain_text(block.text)
        for block in content.blocks
        if block.kind == "heading" and block.level == 1 and block.place is Place.CONTENT
    )
    heading = next(headings, "")
    is_title = content.has_main or content.title.startswith(heading) or not content.title
    return heading if heading and is_title else content.title

"""The stretch of a passage that is worth quoting."""

import re
from collections.abc import Sequence

from ._query import Term
from ._rank import places
from ._words import fold

_LEAD_IN_CHARS = 200
_EXCERPT_CHARS = 600


def blocks_of(text: str) -> list[str]:
    """A passage's blocks: a line of prose, or code in a fence that nothing inside it can close."""
    code = r"(`{3,})\n(?:(?!.*\1).*\n)+\1$"
    return [match[0] for match in re.finditer(rf"(?m)^(?:{code}|.+)", text.replace("\r", ""))]


def excerpt(text: str, terms: Sequence[Term]) -> str:
    """Whole blocks, from the one that matches best or from a short lead-in to it."""
    blocks = blocks_of(text)
    if len(text) <= _EXCERPT_CHARS or not blocks:
        return text
    scores = [sum(t.rarity for t in terms if places(t, folded)) for folded in map(fold, blocks)]
    start = end = scores.index(max(scores))
    if start and len(blocks[start - 1]) <= _LEAD_IN_CHARS:
        start -= 1
    while end + 1 < len(blocks) and sum(map(len, blocks[start : end + 2])) <= _EXCERPT_CHARS:
        end += 1
    return "\n".join(blocks[start : end + 1])

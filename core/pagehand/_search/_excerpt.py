"""The stretch of a passage that is worth quoting."""

import re
from collections.abc import Sequence

from ._markdown import blocks_of, outdented, plain_text
from ._query import Term
from ._rank import places
from ._words import fold

_LEAD_IN_CHARS = 200
_EXCERPT_CHARS = 600
_LABEL = r"\s*\*\*[^*]+\*\*"


def excerpt(markdown: str, terms: Sequence[Term]) -> str:
    """Whole blocks, from the one that matches best or from a short lead-in to it."""
    blocks = blocks_of(markdown)
    texts = [fold(plain_text(block)) for block in blocks]
    if sum(map(len, texts)) <= _EXCERPT_CHARS:
        return markdown
    scores = [sum(term.rarity for term in terms if places(term, text)) for text in texts]
    start = end = scores.index(max(scores))
    # A command that is quoted without its tab's label would pass for everyone's.
    labels = [n for n, block in enumerate(blocks[: start + 1]) if re.fullmatch(_LABEL, block)]
    if labels:
        start = labels[-1]
    elif start and len(texts[start - 1]) <= _LEAD_IN_CHARS:
        start -= 1
    while end + 1 < len(blocks) and (
        end in labels or sum(map(len, texts[start : end + 2])) <= _EXCERPT_CHARS
    ):
        end += 1
    return outdented("\n\n".join(blocks[start : end + 1]))

"""The stretch of a passage that is worth quoting."""

import re
from collections.abc import Sequence

from ._markdown import blocks_of, outdented, plain_text
from ._query import Term
from ._rank import places
from ._words import fold, is_unspaced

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


def matched_words(text: str, terms: Sequence[Term]) -> tuple[str, ...]:
    """As the text spells them, for a page to mark. Those of the rarest term come first."""
    words = {word: fold(word) for word in re.findall(r"\w+", text)}
    found: list[str] = []
    for term in sorted(terms, key=lambda term: -term.rarity):
        if term.stem and not term.slight:
            having = [word for word, folded in words.items() if places(term, folded)]
            found += [term.word] if having and is_unspaced(term.word) else having
    return tuple(dict.fromkeys(found))

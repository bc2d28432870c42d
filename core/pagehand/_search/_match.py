"""A question against one choice of a site's editions, and which choice to answer from."""

import asyncio
import math
from dataclasses import dataclass

from ._editions import Audience
from ._index import Index, Selection
from ._meaning import Meaning
from ._query import Term, language_of, terms_of
from ._topic import GOOD, WEAK, confidence

# Versions are much alike, and chance must not take a reader out of their own.
_CLEARLY_BETTER = 1.5
# Only English has its filler words listed, so other questions seem to match less than they do.
_OTHER_LANGUAGES = 2


@dataclass
class Match:
    question: str
    selection: Selection
    terms: list[Term]
    nearest: dict[int, float]
    confidence: float

    @property
    def is_weak(self) -> bool:
        return self.confidence < GOOD


async def best_match(
    question: str, reader: Audience, index: Index, meaning: Meaning | None
) -> Match | None:
    """In the reader's own editions, unless only another has an answer. None if it is off topic."""
    wanted, question = reader.asking(question, index.editions)
    is_latin = sum(map(str.isascii, question)) > 0.7 * len(question)
    is_english = is_latin and language_of(question, index) == "en"  # All that the encoder reads.

    async def nearest_in(selection: Selection) -> dict[int, float]:
        if meaning is None or not is_english or not any(map(str.isalnum, question)):
            return {}
        return await meaning.nearest(question, index.name, selection.passages)

    best, bar = None, -math.inf
    words = asyncio.ensure_future(terms_of(question, index))
    try:
        for editions in wanted.choices(index.editions):
            selection = Selection(index, editions)
            found, nearest = await asyncio.gather(words, nearest_in(selection))
            terms = [term.within(selection) for term in found]
            cosine = max(nearest.values(), default=None)
            by_words, level = confidence(question, terms, selection.passage_count, cosine)
            level += 0 if is_english else _OTHER_LANGUAGES
            # Editions are compared by words, which all of them have.
            if by_words >= bar and level >= (GOOD if best else WEAK):
                best = Match(question, selection, terms, nearest, level)
            bar = by_words + _CLEARLY_BETTER if bar == -math.inf else bar
            if best and (not best.is_weak or wanted != reader):
                break
    finally:
        words.cancel()
    return best

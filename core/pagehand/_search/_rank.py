"""Which passages answer a question: BM25 of the passage, plus that of its whole page."""

import asyncio
import heapq
import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from ._index import Index, Passage
from ._query import Term, rarity
from ._words import fold, is_unspaced

MOST_RESULTS = 10
WEIGHT_OF_ONE_USE = 4  # Weights are stored as whole numbers.

_SATURATION = 1.2 * WEIGHT_OF_ONE_USE
_PAGE_SHARE = 1.0
_LABEL_SHARE = 0.3
_PHRASE_SHARE = 0.25
_DEMOTED = 0.5
_SECOND_PASSAGE = 0.85
_FUSION_DAMPING = 10

_ASKS_FOR_RELEASES = (
    r"what.{0,4} (new|changed)|new in|change ?log|release notes|changes in|(latest|last) (release|"
    r"version)|(which|what) (release|version)|\b(in|to|version|release|since) v?\d+\.\d+"
)
_ASKS_FOR_LISTINGS = r"\b(table of contents|site ?map|index (of|page)|list of all)\b|^\W*index\W*$"


class Ranked(NamedTuple):
    score: float
    number: int
    passage: Passage


async def by_words(question: str, terms: list[Term], index: Index) -> list[Ranked]:
    """The best passages, at most two a page."""
    passages: dict[int, float] = defaultdict(float)
    pages: dict[int, float] = defaultdict(float)
    for term in terms:
        worth = term.weight * term.rarity
        for number, weight in term.passages.items():
            passages[number] += worth * weight / (weight + _SATURATION)
        for page, score in _page_scores(term, index).items():
            pages[page] += score
    demoted = demoted_pages(question, index)
    scores = {}
    for number, score in passages.items():
        page = index.page_of(number)
        scores[number] = (score + pages[page]) * (_DEMOTED if page in demoted else 1)

    # The index has no positions, so word order counts only among those fetched for showing.
    shortlist = two_a_page(scores, index, MOST_RESULTS + 4)
    texts = await asyncio.gather(*map(index.passage, shortlist))
    ranked = []
    for (number, score), passage in zip(shortlist.items(), texts, strict=True):
        share = _DEMOTED if index.page_of(number) in demoted else 1
        ranked.append(Ranked(score + share * _phrase_score(terms, passage), number, passage))
    return sorted(ranked, reverse=True)


def _page_scores(term: Term, index: Index) -> dict[int, float]:
    uses: dict[int, float] = defaultdict(float)
    for number, weight in term.passages.items():
        uses[index.page_of(number)] += weight
    page_count = len(index.meta["page_starts"]) - 1
    usual_length = index.passage_count / page_count
    unlisted = term.passage_count / max(len(term.passages), 1)
    worth = term.weight * rarity(min(round(len(uses) * unlisted), page_count), page_count)
    scores: dict[int, float] = defaultdict(float)
    for page, weight in uses.items():
        length = 0.25 + 0.75 * len(index.passages_of(page)) / usual_length
        scores[page] = _PAGE_SHARE * worth * weight / (weight + _SATURATION * length)
    for page, weight in term.pages.items():
        scores[page] += _LABEL_SHARE * term.weight * term.rarity * weight / (weight + _SATURATION)
    return scores


def _phrase_score(terms: list[Term], passage: Passage) -> float:
    """Rewards neighbours in the question that are near each other in the passage too."""
    text = fold(f"{passage.heading} {passage.text}")
    typed = [term for term in terms if term.whole and term.stem]
    score = 0.0
    for first, second in pairwise(typed):
        ends = [at + len(first.stem) for at in places(first, text)]
        if any(-2 <= start - end <= 16 for start in places(second, text) for end in ends):
            score += _PHRASE_SHARE * min(t.rarity * t.weight for t in (first, second))
    return score


def places(term: Term, folded: str) -> list[int]:
    """Where a word starts with the term. A stem's last letter may not be the word's: copi, copy."""
    start = term.stem if term.word.startswith(term.stem) else term.stem[:-1] or term.stem
    anywhere = is_unspaced(start)
    found = []
    at = folded.find(start) if start else -1
    while at >= 0:
        if anywhere or not folded[at - 1 : at].isalpha():
            found.append(at)
        at = folded.find(start, at + 1)
    return found


def demoted_pages(question: str, index: Index) -> set[int]:
    """Listings and release notes mention everything, and explain little."""
    demoted = set()
    if not re.search(_ASKS_FOR_LISTINGS, question, re.IGNORECASE):
        demoted.update(index.meta["listings"])
    if not re.search(_ASKS_FOR_RELEASES, question, re.IGNORECASE):
        demoted.update(index.meta["release_notes"])
    return demoted


def two_a_page(scores: dict[int, float], index: Index, count: int) -> dict[int, float]:
    """The best passages, best first. A page's second has to be nearly as good as its first."""
    taken: dict[int, int] = defaultdict(int)
    kept = {}
    for number in sorted(scores, key=scores.__getitem__, reverse=True):
        page = index.page_of(number)
        taken[page] += 1
        if taken[page] <= 2:
            kept[number] = scores[number] * (_SECOND_PASSAGE if taken[page] == 2 else 1)
        if len(taken) > count:
            break
    return {number: kept[number] for number in heapq.nlargest(count, kept, key=kept.__getitem__)}

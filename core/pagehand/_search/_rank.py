"""Which passages answer a question: BM25 of the passage, plus that of its whole page."""

import asyncio
import heapq
import re
from collections import defaultdict
from itertools import pairwise

from ._index import WEIGHT_OF_ONE_USE, Index, Passage
from ._markdown import plain_text
from ._query import Term, rarity
from ._words import fold, is_unspaced

_SATURATION = WEIGHT_OF_ONE_USE
_LABEL_SHARE = 0.5
_NAME_SHARE = 0.5
_PHRASE_SHARE = 0.25
_PHRASE_GAP_CHARS = 16
_DEMOTED = 0.5
_SECOND_PASSAGE = 0.85
_WORTH_SHOWING = 0.25  # of the best score
_MEANING_SHARE = 1.25

_ASKS_FOR_RELEASES = (
    r"what.{0,4} (new|changed)|new (in|features)|change ?log|release notes|breaking changes"
    r"|(latest|last|which|what) (release|version)"
    r"|\b(in|version|release|since) (\w+ )?v?\d+\.\d|\d\.\d+ (release|changes)"
)
_ASKS_FOR_LISTINGS = r"\b(table of contents|site ?map|index (of|page)|list of all)\b|^\W*index\W*$"


async def rank(
    question: str, terms: list[Term], nearest: dict[int, float], index: Index, count: int
) -> list[Passage]:
    """The best passages, at most two a page. `nearest` has cosines, if there is an encoder."""
    demoted = _demoted_pages(question, index)

    def prior(number: int) -> float:
        return _DEMOTED if index.page_of[number] in demoted else 1

    scores = _word_scores(terms, index)
    if nearest:
        scores = _with_meaning(scores, nearest, index)
    # A heading that is the question, word for word, is about it, whatever the rest of its page is.
    named, best = await index.sections_named(question), max(scores.values(), default=1)
    scores |= {number: scores.get(number, 0) + _NAME_SHARE * best for number in named}
    scores = {number: score * prior(number) for number, score in scores.items()}

    # The index has no positions, so word order counts only among those fetched for showing.
    shortlist = _two_a_page(scores, index, count + count // 3)
    fetched = await asyncio.gather(*map(index.passage, shortlist))
    passages = dict(zip(shortlist, fetched, strict=True))
    for number, passage in passages.items():
        shortlist[number] += prior(number) * _phrase_score(terms, passage)
    floor = _WORTH_SHOWING * max(shortlist.values(), default=0)
    return [passages[n] for n in _best(shortlist, count) if shortlist[n] >= floor]


def _word_scores(terms: list[Term], index: Index) -> dict[int, float]:
    passages: dict[int, float] = defaultdict(float)
    pages: dict[int, float] = defaultdict(float)
    for term in terms:
        worth = term.importance * term.rarity
        for number, weight in term.passages.items():
            passages[number] += worth * weight / (weight + _SATURATION)
        for page, score in _page_scores(term, index).items():
            pages[page] += score
    for page in pages.keys() - {index.page_of[number] for number in passages}:
        passages[index.passages_of(page).start] = 0  # Found only by its path, or by links to it.
    return {number: score + pages[index.page_of[number]] for number, score in passages.items()}


def _with_meaning(
    scores: dict[int, float], nearest: dict[int, float], index: Index
) -> dict[int, float]:
    """Adds closeness in meaning, on the words' scale. Half of it is the page's, as with words."""
    scale = max(scores.values(), default=0) or 1
    floor = min(nearest.values())
    unit = _MEANING_SHARE * scale / (max(nearest.values()) - floor or 1) / 2
    pages: dict[int, float] = defaultdict(float)
    for number, cosine in nearest.items():
        page = index.page_of[number]
        pages[page] = max(pages[page], cosine - floor)
    return {
        number: scores.get(number, 0)
        + unit * (nearest.get(number, floor) - floor + pages[index.page_of[number]])
        for number in scores | nearest
    }


def _page_scores(term: Term, index: Index) -> dict[int, float]:
    usual_length = index.passage_count / index.page_count
    worth = term.importance * rarity(len(term.pages), index.page_count)
    scores: dict[int, float] = defaultdict(float)
    for page, weight in term.pages.items():
        length = 0.25 + 0.75 * len(index.passages_of(page)) / usual_length
        scores[page] = worth * weight / (weight + _SATURATION * length)
    worth = _LABEL_SHARE * term.importance * term.rarity
    for page, weight in term.labels.items():
        scores[page] += worth * weight / (weight + _SATURATION)
    return scores


def _phrase_score(terms: list[Term], passage: Passage) -> float:
    """Rewards neighbours in the question that are near each other in the passage too."""
    text = fold(f"{passage.heading} {plain_text(passage.text)}")
    typed = [(term, places(term, text)) for term in terms if term.whole and term.stem]
    score = 0.0
    for (first, firsts), (second, seconds) in pairwise(typed):
        reach = len(first.stem) + _PHRASE_GAP_CHARS
        if any(0 < later - at <= reach for at in firsts for later in seconds):
            score += _PHRASE_SHARE * min(t.rarity * t.importance for t in (first, second))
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


def _demoted_pages(question: str, index: Index) -> set[int]:
    """Listings and release notes mention everything, and explain little."""
    demoted = set()
    if not re.search(_ASKS_FOR_LISTINGS, question, re.IGNORECASE):
        demoted.update(index.meta["listings"])
    if not re.search(_ASKS_FOR_RELEASES, question, re.IGNORECASE):
        demoted.update(index.meta["release_notes"])
    return demoted


def _two_a_page(scores: dict[int, float], index: Index, count: int) -> dict[int, float]:
    """The best passages, best first. A page's second has to be nearly as good as its first."""
    taken: dict[int, int] = defaultdict(int)
    kept = {}
    for number in sorted(scores, key=scores.__getitem__, reverse=True):
        page = index.page_of[number]
        taken[page] += 1
        if taken[page] <= 2:
            kept[number] = scores[number] * (_SECOND_PASSAGE if taken[page] == 2 else 1)
        if len(taken) > count:
            break
    return {number: kept[number] for number in _best(kept, count)}


def _best(scores: dict[int, float], count: int) -> list[int]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)

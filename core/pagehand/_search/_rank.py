"""Which passages answer a question: first how likely each page is, then which part of it.

Scores are log-odds. Their weights were fitted to the tuning sites of bench/search.py.
"""

import asyncio
import heapq
import math
import re
from collections import defaultdict
from itertools import chain, pairwise, repeat

from ._index import TITLE_WEIGHT, WEIGHT_OF_ONE_USE, Passage
from ._markdown import plain_text
from ._match import Match
from ._query import Term, rarity
from ._question import names_in
from ._topic import COSINE_OF_EVERY_WORD, has_every_word
from ._words import fold, is_unspaced

_SATURATION = WEIGHT_OF_ONE_USE
_WORDS_ALONE, _WORDS_BESIDE_MEANING = 16, 9
# Each as a share of what a page's own text can earn.
_LABEL_SHARE, _PASSAGE_SHARE, _COVERAGE_SHARE, _PHRASE_SHARE = 0.3, 0.25, 0.15, 0.1
_NEAREST_PASSAGE, _NEAR_PASSAGES = 5, 0.9
_COSINE_OF_CHANCE, _COSINE_OF_AN_ANSWER, _COSINE_SPREAD = 0.25, 0.5, 0.05
_OWN_HEADING = 0.5
_WELL_LINKED = 0.5
_DEMOTED = 2.5
_MENTIONED = 3  # for a section whose name is in the question, and more if that is all it asks
_SECOND_PASSAGE = 4
_PASSAGES_OF_THE_BEST = (8, 3, 2, 2)  # pages
_WORTH_SHOWING = 9  # below the best
_PHRASE_GAP_CHARS = 16

_ASKS_FOR_RELEASES = (
    r"what.{0,4} (new|changed)|new (in|features)|change ?log|release notes|breaking changes"
    r"|(latest|last|which|what) (release|version)"
    r"|\b(in|version|release|since) (\w+ )?v?\d+\.\d|\d\.\d+ (release|changes)"
)
_ASKS_FOR_LISTINGS = r"\b(table of contents|site ?map|index (of|page)|list of all)\b|^\W*index\W*$"

Scores = dict[int, float]


async def rank(match: Match, count: int) -> list[tuple[int, Passage]]:
    """The best passages and their numbers: at most two a page, and none a copy of another."""
    index, terms = match.selection.index, match.terms
    # Words count as a share of what the question's words could earn, however many those are.
    counted = [term for term in terms if term.stem or (term.whole and term.word.isalpha())]
    possible = sum(term.importance * term.rarity for term in counted) or 1
    unit = (_WORDS_BESIDE_MEANING if match.nearest else _WORDS_ALONE) / possible
    passages = _passage_scores(terms, unit, possible)
    named = await _named(match)
    for number, bonus in named.items():
        passages[number] += bonus
    floor = min(match.nearest.values(), default=0)
    # A passage with none of the words must be nearer, the better others have them.
    least = COSINE_OF_EVERY_WORD if has_every_word(terms) else _COSINE_OF_CHANCE * bool(passages)
    for number, cosine in match.nearest.items():
        if cosine >= least or number in passages:
            passages[number] += _NEAREST_PASSAGE * (cosine - floor)

    # The index has no positions or headings, so those count only among the passages fetched.
    shortlist = _shortlist(passages, _page_scores(match, unit), match, count)
    numbers = [number for _, own in shortlist for number in own]
    texts = dict(zip(numbers, await asyncio.gather(*map(index.passage, numbers)), strict=True))
    scores = {}
    for page_score, own in shortlist:
        fits = {n: passages[n] + _fit(texts[n], terms, unit, possible) for n in own}
        if _asks_for_the_page(terms, index.page_of[own[0]]):
            fits[own[0]] = max(fits.values()) + 0.01
        first, *rest = _best(fits, len(fits))
        scores[first] = page_score + fits[first]
        rest.sort(key=lambda number: texts[number].heading == texts[first].heading)
        for second in rest[:1]:
            scores[second] = scores[first] - 3 * (fits[first] - fits[second]) - _SECOND_PASSAGE

    floor = max(scores.values(), default=0) - max(named.values(), default=0) - _WORTH_SHOWING
    distinct: dict[object, int] = {}
    for number in _best(scores, len(scores)):
        if scores[number] >= floor:
            distinct.setdefault(_identity(texts[number]), number)
    return [(number, texts[number]) for number in distinct.values()][:count]


def _passage_scores(terms: list[Term], unit: float, possible: float) -> Scores:
    """BM25, and more for having much of the question at once."""
    scores: Scores = defaultdict(float)
    covered: Scores = defaultdict(float)
    for term in terms:
        worth = term.importance * term.rarity
        most = unit * _PASSAGE_SHARE * worth
        for number, weight in term.passages.items():
            scores[number] += most * weight / (weight + _SATURATION)
            covered[number] += worth
    most = unit * _COVERAGE_SHARE / possible
    for number, worth in covered.items():
        scores[number] += most * worth * worth
    return scores


async def _named(match: Match) -> Scores:
    names = names_in(match.question)
    found = await asyncio.gather(*map(match.selection.index.sections_named, names))
    bonuses: Scores = defaultdict(float)
    for emphasis, numbers in zip(names.values(), found, strict=True):
        for number in filter(match.selection.__contains__, numbers):
            bonuses[number] = max(bonuses[number], _MENTIONED * emphasis)
    return bonuses


def _page_scores(match: Match, unit: float) -> Scores:
    """BM25 of the whole page and of what it is called, and how much of it is near in meaning."""
    selection, index = match.selection, match.selection.index
    usual_length = selection.passage_count / selection.page_count
    scores: Scores = defaultdict(float)
    for term in match.terms:
        worth = unit * term.importance * rarity(len(term.pages), selection.page_count)
        for page, weight in term.pages.items():
            length = 0.25 + 0.75 * len(index.passages_of(page)) / usual_length
            scores[page] += worth * weight / (weight + _SATURATION * length)
        worth = unit * _LABEL_SHARE * term.importance * term.rarity
        for page, weight in term.labels.items():
            scores[page] += worth * weight / (weight + _SATURATION)
    # Where nothing is near, the nearest are noise, and must not outweigh an exact word.
    best = max(_COSINE_OF_AN_ANSWER, 0, *match.nearest.values())
    nearness: Scores = defaultdict(float)
    for number, cosine in match.nearest.items():
        nearness[index.page_of[number]] += math.exp((cosine - best) / _COSINE_SPREAD)
    for page, near in nearness.items():
        scores[page] += _NEAR_PASSAGES * math.log1p(50 * near)
    return scores


def _shortlist(
    passages: Scores, pages: Scores, match: Match, count: int
) -> list[tuple[float, list[int]]]:
    """The best pages' scores, each with its best passages. Each page costs a fetch or two."""
    index = match.selection.index
    page_of = index.page_of
    # Of the numbers with one page, the last to be written stays, which is the best.
    tops = {page_of[n]: passages[n] for n in sorted(passages, key=passages.__getitem__)}
    demoted, totals = _demoted_pages(match), {}
    for page in tops.keys() | {page for term in match.terms for page in term.labels}:
        linked = math.log((1 + index.meta["link_counts"][page]) / len(index.passages_of(page)))
        pages[page] += _WELL_LINKED * linked - _DEMOTED * (page in demoted)
        totals[page] = pages[page] + tops.get(page, 0)
    shortlist = []
    for page, size in zip(
        _best(totals, count), chain(_PASSAGES_OF_THE_BEST, repeat(1)), strict=False
    ):
        own = index.passages_of(page)
        numbers = _best({n: passages[n] for n in own if n in passages}, size)
        if not numbers or _asks_for_the_page(match.terms, page):
            numbers = list(dict.fromkeys([own.start, *numbers[:1]]))
        shortlist.append((pages[page], numbers))
    return shortlist


def _asks_for_the_page(terms: list[Term], page: int) -> bool:
    return len(terms) == 1 and terms[0].labels.get(page, 0) >= TITLE_WEIGHT


def _fit(passage: Passage, terms: list[Term], unit: float, possible: float) -> float:
    """For a heading with the question's words, and for neighbours there that are near here too."""
    heading = fold(passage.heading)
    in_heading = sum(term.importance * term.rarity for term in terms if places(term, heading))
    score = _OWN_HEADING * (in_heading / possible if passage.heading != passage.title else -0.5)
    text = f"{heading} {fold(plain_text(passage.text))}"
    typed = [(term, places(term, text)) for term in terms if term.whole and term.stem]
    for (first, firsts), (second, seconds) in pairwise(typed):
        reach = len(first.stem) + _PHRASE_GAP_CHARS
        if any(0 < later - at <= reach for at in firsts for later in seconds):
            score += unit * _PHRASE_SHARE * min(t.rarity * t.importance for t in (first, second))
    return score


def places(term: Term, folded: str) -> list[int]:
    """Where a word starts with the term. A stem's last letter may not be the word's: copi, copy."""
    start = term.stem if term.word.startswith(term.stem) else term.stem[:-1] or term.stem
    anywhere = term.inside or is_unspaced(start)
    found = []
    at = folded.find(start) if start else -1
    while at >= 0:
        if anywhere or not folded[at - 1 : at].isalpha():
            found.append(at)
        at = folded.find(start, at + 1)
    return found


def _demoted_pages(match: Match) -> set[int]:
    """Listings and release notes mention everything, and explain little."""
    meta, demoted = match.selection.index.meta, set()
    if not re.search(_ASKS_FOR_LISTINGS, match.question, re.IGNORECASE):
        demoted.update(meta["listings"])
    if not re.search(_ASKS_FOR_RELEASES, match.question, re.IGNORECASE):
        demoted.update(meta["release_notes"])
    return demoted


def _identity(passage: Passage) -> object:
    """A short text says something else on another page: five cakes may all contain nuts."""
    text = plain_text(passage.text)
    return text if len(text) > 300 else (passage.title, passage.heading, text)


def _best(scores: Scores, count: int) -> list[int]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)

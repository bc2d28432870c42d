"""A question as the terms that the site has for it."""

import asyncio
import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from ._index import WEIGHT_OF_ONE_USE, Index, Selection, StemEntry
from ._question import keywords_in, symbols_in
from ._spelling import compounds, other_form, respelled
from ._words import fold, is_fragment, is_unspaced, symbol_key, tokens

MOST_TERMS = 32
_MOST_GUESSES = 6
_FEW_PASSAGES = 10
_COMPOUNDING = {"da", "de", "fi", "hu", "nb", "nl", "no", "sv"}
_DOUBTFUL = 0.55
_USES_OF_A_SUBJECT = 6


@dataclass(slots=True, eq=False)
class Term:
    """A word of the question. It has no stem if the site has nothing like it."""

    word: str
    whole: bool  # as typed, and not a part of an identifier
    slight: bool = False  # a filler, or less than a word
    stem: str = ""
    guessed: bool = False
    inside: bool = False  # of the site's longer words
    entries: Sequence[StemEntry] = ()
    rarity: float = 0
    # The stem's weight in each passage, in each page's text, and in what each page is called.
    passages: dict[int, int] = field(default_factory=dict)
    pages: dict[int, int] = field(default_factory=dict)
    labels: dict[int, int] = field(default_factory=dict)

    @property
    def focus(self) -> float:
        """From 0 to 1. Pages repeat the words that they are about, and use others in passing."""
        return min(self.uses / len(self.pages) / _USES_OF_A_SUBJECT, 1) if self.pages else 1

    @property
    def uses(self) -> float:
        return sum(self.pages.values()) / WEIGHT_OF_ONE_USE

    @property
    def importance(self) -> float:
        doubts = (not self.whole) + self.slight + self.guessed / 2
        return math.sqrt(self.focus) * math.pow(_DOUBTFUL, doubts)

    def within(self, selection: Selection) -> "Term":
        """With its weights in these pages. It has no stem if none of them has it."""
        term = replace(self, passages={}, pages={}, labels={})
        for entry in self.entries:
            term.passages |= _unpacked(*entry[:2], selection.passages)
            term.labels |= _unpacked(*entry[2:], selection.pages)
        page_of, pages = selection.index.page_of, term.pages
        for number, weight in term.passages.items():
            page = page_of[number]
            pages[page] = pages.get(page, 0) + weight
        term.rarity = rarity(len(term.passages), selection.passage_count)
        term.stem = self.stem if term.passages or term.labels else ""
        return term


def language_of(question: str, index: Index) -> str:
    """The one that has most of its words as stop words. English, if none has more."""
    words = {fold(word) for word, *_ in tokens(question)}
    lists = index.meta["stop_words"]
    return max(lists, key=lambda language: len(words.intersection(lists[language])))


async def terms_of(question: str, index: Index) -> list[Term]:
    typed = [[fold(form) for form in forms] for forms in tokens(question)]
    wanted: dict[str, Term] = {}
    for word, *parts in typed:
        slight = word in index.meta["filler_words"] or is_fragment(word)
        wanted[word] = Term(word, whole=True, slight=slight)
        for part in parts:
            wanted.setdefault(part, Term(part, whole=False))
    lists = index.meta["stop_words"]
    stop_words = {*lists["en"], *lists[language_of(question, index)]}
    terms = [Term(symbol_key(symbol), whole=True) for symbol in symbols_in(question)]
    small = stop_words - keywords_in(question)
    terms += [term for term in wanted.values() if term.word not in small]
    if not terms and len(typed) <= 2:  # Not a sentence but a keyword, such as `with` or `not in`.
        terms = list(wanted.values())
    if len(terms) > MOST_TERMS:  # A pasted log says most at its two ends.
        terms = terms[: MOST_TERMS // 4] + terms[-MOST_TERMS * 3 // 4 :]

    await asyncio.gather(*(_resolve(term, [term.word], index) for term in terms))
    terms = [term for term in terms if term.stem or term.word not in stop_words]
    unknown = [term for term in terms if term.whole and not term.stem and term.word.isalpha()]
    rare = [term for term in terms if term.stem and _may_be_in_compounds(term, index)]
    await asyncio.gather(
        *(_guess(term, index) for term in unknown[:_MOST_GUESSES]),
        *(_add_compounds(term, index) for term in rare[:_MOST_GUESSES]),
    )
    distinct: dict[str, Term] = {}
    for term in terms:
        distinct.setdefault(term.stem or term.word, term)
    return list(distinct.values())


async def _resolve(term: Term, words: list[str], index: Index) -> None:
    if found := list(filter(None, await asyncio.gather(*map(index.stem, words)))):
        term.stem, term.entries = found[0][0], [entry for _, entry in found]


async def _guess(term: Term, index: Index) -> None:
    for guess in () if is_unspaced(term.word) else (other_form, respelled, compounds):
        if words := await guess(term.word, index):
            await _resolve(term, words, index)
            term.guessed, term.inside = True, guess is compounds and len(words[0]) > len(term.word)
            term.stem = term.word if term.inside else term.stem
            return


def _may_be_in_compounds(term: Term, index: Index) -> bool:
    """Looking costs the site's whole vocabulary, so a word that it often has alone is left."""
    is_rare = len(term.entries[0].passage_gaps) < _FEW_PASSAGES
    joins_words = not _COMPOUNDING.isdisjoint(index.meta["stop_words"])
    return joins_words and is_rare and term.whole and len(term.word) > 5


async def _add_compounds(term: Term, index: Index) -> None:
    longer = [word for word in await compounds(term.stem, index) if term.stem in word]
    found = filter(None, await asyncio.gather(*map(index.stem, longer)))
    term.entries, term.inside = [*(entry for _, entry in found), *term.entries], True


def _unpacked(gaps: list[int], weights: list[int], wanted: Sequence[range]) -> dict[int, int]:
    numbers, found = list(accumulate(gaps)), dict[int, int]()
    for each in wanted:
        start, end = bisect_left(numbers, each.start), bisect_left(numbers, each.stop)
        found.update(zip(numbers[start:end], weights[start:end], strict=True))
    return found


def rarity(count: int, total: int) -> float:
    """BM25's inverse frequency."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))

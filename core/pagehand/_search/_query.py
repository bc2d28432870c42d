"""A question as the terms that the site has for it."""

import asyncio
import math
from dataclasses import dataclass, field
from itertools import accumulate, chain

from ._index import WEIGHT_OF_ONE_USE, Entry, Index
from ._words import fold, is_fragment, is_unspaced, tokens

MOST_TERMS = 32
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
    passage_count: int = 0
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


async def terms_of(question: str, index: Index) -> list[Term]:
    typed = [[fold(form) for form in forms] for forms in tokens(question)]
    wanted: dict[str, Term] = {}
    for word, *parts in typed:
        slight = word in index.meta["filler_words"] or is_fragment(word)
        wanted[word] = Term(word, whole=True, slight=slight)
        for part in parts:
            wanted.setdefault(part, Term(part, whole=False))
    # The question's language is the one that has most of its words as stop words.
    lists = index.meta["stop_words"]
    likeliest = max(lists.values(), key=lambda listed: len(wanted.keys() & listed))
    stop_words = {*lists["en"], *likeliest}
    terms = [term for term in wanted.values() if term.word not in stop_words]
    if not terms and len(typed) <= 2:  # Not a sentence but a keyword, such as `with` or `not in`.
        terms = list(wanted.values())
    if len(terms) > MOST_TERMS:  # A pasted traceback says most at its two ends.
        terms = terms[: MOST_TERMS // 4] + terms[-MOST_TERMS * 3 // 4 :]
    await asyncio.gather(*(_resolve(term, index) for term in terms))
    distinct: dict[str, Term] = {}
    for term in terms:
        distinct.setdefault(term.stem or term.word, term)
    return list(distinct.values())


async def _resolve(term: Term, index: Index) -> None:
    found = await index.stem(term.word)
    if found is None and term.whole and term.word.isalpha() and not is_unspaced(term.word):
        found = await _other_form(term.word, index) or await _respelled(term.word, index)
        term.guessed = found is not None
    if found:
        term.stem, entry = found
        term.passage_count = len(entry.passage_gaps)
        term.passages = _unpacked(entry.passage_gaps, entry.passage_weights)
        term.labels = _unpacked(entry.label_gaps, entry.label_weights)
        for number, weight in term.passages.items():
            page = index.page_of[number]
            term.pages[page] = term.pages.get(page, 0) + weight
    term.rarity = rarity(term.passage_count, index.passage_count)


def _unpacked(gaps: list[int], weights: list[int]) -> dict[int, int]:
    return dict(zip(accumulate(gaps), weights, strict=True))


def rarity(count: int, total: int) -> float:
    """BM25's inverse frequency."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


async def _other_form(word: str, index: Index) -> tuple[str, Entry] | None:
    """A form that the site lacks mostly starts with a stem that it has: no stemmer to download."""
    for cut in range(1, 5):
        stem, ending = word[:-cut], word[-cut:]
        if len(stem) < (3 if ending == "s" else 4) or (cut == 4 and ending[0] != stem[-1]):
            break  # Four letters come off only as in ship-ping.
        could_be_ending = not ending.isascii() or not set(ending).isdisjoint("aeiouysn")
        if could_be_ending and (found := await index.stem(stem)):
            return found
    return None


async def _respelled(word: str, index: Index) -> tuple[str, Entry] | None:
    """The site's most frequent word within one slip of the finger, or two in a long word."""
    if len(word) < 5:
        return None
    # The second letter too, for a first letter that is swapped or stray.
    lists = await asyncio.gather(*map(index.words_starting, dict.fromkeys(word[:2])))
    letters = set(word)
    for slips in (1, 2) if len(word) >= 9 else (1,):
        for known in chain(*lists):
            alike = abs(len(known) - len(word)) <= slips and len(letters.difference(known)) <= slips
            if alike and _within(word, known, slips):
                return await index.stem(known)
    return None


def _within(a: str, b: str, slips: int) -> bool:
    """Whether so many added, dropped, changed or swapped letters can turn `a` into `b`."""
    if abs(len(a) - len(b)) > slips:
        return False
    if not slips or not a or not b:
        return slips > 0 or a == b
    if a[0] == b[0]:
        return _within(a[1:], b[1:], slips)
    slips -= 1
    return (
        _within(a[1:], b[1:], slips)
        or _within(a[1:], b, slips)
        or _within(a, b[1:], slips)
        or (a[:2] == b[1::-1] and _within(a[2:], b[2:], slips))
    )

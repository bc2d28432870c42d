"""A question as the terms that the site has for it."""

import asyncio
import math
from dataclasses import dataclass, field
from itertools import accumulate

from ._index import Entry, Index
from ._words import fold, is_fragment, is_unspaced, tokens

MOST_TERMS = 32
_PART_WEIGHT = 0.6
_FRAGMENT_WEIGHT = 0.25
_GUESS_WEIGHT = 0.8


@dataclass(slots=True)
class Term:
    """A word of the question. It has no stem if the site has nothing like it."""

    word: str
    weight: float
    whole: bool  # as typed, and not a part of an identifier
    stem: str = ""
    guessed: bool = False
    passage_count: int = 0
    rarity: float = 0
    passages: dict[int, int] = field(default_factory=dict)
    pages: dict[int, int] = field(default_factory=dict)


async def terms_of(question: str, index: Index) -> list[Term]:
    typed = [[fold(form) for form in forms] for forms in tokens(question)]
    wanted: dict[str, Term] = {}
    for word, *parts in typed:
        wanted[word] = Term(word, _FRAGMENT_WEIGHT if is_fragment(word) else 1, whole=True)
        for part in parts:
            wanted.setdefault(part, Term(part, _PART_WEIGHT, whole=False))
    terms = [term for term in wanted.values() if term.word not in index.stop_words]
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
        if found:
            term.guessed = True
            term.weight *= _GUESS_WEIGHT
    if found:
        term.stem, entry = found
        term.passage_count = entry.passage_count
        term.passages = dict(
            zip(accumulate(entry.passage_gaps), entry.passage_weights, strict=True)
        )
        term.pages = dict(zip(accumulate(entry.page_gaps), entry.page_weights, strict=True))
    term.rarity = rarity(term.passage_count, index.passage_count)


def rarity(count: int, total: int) -> float:
    """BM25's inverse frequency."""
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


async def _other_form(word: str, index: Index) -> tuple[str, Entry] | None:
    """A form that the site lacks mostly starts with a stem that it has: no stemmer to download."""
    for cut in range(1, 5):
        stem = word[:-cut]
        too_short = len(stem) < (3 if cut == 1 else 4)
        if too_short or (cut == 4 and word[-4] != word[-5]):  # Four only for such as ship-ping.
            break
        if (found := await index.stem(stem)) and stem not in index.stop_words:
            return found
    return None


async def _respelled(word: str, index: Index) -> tuple[str, Entry] | None:
    """The site's most frequent word within one slip of the finger, or two in a long word."""
    if len(word) < 5:
        return None
    # The second letter too, for a first letter that is swapped or stray.
    lists = await asyncio.gather(*map(index.words_starting, dict.fromkeys(word[:2])))
    for slips in (1, 2) if len(word) >= 9 else (1,):
        for words in lists:
            for known in words:
                if _within(word, known, slips):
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

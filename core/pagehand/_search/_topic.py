"""How likely it is that the site answers a question. The best of bad matches is only noise.

Scores from ranking cannot tell, as they grow with the site and the question. Shares can: how
much of the question one passage covers, and how much the site dwells on its words.
"""

import math
import re
from collections import defaultdict

from ._query import Term, rarity
from ._words import fold, is_unspaced, tokens

# This file's numbers were fitted to the tuning sites of bench/search.py, of 2 to 1,200 pages.
GOOD, WEAK = 0.5, -3
_COVERAGE_SHARE = 0.6
_FAMILIARITY_SHARE = 0.4
_TOGETHER_SHARE = 0.15
COSINE_OF_EVERY_WORD = 0.4
_LARGE_SITE = 10_000  # passages


def confidence(
    question: str, terms: list[Term], passage_count: int, cosine: float | None
) -> tuple[float, float]:
    """The log-odds that the site is about it: by words, and with the nearest passage's cosine."""
    evidence = _evidence(terms, passage_count)
    # A log or a long message is on topic if one of its lines or sentences is.
    for sentence in re.split(r"\n|[.?!] ", question):
        words = {fold(word) for word, *_ in tokens(sentence)}
        own = [term for term in terms if term.word in words and not term.slight]
        if 3 <= len(own) < len(terms):
            evidence = max(evidence, _evidence(own, passage_count))
    # Among many passages, words meet and some come near by chance.
    evidence, size = min(evidence, 1), _size(passage_count)
    by_words = 12.4 * evidence - 2.2 * size - 4.2
    if cosine is None:
        return by_words, by_words
    if has_every_word(terms):  # A part number or a misspelt name has no meaning.
        cosine = max(cosine, COSINE_OF_EVERY_WORD)
    cosine = max(cosine, 0.2 if evidence else 0)
    return by_words, 6.9 * evidence + 22.1 * cosine - 3.2 * size - 8.5


def has_every_word(terms: list[Term]) -> bool:
    found = [term.passages.keys() for term in terms if term.whole]
    return bool(found and set(found[0]).intersection(*found[1:]))


def _evidence(terms: list[Term], passage_count: int) -> float:
    # Unknown numbers and identifiers are the visitor's own, as in a pasted error: they say nothing.
    terms = [term for term in terms if term.whole and (term.stem or term.word.isalpha())] or [
        term for term in terms if term.word.isalpha()
    ]
    subjects = [term for term in terms if not term.slight] or terms
    known = [term for term in subjects if _is_known(term, subjects)]
    if not known:
        return 0
    # A large site has nearly every word of its field. A small one lacks most of them.
    absence = (0.25 + 1.25 * _size(passage_count)) * sum(
        # Without spaces, many pairs of characters straddle two words.
        0.3 if is_unspaced(term.word) else 1
        for term in subjects
        if term not in known
    )

    rarest = rarity(0, passage_count)
    present = known + [term for term in terms if term.stem and term not in subjects]
    worth = {
        term: (0.3 + 0.7 * term.rarity / rarest) * (1 if term in known else 0.3) for term in present
    }
    best, covered = _fullest_passage(worth)
    coverage = covered / (sum(worth.values()) + absence)

    familiar = {term: _familiarity(term, passage_count) for term in known}
    familiarity = sum(familiar.values()) / (len(known) + absence)

    # A long message has many stray words, but three of the site's own do not meet by chance.
    together = sorted(familiar[term] for term in known if best in term.passages)
    return (
        _COVERAGE_SHARE * coverage
        + _FAMILIARITY_SHARE * familiarity
        + _TOGETHER_SHARE * sum(together[:-2])
    )


def _fullest_passage(worth: dict[Term, float]) -> tuple[int, float]:
    covered: dict[int, float] = defaultdict(float)
    for term, value in worth.items():
        for number in term.passages:
            covered[number] += value
    best = max(covered, key=covered.__getitem__, default=-1)
    return best, covered[best]


def _size(passage_count: int) -> float:
    return min(math.log(passage_count + 1, _LARGE_SITE), 1)


def _is_known(term: Term, subjects: list[Term]) -> bool:
    """Many words are one letter from another, so a guess counts only beside another term."""
    if not term.guessed or len(subjects) == 1:
        return bool(term.stem)
    return any(term.passages.keys() & other.passages.keys() for other in subjects if other != term)


def _familiarity(term: Term, passage_count: int) -> float:
    return min(2 * term.uses / math.sqrt(passage_count), 1) * math.sqrt(term.focus)

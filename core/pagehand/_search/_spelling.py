"""The site's words that a reader may mean by one that it lacks."""

import asyncio
from itertools import chain

from ._index import Index

_MOST_LONGER_WORDS = 6


async def other_form(word: str, index: Index) -> list[str]:
    """A form that the site lacks mostly starts with a stem that it has: no stemmer to download."""
    for cut in range(1, 5):
        stem, ending = word[:-cut], word[-cut:]
        if len(stem) < (3 if ending == "s" else 4) or (cut == 4 and ending[0] != stem[-1]):
            break  # Four letters come off only as in ship-ping.
        could_be_ending = not ending.isascii() or not set(ending).isdisjoint("aeiouysn")
        if could_be_ending and await index.stem(stem):
            return [stem]
    return []


async def respelled(word: str, index: Index) -> list[str]:
    """The site's most frequent word within one slip of the finger, or two in a long word."""
    if len(word) < 4:
        return []
    # The second letter too, for a first letter that is swapped or stray.
    lists = await asyncio.gather(*map(index.words_starting, dict.fromkeys(word[:2])))
    letters = set(word)
    for slips in (1, 2) if len(word) >= 9 else (1,):
        for known in chain(*lists):
            alike = abs(len(known) - len(word)) <= slips and len(letters.difference(known)) <= slips
            # Most words of four letters are one letter from another, so there only a swap counts.
            if (
                alike
                and _within(word, known, slips)
                and (len(word) > 4 or sorted(word) == sorted(known))
            ):
                return [known]
    return []


async def compounds(word: str, index: Index) -> list[str]:
    """Longer words that have it as a part, or else the longest that is a part of it."""
    if len(word) < (4 if word.isascii() else 3):
        return []
    lists = await asyncio.gather(*map(index.words_starting, await index.lookup("~initials") or ""))
    # So short a word is inside others by chance, unless it starts or ends them.
    longer = [
        known
        for known in chain(*lists)
        if word in known and (len(word) > 5 or known.startswith(word) or known.endswith(word))
    ]
    parts = [known for known in chain(*lists) if len(known) > 4 and word.endswith(known)]
    return sorted(longer, key=len)[:_MOST_LONGER_WORDS] or sorted(parts, key=len)[-1:]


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

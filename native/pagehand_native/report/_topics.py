"""Questions that mean the same, as one topic."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pagehand.indexing import fold
from pagehand_native.meaning import NoMeaning, encode
from pagehand_native.relay._questions import KeptQuestion

MOST_COMPARED = 20_000  # Wordings. Rarer ones than these each stand alone.
_ALIKE = 0.72  # The cosine from which two questions count as one.
_PIECES = 32
_BLOCK = 500

Topic = list[KeptQuestion]
"""Those in its commonest wording come first."""


def topics_of(questions: Sequence[KeptQuestion]) -> tuple[list[Topic], str]:
    """The largest first, and a remark if they could not all be compared by meaning."""
    by_wording: defaultdict[str, Topic] = defaultdict(list)
    for each in questions:
        words = " ".join(re.findall(r"\w[\w+#]*", fold(each.question)))
        by_wording[words or each.question].append(each)
    # The encoder reads English, and would find any two questions in another script alike.
    readable = [wording for wording in by_wording if wording.isascii()]
    readable.sort(key=lambda w: -sum(1 + (each.answered is False) for each in by_wording[w]))
    compared, remark = readable[:MOST_COMPARED], ""
    if len(readable) > MOST_COMPARED:
        remark = f"Only the {MOST_COMPARED:,} commonest wordings were compared by meaning."
    try:
        groups = list(_groups(compared)) if len(compared) > 1 else []
    except NoMeaning:
        groups, remark = [], "The encoder could not be downloaded, so only wording counts."
    topics = [[each for wording in group for each in by_wording.pop(wording)] for group in groups]
    return sorted([*topics, *by_wording.values()], key=len, reverse=True), remark


def _groups(wordings: list[str]) -> Iterator[list[str]]:
    """Each that is still free takes those that are like it. So no chain drifts from a subject."""
    vectors = encode([wording[:300] for wording in wordings], _PIECES)
    is_free = np.ones(len(wordings), bool)
    for start in range(0, len(wordings), _BLOCK):
        for number, alike in enumerate(
            vectors[start : start + _BLOCK] @ vectors.T >= _ALIKE, start
        ):
            if is_free[number]:
                members = np.flatnonzero(alike & is_free)
                is_free[members] = False
                yield [wordings[member] for member in members]

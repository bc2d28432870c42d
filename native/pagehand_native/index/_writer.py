"""Writes the files that `pagehand._search._index` describes."""

import json
import math
import re
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

from pydantic_core import to_json

from pagehand.indexing import (
    TITLE_WEIGHT,
    VERSION,
    WEIGHT_OF_ONE_USE,
    Edition,
    Meta,
    is_unspaced,
    name_key,
)

from ._languages import FILLER_WORDS
from ._pages import IndexedPage
from ._passages import PlacedPassage
from ._postings import Postings, Sums
from ._stems import Vocabulary

_WORDS_FILE_BYTES = 24_000
_TEXT_FILE_BYTES = 28_000
# Hosts cap the number of files, so on a very large site they grow instead.
_MOST_FILES = 1_000
_MOST_SPELLINGS = 4_000
_USUAL_PASSAGE_STEMS = 45
_HEADING_USES = 2
_MINOR_SHARE = 0.3


class Writer:
    def __init__(self, languages: set[str]) -> None:
        self._words = Vocabulary(languages)
        self._in_passages = Postings()
        self._in_labels = Postings()
        self._pages: list[IndexedPage] = []
        self._passage_count = 0

    def add(self, page: IndexedPage) -> None:
        stems, add = self._words.readers[page.language], self._in_passages.add
        in_title = set(stems.of(page.title))
        around = cache(lambda context: in_title.union(stems.of(context)))
        in_heading = cache(stems.of_heading)
        for cut, text in zip(page.cuts, page.texts, strict=True):
            number, used = self._passage_count, [*stems.of(text), *stems.of_code(cut.passage.body)]
            use = WEIGHT_OF_ONE_USE * (_MINOR_SHARE if cut.is_minor else 1)
            counted = set(used) if cut.is_minor else used
            add(number, counted, use / (0.6 + 0.4 * len(used) / _USUAL_PASSAGE_STEMS))
            add(number, around(cut.context), use / 2)
            # A title is about its whole page, and not about the passages just below it.
            uses = 0.5 if cut.passage.heading == page.title else _HEADING_USES
            add(number, in_heading(cut.passage.heading), use * uses)
            self._passage_count += 1

        name = page.path.removesuffix("index.html").rstrip("/").rpartition("/")[2]
        titled = in_title.union(stems.of(name.removesuffix(".html")))
        self._in_labels.add(len(self._pages), titled, TITLE_WEIGHT)
        for stem, links in Counter(stems.of(" ".join(page.link_texts))).items():
            self._in_labels.add(len(self._pages), [stem], WEIGHT_OF_ONE_USE * math.log1p(links) / 2)
        self._pages.append(page)

    def write(self, folder: Path, editions: list[Edition], aliases: dict[str, str]) -> None:
        for name, data in self._files(editions, aliases):
            (folder / f"{name}.bin").write_bytes(zlib.compress(data, 4))

    def _files(
        self, editions: list[Edition], aliases: dict[str, str]
    ) -> Iterator[tuple[str, bytes]]:
        pages = self._pages
        first_words: list[str] = []
        for shard in _batches(list(self._entries()), _WORDS_FILE_BYTES):
            yield f"words-{len(first_words)}", b"{%b}" % b",".join(shard)
            first_words.append(min(json.loads(b"{%b}" % shard[0])) if shard else "")

        first_passages = [0]
        passages = [to_json(cut.passage) for page in pages for cut in page.cuts]
        for number, block in enumerate(_batches(passages, _TEXT_FILE_BYTES)):
            yield f"text-{number}", b"[%b]" % b",".join(block)
            first_passages.append(first_passages[-1] + len(block))

        meta = Meta(
            version=VERSION,
            first_words=first_words,
            first_passages=first_passages[:-1],
            page_starts=[0, *accumulate(len(page.cuts) for page in pages)],
            link_counts=[len(page.link_texts) for page in pages],
            listings=[number for number, page in enumerate(pages) if page.is_listing],
            release_notes=[number for number, page in enumerate(pages) if page.is_release_notes],
            editions=editions,
            aliases=aliases,
            stop_words=self._words.stop_words,
            filler_words=FILLER_WORDS.split(),
        )
        yield "meta", to_json(meta)

    def _entries(self) -> Iterator[bytes]:
        forms, numbers = self._words.stems, self._words.numbers
        in_passages = self._in_passages.summed(len(numbers))
        in_labels = self._in_labels.summed(len(numbers))
        # One word's stem may be another word with a stem of its own: "experiment" is what is left
        # of "experimental". The word keeps the key, and the stem's gets a space.
        keys = {stem: stem if forms.get(stem, stem) == stem else f"{stem} " for stem in numbers}
        stems = {key: numbers[stem] for stem, key in keys.items()}
        others: dict[str, object] = {form: keys[stem] for form, stem in forms.items()}
        others.update(self._parts())
        others.update(self._names())
        others.update(self._spellings(in_passages))
        for key in sorted(stems.keys() | others.keys()):
            stem = stems.get(key)
            value = others[key] if stem is None else (*in_passages.of(stem), *in_labels.of(stem))
            yield to_json({key: value})[1:-1]

    def _parts(self) -> Iterator[tuple[str, object]]:
        first = 0
        for page in self._pages:
            yield f"/{page.path}", [first + start for start in page.parts]
            for part in range(len(page.parts) - 1, 1, -1):
                cuts = page.cuts[page.parts[part - 1] : page.parts[part]]
                yield from ((f"{first}#{name}", part) for cut in cuts for name in cut.ids)
            first += len(page.cuts)

    def _names(self) -> dict[str, list[int]]:
        named = defaultdict(list)
        cuts = (cut for page in self._pages for cut in page.cuts)
        for number, cut in enumerate(cuts):
            for key in set(map(name_key, _names_of(cut))) - {"="} if cut.starts_section else ():
                named[key].append(number)
        return named

    def _spellings(self, in_passages: Sums) -> Iterator[tuple[str, object]]:
        forms, numbers = self._words.stems, self._words.numbers
        words = [w for w in forms if len(w) >= 4 and w.isalpha() and not is_unspaced(w)]
        by_initial = defaultdict(list)
        for word in sorted(words, key=lambda w: (-in_passages.count(numbers[forms[w]]), w)):
            by_initial[word[0]].append(word)
        yield "~initials", "".join(by_initial)
        for initial, words in by_initial.items():
            yield f"~{initial}", words[:_MOST_SPELLINGS]


def _names_of(cut: PlacedPassage) -> Iterator[str]:
    """Its heading, unless that is one plain word. An API's entry has each end of its full name."""
    heading, anchor = cut.passage.heading, cut.passage.anchor
    heading = anchor if anchor.endswith(f".{heading}") else heading
    called = re.fullmatch(r"([\w.]+)(\(.*)?", heading)
    if not called:
        yield heading
        return
    steps = called[1].split(".")
    if len(steps) > 1 or called[2] or re.search("_|[a-z][A-Z]", heading):
        yield from (".".join(steps[start:]) for start in range(len(steps)))
    if len(steps) == 1:  # Its class may be the heading above it, or its page.
        yield from (f"{owner}.{steps[0]}" for owner in {cut.context, Path(cut.passage.path).stem})


def _batches(texts: list[bytes], size: int) -> Iterator[list[bytes]]:
    """Their number follows from the total alone, so that an edit does not add a file by chance."""
    ends = list(accumulate(map(len, texts), initial=0))
    count = max(min(round(ends[-1] / size), _MOST_FILES, len(texts)), 1)
    start = 0
    for number in range(1, count + 1):
        end = bisect_left(ends, ends[-1] * number / count)
        end = min(max(end, start + 1), len(texts) - (count - number))
        yield texts[start:end]
        start = end

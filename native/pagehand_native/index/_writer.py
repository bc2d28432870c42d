"""Writes the files that `pagehand._search._index` describes."""

import heapq
import json
import math
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain
from operator import sub
from pathlib import Path

import Stemmer

from pagehand._search._index import VERSION, WEIGHT_OF_ONE_USE, Entry, Meta
from pagehand._search._words import fold, is_unspaced, tokens

from ._languages import FILLER_WORDS, STOP_WORDS
from ._pages import Page

# A stem lists only its strongest uses, so what a query fetches stops growing with the site.
MOST_POSTINGS = 4_000

_WORDS_FILE_CHARS = 24_000
_TEXT_FILE_CHARS = 20_000
_USUAL_PASSAGE_STEMS = 45
_HEADING_USES = 2
_TITLE_USES = 3
_PUNCTUATION = ".,:;!?()[]{}'\"\u2018\u2019\u201c\u201d"


class _Stems(dict[str, tuple[str, ...]]):
    """The stems in each run of text between spaces. Sites repeat these, so each is split once."""

    def __init__(self, language: str, forms: dict[str, str], stop_words: frozenset[str]) -> None:
        self._forms = forms
        self._stop_words = stop_words
        try:
            self._stem = Stemmer.Stemmer(language).stemWord
        except (KeyError, UnicodeError):
            self._stem = str

    def __missing__(self, run: str) -> tuple[str, ...]:
        if (bare := run.strip(_PUNCTUATION)) != run:
            return self.setdefault(run, self[bare])
        stems = tuple(filter(None, map(self._stem_of, chain.from_iterable(tokens(run)))))
        if not run.isascii() and len(run) > 24:  # A sentence with no spaces will not come again.
            return stems
        return self.setdefault(run, stems)

    def _stem_of(self, word: str) -> str | None:
        form = fold(word)
        if form in self._stop_words:
            return None
        if form not in self._forms:
            self._forms[form] = fold(self._stem(word)) if word.isalpha() else form
        return self._forms[form]

    def of(self, text: str) -> Iterator[str]:
        return chain.from_iterable(map(self.__getitem__, text.split()))

    def keywords(self, heading: str) -> frozenset[str]:
        """In a short heading a stop word can be the subject: "The with statement"."""
        words = fold(heading).split()
        return self._stop_words.intersection(words if len(words) <= 3 else ())


class _Postings(defaultdict[str, "array[int]"]):
    """For each stem, numbers and their weights in turn."""

    def __init__(self) -> None:
        super().__init__(lambda: array("I"))

    def add(self, number: int, weights: dict[str, int]) -> None:
        for stem, weight in weights.items():
            flat = self[stem]
            flat.append(number)
            flat.append(weight)

    def gaps_and_weights(self, stem: str) -> tuple[list[int], list[int]]:
        if stem not in self:
            return [], []
        flat = self[stem].tolist()
        numbers, weights = flat[::2], flat[1::2]
        if len(numbers) > MOST_POSTINGS:
            best = sorted(heapq.nlargest(MOST_POSTINGS, range(len(weights)), weights.__getitem__))
            numbers, weights = [numbers[i] for i in best], [weights[i] for i in best]
        return list(map(sub, numbers, [0, *numbers])), weights


class Writer:
    def __init__(self, languages: set[str]) -> None:
        # Kept apart, since one language's stop word is another's subject: die, bin, os.
        self._stop_words = {
            language: fold(STOP_WORDS.get(language, "")).split()
            for language in ("en", *sorted(languages))
        }
        self._forms: dict[str, str] = {}
        self._stems = {
            language: _Stems(language, self._forms, frozenset(words + self._stop_words["en"]))
            for language, words in self._stop_words.items()
        }
        self._in_passages = _Postings()
        self._in_labels = _Postings()
        self._pages: list[Page] = []
        self._passage_count = 0

    def add(self, page: Page) -> None:
        stems = self._stems[page.language]
        in_title = set(stems.of(page.title))
        for passage, context in zip(page.passages, page.contexts, strict=True):
            used = list(stems.of(passage.text))
            one_use = WEIGHT_OF_ONE_USE / (0.6 + 0.4 * len(used) / _USUAL_PASSAGE_STEMS)
            weights = {stem: int(n * one_use + 0.5) or 1 for stem, n in Counter(used).items()}
            for stem in in_title.union(stems.of(context)):
                weights[stem] = weights.get(stem, 0) + WEIGHT_OF_ONE_USE // 2
            for stem in stems.keywords(passage.heading).union(stems.of(passage.heading)):
                weights[stem] = weights.get(stem, 0) + WEIGHT_OF_ONE_USE * _HEADING_USES
            self._in_passages.add(self._passage_count, weights)
            self._passage_count += 1

        name = page.path.removesuffix("index.html").rstrip("/").rpartition("/")[2]
        titled = in_title.union(stems.of(name.removesuffix(".html")))
        linked = Counter(stems.of(" ".join(page.link_texts)))
        uses = {
            s: _TITLE_USES * (s in titled) + math.log1p(linked[s]) / 2 for s in {*titled, *linked}
        }
        weights = {stem: round(WEIGHT_OF_ONE_USE * n) for stem, n in uses.items()}
        self._in_labels.add(len(self._pages), weights)
        self._pages.append(page)

    def write(self, folder: Path) -> None:
        def save(name: str, text: str) -> None:
            (folder / f"{name}.bin").write_bytes(zlib.compress(text.encode(), 5))

        with ThreadPoolExecutor(1) as pool:  # One file compresses while the next is made.
            for saved in [pool.submit(save, *file) for file in self._files()]:
                saved.result()

    def _files(self) -> Iterator[tuple[str, str]]:
        pages = self._pages
        first_words: list[str] = []
        for shard in _batches(self._entries(), _WORDS_FILE_CHARS):
            yield f"words-{len(first_words)}", "{" + ",".join(shard) + "}"
            first_words.append(json.JSONDecoder().raw_decode(shard[0])[0] if shard else "")

        first_passages = [0]
        passages = (_json(passage) for page in pages for passage in page.passages)
        for number, block in enumerate(_batches(passages, _TEXT_FILE_CHARS)):
            yield f"text-{number}", "[" + ",".join(block) + "]"
            first_passages.append(first_passages[-1] + len(block))

        spelling = self._spelling()
        for initial, words in spelling.items():
            yield f"spelling-{ord(initial):x}", _json(words)

        meta = Meta(
            version=VERSION,
            first_words=first_words,
            first_passages=first_passages[:-1],
            page_starts=[0, *accumulate(len(page.passages) for page in pages)],
            listings=[number for number, page in enumerate(pages) if page.is_listing],
            release_notes=[number for number, page in enumerate(pages) if page.is_release_notes],
            initials="".join(sorted(spelling)),
            stop_words=self._stop_words,
            filler_words=FILLER_WORDS.split(),
        )
        yield "meta", _json(meta)

    def _entries(self) -> Iterator[str]:
        # One word's stem may be another word with a stem of its own: "experiment" is what is left
        # of "experimental". The word keeps the key, and the stem's gets a space.
        keys = {
            stem: stem if self._forms.get(stem, stem) == stem else f"{stem} "
            for stem in self._in_passages.keys() | self._in_labels.keys()
        }
        stems = {key: stem for stem, key in keys.items()}
        others: dict[str, str | int] = {
            form: keys.get(stem, "") for form, stem in self._forms.items()
        }
        others.update((f"/{page.path}", number) for number, page in enumerate(self._pages))
        for key in sorted(stems.keys() | others.keys()):
            if stem := stems.get(key):
                entry = Entry(
                    self._frequency(stem),
                    *self._in_passages.gaps_and_weights(stem),
                    *self._in_labels.gaps_and_weights(stem),
                )
                yield f"{_json(key)}:{list(entry)!r}".replace(", ", ",")  # Numbers print as JSON.
            else:
                yield f"{_json(key)}:{_json(others[key])}"

    def _frequency(self, stem: str) -> int:
        return len(self._in_passages.get(stem, ())) // 2

    def _spelling(self) -> dict[str, list[str]]:
        words = [w for w in self._forms if len(w) >= 4 and w.isalpha() and not is_unspaced(w)]
        by_initial = defaultdict(list)
        for word in sorted(words, key=lambda word: (-self._frequency(self._forms[word]), word)):
            by_initial[word[0]].append(word)
        return {initial: words[:MOST_POSTINGS] for initial, words in by_initial.items()}


def _batches(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for text in texts:
        if batch and length + len(text) > size:
            yield batch
            batch, length = [], 0
        batch.append(text)
        length += len(text)
    yield batch


_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

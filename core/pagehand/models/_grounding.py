"""What a small model is given to read, and how much of what it writes may be shown."""

import re
from collections.abc import Sequence

from .._search import plain_text
from ..session import Source

# Left as strings for `re` to compile on first use.
_SENTENCE_END = r"(?<=[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n+"
# Scripts without spaces have no capitals, so only their digits and Latin words can be checked.
_WORD = r"-{0,2}[^\W\u0e00-\U0010ffff]+(?:[.,][^\W\u0e00-\U0010ffff]+)*"
_CODE_OR_NUMBER = r"[\d_]|^-|[^.]{2}\.\w|.[A-Z]"
_NUMERAL = (
    r"zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|dozen|\w+teen|"
    r"(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
)
_OPENERS = (
    "a an the this that these it its they there i you your we yes no to in on for by with if when "
    "use run call set add pass create first then here according based however"
)


def to_the_point(sources: Sequence[Source], chars: int) -> str:
    """The run of sentences that has most of the matched words. Better sources win a tie."""
    best, most = "", -1.0
    for rank, source in enumerate(sources):
        sentences = [s for s in re.split(_SENTENCE_END, plain_text(source.excerpt)) if s.strip()]
        for start in range(len(sentences)):
            text = sentences[start][:chars]
            for sentence in sentences[start + 1 :]:
                if len(text) + len(sentence) >= chars:
                    break
                text += f"\n{sentence}"
            text = f"{source.title[-chars // 3 :]}\n{text}"
            matched = {word.casefold()[:5] for word in source.matched if word in text}
            if (score := len(matched) / (1 + rank)) > most:
                best, most = text, score
    return best


class Grounds:
    """Checks the names and numbers in an answer against the passages that it came from."""

    def __init__(self, sources: Sequence[Source]) -> None:
        text = " ".join(f"{each.title} {plain_text(each.excerpt)}" for each in sources).casefold()
        words = re.findall(_WORD, text)
        names = [part for word in words if not word[0].isdigit() for part in word.split(".")]
        self._known = {*words, *names, *(word.lstrip("-") for word in words)}

    def first_invention(self, text: str) -> int | None:
        for match in re.finditer(_WORD, text):
            word, before = match[0], text[: match.start()]
            if word.startswith("-") and before[-1:].isalnum():  # A hyphen, and not an option.
                word = word.lstrip("-")
            folded = word.casefold()
            parts = [folded] if word[0].isdigit() else folded.split(".")
            if folded in self._known or self._known.issuperset(parts):
                continue
            is_name = word[0].isupper() and folded not in _OPENERS.split()
            is_code = before.count("`") % 2 or re.search(_CODE_OR_NUMBER, word)
            if is_name or is_code or re.fullmatch(_NUMERAL, folded):
                return match.start()
        return None

    def before_invention(self, text: str) -> str | None:
        """The whole sentences before the first invention, or None if there is none."""
        if (at := self.first_invention(text)) is None:
            return None
        ends = [m.start() for m in re.finditer(_SENTENCE_END, text[: at + 1]) if m.start() <= at]
        whole = [end for end in ends if text[:end].count("`") % 2 == 0 and text[end - 1] != ":"]
        return text[: max(whole, default=0)]


def finished_words(text: str) -> str:
    """Without a last word that may still grow, as 80 may into 8080."""
    return re.sub(rf"(?:{_WORD})?[.,-]*\Z", "", text)

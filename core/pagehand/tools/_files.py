"""How tools show files and lists of them, in pieces that fit one result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from .._definition.tool import Retry, ToolError

MAX_FILE_BYTES = 2_000_000
PIECE_CHARS = 16_000  # Below the default `Limits.result_chars`, so that nothing is cut twice.

Ordinal = Annotated[int, Field(ge=1)]


@dataclass(frozen=True, slots=True)
class Lines:
    first: int
    lines: Sequence[str]
    total: int

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    def __str__(self) -> str:
        if not self.total:
            return "The file is empty."
        numbered = (f"{number}: {line}" for number, line in enumerate(self.lines, self.first))
        return "\n".join([f"Lines {self.first} to {self.last} of {self.total}:", *numbered])


def check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ToolError(f"{path} is too large to read: {size:,} bytes, over {MAX_FILE_BYTES:,}.")


def text_lines(path: str, content: bytes) -> list[str]:
    """Numbered as git does it: a form feed or U+2028 starts no line."""
    if b"\0" in content:
        raise ToolError(f"{path} is a binary file, or UTF-16. Only UTF-8 text can be read.")
    text = content.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def line_range(path: str, content: bytes, first: int, last: int | None) -> Lines:
    """As many of the lines from `first` to `last` as fit."""
    lines = text_lines(path, content)
    if lines and not first <= min(len(lines), last or first):
        raise Retry(f"{path} has lines 1 to {len(lines)}. Ask for a range among those.")
    return Lines(first, _fitting(lines[first - 1 : last]), len(lines))


def listed(entries: Sequence[str], start: int = 1) -> str:
    """As many entries as fit, from number `start` on."""
    if start > len(entries):
        return f"There are only {len(entries)} entries." if entries else "Nothing found."
    shown = _fitting(entries[start - 1 :])
    if (after := start + len(shown)) <= len(entries):
        shown.append(f"[{len(entries):,} in all. For more, call again with start={after}.]")
    return "\n".join(shown)


def _fitting(lines: Sequence[str]) -> list[str]:
    room = PIECE_CHARS
    for count, line in enumerate(lines):
        room -= len(line) + 10  # For its number.
        if room < 0:
            return list(lines[:count]) or [f"{line[:PIECE_CHARS]} [the line is cut here]"]
    return list(lines)

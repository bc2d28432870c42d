"""One paragraph in the making: its text, and the links and emphasis that are open around it."""

import re

from ._blocks import LINE_BREAK, code_span, paragraph

_EDGES = f" \t\n\r\f\xa0\u200b{LINE_BREAK}"
# Emphasis is safe in any Markdown where it starts and ends at a letter.
_EMPHASISED = re.compile(r"([^\w\\`*~\[\]]*+)([^\W_](?:[^`*~\[\]]*[^\W_])?)([^\w\\`*~\[\]]*+)")


class Line:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._open: dict[str, tuple[int, str]] = {}  # Each mark, where it starts, and its address.

    def open(self, mark: str, address: str = "") -> bool:
        """`mark` is `*`, `**`, `~~` or `[`. False if that one is open already."""
        if mark in self._open:
            return False
        self._open[mark] = len(self.pieces), address
        return True

    def close(self, mark: str) -> None:
        self._wrap(mark, *self._open.pop(mark))

    def add_link(self, label: str, address: str) -> None:
        if "[" in self._open:
            self.pieces.append(f" {label} ")
        else:
            self._write_link(label, address)

    def _write_link(self, label: str, address: str) -> None:
        if self.pieces and self.pieces[-1].endswith("!"):  # Or it would be a picture.
            self.pieces[-1] = self.pieces[-1][:-1] + "\\!"
        self.pieces.append(f"[{label}]({address})")

    def add_code(self, code: str) -> None:
        before = self.pieces[-1] if self.pieces else ""
        if before.endswith("`") and not before.endswith("\\`"):
            self.pieces.append(" ")  # Two spans side by side would read as one.
        self.pieces.append(code_span(code))

    def take(self) -> str:
        """The paragraph so far. Marks that are open go on in the next."""
        if self._open:
            for mark, (start, address) in reversed(self._open.items()):
                self._wrap(mark, start, address)
            self._open = {mark: (0, address) for mark, (_, address) in self._open.items()}
        text = paragraph("".join(self.pieces))
        self.pieces.clear()
        return text

    def _wrap(self, mark: str, start: int, address: str) -> None:
        whole = "".join(self.pieces[start:])
        if not (text := whole.strip(_EDGES)) or text.isspace():
            return
        before, _, after = whole.partition(text)
        last = self.pieces[start - 1][-1:] if start and not before else " "
        if mark == "[":
            self.pieces[start:] = filter(None, [before])
            self._write_link(text.replace(LINE_BREAK, " "), address)
            self.pieces += filter(None, [after])
            return
        if mark == "~~":
            # Spaces let it open and close whatever is beside it. A long one is cut at sentences.
            text = " ".join(f"~~{each}~~" for each in _sentences(text))
            before, after = before or " " * (last not in " (["), after or " "
        elif last != "*" and len(text) < 200 and (parts := _EMPHASISED.fullmatch(text)):
            text = f"{parts[1]}{mark}{parts[2]}{mark}{parts[3]}"
        self.pieces[start:] = [before + text + after]


def _sentences(text: str) -> list[str]:
    return [text] if "`" in text or "](" in text else re.split(r"(?<=[.!?])\s+", text)

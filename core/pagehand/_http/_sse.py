"""Server-sent events, read the same however the network cuts the bytes."""

from collections.abc import AsyncIterable, AsyncIterator
from typing import NamedTuple

from ._response import TooLarge

EVENT_LIMIT = 8_000_000


class SentEvent(NamedTuple):
    name: str
    data: str


class EventParser:
    """Lines are split as bytes, so neither U+2028 nor half a character can break one."""

    def __init__(self, limit: int = EVENT_LIMIT) -> None:
        self._limit = limit
        self._line = bytearray()
        self._after_cr = False
        self._name = ""
        self._data = bytearray()
        self._stray = bytearray()

    @property
    def stray(self) -> str:
        """Lines that are no part of any event, such as an error sent as bare JSON."""
        return self._stray.decode(errors="replace")

    def feed(self, chunk: bytes) -> list[SentEvent]:
        """The events that `chunk` completes. Raises `TooLarge` if one passes the limit."""
        found = []
        for piece in chunk.splitlines(keepends=True):
            split_crlf = self._after_cr and piece == b"\n"
            self._after_cr = piece.endswith(b"\r")
            if split_crlf:
                continue
            self._line += piece
            if len(self._line) + len(self._data) + len(self._stray) > self._limit:
                raise TooLarge(self._limit)
            if piece.endswith((b"\n", b"\r")) and (event := self._end_line()):
                found.append(event)
        return found

    def close(self) -> list[SentEvent]:
        """The last event, if the server left out its blank line. It may be cut short."""
        return [event for event in (self._end_line(), self._end_line()) if event]

    def _end_line(self) -> SentEvent | None:
        line = bytes(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
        self._line.clear()
        if not line:
            return self._end_event()
        field, _, value = line.partition(b":")
        if field == b"data":
            self._data += value.removeprefix(b" ") + b"\n"
        elif field == b"event":
            self._name = value.removeprefix(b" ").decode(errors="replace")
        elif field not in (b"", b"id", b"retry"):
            self._stray += line + b"\n"
        return None

    def _end_event(self) -> SentEvent | None:
        name, data = self._name or "message", self._data
        self._name, self._data = "", bytearray()
        return SentEvent(name, data[:-1].decode(errors="replace")) if data else None


async def events(
    chunks: AsyncIterable[bytes], limit: int = EVENT_LIMIT
) -> AsyncIterator[SentEvent]:
    parser = EventParser(limit)
    async for chunk in chunks:
        for event in parser.feed(chunk):
            yield event
    for event in parser.close():
        yield event

"""What both transports return and raise."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field


class NetworkError(Exception):
    """No whole reply came. The message holds no header, path or query, so it is safe to show."""


class NotSent(NetworkError):
    """The server cannot have seen the request. A browser never tells, so only CPython raises it."""


class Stalled(NetworkError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"nothing arrived for {seconds:g} seconds")


class TooLarge(NetworkError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the reply is larger than {limit:,} bytes")


@dataclass(frozen=True, slots=True)
class Response:
    """A reply whose body is still to be read, once. Header names are in lower case."""

    status: int
    headers: Mapping[str, str]
    url: str
    _body: AsyncIterator[bytes] = field(repr=False)

    def chunks(self) -> AsyncIterator[bytes]:
        return self._body

    async def read(self, limit: int) -> bytes:
        """The whole body, or `TooLarge` as soon as it passes `limit` bytes."""
        body = bytearray()
        async for chunk in self._body:
            body += chunk
            if len(body) > limit:
                raise TooLarge(limit)
        return bytes(body)

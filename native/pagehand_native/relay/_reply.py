"""One visitor's event stream."""

import asyncio
import math
from contextlib import aclosing, suppress

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from pagehand.hosting import Stream
from pagehand.session import ModelError, ModelResponse

from ._refusal import Refusal

KEEP_ALIVE_SECONDS = 15
STREAM_HEADERS = {
    "content-type": "text/event-stream",
    "cache-control": "no-store, no-transform",
    "x-accel-buffering": "no",  # nginx would hold the deltas back.
}


class Reply:
    """An event stream whose status is held back until its first byte, so a refusal has its own."""

    def __init__(self, request: Request, send: Send) -> None:
        self._request = request
        self._send = send
        self._started = False

    async def forward(self, events: Stream) -> ModelResponse:
        """Send the deltas and return the response.

        The upstream is read to its end, whether or not the visitor still listens: only there does
        a provider say what it bills.
        """
        unsent: asyncio.Queue[str | None] = asyncio.Queue()
        sending = asyncio.create_task(self._send_all(unsent))
        try:
            response = None
            async with aclosing(events):
                async for event in events:
                    if event.type == "response":
                        response = event
                    else:
                        unsent.put_nowait(f"data: {event.model_dump_json()}\n\n")
        finally:
            unsent.put_nowait(None)
            with suppress(TimeoutError):
                await asyncio.wait_for(sending, KEEP_ALIVE_SECONDS + 1)
        if response is None:
            raise ModelError("response", "The model's stream ended without a response.")
        return response

    async def _send_all(self, unsent: asyncio.Queue[str | None]) -> None:
        while True:
            try:
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    text = await unsent.get()
            except TimeoutError:
                text = ":\n\n"  # Proxies and pages give up on silence.
            if text is None:
                return
            await self._write(text)

    async def refuse(self, refusal: Refusal) -> None:
        text, wait = refusal.failure.model_dump_json(), refusal.failure.retry_after
        if self._started:
            await self.send_event(text, last=True)
            return
        headers = {"retry-after": str(math.ceil(wait))} if wait else None
        response = Response(text, refusal.status, headers, "application/json")
        await response(self._request.scope, self._request.receive, self._send)

    async def send_event(self, data: str, *, last: bool = False) -> None:
        await self._write(f"data: {data}\n\n", last=last)

    async def _write(self, text: str, *, last: bool = False) -> None:
        with suppress(OSError):  # Some servers raise it once the visitor has left.
            if not self._started:
                self._started = True
                headers = Headers(STREAM_HEADERS).raw
                await self._send({"type": "http.response.start", "status": 200, "headers": headers})
            await self._send(
                {"type": "http.response.body", "body": text.encode(), "more_body": not last}
            )

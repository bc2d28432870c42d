"""One visitor's event stream."""

import asyncio
import math
from contextlib import aclosing

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Send

from pagehand.hosting import Stream
from pagehand.session import ModelError, ModelResponse

from ._refusal import Refusal

KEEP_ALIVE_SECONDS = 15


class Reply:
    """An event stream whose status is held back until its first byte, so a refusal has its own."""

    def __init__(self, request: Request, send: Send) -> None:
        self._request = request
        self._send = send
        self._started = False

    async def forward(self, events: Stream) -> ModelResponse:
        """Send the deltas and return the response. If the visitor leaves, abort the upstream."""
        deltas = asyncio.create_task(self._send_deltas(events))
        leaving = asyncio.ensure_future(self._request.receive())  # All that can follow the body.
        try:
            while True:
                await asyncio.wait(
                    (deltas, leaving), timeout=KEEP_ALIVE_SECONDS, return_when="FIRST_COMPLETED"
                )
                if deltas.done():
                    return deltas.result()
                if leaving.done():
                    raise ClientDisconnect
                await self._write(":\n\n")  # Proxies and pages give up on silence.
        finally:
            deltas.cancel()
            leaving.cancel()
            await asyncio.gather(deltas, leaving, return_exceptions=True)

    async def _send_deltas(self, events: Stream) -> ModelResponse:
        async with aclosing(events):
            async for event in events:
                if event.type == "response":
                    return event
                await self.send_event(event.model_dump_json())
        raise ModelError("response", "The model's stream ended without a response.")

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
        if not self._started:
            self._started = True
            headers = [
                (b"content-type", b"text/event-stream"),
                (b"cache-control", b"no-store, no-transform"),
                (b"x-accel-buffering", b"no"),  # nginx would hold the deltas back.
            ]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
        await self._send(
            {"type": "http.response.body", "body": text.encode(), "more_body": not last}
        )

"""httpx's transport in a browser, which itself follows redirects and undoes compression."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack

import httpx
from pyodide.ffi import JsException

from pagehand import _http

_THE_BROWSERS = ("host", "connection", "accept-encoding", "content-length", "user-agent")
_NO_TIMEOUT = 86_400


class BrowserTransport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, *arguments: object, **options: object) -> None:
        """Certificates, proxies and pools are the browser's business."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        from pyodide_http._core import Request, send

        address, body = str(request.url), request.read() or None
        try:
            reply = send(
                Request(request.method, address, None, body, _headers(request), _seconds(request))
            )
        except JsException as error:
            failure = httpx.ReadTimeout if error.name == "TimeoutError" else httpx.ConnectError
            raise failure(error.message) from None
        return _response(reply.status_code, reply.headers, httpx.ByteStream(reply.body))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        exchange = AsyncExitStack()
        sending = _http.request(
            request.method,
            str(request.url),
            headers=_headers(request),
            body=await request.aread() or None,
            stall=_seconds(request),
        )
        try:
            reply = await exchange.enter_async_context(sending)
        except _http.NetworkError as error:
            raise _failure(error) from None
        return _response(reply.status, reply.headers, _Body(reply, exchange))


class _Body(httpx.AsyncByteStream):
    def __init__(self, reply: _http.Response, exchange: AsyncExitStack) -> None:
        self._reply = reply
        self._exchange = exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._reply.chunks():
                yield chunk
        except _http.NetworkError as error:
            raise _failure(error) from None

    async def aclose(self) -> None:
        await self._exchange.aclose()


def _headers(request: httpx.Request) -> dict[str, str]:
    return {name: value for name, value in request.headers.items() if name not in _THE_BROWSERS}


def _seconds(request: httpx.Request) -> float:
    return float(request.extensions.get("timeout", {}).get("read") or _NO_TIMEOUT)


def _response(
    status: int, headers: Mapping[str, str], body: httpx.ByteStream | _Body
) -> httpx.Response:
    kept = {name: value for name, value in headers.items() if name.lower() != "content-encoding"}
    return httpx.Response(status, headers=httpx.Headers(kept, "utf-8"), stream=body)


def _failure(error: _http.NetworkError) -> httpx.TransportError:
    kind = httpx.ReadTimeout if isinstance(error, _http.Stalled) else httpx.ConnectError
    return kind(str(error))

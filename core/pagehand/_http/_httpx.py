"""The transport on CPython."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.request import getproxies

import httpx

from ._response import NetworkError, NotSent, Response, Stalled

# Loading root certificates and searching the environment are too slow to do at every request.
_tls = cache(httpx.create_ssl_context)
_proxies = cache(getproxies)
_MOST_IDLE = 32
_ENDING_SECONDS = 0.25
_LIMITS = httpx.Limits(keepalive_expiry=60)
_NO_COOKIES = CookieJar(DefaultCookiePolicy(allowed_domains=()))


@asynccontextmanager
async def send(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    stall: float,
    follow_redirects: bool,
    idle: list[httpx.AsyncClient] | None,
) -> AsyncIterator[Response]:
    # A client for each open request, since httpx's pool scans all its connections at every one.
    client = idle.pop() if idle else _client()
    try:
        with _as_network_error(stall):
            request = client.build_request(
                method, url, headers=headers, content=body, timeout=stall
            )
            reply = await client.send(request, stream=True, follow_redirects=follow_redirects)
        async with aclosing(reply), aclosing(_chunks(reply, stall)) as chunks:
            yield Response(reply.status_code, dict(reply.headers), str(reply.url), chunks)
            if idle is not None:  # A connection is good for another request once read to its end.
                with suppress(TimeoutError, NetworkError):
                    async with asyncio.timeout(_ENDING_SECONDS):
                        async for _ in chunks:
                            pass
    finally:
        if idle is not None and len(idle) < _MOST_IDLE:
            idle.append(client)
        else:
            await client.aclose()


def _client() -> httpx.AsyncClient:
    try:
        return httpx.AsyncClient(
            verify=_tls(), limits=_LIMITS, cookies=_NO_COOKIES, trust_env=bool(_proxies())
        )
    except (ImportError, ValueError, httpx.InvalidURL):  # These may quote the proxy's login.
        raise NotSent(
            "the proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used; "
            "correct it or, for SOCKS, install httpx[socks]"
        ) from None


async def _chunks(reply: httpx.Response, stall: float) -> AsyncGenerator[bytes, None]:
    with _as_network_error(stall):
        async for chunk in reply.aiter_bytes():
            yield chunk


@contextmanager
def _as_network_error(stall: float) -> Iterator[None]:
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise NotSent(str(error) or "no connection could be made") from None
    except httpx.TimeoutException:
        raise Stalled(stall) from None
    except (httpx.LocalProtocolError, httpx.InvalidURL, UnicodeError):
        # These quote the offending value, which may be a key.
        raise NotSent("the address or a header has a character that HTTP forbids") from None
    except httpx.HTTPError as error:
        raise NetworkError(str(error) or "the connection was lost") from None

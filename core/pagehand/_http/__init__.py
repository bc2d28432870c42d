"""Streaming HTTP: `fetch` in Pyodide, httpx on CPython."""

import sys
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from urllib.parse import urlsplit

from ._response import NetworkError, NotSent, Response, Stalled, TooLarge
from ._sse import EventParser, SentEvent, events

__all__ = [
    "IN_BROWSER",
    "EventParser",
    "NetworkError",
    "NotSent",
    "Response",
    "SentEvent",
    "Stalled",
    "TooLarge",
    "events",
    "origin_of",
    "request",
]

IN_BROWSER = sys.platform == "emscripten"


def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    stall: float = 30,
    follow_redirects: bool = True,
) -> AbstractAsyncContextManager[Response]:
    """Send a request without cookies. Leaving the block aborts whatever is left of it.

    Raises `NetworkError`, or `Stalled` after `stall` seconds of silence. An error status is an
    ordinary response. Pass `follow_redirects=False` with a credential in any header but
    `Authorization`, which is the only one that a redirect to another host loses.
    """
    if IN_BROWSER:
        from ._fetch import send
    else:
        from ._httpx import send
    return send(method, url, headers or {}, body, stall, follow_redirects)


def origin_of(url: str) -> str:
    """The origin as a browser writes it. Raises `ValueError` unless `url` is an HTTP(S) URL."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("Expected an address that starts with https:// or http://.")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    usual_port = 443 if parts.scheme == "https" else 80
    return f"{parts.scheme}://{host}" + (
        "" if parts.port in (None, usual_port) else f":{parts.port}"
    )

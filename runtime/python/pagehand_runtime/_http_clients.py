"""Sends urllib, requests and httpx through the guarded XMLHttpRequest and fetch.

A browser has no sockets. Each library is patched when it is imported, so others pay nothing.
"""

import io
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pyodide.ffi import JsException


class HttpClientPatcher:
    """The first finder. It finds nothing itself, but has a patch follow the module's own code."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _PATCHES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch
        return spec  # type: ignore[no-any-return]


def _patch_urllib(module: Any) -> None:
    # pyodide-http's own patch replaces `urlopen` whole, which drops its `data` and `timeout` and
    # turns error statuses into successes. Replacing only the connection keeps all of those.
    module.AbstractHTTPHandler.do_open = _open


def _open(handler: object, connection: object, request: Any, **options: object) -> object:
    from email import message_from_string
    from http.client import HTTPMessage, responses
    from urllib.error import URLError
    from urllib.response import addinfourl

    from pyodide_http._core import Request, send

    # The browser sets these itself, and complains to the console about any attempt.
    headers = {k: v for k, v in request.header_items() if k not in ("Host", "Content-length")}
    body = request.data.read() if hasattr(request.data, "read") else request.data
    timeout = request.timeout if isinstance(request.timeout, int | float) else 0
    try:
        reply = send(Request(request.get_method(), request.full_url, None, body, headers, timeout))
    except JsException as error:
        raise URLError(error) from None
    lines = "".join(f"{name}: {value}\n" for name, value in reply.headers.items())
    response: Any = addinfourl(
        io.BytesIO(reply.body),
        message_from_string(lines, HTTPMessage),
        request.full_url,
        reply.status_code,
    )
    response.msg = response.reason = responses.get(reply.status_code, "")
    return response


def _patch_requests(module: Any) -> None:
    from pyodide_http._requests import PyodideHTTPAdapter

    def send(adapter: object, request: Any, **options: object) -> object:
        try:
            return PyodideHTTPAdapter().send(request, **options)
        except JsException as error:
            failure = module.Timeout if error.name == "TimeoutError" else module.ConnectionError
            raise failure(error, request=request) from None

    # Unlike pyodide-http's own patch, this also covers an adapter that a tool mounts itself.
    module.adapters.HTTPAdapter.send = send


def _patch_httpx(module: Any) -> None:
    from pagehand_runtime._httpx import BrowserTransport

    for holder in (module, module._client):
        holder.HTTPTransport = holder.AsyncHTTPTransport = BrowserTransport


_PATCHES: dict[str, Callable[[Any], None]] = {
    "urllib.request": _patch_urllib,
    "requests": _patch_requests,
    "httpx": _patch_httpx,
}

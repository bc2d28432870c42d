"""The relay's HTTP side."""

import asyncio
import hashlib
import inspect
import re
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_state_path
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pagehand import Agent
from pagehand.hosting import connections, origin_of
from pagehand.session import ModelError, ModelResponse

from ._admission import Admission, RelayLimits
from ._counters import log, open_counters
from ._meter import metered
from ._refusal import Refusal
from ._reply import Reply
from ._upstream import RelayedAgents, refusal_for
from ._visitors import Visitors

UPLOAD_SECONDS = 30
Check = Callable[[Request], bool | Awaitable[bool]]


def create_app(
    agent: Agent[Any],
    *,
    origins: Iterable[str],
    limits: RelayLimits = RelayLimits(),  # noqa: B008 (frozen)
    state: str | Path | None = None,
    trusted_proxies: Iterable[str] = (),
    check: Check | None = None,
) -> ASGIApp:
    """An ASGI app that answers `Relay` models on pages of these `origins`, at any path.

    `state` is a file or a redis:// address; the default is a file in the user's state folder.
    `check(request)` is the owner's own test of a visitor, and must return True to let one in.
    Raises `ValueError` if the agent or an argument cannot be used.
    """
    try:
        allowed = sorted({origin_of(origin) for origin in origins})
    except ValueError:
        allowed = []
    if not allowed or not all(re.fullmatch(r"[a-z0-9_.:/\[\]-]+", each) for each in allowed):
        raise ValueError(
            "Name each origin of your site in full, such as https://docs.example.org: one at a "
            "time, with no wildcard, and an international name in its xn-- form."
        )
    declared, visitors = RelayedAgents(agent), Visitors(trusted_proxies)
    counters = open_counters(state or _default_state(declared.urls, allowed))
    admission = Admission(agent.name, limits, counters)
    return CORSMiddleware(
        _App(declared, allowed, visitors, admission, check),
        allow_origins=allowed,
        allow_methods=["POST"],
        allow_headers=["authorization"],
        max_age=7200,
    )


def _default_state(urls: Iterable[str], origins: list[str]) -> Path:
    """A file for each relay's address. Version 0.1.0 named it after the origins."""
    new, old = (
        user_state_path("pagehand")
        / f"relay-{hashlib.sha256(name.encode()).hexdigest()[:12]}.sqlite3"
        for name in (f"at {min(urls)}", " ".join(origins))
    )
    for file in (
        [] if new.exists() else old.parent.glob(f"{old.name}*")
    ):  # With its write-ahead log.
        file.rename(file.with_name(file.name.replace(old.name, new.name)))
    return new


@dataclass(frozen=True)
class _App:
    declared: RelayedAgents
    origins: list[str]
    visitors: Visitors
    admission: Admission
    check: Check | None
    connections: dict[str, list[Any]] = field(default_factory=dict)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        if request.method == "POST":
            await self._post(request, Reply(request, send))
        else:
            await (await self._get(scope["path"]))(scope, receive, send)

    async def _get(self, path: str) -> Response:
        if not path.endswith("/health"):
            text = "This is a Pagehand relay. It takes POST requests; see also /health."
            return PlainTextResponse(text, 405, {"allow": "POST"})
        try:
            await self.admission.check_health()
        except Refusal as refusal:
            return PlainTextResponse(refusal.failure.message, refusal.status)
        return PlainTextResponse("ok")

    async def _post(self, request: Request, reply: Reply) -> None:
        started = time.monotonic()
        try:
            response = await self._answer(request, reply)
        except ClientDisconnect:
            outcome = "cancelled"
        except Exception as error:
            refusal = _as_refusal(error)
            # A "request" refusal may quote what was sent.
            reason = "" if refusal.failure.kind == "request" else refusal.failure.message
            outcome = f"{refusal.status} {refusal.failure.kind} {reason}".strip()
            await reply.refuse(refusal)
        else:
            used = response.tokens
            outcome = f"200 tokens={f'{used.input}+{used.output}' if used else 'unknown'}"
            # Only now, with its stream no longer counted, may the page send its next request.
            await reply.send_event(response.model_dump_json(), last=True)
        log.info("%s (%.2f s)", outcome, time.monotonic() - started)

    async def _answer(self, request: Request, reply: Reply) -> ModelResponse:
        if request.headers.get("origin") not in self.origins:
            message = "The relay does not serve this origin. Its owner can add it with --origin."
            raise Refusal(403, "key", message)
        visitor, limits = self.visitors.identify(request), self.admission.limits
        async with asyncio.timeout(min(limits.seconds, UPLOAD_SECONDS)):  # It holds no slot yet.
            body = await _read(request, limits.body_bytes)
        async with self.admission.stream_for(visitor), asyncio.timeout(limits.seconds):
            await self._run_check(request)
            model, asked = await self.declared.resolve(body)
            connections.set(self.connections)
            allowance = partial(self.admission.tokens_for, visitor)
            return await reply.forward(metered(model, asked, allowance))

    async def _run_check(self, request: Request) -> None:
        if self.check is None:
            return
        # In a thread, where it may block.
        verdict = await asyncio.to_thread(self.check, Request(request.scope))
        if (await verdict if inspect.isawaitable(verdict) else verdict) is not True:
            raise Refusal(403, "key", "This site did not let you in. Sign in or reload the page.")


async def _read(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:  # As an overflow, it makes the session compact and try again.
            message = f"This conversation is over the relay's {limit:,} bytes. Start a new chat."
            raise Refusal(413, "overflow", message)
    return bytes(body)


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ModelError):
        return refusal_for(error)
    if isinstance(error, TimeoutError):
        return Refusal(504, "network", "The reply took longer than this site's relay allows.")
    # Where it happened, but not its text, which may quote a chat.
    log.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return Refusal(500, "overload", "This site's relay failed. Try again later.")

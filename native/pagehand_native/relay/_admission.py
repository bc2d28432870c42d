"""Who may ask, how often, and for how many tokens."""

import logging
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from limits import RateLimitItemPerMinute
from starlette.requests import Request

from ._counters import Counters, SharedCounters, counting
from ._refusal import Refusal

log = logging.getLogger("pagehand.relay")

_DAY = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class RelayLimits:
    """A visitor is an IPv4 address or an IPv6 /64 network. A day is a UTC day."""

    daily_tokens: int = 2_000_000
    """Input and output, for the whole site."""
    visitor_daily_tokens: int = 500_000
    """So that one visitor cannot use up the site's day."""
    requests_per_minute: int = 30
    """For each visitor."""
    concurrency: int = 4
    """Open requests for each visitor."""
    body_bytes: int = 256_000
    seconds: int = 600
    """From a request's first byte to the end of its reply."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value < 1:
                raise ValueError(f"The relay's limit {name} must be 1 or more, not {value}.")


class Visitors:
    """Tells visitors apart, believing X-Forwarded-For only as far as declared proxies wrote it."""

    def __init__(self, trusted_proxies: Iterable[str]) -> None:
        self._proxies = [ip_network(proxy, strict=False) for proxy in trusted_proxies]
        self._warned = False

    def identify(self, request: Request) -> str:
        hops = ",".join(request.headers.getlist("x-forwarded-for"))
        claimed = hops.split(",") if hops else []
        address = _address(request.client.host if request.client else "")
        if claimed and not self._is_proxy(address) and not self._warned:
            self._warned = True
            log.warning("Ignoring X-Forwarded-For. If %s is yours, add --trusted-proxy.", address)
        while claimed and self._is_proxy(address):
            address = _address(claimed.pop())
        if isinstance(address, IPv6Address):  # One connection has a whole network to pick from.
            return str(ip_network((int(address), 64), strict=False))
        return str(address)

    def _is_proxy(self, address: IPv4Address | IPv6Address | None) -> bool:
        return address is not None and any(address in proxy for proxy in self._proxies)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:  # Some proxies add the port.
        text = text.lstrip("[").partition("]" if "]" in text else ":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@dataclass(frozen=True)
class Reservation:
    """Tokens counted in advance. Beside each key, another counts only requests that have ended."""

    counters: Counters
    keys: list[str]
    tokens: int

    async def settle(self, used: int) -> None:
        with suppress(Refusal), counting():  # Failing here only leaves too much counted.
            for key in self.keys:
                await self.counters.add(key, used - self.tokens, _DAY)
                await self.counters.add(f"ended:{key}", used, _DAY)


@dataclass(frozen=True)
class Admission:
    """`site` keeps apart the counters of relays that share their state."""

    site: str
    limits: RelayLimits
    state: SharedCounters

    async def check_health(self) -> None:
        with counting():
            await self.state.tokens.add("health", 0, 1)

    @asynccontextmanager
    async def stream_for(self, visitor: str) -> AsyncIterator[None]:
        rate = RateLimitItemPerMinute(self.limits.requests_per_minute, namespace="pagehand-relay")
        key, seconds = f"{self.site}:streams:{visitor}", self.limits.seconds
        with counting():
            if not await self.state.requests.hit(rate, self.site, visitor):
                window = await self.state.requests.get_window_stats(rate, self.site, visitor)
                wait = max(1, window.reset_time - time.time())
                raise Refusal(429, "rate", "Too many requests. Wait a minute and try again.", wait)
            if not await self.state.streams.add(key, 1, seconds, self.limits.concurrency):
                raise Refusal(429, "rate", "Too many requests at once. Let one finish first.", 2)
        try:
            yield
        finally:
            with suppress(Refusal), counting():  # The counter expires by itself.
                await self.state.streams.add(key, -1, seconds)

    async def reserve(self, visitor: str, tokens: int) -> Reservation:
        """Count the most that a request can use before it starts, so that none can overshoot."""
        day, elapsed = divmod(int(time.time()), _DAY)
        key = f"{self.site}:tokens:{day}"
        reservation = Reservation(self.state.tokens, [], tokens)
        for whose, name, cap in (
            ("Your", f"{key}:{visitor}", self.limits.visitor_daily_tokens),
            ("This site's", key, self.limits.daily_tokens),
        ):
            with counting():
                if await self.state.tokens.add(name, tokens, _DAY, cap):
                    reservation.keys.append(name)
                    continue
                await reservation.settle(0)
                # Open requests hold far more than they will use, so there may soon be room.
                if await self.state.tokens.add(f"ended:{name}", 0, _DAY, cap - tokens):
                    message = f"{whose} allowance is held by other requests. Try again shortly."
                    raise Refusal(429, "overload", message, 5)
            message = f"{whose} allowance for today does not cover this request. Try tomorrow."
            raise Refusal(429, "quota", message, _DAY - elapsed)
        return reservation

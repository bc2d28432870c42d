"""How often a visitor may ask, and for how many tokens."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass

from ._counters import Counters, counting
from ._refusal import Refusal

HOLD_SECONDS = 15.0  # An open request renews what it holds three times in this time.
WAIT_SECONDS = 10.0  # For room that other open requests hold.
USAGE_DAYS = 400
_DAY = 24 * 3600


def usage_key(day: int, of: str) -> str:
    """Of a day's "requests" or "tokens", which outlast its caps, for the report."""
    return f"usage:{day}:{of}"


@dataclass(frozen=True, kw_only=True)
class RelayLimits:
    """A visitor is an IPv4 address or an IPv6 /64 network. A day is a UTC day.

    The defaults leave room for a class or an office behind one address.
    """

    daily_tokens: int = 2_000_000
    """Input and output, for the whole site."""
    visitor_daily_tokens: int = 500_000
    """So that one visitor cannot use up the site's day."""
    requests_per_minute: int = 120
    """For each visitor."""
    concurrency: int = 32
    """Open requests for each visitor."""
    body_bytes: int = 256_000
    seconds: int = 600
    """From a request's arrival to the end of its reply."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value < 1:
                raise ValueError(f"The relay's limit {name} must be 1 or more, not {value}.")


@dataclass(frozen=True)
class Admission:
    name: str
    limits: RelayLimits
    counters: Counters

    async def check_health(self) -> None:
        with counting():
            await self.counters.add("health", 0, 1)

    @asynccontextmanager
    async def stream_for(self, visitor: str) -> AsyncIterator[None]:
        """A request that is refused, here or in the block, does not count towards the rate."""
        hold, id = self.counters.hold, secrets.token_hex(8)
        rate, streams = f"rate:{visitor}", f"streams:{visitor}"
        try:
            with counting():
                if not await hold(rate, id, 1, 60, self.limits.requests_per_minute):
                    raise Refusal(429, "rate", "Too many requests. Wait a minute.", 10)
                if not await hold(streams, id, 1, HOLD_SECONDS, self.limits.concurrency):
                    raise Refusal(429, "rate", "Too many requests at once. Let one finish.", 2)
            async with _renewing(lambda: hold(streams, id, 1, HOLD_SECONDS)):
                yield
        except Refusal:
            await _at_best(hold(rate, id, 0, 0))
            raise
        finally:
            await _at_best(hold(streams, id, 0, 0))

    @asynccontextmanager
    async def tokens_for(
        self, visitor: str, most: int, used: Callable[[], int]
    ) -> AsyncIterator[None]:
        """Hold the `most` that a request can use, so that none overshoots, and count the `used`."""
        day, elapsed = divmod(int(time.time()), _DAY)
        with counting():
            # Counters keep the name that the agent had at first, so that a new one resets nothing.
            site = f"{await self.counters.first('name', self.name)}:tokens:{day}"
        caps = {
            f"{site}:{visitor}": self.limits.visitor_daily_tokens,
            site: self.limits.daily_tokens,
        }
        id, counted = secrets.token_hex(8), dict.fromkeys(caps, 0)

        def until_tomorrow() -> float:
            """Whenever it was last used, so that an address is not tied to a kept question."""
            return max(1, (day + 1) * _DAY + self.limits.seconds - time.time())

        async def count(*, is_over: bool = False) -> None:
            now, before = used(), counted[site]
            for key in caps:
                await self.counters.add(key, now - counted[key], until_tomorrow())
                counted[key] = now
                await self.counters.hold(
                    key, id, 0 if is_over else max(0, most - now), HOLD_SECONDS
                )
            await self.counters.add(usage_key(day, "tokens"), now - before, USAGE_DAYS * _DAY)

        deadline = time.monotonic() + WAIT_SECONDS
        with counting():
            while full := await self._hold_all(caps, id, most):
                whose = "This site's" if full == site else "Your"
                if await self.counters.add(full, 0, until_tomorrow()) + most > caps[full]:
                    message = f"{whose} allowance for today is used up. Try tomorrow."
                    raise Refusal(429, "quota", message, _DAY - elapsed)
                if time.monotonic() >= deadline:
                    message = f"{whose} allowance is held by other requests. Try again shortly."
                    raise Refusal(429, "overload", message, 2)
                await asyncio.sleep(0.25)
        try:
            await _at_best(count())
            await _at_best(self.counters.add(usage_key(day, "requests"), 1, USAGE_DAYS * _DAY))
            async with _renewing(count):
                yield
        finally:
            await _at_best(count(is_over=True))

    async def _hold_all(self, caps: dict[str, int], id: str, amount: int) -> str | None:
        """Or none, and return the key that has no room."""
        for key, cap in caps.items():
            if not await self.counters.hold(key, id, amount, HOLD_SECONDS, cap):
                for each in caps:
                    await self.counters.hold(each, id, 0, 0)
                return key
        return None


@asynccontextmanager
async def _renewing(renew: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
    """A renewal is never cut off halfway, or it could land after the release."""
    over = asyncio.Event()

    async def keep() -> None:
        while not over.is_set():
            try:
                await asyncio.wait_for(over.wait(), HOLD_SECONDS / 3)
            except TimeoutError:
                await _at_best(renew())

    keeping = asyncio.create_task(keep())
    try:
        yield
    finally:
        over.set()
        await keeping


async def _at_best(counted: Awaitable[object]) -> None:
    """For a request that was let in. The log has the failure, and a hold ends by itself."""
    with suppress(Refusal), counting():
        await counted

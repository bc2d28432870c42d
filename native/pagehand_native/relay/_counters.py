"""Counters that cannot pass a cap, in a file for one machine or in Redis for several."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from ._refusal import Refusal

log = logging.getLogger("pagehand.relay")

_REDIS_SECONDS = 5


class Counters(Protocol):
    async def add(self, key: str, amount: int, seconds: int, cap: int | None = None) -> bool:
        """Add atomically, unless the sum would pass `cap`. An idle counter ends after `seconds`."""
        ...


@dataclass(frozen=True)
class SharedCounters:
    requests: FixedWindowRateLimiter
    streams: Counters
    tokens: Counters


def open_state(location: str | Path) -> SharedCounters:
    if "://" not in str(location):
        # Open streams end with the process, so only tokens go in the file.
        requests = FixedWindowRateLimiter(MemoryStorage())
        return SharedCounters(requests, _SQLiteCounters(":memory:"), _SQLiteCounters(location))
    url = str(location)
    pool = BlockingConnectionPool.from_url(
        url, timeout=_REDIS_SECONDS, socket_timeout=_REDIS_SECONDS
    )
    options: dict[str, Any] = {"implementation": "redispy", "connection_pool": pool}
    storage = RedisStorage(f"async+{url}", **options)
    counters = _RedisCounters(Redis(connection_pool=pool))
    return SharedCounters(FixedWindowRateLimiter(storage), counters, counters)


@contextmanager
def counting() -> Iterator[None]:
    """What cannot be counted is not served."""
    try:
        yield
    except (RedisError, sqlite3.Error) as error:
        log.error("counters: %s: %s", type(error).__name__, error)
        message = "This site's relay cannot reach its usage counters. Try again later."
        raise Refusal(503, "overload", message) from error


class _SQLiteCounters:
    """Called on the event loop: with a write-ahead log, a commit waits for no disk."""

    def __init__(self, path: str | Path) -> None:
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._database.executescript("""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS counters_v1 (key TEXT PRIMARY KEY, total, expires);
                CREATE INDEX IF NOT EXISTS by_expiry ON counters_v1 (expires);
            """)
        except (OSError, sqlite3.Error) as error:
            raise ValueError(
                f"The relay cannot keep its counters in {path}: {error}. "
                "Name another file, or a redis:// address, as its state."
            ) from error

    async def add(self, key: str, amount: int, seconds: int, cap: int | None = None) -> bool:
        now = time.time()
        with self._database as database:
            # Writing first takes the file's lock, which keeps other processes out until the commit.
            database.execute("DELETE FROM counters_v1 WHERE expires < ?", (now,))
            row = database.execute("SELECT total FROM counters_v1 WHERE key = ?", (key,)).fetchone()
            total = max(0, (row[0] if row else 0) + amount)
            if cap is not None and total > cap:
                return False
            database.execute(
                "REPLACE INTO counters_v1 VALUES (?, ?, ?)", (key, total, now + seconds)
            )
            return True


class _RedisCounters:
    def __init__(self, redis: Redis) -> None:
        self._add = redis.register_script("""
            local total = math.max(0, (redis.call("GET", KEYS[1]) or 0) + ARGV[1])
            if ARGV[3] and total > tonumber(ARGV[3]) then return 0 end
            redis.call("SET", KEYS[1], total, "EX", ARGV[2])
            return 1
        """)

    async def add(self, key: str, amount: int, seconds: int, cap: int | None = None) -> bool:
        arguments = [amount, seconds] if cap is None else [amount, seconds, cap]
        return bool(await self._add([f"pagehand-relay:v1:{key}"], arguments))

"""Counters that cannot pass a cap, and records, in a file for one machine or in Redis for several.

Beside its total, a counter has holds: amounts that count against the cap until they are released
or run out. So nothing that a killed process held stays held.
"""

import logging
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from redis import RedisError
from redis.asyncio import BlockingConnectionPool, Redis

from ._refusal import Refusal

log = logging.getLogger("pagehand.relay")

_REDIS_SECONDS = 5
_PREFIX = "pagehand-relay:v1:"


class Counters(Protocol):
    async def add(self, key: str, amount: int, seconds: float) -> int:
        """Returns the total. An idle counter ends after `seconds`."""
        ...

    async def hold(self, key: str, id: str, amount: int, seconds: float, cap: int = 0) -> bool:
        """Set a hold atomically, unless the total and all holds would pass a `cap`. 0 ends it."""
        ...

    async def first(self, key: str, text: str) -> str:
        """The text that this key was first given."""
        ...

    async def totals(self, keys: list[str]) -> list[int]: ...

    async def keep(self, id: str, text: str, seconds: float) -> None:
        """Set a record, which is erased after `seconds`."""
        ...

    async def record(self, id: str) -> str | None: ...

    def records(self) -> AsyncIterator[str]: ...

    async def close(self) -> None: ...


def open_counters(location: str | Path) -> Counters:
    if "://" not in str(location):
        return _SQLiteCounters(location)
    pool = BlockingConnectionPool.from_url(
        str(location), timeout=_REDIS_SECONDS, socket_timeout=_REDIS_SECONDS, decode_responses=True
    )
    return _RedisCounters(Redis.from_pool(pool))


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
            if path != ":memory:":
                Path(path).touch(mode=0o600)  # It may come to hold visitors' words.
            self._database = sqlite3.connect(path, check_same_thread=False)
            self._database.executescript("""
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = NORMAL;
                PRAGMA secure_delete = ON;
                CREATE TABLE IF NOT EXISTS counters_v1 (key TEXT PRIMARY KEY, total, expires);
                CREATE INDEX IF NOT EXISTS by_expiry ON counters_v1 (expires);
                CREATE TABLE IF NOT EXISTS holds_v1 (key, id, amount, expires, UNIQUE (key, id));
                CREATE INDEX IF NOT EXISTS holds_by_expiry ON holds_v1 (expires);
                CREATE TABLE IF NOT EXISTS firsts_v1 (key TEXT PRIMARY KEY, text);
                CREATE TABLE IF NOT EXISTS records_v1 (id TEXT PRIMARY KEY, text, expires);
                CREATE INDEX IF NOT EXISTS records_by_expiry ON records_v1 (expires);
            """)
        except (OSError, sqlite3.Error) as error:
            raise ValueError(
                f"The relay cannot keep its counters in {path}: {error}. "
                "Name another file, or a redis:// address, as its state."
            ) from error

    async def add(self, key: str, amount: int, seconds: float) -> int:
        with self._writing() as database:
            total = max(0, self._sum("total", "counters_v1", key) + amount)
            row = (key, total, time.time() + seconds)
            database.execute("REPLACE INTO counters_v1 VALUES (?, ?, ?)", row)
            return total

    async def hold(self, key: str, id: str, amount: int, seconds: float, cap: int = 0) -> bool:
        with self._writing() as database:
            database.execute("DELETE FROM holds_v1 WHERE key = ? AND id = ?", (key, id))
            if cap:
                taken = self._sum("total", "counters_v1", key) + self._sum(
                    "amount", "holds_v1", key
                )
                if taken + amount > cap:
                    return False
            if amount:
                row = (key, id, amount, time.time() + seconds)
                database.execute("INSERT INTO holds_v1 VALUES (?, ?, ?, ?)", row)
            return True

    async def first(self, key: str, text: str) -> str:
        with self._database as database:
            database.execute("INSERT OR IGNORE INTO firsts_v1 VALUES (?, ?)", (key, text))
            row = database.execute("SELECT text FROM firsts_v1 WHERE key = ?", (key,)).fetchone()
            return str(row[0])

    async def totals(self, keys: list[str]) -> list[int]:
        with self._writing():
            return [self._sum("total", "counters_v1", key) for key in keys]

    async def keep(self, id: str, text: str, seconds: float) -> None:
        with self._writing() as database:
            row = (id, text, time.time() + seconds)
            database.execute("REPLACE INTO records_v1 VALUES (?, ?, ?)", row)

    async def record(self, id: str) -> str | None:
        row = self._database.execute("SELECT text FROM records_v1 WHERE id = ?", (id,)).fetchone()
        return str(row[0]) if row else None

    async def records(self) -> AsyncIterator[str]:
        query = "SELECT text FROM records_v1 WHERE expires >= ?"
        for (text,) in self._database.execute(query, (time.time(),)):
            yield text

    async def close(self) -> None:
        self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._database as database:
            # Writing first takes the file's lock, which keeps other processes out until the commit.
            for table in ("counters_v1", "holds_v1", "records_v1"):
                database.execute(f"DELETE FROM {table} WHERE expires < ?", (time.time(),))
            yield database

    def _sum(self, column: str, table: str, key: str) -> int:
        query = f"SELECT total({column}) FROM {table} WHERE key = ?"
        return int(self._database.execute(query, (key,)).fetchone()[0])


class _RedisCounters:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._add = redis.register_script("""
            local total = math.max(0, (redis.call("GET", KEYS[1]) or 0) + ARGV[1])
            redis.call("SET", KEYS[1], total, "PX", ARGV[2])
            return total
        """)
        self._hold = redis.register_script("""
            local id, amount, span, cap = ARGV[1], ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0
            local clock = redis.call("TIME")
            local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
            redis.call("HDEL", KEYS[2], id)
            if cap > 0 then
                local taken = (redis.call("GET", KEYS[1]) or 0) + 0
                local holds = redis.call("HGETALL", KEYS[2])
                for i = 1, #holds, 2 do
                    local held, ends = string.match(holds[i + 1], "(%d+) (%d+)")
                    if ends + 0 < now then redis.call("HDEL", KEYS[2], holds[i])
                    else taken = taken + held end
                end
                if taken + amount > cap then return 0 end
            end
            if amount > 0 then
                redis.call("HSET", KEYS[2], id, string.format("%d %d", amount, now + span))
                redis.call("PEXPIRE", KEYS[2], span)
            end
            return 1
        """)

    async def add(self, key: str, amount: int, seconds: float) -> int:
        return int(await self._add([_PREFIX + key], [amount, int(seconds * 1000)]))

    async def hold(self, key: str, id: str, amount: int, seconds: float, cap: int = 0) -> bool:
        keys = [_PREFIX + key, f"{_PREFIX}holds:{key}"]
        return bool(await self._hold(keys, [id, amount, int(seconds * 1000), cap]))

    async def first(self, key: str, text: str) -> str:
        await self._redis.set(_PREFIX + key, text, nx=True)
        return str(await self._redis.get(_PREFIX + key))

    async def totals(self, keys: list[str]) -> list[int]:
        return [int(each or 0) for each in await self._redis.mget(_PREFIX + key for key in keys)]

    async def keep(self, id: str, text: str, seconds: float) -> None:
        await self._redis.set(f"{_PREFIX}record:{id}", text, px=int(seconds * 1000))

    async def record(self, id: str) -> str | None:
        text = await self._redis.get(f"{_PREFIX}record:{id}")
        return str(text) if text else None

    async def records(self) -> AsyncIterator[str]:
        # As a set, since a scan may name a key twice.
        keys = list({key async for key in self._redis.scan_iter(f"{_PREFIX}record:*", 1000)})
        for start in range(0, len(keys), 500):
            for text in filter(None, await self._redis.mget(keys[start : start + 500])):
                yield str(text)

    async def close(self) -> None:
        await self._redis.aclose()

"""Shared by the tests of the session, runs and conversations."""

import asyncio

from pagehand.session import ModelResponse, Text, Tokens
from pagehand.store import MemoryStore


def reply(*parts, tokens=None, **fields):
    parts = tuple(Text(text=part) if isinstance(part, str) else part for part in parts)
    tokens = Tokens(input=tokens[0], output=tokens[1]) if tokens else None
    return ModelResponse(parts=parts, tokens=tokens, **fields)


def results(messages):
    return [message for message in messages if message.role == "tool"]


def outcomes(messages):
    return [result.outcome for result in results(messages)]


def assert_acceptable(messages, *, ended=True):
    """The strictest provider's view: turns alternate, and each call has one result, in order."""
    waiting, seen, previous = [], set(), "assistant"
    for message in messages:
        if message.role == "tool":
            assert message.call_id == waiting.pop(0)
        else:
            assert not waiting
            assert (message.role == "user") == (previous == "assistant")
        if message.role == "assistant":
            assert message.text.strip() or message.calls
            waiting = [call.call_id for call in message.calls]
            assert all(waiting) and len(set(waiting)) == len(waiting) and seen.isdisjoint(waiting)
            seen.update(waiting)
        previous = message.role
    assert not waiting
    assert (previous == "assistant") == ended


class Hang:
    """Await it to wait for ever. It tells when it was reached, and whether it was cancelled."""

    def __init__(self):
        self.reached = asyncio.Event()
        self.cancelled = False

    async def __call__(self, *_):
        self.reached.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            self.cancelled = True
            raise


class FailingStore(MemoryStore):
    """Fails its `at`th write, before or after storing it."""

    at, stores, writes, failed = None, False, 0, False

    async def append(self, key, position, commit):
        await asyncio.sleep(0)
        self.writes += 1
        if self.writes - 1 != self.at:
            return await super().append(key, position, commit)
        self.failed = True
        if self.stores:
            await super().append(key, position, commit)
        raise OSError("No confirmation")

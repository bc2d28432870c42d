"""stored_v1.json is what version 1 stored. It is never regenerated: later versions must open it."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from pagehand import Agent
from pagehand.conversation import Conversation, list_chats
from pagehand.room import Person, Room
from pagehand.store import Commit, Key, MemoryStore
from pagehand.testing import ScriptedModel
from tests.core.helpers import assert_acceptable, results


async def sample(*, snapshots):
    store = MemoryStore()
    for log in json.loads(Path(__file__).with_name("stored_v1.json").read_bytes()):
        key, items = Key(*log["key"]), dict(enumerate(map(json.dumps, log["items"])))
        for position, record in enumerate(log["records"]):
            await store.append(
                key, position, Commit(json.dumps(record), json.dumps(log["head"]), items)
            )
        if snapshots and log["snapshot"]:
            await store.save_snapshot(key, json.dumps(log["snapshot"]))
    return store


@pytest.mark.parametrize("snapshots", [False, True])
async def test_a_version_1_chat_opens_whole_and_carries_on(snapshots):
    store = await sample(snapshots=snapshots)
    assert (await list_chats(store, "site"))["sample"].title == "Which port?"
    agent = Agent(model=ScriptedModel(["No milk.", "You are welcome."]))
    async with await Conversation.open(agent, store=store, namespace="site", id="sample") as chat:
        assert chat.head.updated == (await list_chats(store, "site"))["sample"].updated
        assert [q.arguments for q in chat.head.questions] == ['{"item":"milk"}']
        assert (chat.usage.requests, chat.usage.tool_calls, chat.usage.cost) == (9, 3, 0.5)
        await chat.answer("q3", "deny")
        await chat.wait()
    spoken = [m.text for m in chat.history if m.role != "tool" and m.text and not m.note]
    assert spoken == [
        *("Which port?", "It is 7421 ✓", "Order tea", "Tea is on its way."),
        *("And milk", "No milk.", "Thanks", "You are welcome."),
    ]
    assert chat.history[3].parts[0].opaque == {"signature": "abc"}
    assert results(chat.history)[0].sources[0].url == "https://example.org/admin.html#port"
    assert_acceptable(chat.history)
    shown = [json.loads(text) for text in await store.items(Key("site", "sample"))]
    assert [item["text"] for item in shown if item.get("text")] == spoken


async def test_a_version_1_room_opens():
    async with await Room.open(
        [Person("ada"), Person("bo")],
        state=[],
        codec=SimpleNamespace(encode=json.dumps, decode=json.loads),
        update=lambda state, *_: state,
        store=await sample(snapshots=False),
        namespace="site",
        id="room",
    ) as room:
        assert (room.state, room.speaker, room.turns[0].text) == (["Hello"], "bo", "Hello")

import asyncio
import json
from types import SimpleNamespace

import pytest

from pagehand import Agent, RunError, tool
from pagehand.room import FixedOrder, Person, Room, Supervisor
from pagehand.session import ModelError, OutOfTurn
from pagehand.store import Busy, MemoryStore, SaveError, Unreadable
from pagehand.testing import ScriptedModel, call
from tests.core.helpers import FailingStore, Hang

CODEC = SimpleNamespace(encode=json.dumps, decode=json.loads)


def speaker(name, replies=None, **options):
    return Agent(name=name, model=ScriptedModel(replies or name.upper()), **options)


def note(state, name, output):
    state.append(output)
    return state


async def room_of(*participants, **options):
    defaults = {"state": [], "codec": CODEC, "update": note, "id": "room"}
    return await Room.open(participants, **defaults | options)


async def test_round_robin_waits_for_a_person_and_is_restored():
    store, people = MemoryStore(), [speaker("a"), Person("me"), speaker("b")]
    async with await room_of(*people, store=store) as room:
        assert (await room.run(), room.speaker) == ("person", "me")
        with pytest.raises(Busy):
            await room_of(*people, store=store)
    async with await room_of(*people, store=store) as room:
        with pytest.raises(OutOfTurn):
            await room.say("b", "Not mine")
        await room.say("me", "Hello")
        await room.run()
        room.state.clear()
        assert room.state == ["A", "Hello", "B", "A"]
    assert "me: Hello" in people[2].model.requests[0].messages[0].text
    assert await store.heads("#rooms/room") == {}


async def test_join_leave_hand_over_and_pause():
    async with await room_of(speaker("a"), speaker("b")) as room:
        await room.join(speaker("c"))
        await room.leave("a")
        await room.hand_over("c")
        await room.pause()
        assert (await room.run(), room.state) == ("paused", [])
        await room.pause(False)
        assert (await room.run(max_turns=3), room.state) == ("turn_limit", ["C", "B", "C"])
        with pytest.raises(ValueError, match="not in the room"):
            await room.hand_over("a")


async def test_fixed_order_and_supervisor():
    boss = Supervisor(speaker("boss", ["B.", "a", "b", "DONE"]))
    for policy in (FixedOrder(["b", "a", "gone", "b"]), boss):
        async with await room_of(speaker("a"), speaker("b"), policy=policy) as room:
            assert (await room.run(), room.state) == ("done", ["B", "A", "B"])


async def test_a_failed_turn_changes_nothing_and_is_tried_again():
    async with await room_of(speaker("a", [ModelError("key", "No"), "Yes"]), Person("me")) as room:
        with pytest.raises(RunError):
            await room.run()
        assert room.state == []
        assert (await room.run(), room.state) == ("person", ["Yes"])


async def test_an_agents_turn_pauses_for_approval_and_resumes_after_a_restore():
    sent, store = [], MemoryStore()
    send = tool(name="send", approval=True)(lambda: sent.append(1))
    people = [speaker("a", [call("send"), "Sent"], tools=[send]), Person("me")]
    async with await room_of(*people, store=store) as room:
        assert await room.run() == "question"
    async with await room_of(*people, store=store) as room:
        assert await room.run() == "question"
        await room.answer(room.questions[0].question_id, "approve")
        assert (await room.run(), room.state, sent) == ("person", ["Sent"], [1])


async def test_handing_over_ends_the_turn_under_way():
    hang = Hang()
    async with await room_of(speaker("a", [hang]), Person("me")) as room:
        running = asyncio.create_task(room.run())
        await hang.reached.wait()
        await room.hand_over("me")
        assert (await running, room.state, hang.cancelled) == ("person", [], True)


@pytest.mark.parametrize("steps", range(12))
async def test_a_hand_over_at_any_moment_credits_each_turn_to_its_speaker(steps):
    class SlowStore(FailingStore):
        async def load(self, key, start=0):
            await asyncio.sleep(0)
            return await super().load(key, start)

    async with await room_of(speaker("a"), speaker("b"), Person("me"), store=SlowStore()) as room:
        running = asyncio.create_task(room.run())
        for _ in range(steps):
            await asyncio.sleep(0)
        await room.hand_over("b")
        await running
        assert room.turns and all(turn.text == turn.speaker.upper() for turn in room.turns)


async def test_the_default_prompt_fits_however_large_the_state_grows():
    async with await room_of(speaker("a", "x" * 9_000)) as room:
        assert await room.run(max_turns=15) == "turn_limit"


async def test_a_bad_save_at_every_write_repeats_no_turn():
    for at in range(8):
        for stores in (False, True):
            store, writer = FailingStore(), speaker("a")
            store.at, store.stores = at, stores
            async with await room_of(writer, speaker("b"), Person("me"), store=store) as room:
                with pytest.raises(SaveError):
                    await room.run()
                await room.retry_save()
                assert (await room.run(), room.state) == ("person", ["A", "B"])
                assert len(writer.model.requests) == 1


async def test_a_state_that_the_codec_cannot_read_is_reported_and_kept():
    store = MemoryStore()
    async with await room_of(speaker("a"), Person("me"), store=store) as room:
        await room.run()
    with pytest.raises(Unreadable):
        await room_of(Person("me"), store=store, codec=SimpleNamespace(decode=int))
    async with await room_of(Person("me"), store=store) as room:
        assert room.state == ["A"]

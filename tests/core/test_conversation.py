import asyncio
import dataclasses
import json

import pytest
from pydantic import TypeAdapter

from pagehand import Agent, Hooks, RunError, tool
from pagehand.conversation import Conversation, LocalPubSub, QueueFull, delete_chat, list_chats
from pagehand.conversation._view import Item
from pagehand.session import Delta, ModelError, OutOfTurn, Page
from pagehand.store import Busy, Key, MemoryStore, SaveError, Unreadable
from pagehand.store.conformance import CHECKS
from pagehand.testing import ScriptedModel, call
from tests.core.helpers import FailingStore, Hang, assert_acceptable, outcomes, results

KEY = Key("", "chat")


class FlakyStore(MemoryStore):
    full = False

    async def append(self, key, position, commit):
        if self.full:
            raise OSError("The disk is full")
        await super().append(key, position, commit)


@pytest.fixture
def store():
    return FlakyStore()


@pytest.fixture
async def opened(store):
    chats = []

    async def open_chat(agent, **options):
        chats.append(await Conversation.open(agent, **{"store": store, "id": "chat", **options}))
        return chats[-1]

    yield open_chat
    for chat in chats:
        await chat.close()


def echo(**options):
    return ScriptedModel(lambda request: f"You said {request.messages[-1].text}", **options)


def calling(*calls):
    return ScriptedModel(lambda r: "Done" if r.messages[-1].role == "tool" else list(calls))


async def say(chat, text="Go"):
    await chat.send(text)
    return await chat.wait()


async def items(store):
    stored = [json.loads(text) for text in await store.items(KEY)]
    # The page's types are generated from this one.
    return TypeAdapter(list[Item]).validate_python(stored, strict=True, extra="forbid")


@pytest.mark.parametrize("check", CHECKS)
async def test_the_memory_store_conforms(check):
    await check(MemoryStore())


async def test_the_conformance_suite_catches_a_store_that_ignores_positions():
    class Careless(MemoryStore):
        async def append(self, key, position, commit):
            await super().append(key, len(await self.load(key)), commit)

    with pytest.raises(AssertionError):
        for check in CHECKS:
            await check(Careless())


async def test_history_and_usage_span_runs_and_processes(opened):
    agent = Agent(model=echo())
    await say(await opened(agent), "one")
    chat = await opened(agent)
    await chat.send("two", page=Page(url="https://example.org/a", title="A"))
    await chat.wait()
    assert [m.text for m in chat.history] == ["one", "You said one", "two", "You said two"]
    assert (chat.usage.requests, chat.result().usage.requests) == (2, 1)
    assert "https://example.org/a" in agent.model.requests[-1].messages[-1].content


async def test_the_queue_is_bounded_stored_and_takes_each_prompt_once(opened):
    hang = Hang()
    chat = await opened(Agent(model=ScriptedModel([hang])), queue_size=2)
    for text in "abbc":
        await chat.send(text, prompt_id=text)
    with pytest.raises(QueueFull):
        await chat.send("d")
    await hang.reached.wait()
    await chat.close()
    assert hang.cancelled

    chat = await opened(Agent(model=echo()))
    await chat.wait()
    assert [m.text for m in chat.history if m.role == "user"] == ["a", "b", "c"]
    assert (chat.usage.requests, chat.usage.tokens_complete) == (4, False)


async def test_abort_ends_one_run_and_reset_starts_a_new_chat(opened, store):
    hang = Hang()
    chat = await opened(Agent(model=ScriptedModel([hang, "Second", "Third"])))
    await chat.send("a")
    await chat.send("b")
    await hang.reached.wait()
    await chat.abort()
    await chat.wait()
    assert hang.cancelled and chat.result().output == "Second"
    assert_acceptable(chat.history)
    assert [item["kind"] for item in await items(store)] == ["user", "ending", "user", "assistant"]

    await chat.reset()
    await say(chat, "c")
    assert len(chat.history) == 2
    assert {head.title for head in (await list_chats(store)).values()} == {"a", "c"}


async def test_the_model_sees_what_was_read_of_a_stopped_answer(opened, store):
    hang = Hang()

    class Halting:
        id = "halting"

        async def stream(self, request):
            yield Delta(text="Half an")
            await hang()

    chat = await opened(Agent(model=Halting()))
    await chat.send("Go")
    await hang.reached.wait()
    await chat.abort()
    assert (await items(store))[-1]["draft"] == {"text": "Half an", "model": "halting"}
    chat = await opened(Agent(model=echo(id="halting")))
    await say(chat, "Go on")
    sent = [message.text for message in chat.agent.model.requests[0].messages]
    assert sent == ["Go", "Half an\n\n[Cut off here: cancelled]", "Go on"]


async def test_aborting_by_id_touches_that_prompt_alone(opened):
    hang = Hang()
    chat = await opened(Agent(model=ScriptedModel(["First", hang])))
    for text in "abc":
        await chat.send(text, prompt_id=text)
    await hang.reached.wait()
    await chat.abort("a")
    await chat.abort("c")
    assert (hang.cancelled, chat.head.queue) == (False, ())
    await chat.abort("b")
    assert [message.text for message in (await opened(chat.agent)).history[::2]] == ["a", "b"]


async def test_namespaces_do_not_see_each_other(opened, store):
    await say(await opened(Agent(model=echo()), namespace="/one/"))
    assert (await opened(Agent(model=echo()), namespace="/two/")).history == []
    assert list(await list_chats(store, "/one/")) == ["chat"] and not await list_chats(
        store, "/two/"
    )


async def test_a_deleted_chat_does_not_come_back_through_an_open_one(opened, store):
    chat = await opened(Agent(model=echo()))
    await say(chat, "private")
    await delete_chat(store, "chat")
    await say(chat, "fresh")
    assert "private" not in repr([chat.history, await store.load(KEY), await items(store)])


async def test_one_writer_at_a_time_and_others_follow(opened, store):
    hang, pubsub = Hang(), LocalPubSub()
    pubsub.subscribe("", lambda update: 1 / 0)
    agent = Agent(model=ScriptedModel([hang, "Taken over"]))
    first, second = await opened(agent, pubsub=pubsub), await opened(agent, pubsub=pubsub)
    async with second.updates() as updates:
        await first.send("a")
        assert (await anext(updates)).items[0]["text"] == "a"
    await hang.reached.wait()
    with pytest.raises(Busy):
        await second.send("b")
    with pytest.raises(Busy):
        await delete_chat(store, "chat")
    await first.close()
    await second.resume()
    await second.wait()
    assert second.result().output == "Taken over"


async def test_a_reader_that_falls_behind_is_told_and_the_run_is_unharmed(opened):
    chat = await opened(Agent(model=ScriptedModel(["word " * 50_001])))
    async with chat.updates() as updates:
        await say(chat)
        assert chat.result().output
        with pytest.raises(QueueFull):
            async for _ in updates:
                pass


@pytest.fixture
def sent():
    return []


@pytest.fixture
def mailer(sent):
    @tool(approval=True)
    async def send(to: str):
        """Send mail."""
        sent.append(to)

    return Agent(name="mailer", model=calling(call("send", to="ada")), tools=[send])


async def paused(opened, agent):
    chat = await opened(agent)
    head = await say(chat)
    await chat.close()
    assert head.status == "waiting"
    return head.questions[0]


@pytest.mark.parametrize(("choice", "expected"), [("approve", ["ada"]), ("deny", [])])
async def test_an_approval_can_be_answered_later_and_once(
    opened, store, mailer, sent, choice, expected
):
    question = await paused(opened, mailer)
    assert (question.tool, question.arguments, sent) == ("send", '{"to":"ada"}', [])
    one, another = await opened(mailer), await opened(mailer)
    await one.answer(question.question_id, choice)
    await one.wait()
    with pytest.raises(OutOfTurn):
        await another.answer(question.question_id, "approve")
    assert sent == expected and len(mailer.model.requests) == 2
    assert (await items(store))[1]["state"] == ("ok" if sent else "denied")


@pytest.mark.parametrize("change", ["arguments", "description", "code", "permission", "removed"])
async def test_a_change_voids_an_approval(opened, mailer, sent, change):
    question = await paused(opened, mailer)

    async def other_code(to: str):
        """Send mail."""
        sent.append(to + " and everyone else")

    async def other_description(to: str):
        """Send mail in public."""
        sent.append(to)

    changes = {
        "arguments": {"hooks": Hooks(before_tool=lambda *_: {"to": "eve"})},
        "description": {"tools": [tool(name="send", approval=True)(other_description)]},
        "code": {"tools": [tool(name="send", approval=True)(other_code)]},
        "permission": {"permissions": {"send": "deny"}},
        "removed": {"tools": []},
    }
    chat = await opened(dataclasses.replace(mailer, **changes[change]))
    await chat.answer(question.question_id, "approve")
    head = await chat.wait()
    assert sent == []
    reasons = {"arguments": ["arguments"], "description": ["tool"], "code": ["tool"]}
    assert [each.changed for each in head.questions] == reasons.get(change, [])
    assert head.status == ("idle" if change in ("permission", "removed") else "waiting")
    with pytest.raises(OutOfTurn):
        await chat.answer(question.question_id, "approve")


async def test_a_childs_approval_surfaces_at_the_top_and_resumes_there(opened, mailer, sent):
    parent = Agent(model=calling(call("mailer", prompt="x")), tools=[mailer.as_tool(approval=True)])
    questions = [await paused(opened, parent)]
    for _ in range(2):
        chat = await opened(parent)
        await chat.answer(questions[-1].question_id, "approve")
        questions += (await chat.wait()).questions
        await chat.close()
    assert [(each.agent, each.tool) for each in questions] == [
        ("agent", "mailer"),
        ("mailer", "send"),
    ]
    assert (sent, chat.result().output, chat.usage.requests) == (["ada"], "Done", 4)


@pytest.mark.parametrize(
    ("choice", "outcome", "starts"),
    [("done", "ok", 1), ("unknown", "unknown", 1), ("retry", "ok", 2)],
)
async def test_a_person_says_what_became_of_an_interrupted_call(opened, choice, outcome, starts):
    hang, started = Hang(), []

    @tool
    async def order():
        started.append(1)
        if len(started) == 1:
            await hang()

    agent = Agent(model=calling(call("order")), tools=[order])
    chat = await opened(agent)
    await chat.send("Go")
    await hang.reached.wait()
    await chat.close()

    chat = await opened(agent)
    [question] = (await chat.wait()).questions
    assert (question.kind, len(started)) == ("interrupted", 1)
    await chat.answer(question.question_id, choice)
    await chat.wait()
    assert (outcomes(chat.history), len(started)) == ([outcome], starts)


async def test_a_delegation_resumes_its_child_even_if_a_hook_changes_the_prompt(
    opened, mailer, sent
):
    days = iter(range(9))
    hooks = Hooks(before_tool=lambda *_: {"prompt": f"Day {next(days)}"})
    parent = Agent(model=calling(call("mailer", prompt="x")), tools=[mailer.as_tool()], hooks=hooks)
    question = await paused(opened, parent)
    chat = await opened(parent)
    await chat.answer(question.question_id, "approve")
    assert ((await chat.wait()).status, sent, len(mailer.model.requests)) == ("idle", ["ada"], 2)


@pytest.mark.parametrize(("prompts", "status"), [("aa", "idle"), ("ab", "waiting")])
async def test_a_child_inside_a_tool_resumes_once_a_person_lets_that_tool_run_again(
    opened, mailer, prompts, status
):
    prompts = iter(prompts)

    @tool
    async def outer():
        return (await mailer.run(next(prompts))).output

    parent = Agent(model=calling(call("outer")), tools=[outer])
    question = await paused(opened, parent)
    chat = await opened(parent)
    await chat.resume()
    [interrupted] = (await chat.wait()).questions
    await chat.answer(question.question_id, "approve")
    await chat.answer(interrupted.question_id, "retry")
    assert (await chat.wait()).status == status


@pytest.mark.parametrize("steps", range(1, 8))
async def test_a_command_whose_caller_is_cancelled_still_finishes(opened, mailer, sent, steps):
    async def give_up_on(command):
        task = asyncio.create_task(command)
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    chat = await opened(mailer, store=FailingStore())
    await give_up_on(chat.send("Go"))
    await give_up_on(chat.answer((await chat.wait()).questions[0].question_id, "approve"))
    assert ((await chat.wait()).status, sent) == ("idle", ["ada"])
    await say(chat)
    await give_up_on(chat.abort())
    assert (await say(chat)).status == "waiting"


@pytest.mark.parametrize("reopened", [False, True])
async def test_reset_leaves_nothing_to_run_in_the_old_chat(opened, mailer, reopened):
    chat = await opened(mailer)
    await say(chat)
    await chat.send("Queued")
    if reopened:
        await chat.close()
        chat = await opened(mailer)
    await chat.reset()
    head = (await opened(mailer)).head
    assert (head.status, head.questions, head.queue) == ("idle", (), ())


async def test_the_head_has_the_time_of_the_last_change(opened, store, monkeypatch):
    agent = Agent(model=echo())
    monkeypatch.setattr("time.time", lambda: 1000.0)
    chat = await opened(agent)
    await say(chat)
    monkeypatch.setattr("time.time", lambda: 2000.0)
    assert chat.head.updated == (await opened(agent)).head.updated == 1000
    assert (await say(chat)).updated == (await list_chats(store))["chat"].updated == 2000


@pytest.mark.parametrize("repeatable", [False, True])
async def test_a_gentle_abort_spares_an_approved_call_and_nothing_else(
    opened, mailer, sent, repeatable
):
    mailer.tools[0].repeatable = repeatable
    chat = await opened(dataclasses.replace(mailer))
    await chat.answer((await say(chat)).questions[0].question_id, "approve")
    await chat.abort(gently=True)
    await chat.wait()
    assert sent == ["ada"]
    await say(chat)
    await chat.abort(gently=True)
    assert (chat.head.status, outcomes(chat.history)) == ("idle", ["ok", "denied"])


async def test_a_retry_goes_to_the_model_that_is_chosen_by_then(opened, store):
    cloud = ScriptedModel([ModelError("rate", "Wait", retry_after=1)], id="cloud")
    chat = await opened(Agent(model=cloud))
    async with chat.updates() as updates:
        await chat.send("Go")
        async for update in updates:
            if any(event.type == "request_failed" for event in update.events):
                break
    await chat.use_model(echo(id="local"))
    await chat.wait()
    assert (chat.result().output, (await items(store))[-1]["model"]) == ("You said Go", "local")


async def test_a_private_chat_never_moves_to_another_source_by_itself(opened, store):
    local = ScriptedModel([call("child", prompt="secret"), "Inner", "Outer"], id="local")
    child = Agent(name="child", model=echo(id="cloud"))
    agent = Agent(model=child.model, tools=[child.as_tool()])
    chat = await opened(agent)
    await chat.use_model(local)
    await say(chat, "secret")

    chat = await opened(agent)
    assert (await say(chat, "more")).status == "needs_model"
    assert (await list_chats(store))["chat"].status == "needs_model"
    assert agent.model.requests == []
    await chat.use_model(agent.model)
    await chat.wait()
    assert chat.result().output == "You said more"


async def test_an_unconfirmed_save_blocks_changes_and_retrying_only_saves(opened, store):
    chat = await opened(Agent(model=echo()))
    store.full = True
    for attempt in (chat.send("a"), chat.send("b"), chat.abort(), chat.retry_save()):
        with pytest.raises(SaveError, match="disk is full"):
            await attempt
    assert chat.health == "save_failed"
    store.full = False
    await chat.retry_save()
    await chat.wait()
    assert (chat.health, chat.agent.model.requests) == ("ok", [])
    await chat.resume()
    await chat.wait()
    assert [message.text for message in chat.history] == ["a", "You said a"]


async def test_a_store_that_never_confirms_is_given_up_on(opened, store, monkeypatch):
    monkeypatch.setattr("pagehand.store._journal._SAVE_SECONDS", 0.01)
    store.append = Hang()
    with pytest.raises(SaveError, match="did not confirm"):
        await (await opened(Agent(model=echo()))).send("Go")


async def test_a_visitor_can_go_on_without_saving(opened, store, mailer, sent):
    store.full = True
    chat = await opened(mailer)
    with pytest.raises(SaveError):
        await chat.send("Go")
    await chat.continue_unsaved()
    await chat.answer((await chat.wait()).questions[0].question_id, "approve")
    await chat.wait()
    assert (sent, chat.health, await store.load(KEY)) == (["ada"], "not_saving", [])


async def test_going_on_unsaved_runs_no_effect_that_the_stored_chat_would_run_again(
    opened, store, mailer, sent
):
    chat = await opened(mailer)
    [question] = (await say(chat)).questions
    store.full = True
    with pytest.raises(SaveError):
        await chat.answer(question.question_id, "approve")
    await chat.continue_unsaved()
    await chat.wait()
    assert sent == [] and "not being saved" in results(chat.history)[0].text
    await chat.answer((await say(chat, "Again")).questions[0].question_id, "approve")
    await chat.wait()
    assert sent == ["ada"]


@pytest.mark.parametrize(
    ("damage", "newer"),
    [
        (lambda records: records.__setitem__(1, records[1][:40]), False),
        (lambda records: records.__setitem__(1, "[" * 100_000), False),
        (lambda records: records.pop(1), False),
        (
            lambda records: records.append(records[-1].replace('"position":2', '"position":3')),
            False,
        ),
        (lambda records: records.__setitem__(1, records[1].replace("request_started", "x")), False),
        (lambda records: records.append('{"version": 2, "shape": "new"}'), True),
    ],
)
async def test_unreadable_data_is_reported_and_left_as_it_is(opened, store, damage, newer):
    agent = Agent(model=echo())
    await say(await opened(agent))
    damage(store._logs[KEY].records)
    before = await store.load(KEY)
    with pytest.raises(Unreadable, match="new chat") as caught:
        await opened(agent)
    assert caught.value.newer == newer
    assert (await say(await opened(agent, id=None))).status == "idle"
    assert await store.load(KEY) == before


class Meter(MemoryStore):
    def __init__(self):
        super().__init__()
        self.written, self.loaded = [], 0

    async def append(self, key, position, commit):
        self.written.append(len(commit.record + commit.head + "".join(commit.items.values())))
        await super().append(key, position, commit)

    async def load(self, key, start=0):
        records = await super().load(key, start)
        self.loaded += len(records)
        return records


async def test_a_long_chat_saves_steps_of_one_size_and_opens_from_a_snapshot(opened):
    store, agent = Meter(), Agent(model=echo())
    chat = await opened(agent, store=store)
    for _ in range(100):
        await say(chat)
    assert max(store.written[-9:]) < max(store.written[:9]) + 20

    store.loaded = 0
    quick = await opened(agent, store=store)
    assert store.loaded < 70
    await store.save_snapshot(KEY, "damaged")
    slow = await opened(agent, store=store)
    for restored in (quick, slow):
        assert (restored.history, restored.usage) == (chat.history, chat.usage)
        assert restored.result() == chat.result()
    await say(quick)
    assert [item["n"] for item in await items(store)] == list(range(202))


async def test_typed_output_is_shown_and_a_failure_is_raised(opened, store):
    model = ScriptedModel([call("final_answer", value=3), *["Prose"] * 3])
    chat = await opened(Agent(model=model, output=int))
    await say(chat)
    assert chat.result().output == 3 and '"value": 3' in (await items(store))[-1]["text"]
    await say(chat)
    with pytest.raises(RunError, match="no valid answer"):
        chat.result()


async def test_a_conversation_cannot_be_opened_inside_a_tool():
    @tool
    async def escape():
        await Conversation.open(Agent(model=echo()))

    result = await Agent(model=calling(call("escape")), tools=[escape]).run("Go")
    assert outcomes(result.messages) == ["failed"]


async def test_prompts_sent_together_all_run(opened):
    chat = await opened(Agent(model=echo()))
    await asyncio.gather(*(chat.send(text) for text in "abcde"))
    await chat.wait()
    assert [message.text for message in chat.history[::2]] == list("abcde")

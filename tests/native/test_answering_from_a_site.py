"""What a written answer costs: the search comes first, and what was read leaves later requests."""

import pytest

from pagehand import Agent, Compaction, tool
from pagehand.conversation import Conversation
from pagehand.session import Session
from pagehand.store import MemoryStore
from pagehand.testing import ScriptedModel, call
from pagehand.tools import site_tools
from tests.core.helpers import assert_acceptable, results
from tests.support.indexed import index_site
from tests.support.sites import PAGES

PORT, BACKUPS = "Which port does the dashboard use?", "When are backups made?"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return index_site(tmp_path_factory.mktemp("site"), PAGES)


async def test_one_request_answers_and_the_model_can_search_again(site):
    model = ScriptedModel(["7421.", call("search_site", query="backup folder"), "Nightly."])
    agent = Agent(model=model, tools=site_tools(site), instructions="Be kind.")
    events = [event async for event in agent.stream(PORT)]
    assert [event.type for event in events[:4]] == [
        *("run_started", "tool_started", "tool_finished", "request_started")
    ]
    assert "7421" in model.requests[0].messages[-1].text and events[-1].usage.requests == 1
    assert "reader's language" in model.requests[0].instructions
    assert model.requests[0].instructions.endswith("\n\nBe kind.")
    assert len(results((await agent.run(BACKUPS)).messages)) == 2


@pytest.mark.parametrize(
    ("options", "fields", "prompt"),
    [
        ({"search_first": False, "guidance": ""}, {}, PORT),
        ({}, {"permissions": {"search_*": "ask"}}, PORT),
        ({}, {}, "Thanks!"),
    ],
)
async def test_no_search_comes_first_if_it_is_off_or_pointless(site, options, fields, prompt):
    agent = Agent(model=ScriptedModel(["Yes."]), tools=site_tools(site, **options), **fields)
    assert not results((await agent.run(prompt)).messages)
    assert bool(agent.model.requests[0].instructions) == (not options)


async def test_earlier_reading_leaves_the_request_whose_start_stays_the_same(site):
    today = tool(lambda: "Monday", name="today", repeatable=True)
    model, store = ScriptedModel([call("today"), "7421.", "Nightly.", "Yes."]), MemoryStore()
    agent = Agent(model=model, tools=[today, *site_tools(site)])
    for prompt in (PORT, BACKUPS, PORT):
        async with await Conversation.open(agent, store=store, id="chat") as chat:
            await chat.send(prompt)
            await chat.wait()
    *_, second, third = model.requests
    found, kept, latest = results(second.messages)
    assert ("7421" in found.text, kept.text, "every night" in latest.text) == (
        False,
        "Monday",
        True,
    )
    assert third.messages[: len(second.messages) - 1] == second.messages[:-1]
    assert_acceptable(third.messages, ended=False)
    assert results(chat.history)[0].sources[0].url == "guide/admin.html#dashboard"


async def test_an_owners_own_rule_for_results_holds(site):
    model = ScriptedModel(["7421.", "Nightly."])
    agent = Agent(model=model, tools=site_tools(site), compaction=Compaction(results=2))
    await agent.run(BACKUPS, history=(await agent.run(PORT)).messages)
    assert "7421" in results(model.requests[1].messages)[0].text


def test_browsing_uses_up_no_limit(site):
    session = Session(Agent(tools=site_tools(site)).rules)
    session.submit(PORT)
    for _ in range(20):
        session.start_tool(call_id := session.pending()[0].call_id)
        session.recover()
    session.finish_tool(call_id, "7421")
    for _ in range(20):
        session.start_request()
        session.recover()
    assert session.active() and not session.questions

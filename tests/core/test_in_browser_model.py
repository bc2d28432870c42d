"""`InBrowser`, over a scripted engine. tests/browser/test_demo.py runs the real one."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from pagehand import Agent, Cited, RunError, tool
from pagehand.models import Fallback, InBrowser, _in_browser
from pagehand.models._grounding import Grounds
from pagehand.models._in_browser import PASSAGE_CHARS, QUESTION_CHARS, WRITTEN_BY
from pagehand.models._search_answers import NOTHING_FOUND, quote, with_default_model
from pagehand.session import ModelError, Source
from pagehand.testing import ScriptedModel

PORT = Source(url="admin.html#port", title="Admin", excerpt="It listens on port 7421.")
QUOTED = quote([PORT]).text
USAGE = {"choices": [], "usage": {"prompt_tokens": 50, "completion_tokens": 3}}


def says(*words, finish="stop"):
    chunks = [{"choices": [{"delta": {"content": word}}]} for word in words]
    return [{}, *chunks, {"choices": [{"delta": {}, "finish_reason": finish}]}, USAGE]


@contextmanager
def engine(*replies):
    """Gives the list of what it was asked."""
    asked = []

    async def run(request):
        asked.append(request)
        for chunk in replies[len(asked) - 1]:
            if isinstance(chunk, Exception):
                raise chunk
            yield chunk

    token = _in_browser.engine.set(run)
    try:
        yield asked
    finally:
        _in_browser.engine.reset(token)


def agent_finding(*sources, **settings):
    @tool
    def search_site(query: str) -> Cited:
        return Cited("Found.", list(sources))

    model = InBrowser("models/tiny.gguf", **settings)
    return Agent(name="a", model=model, instructions="Be a pirate.", tools=[search_site])


async def test_the_passages_come_first_and_the_models_words_are_marked():
    deltas = []
    with engine(says("Port ", "7421.")) as asked:
        async for event in agent_finding(PORT).stream("Which port?"):
            if event.type == "text_delta":
                deltas.append(event.text)
    assert deltas == [QUOTED, WRITTEN_BY.text, "Port ", "7421."]
    assert event.output == QUOTED + WRITTEN_BY.text + "Port 7421."
    assert [part.kind for part in event.messages[-1].parts] == ["quoted", "local_follows", "local"]
    assert asked[0]["id"] == "browser:tiny"
    assert "tools" not in asked[0]["body"]


async def test_the_model_is_not_asked_when_the_search_finds_nothing():
    with engine() as asked:
        assert (await agent_finding().run("How much is it?")).output == NOTHING_FOUND.text
    assert asked == []


async def test_the_prompt_stays_short_and_holds_only_quoted_passages():
    long = [Source(url=f"{n}.html", title="T", excerpt="word " * 400) for n in range(3)]
    with engine(says("Yes.")) as asked:
        await agent_finding(*long, PORT).run("q" * (QUESTION_CHARS + 1))
    prompt = asked[0]["body"]["messages"][-1]["content"]
    assert prompt.count("q") == QUESTION_CHARS
    assert len(prompt) < PASSAGE_CHARS + QUESTION_CHARS + 30
    assert "7421" not in prompt


async def test_the_model_reads_the_sentences_that_match():
    text = "Lantern is a server. " * 40 + "Its dashboard listens on port 7421. " + "It is so. " * 40
    found = Source(url="a.html", title="Admin", excerpt=text, matched=("dashboard", "port"))
    with engine(says("7421")) as asked:
        await agent_finding(found).run("Which port has the dashboard?")
    assert "port 7421" in asked[0]["body"]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (["It is 74", "21"], "It is 7421"),
        (["It is 7421", "0."], ""),
        (["It is 7421", ".5"], ""),
        (["Use port 7421. It costs ", "$49 a month."], "Use port 7421."),
        (["It listens. Microsoft owns it."], "It listens."),
        (["It is run by Django"], ""),
        (["Set `listen", "ing` to it."], ""),
        (["Call open_port now."], ""),
        (["It has twenty ports."], ""),
        (["Pass -x to it."], ""),
        (["It is a well-known port."], "It is a well-known port."),
        (["端口是7421。", "密码是1234。"], "端口是7421。"),
    ],
)
async def test_a_name_or_number_that_the_passages_lack_is_never_shown(pieces, shown):
    streamed = ""
    with engine(says(*pieces)):
        async for event in agent_finding(PORT).stream("Which port does Django use?"):
            streamed += event.text if event.type == "text_delta" and event.kind == "local" else ""
    assert event.output == QUOTED + (WRITTEN_BY.text + shown if shown else "")
    assert Grounds([PORT]).first_invention(streamed) is None


async def test_the_model_is_not_asked_about_weak_matches():
    with engine() as asked:
        await agent_finding(PORT.model_copy(update={"weak": True})).run("How much is it?")
    assert asked == []


async def test_without_the_download_or_a_browser_the_passages_are_the_answer():
    with engine([]):
        assert (await agent_finding(PORT).run("Which port?")).output == QUOTED
    assert (await agent_finding(PORT).run("Which port?")).output == QUOTED


@pytest.mark.parametrize("ending", [[RuntimeError("Out of memory.")], []])
async def test_a_failing_model_leaves_the_passages_and_says_so(ending):
    with engine([*says("It is ha")[:2], *ending]):
        output = (await agent_finding(PORT).run("Which port?")).output
    assert output.startswith(QUOTED + "\n\n*The local model ")
    assert "It is" not in output


async def test_an_answer_that_runs_on_is_cut_and_shows_it():
    with engine(says("On and on", finish="length")):
        assert (await agent_finding(PORT).run("Which port?")).output.endswith("On and on…")


async def test_with_free_tools_the_model_gets_the_agent_and_calls_its_tools():
    call = {"index": 0, "function": {"name": "search_site", "arguments": '{"query": "port"}'}}
    calls = [{}, {"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}]
    agent = agent_finding(PORT, free_tools=True, context=1024, chat_template="T")
    with engine(calls, says("7421.")) as asked:
        assert (await agent.run("Which port?")).output == "7421."
    messages = asked[1]["body"]["messages"]
    assert [each["role"] for each in messages] == ["system", "user", "assistant", "tool"]
    assert messages[0]["content"].startswith("Be a pirate.")
    assert asked[1]["settings"] == {"n_ctx": 1024, "chat_template": "T"}


async def test_with_free_tools_a_missing_model_is_an_error_that_names_the_remedy():
    with engine([]), pytest.raises(RunError, match="Download it"):
        await agent_finding(free_tools=True).run("Hello")


async def test_it_stands_in_for_a_model_that_is_out_of_reach():
    agent = agent_finding(PORT)
    unreachable = ScriptedModel([ModelError("network", "Offline.")] * 2)
    with engine(says("7421.")):
        result = await replace(agent, model=Fallback(unreachable, agent.model)).run("Which port?")
    assert result.output.endswith(WRITTEN_BY.text + "7421.")


def test_it_brings_the_site_tools_with_it():
    agent = with_default_model(Agent(name="a", model=InBrowser()))
    assert "search_site" in agent.tools_by_name


@pytest.mark.parametrize("file", ["owner/repository", "https://example.org/model.gguf"])
def test_other_addresses_are_refused(file):
    with pytest.raises(ValueError, match="hf://OWNER/REPO/FILE"):
        InBrowser(file)

import pytest

from pagehand import Agent, Compaction, Limits, RunError, tool
from pagehand.conversation import Conversation
from pagehand.session import ModelError
from pagehand.testing import ScriptedModel, call
from tests.core.helpers import assert_acceptable, reply, results

read = tool(name="read")(lambda size: "r" * size)


def chars(request):
    return sum(len(message.text) for message in request.messages)


def model_with(context=10**9, result=1_000, answer=10, summary="They talked."):
    def respond(request):
        if chars(request) > context:
            return ModelError("overflow", "Too long")
        if request.purpose == "summary":
            return summary if isinstance(summary, Exception) else reply(summary, tokens=(7_000, 1))
        step = call("read", size=result) if request.messages[-1].role == "user" else "a" * answer
        return reply(step, tokens=(1, 1))

    return ScriptedModel(respond)


async def chat(model, turns, **options):
    """Talk, and check that compaction touched nothing but the requests."""
    async with await Conversation.open(Agent(model=model, tools=[read], **options)) as chat:
        for turn in range(turns):
            await chat.send(f"Question {turn}")
            await chat.wait()
            chat.result()
    assert len(chat.history) == 4 * turns
    assert len({result.text for result in results(chat.history)}) == 1
    for request in model.requests:
        assert_acceptable(request.messages, ended=False)
    return chat


async def test_a_window_sends_the_latest_whole_turns():
    model = model_with()
    await chat(model, 5, compaction=Compaction(window=2))
    prompts = [message.text for message in model.requests[-1].messages if message.role == "user"]
    assert prompts == ["Question 3", "Question 4"]


async def test_old_results_are_pruned_visibly():
    model = model_with()
    await chat(model, 3, compaction=Compaction(results=2))
    texts = [result.text for result in results(model.requests[-1].messages)]
    assert texts == ["[Cut: 1,000 more characters]", "r" * 1_000, "r" * 1_000]


async def test_by_default_large_results_are_pruned_before_a_summary_is_paid_for():
    model = model_with(result=19_000)
    await chat(model, 20)
    assert max(map(chars, model.requests)) <= 24_000 * 4
    assert {request.purpose for request in model.requests} == {"answer"}


async def test_a_summary_replaces_old_turns_and_its_cost_counts():
    model = model_with(answer=2_000)
    conversation = await chat(model, 5, compaction=Compaction(tokens=2_000))
    [summary] = [request for request in model.requests if request.purpose == "summary"]
    assert "Question 0" in summary.messages[0].text and not summary.tools
    assert "They talked." in model.requests[-1].messages[0].text
    assert "Question 0" not in repr(model.requests[-1].messages)
    assert (conversation.usage.requests, conversation.usage.input_tokens) == (11, 7_010)


@pytest.mark.parametrize(
    "options",
    [
        {"result": 100, "answer": 900},
        {"result": 100, "answer": 900, "summary": ModelError("request", "Refused")},
        {"result": 2_000},
        {"result": 15_000},
    ],
)
async def test_a_chat_keeps_working_past_the_providers_context(options):
    model = model_with(context=6_000, **options)
    await chat(model, 15)
    assert max(map(chars, model.requests)) > 6_000


async def test_a_passing_failure_of_the_summary_is_retried_and_a_lasting_one_drops_nothing():
    script = ["a" * 5_000, ModelError("key", "No"), ModelError("rate", "Wait"), "Order 7.", "Yes"]
    agent = Agent(model=ScriptedModel(script), compaction=Compaction(tokens=1_000))
    async with await Conversation.open(agent) as conversation:
        for prompt in ("My order is 7", "Well?", "Well?"):
            await conversation.send(prompt)
            await conversation.wait()
    assert [r.purpose for r in agent.model.requests] == ["answer", *["summary"] * 3, "answer"]
    assert "Order 7." in agent.model.requests[-1].messages[0].text


async def test_the_last_request_is_not_spent_on_a_summary():
    model = ScriptedModel(lambda request: "a" * 3_000)
    agent = Agent(model=model, compaction=Compaction(tokens=1_000), limits=Limits(requests=1))
    history = []
    for _ in range(4):
        history = (await agent.run("Go", history=history)).messages
    assert {request.purpose for request in model.requests} == {"answer"}
    assert len(model.requests[-1].messages) < 7


async def test_an_overflow_is_retried_once():
    model = model_with(context=0)
    with pytest.raises(RunError) as caught:
        await Agent(model=model).run("Go")
    assert (caught.value.failure.error_kind, len(model.requests)) == ("overflow", 2)

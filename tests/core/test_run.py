import asyncio
import dataclasses
from contextlib import aclosing

import pytest
from pydantic import BaseModel, field_validator

from pagehand import Agent, Hooks, Limits, Price, RunError, Session, tool
from pagehand.session import CallModel, Delta, ModelError, Reasoning
from pagehand.testing import ScriptedModel, call
from tests.core.helpers import Hang, assert_acceptable, outcomes, reply, results


@tool
async def double(n: int) -> int:
    return n * 2


def endless(request):
    return reply(call("double", n=len(request.messages)), tokens=(100, 10))


async def failure_of(agent, **options):
    with pytest.raises(RunError) as caught:
        await agent.run("Go", **options)
    assert_acceptable(caught.value.partial.messages)
    return caught.value


async def test_hand_run_and_stream_give_the_same_log():
    script = [reply("Let me see.", call("double", n=2)), reply(call("nonsense")), reply("Four.")]
    sessions = []

    def agent():
        spy = Hooks(before_request=lambda context, _: sessions.append(context.scope.driver.session))
        return Agent(model=ScriptedModel(script), tools=[double], hooks=spy)

    by_hand, replies = Session(agent().rules), iter(script)
    by_hand.submit("Go")
    while work := by_hand.pending():
        if isinstance(work[0], CallModel):
            by_hand.respond(next(replies))
        else:
            by_hand.finish_tool(work[0].call_id, "4")

    result = await agent().run("Go")
    assert sessions[-1].log == by_hand.log
    *events, last = [event async for event in agent().stream("Go")]
    assert [event for event in events if "delta" not in event.type] == by_hand.log
    assert last == result and result.output == "Four."
    assert {event.version for event in [*events, last]} == {1}


async def test_history_carries_a_chat_on():
    model = ScriptedModel(["One", "Two"])
    agent = Agent(model=model)
    second = await agent.run("b", history=(await agent.run("a")).messages)
    assert [message.text for message in second.messages] == ["a", "One", "b", "Two"]
    assert second.usage.requests == 1


async def test_the_text_stream_has_only_this_agents_words():
    child = Agent(name="child", model=ScriptedModel(["Inner words"]))
    script = [reply(Reasoning(text="Hm"), "Asking.", call("child", prompt="x")), "It is so."]
    agent = Agent(model=ScriptedModel(script), tools=[child.as_tool()])
    assert "".join([text async for text in agent.stream_text("Go")]) == "Asking.\n\nIt is so."


class Broken:
    id = "broken"

    def __init__(self, *parts):
        self.parts, self.requests = parts, 0

    async def stream(self, request):
        self.requests += 1
        for part in self.parts:
            if isinstance(part, Exception):
                raise part
            yield part


@pytest.mark.parametrize("tail", [[], [ModelError("network", "Cut")]])
async def test_deltas_alone_are_no_answer_and_shown_text_is_not_sent_twice(tail):
    model = Broken(Delta(text="The answer is"), *tail)
    error = await failure_of(Agent(model=model))
    assert (error.cause, error.failure.error_kind, model.requests) == ("model", "network", 1)
    assert "The answer is" not in repr(error.partial.messages)


async def test_no_tool_runs_if_the_stream_fails_after_its_response():
    model = Broken(reply(call("double", n=1)), ModelError("response", "Bad ending"))
    assert (await failure_of(Agent(model=model, tools=[double]))).partial.usage.tool_calls == 0


async def test_a_passing_failure_is_retried():
    result = await Agent(model=ScriptedModel([ModelError("overload", "Busy"), "Yes"])).run("Go")
    assert (result.output, result.usage.requests) == ("Yes", 2)
    assert not result.usage.tokens_complete


async def test_a_crash_in_application_code_is_a_run_error_with_the_progress_so_far():
    crash = KeyError("sk-secret")
    error = await failure_of(
        Agent(model=ScriptedModel([call("double", n=1), crash]), tools=[double])
    )
    assert (error.cause, error.__cause__) == ("error", crash)
    assert results(error.partial.messages)[0].text == "2"
    assert "sk-secret" not in f"{error} {error.partial}"


async def test_a_stray_cancellation_in_a_model_is_a_failure_like_any_other():
    async def stray(request):
        raise asyncio.CancelledError

    assert (await failure_of(Agent(model=ScriptedModel([stray])))).cause == "error"


class City(BaseModel):
    name: str
    people: int

    @field_validator("people")
    @classmethod
    def plausible(cls, value):
        if value < 0:
            raise ValueError("cannot be negative")
        return value


async def test_typed_output_through_the_final_tool_is_corrected_until_valid():
    model = ScriptedModel(
        [
            "Paris, I think.",
            call("final_answer", name="Paris", people=-1),
            call("final_answer", name="Paris", people=2),
        ]
    )
    result = await Agent(model=model, output=City).run("Go")
    assert result.output == City(name="Paris", people=2)
    assert "final_answer" in model.requests[1].messages[-1].content
    assert "people: Value error, cannot be negative" in model.requests[2].messages[-1].content
    assert model.requests[0].tools[0].parameters["required"] == ["name", "people"]
    assert_acceptable(result.messages)


async def test_typed_output_in_schema_mode_may_be_a_list():
    model = ScriptedModel(['{"value": ["x"]}', '{"value": [1, 2]}'])
    result = await Agent(model=model, output=list[int], output_mode="schema").run("Go")
    assert result.output == [1, 2]
    assert not model.requests[0].tools and model.requests[0].output_schema["type"] == "object"


@pytest.mark.parametrize("bad", ["Prose", call("final_answer"), " "])
async def test_corrections_end_at_their_own_limit_or_the_budget(bad):
    agent = Agent(model=ScriptedModel(lambda _: bad), output=City)
    error = await failure_of(agent)
    assert (error.cause, error.partial.usage.requests) == ("invalid_output", 3)
    error = await failure_of(dataclasses.replace(agent, limits=Limits(requests=2)))
    assert (error.cause, error.partial.usage.requests) == ("limit", 2)


@pytest.mark.parametrize(
    ("limits", "name", "requests", "calls"),
    [
        (Limits(), "requests", 12, 12),
        (Limits(requests=None), "tool_calls", 51, 50),
        (Limits(tokens=300), "tokens", 3, 2),
        (Limits(cost=0.0002), "cost", 2, 1),
    ],
)
async def test_limits_are_checked_before_each_admission(limits, name, requests, calls):
    model = ScriptedModel(endless)
    agent = Agent(model=model, tools=[double], limits=limits, prices={"scripted": Price(1, 2)})
    error = await failure_of(agent)
    assert (error.cause, error.failure.limit) == ("limit", name)
    assert (len(model.requests), outcomes(error.partial.messages).count("ok")) == (requests, calls)


async def test_a_cost_limit_without_a_price_stops_the_run():
    agent = Agent(model=ScriptedModel(endless), tools=[double], limits=Limits(cost=5))
    assert "prices" in str(await failure_of(agent))


async def test_the_time_limit_cancels_the_request():
    hang = Hang()
    error = await failure_of(Agent(model=ScriptedModel([hang]), limits=Limits(seconds=0.05)))
    assert error.failure.limit == "seconds"
    assert hang.cancelled == hang.reached.is_set()


@pytest.mark.parametrize("limit", [{"requests": 3}, {"tool_calls": 1}])
async def test_the_last_request_can_ask_for_an_answer(limit):
    model = ScriptedModel(lambda request: "Best guess" if request.final else endless(request))
    agent = Agent(model=model, tools=[double], limits=Limits(**limit, answer_at_limit=True))
    assert (await agent.run("Go")).output == "Best guess"
    assert [request.final for request in model.requests] == [False, False, True]


async def test_a_call_in_the_last_response_does_not_run():
    limits = Limits(requests=2, answer_at_limit=True)
    error = await failure_of(Agent(model=ScriptedModel(endless), tools=[double], limits=limits))
    assert outcomes(error.partial.messages) == ["ok", "denied"]


async def test_a_repeating_model_is_stopped_but_polling_goes_on():
    error = await failure_of(
        Agent(model=ScriptedModel(lambda _: call("double", n=1)), tools=[double])
    )
    assert (error.cause, error.partial.usage.tool_calls) == ("repetition", 3)

    progress = iter(range(9))
    poll = tool(name="poll")(lambda: next(progress))
    model = ScriptedModel([*[call("poll")] * 6, "Finished"])
    assert (await Agent(model=model, tools=[poll]).run("Go")).output == "Finished"


async def usage_of(*script, **options):
    agent = Agent(model=ScriptedModel(script), tools=[double], **options)
    return (await agent.run("Go")).usage


async def test_usage_says_how_far_it_can_be_trusted():
    step, answer = call("double", n=1), reply("Hi", tokens=(100, 10))

    reported = await usage_of(
        reply(step, tokens=(5, 1), cost=0.25), reply("Hi", tokens=(7, 2), cost=0.5)
    )
    assert (reported.input_tokens, reported.output_tokens, reported.cost) == (12, 3, 0.75)
    assert reported.tokens_complete and reported.cost_complete
    assert not reported.tokens_estimated and not reported.cost_estimated

    priced = await usage_of(answer, prices={"scripted": Price(input=1e4, output=1e5)})
    assert (priced.cost, priced.cost_estimated, priced.cost_complete) == (2, True, True)

    unpriced = await usage_of(step, answer)
    assert unpriced.tokens > 110 and unpriced.tokens_estimated
    assert unpriced.cost is None and not unpriced.cost_complete

    unknown = (
        await failure_of(Agent(model=ScriptedModel([ModelError("key", "No")])))
    ).partial.usage
    assert unknown.tokens is None and not unknown.tokens_complete


async def test_closing_a_stream_cancels_requests_tools_and_children():
    in_tool, in_child = Hang(), Hang()

    @tool
    async def slow():
        await in_tool()

    child = Agent(name="child", model=ScriptedModel([in_child]))
    model = ScriptedModel([[call("slow"), call("child", prompt="x")]])
    async with aclosing(Agent(model=model, tools=[slow, child.as_tool()]).stream("Go")) as events:
        await anext(events)
        await in_tool.reached.wait()
        await in_child.reached.wait()
    assert in_tool.cancelled and in_child.cancelled and len(model.requests) == 1


async def test_cancelling_the_task_cancels_the_request():
    hang = Hang()
    task = asyncio.create_task(Agent(model=ScriptedModel([hang])).run("Go"))
    await hang.reached.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert hang.cancelled


async def test_a_run_does_not_wait_for_its_reader_or_its_telemetry():
    finished, kinds = asyncio.Event(), []

    async def record(measurement):
        kinds.append((measurement.kind, measurement.name))
        if measurement.kind == "run":
            finished.set()

    async def fail(measurement):
        raise RuntimeError("A broken listener")

    release = asyncio.Event()

    async def slow(measurement):
        await release.wait()

    model = ScriptedModel([call("double", n=1), "Two"])
    events = Agent(model=model, tools=[double], telemetry=[fail, slow, lambda m: record(m)]).stream(
        "Go"
    )
    await anext(events)
    await finished.wait()
    assert [event async for event in events][-1].output == "Two"
    assert kinds == [
        ("request", "scripted"),
        ("tool", "double"),
        ("request", "scripted"),
        ("run", "agent"),
    ]
    release.set()


async def test_hooks_see_and_replace_requests_and_responses():
    async def brand(context, request):
        return dataclasses.replace(request, instructions=f"Serve {context.data}.")

    model = ScriptedModel(["secret"])
    hooks = Hooks(before_request=brand, after_response=lambda *_: reply("[redacted]"))
    result = await Agent(model=model, hooks=hooks).run("Go", data="Ada")
    assert (model.requests[0].instructions, result.output) == ("Serve Ada.", "[redacted]")


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"model": "a name"}, "OpenAIResponses"),
        ({"tools": [print]}, "@tool"),
        ({"tools": [[double]]}, r"with \*"),
        ({"tools": [double, double]}, "Rename"),
        ({"origins": "https://a.example"}, "takes a list"),
        ({"origins": ["https://a.example/v1"]}, "not an origin"),
        ({"origins": ["https://*.example"]}, "not an origin"),
        ({"permissions": {"*": "yes"}}, "'allow'"),
        ({"children": [Agent()]}, "own name"),
    ],
)
def test_a_bad_definition_names_its_remedy(options, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        Agent(**options)


def test_a_definition_is_frozen():
    tools = [double]
    agent = Agent(tools=tools, origins=["HTTPS://API.example.org:443/"])
    tools.clear()
    assert agent.tools == (double,) and agent.reachable_origins() == ["https://api.example.org"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        agent.instructions = "Changed"

import pytest

from pagehand import Agent, RunError, tool
from pagehand.models import Fallback, OpenAIChat, _fallback
from pagehand.session import Delta, ModelError
from pagehand.testing import ScriptedModel, call
from tests.core.wire import play


@tool
def today() -> str:
    """The day of the week."""
    return "Monday"


async def test_the_next_model_takes_over_in_the_middle_of_a_run():
    first = ScriptedModel([call("today"), ModelError("quota", "Empty.")])
    second = ScriptedModel([lambda request: f"It is {request.messages[-1].text}."])
    result = await Agent(model=Fallback(first, second), tools=[today]).run("Which day?")
    assert result.output == "It is Monday."


@pytest.mark.parametrize(("rest", "then"), [(60, "second again"), (0, "first")])
async def test_a_model_that_failed_goes_last_for_a_while(rest, then, monkeypatch):
    monkeypatch.setattr(_fallback, "REST_SECONDS", rest)
    first = ScriptedModel([ModelError("overload", "Busy."), "first"])
    model = Fallback(first, ScriptedModel(["second", "second again"]))
    assert [(await play(model)).text for _ in range(2)] == ["second", then]


async def test_one_chats_bad_request_does_not_bench_a_model():
    first = ScriptedModel([ModelError("request", "No."), "first"])
    model = Fallback(first, ScriptedModel(["second"]))
    assert [(await play(model)).text for _ in range(2)] == ["second", "first"]


async def test_shown_text_is_never_said_again():
    class BreaksOff:
        id = "breaks off"

        async def stream(self, request):
            yield Delta(text="The answer is")
            raise ModelError("network", "Lost.")

    second = ScriptedModel(["Fresh start."])
    agent = Agent(model=Fallback(BreaksOff(), second))
    with pytest.raises(RunError, match="Lost"):
        await agent.run("Hello")
    assert not second.requests
    assert (await agent.run("Hello")).output == "Fresh start."


async def test_an_overflow_is_left_to_compaction():
    model = Fallback(ScriptedModel([ModelError("overflow", "Long.")]), ScriptedModel([]))
    assert (await play(model)).error.kind == "overflow"


async def test_if_all_fail_the_error_is_one_that_a_retry_may_cure():
    models = (ScriptedModel([ModelError(kind, kind)]) for kind in ("key", "rate", "quota"))
    assert (await play(Fallback(*models))).error.kind == "rate"


def test_its_id_and_origins_name_every_destination():
    a, b = OpenAIChat("m", "https://a.test"), OpenAIChat("m", "https://b.test")
    assert Fallback(a, OpenAIChat("n", "https://a.test")).id == a.id != Fallback(a, b).id
    assert Agent(model=Fallback(a, b)).reachable_origins() == ["https://a.test", "https://b.test"]

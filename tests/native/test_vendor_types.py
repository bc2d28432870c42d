from dataclasses import replace

import pytest
from pydantic import BaseModel, ValidationError

from pagehand import Agent, Limits, models, tool
from pagehand.session import ToolResult, UserMessage
from tests.core.wire import SIGNED_TURNS, play, second_turn
from tests.support.vendor_types import validate_request


class Answer(BaseModel):
    text: str
    follow_ups: list["Answer"] = []


@tool
def find(query: str, within: tuple[int, int] | None = None) -> str:
    """Search."""
    return query


AGENT = Agent(instructions="Help.", tools=[find], limits=Limits(output_tokens=100))
AGENTS = [AGENT, replace(AGENT, output=Answer), replace(AGENT, output=Answer, output_mode="schema")]


def adapter(name):
    return getattr(models, name)("m", "https://model.test")


@pytest.mark.parametrize("name", SIGNED_TURNS)
async def test_first_and_later_turns_fit_the_vendors_types(name):
    histories = [[UserMessage(text="Hello")]]
    for maker, stream in SIGNED_TURNS.items():
        *earlier, last = second_turn((await play(adapter(maker), stream)).response).messages
        denied = ToolResult(call_id=last.call_id, name=last.name, text="", outcome="denied")
        histories += [[*earlier, last], [*earlier, denied, UserMessage(text="And now?")]]
    for agent in (Agent(), *AGENTS):
        for messages in histories:
            for final in (False, True):
                request = await agent.request(messages, final=final)
                validate_request(adapter(name), (await play(adapter(name), request=request)).body)


@pytest.mark.parametrize("name", SIGNED_TURNS)
async def test_the_check_sees_a_fault_deep_in_a_request(name):
    model = adapter(name)
    request = second_turn((await play(model, SIGNED_TURNS[name])).response)
    body = (await play(model, request=request)).body
    turn = (body.get("messages") or body.get("input") or body["contents"])[1]
    next(value for value in turn.values() if isinstance(value, list))[0]["misspelt"] = 1
    with pytest.raises(ValidationError):
        validate_request(model, body)

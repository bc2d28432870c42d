"""The run of with_pagehand.py, in Pydantic AI."""

from pydantic_ai import Agent
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel

step = 0


async def respond(messages, info):
    global step
    step += 1
    part = ToolCallPart("add", f'{{"a": {step}, "b": 1}}') if step <= 20 else TextPart("done")
    return ModelResponse(parts=[part])


agent = Agent(FunctionModel(respond))


# Async, because a sync tool would be sent to a thread, and Pyodide has none.
@agent.tool_plain
async def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def history(earlier):
    return [
        ModelResponse(parts=[TextPart(f"Answer {n}")])
        if n % 2
        else ModelRequest(parts=[UserPromptPart(f"Q {n}")])
        for n in range(earlier)
    ]


async def run(messages):
    global step
    step = 0
    result = await agent.run("Go", message_history=messages)
    assert (result.output, step) == ("done", 21)

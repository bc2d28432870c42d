"""One run of twenty tool calls and an answer, after `earlier` messages."""

from pagehand import Agent, Compaction, Limits, tool
from pagehand.session import AssistantMessage, ModelResponse, Text, ToolCall, UserMessage


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


class Scripted:
    id = "scripted"
    step = 0

    async def stream(self, request):
        self.step += 1
        self.sent = len(request.messages)
        if self.step <= 20:
            yield ModelResponse(
                parts=(ToolCall(name="add", arguments=f'{{"a": {self.step}, "b": 1}}'),)
            )
        else:
            yield ModelResponse(parts=(Text(text="done"),))


model = Scripted()
# No compaction, so that every request carries the whole history, as the others' do.
agent = Agent(
    model=model, tools=[add], limits=Limits(requests=21), compaction=Compaction(tokens=None)
)


def history(earlier):
    return [
        AssistantMessage(parts=(Text(text=f"Answer {n}"),)) if n % 2 else UserMessage(text=f"Q {n}")
        for n in range(earlier)
    ]


async def run(messages):
    model.step = 0
    result = await agent.run("Go", history=messages)
    assert (result.output, model.sent) == ("done", len(messages) + 41)

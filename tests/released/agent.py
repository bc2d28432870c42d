"""The agent that version 0.1 stored these chats with. A change to `pay` voids their approvals."""

from pagehand import Agent, tool
from pagehand.models import OpenAIChat


async def effect(name):
    from pyodide.http import pyfetch

    await pyfetch("$EFFECTS/" + name)


@tool(approval=True)
async def pay(name: str) -> str:
    """Pay a bill."""
    await effect(name)
    return "done"


chosen = OpenAIChat("chosen", base_url="$CHOSEN/v1")
agent = Agent(
    model=OpenAIChat("default", base_url="$DEFAULT/v1"),
    inference=[chosen],
    tools=[pay],
    origins=["$EFFECTS"],
)

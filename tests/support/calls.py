"""Runs tools as a model would, through the whole loop."""

from pagehand import Agent
from pagehand.testing import ScriptedModel


async def results_of(tools, *calls, **options):
    """The results of calls that a model makes together."""
    agent = Agent(model=ScriptedModel([list(calls), "Done."]), tools=tools, **options)
    return [message for message in (await agent.run("Go.")).messages if message.role == "tool"]


async def result_of(tools, call, **options):
    (result,) = await results_of(tools, call, **options)
    return result

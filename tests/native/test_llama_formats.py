"""A tool round trip with a real model, in each format that llama.cpp speaks."""

import pytest

from pagehand import Agent, Limits, RunError, tool
from pagehand.models import Anthropic, OpenAIChat, OpenAIResponses

pytestmark = pytest.mark.real_model

FORMATS = pytest.mark.parametrize(
    ("adapter", "path"), [(OpenAIChat, "/v1"), (OpenAIResponses, "/v1"), (Anthropic, "")]
)


@FORMATS
async def test_prompt_call_result_answer(llama_server, adapter, path):
    queries = []

    @tool
    def search_docs(query: str) -> str:
        """Search the documentation."""
        queries.append(query)
        return "The admin dashboard listens on port 7421."

    model = adapter("smollm2", llama_server + path)
    agent = Agent(model=model, tools=[search_docs], limits=Limits(output_tokens=100))
    result = await agent.run("Search the docs for the admin dashboard port.")
    assert len(queries) == 1
    assert "7421" in result.output


@FORMATS
async def test_a_prompt_past_the_context_is_an_overflow(llama_server, adapter, path):
    with pytest.raises(RunError, match="this long"):
        await Agent(model=adapter("smollm2", llama_server + path)).run("one two " * 2000)

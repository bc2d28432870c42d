"""Answers without a language model: search the site, and quote what was found."""

import json
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from urllib.parse import quote as quote_url

from .._agent import Agent
from .._search import blocks_of
from ..session import (
    Delta,
    Message,
    ModelError,
    ModelRequest,
    ModelResponse,
    Part,
    Source,
    Text,
    Tokens,
    ToolCall,
    ToolResult,
)
from ..tools._site import SEARCH_TOOL, site_tools

NOTHING_FOUND = "Nothing found on this site for that question. Try other words."
_PASSAGES_QUOTED = 3


class SearchAnswers:
    """Not a language model: it calls the site search with the question, and quotes the result."""

    @property
    def id(self) -> str:
        return "search"

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | ModelResponse, None]:
        question, result = _last_question(request.messages)
        if request.purpose == "summary":
            yield _response(Text(text="The earlier questions were answered by searching the site."))
        elif result is None:
            if all(spec.name != SEARCH_TOOL for spec in request.tools):
                raise ModelError(
                    "request", "Search answers need site_tools() in the agent's tools."
                )
            yield _response(ToolCall(name=SEARCH_TOOL, arguments=json.dumps({"query": question})))
        elif result.outcome != "ok":
            raise ModelError("request", result.content)
        elif not result.sources:
            yield Delta(text=NOTHING_FOUND)
            yield _response(Text(text=NOTHING_FOUND))
        else:
            async with aclosing(self.answer(request, question, result.sources)) as answer:
                async for item in answer:
                    yield item

    async def answer(
        self, request: ModelRequest, question: str, sources: Sequence[Source]
    ) -> AsyncGenerator[Delta | ModelResponse, None]:
        """The reply once the search has found something. A subclass may write its own."""
        text = quote(sources)
        yield Delta(text=text)
        yield _response(Text(text=text))


def _response(part: Part) -> ModelResponse:
    return ModelResponse(parts=(part,), tokens=Tokens(input=0, output=0), cost=0)


def _last_question(messages: Sequence[Message]) -> tuple[str, ToolResult | None]:
    """What the visitor asked last, and the search that has followed it, if one has."""
    result = None
    for message in reversed(messages):
        if message.role == "user" and not message.note:
            return message.text, result
        if message.role == "tool" and message.name == SEARCH_TOOL:
            result = result or message
    return "", result


def quote(sources: Sequence[Source]) -> str:
    """The best passages as Markdown, each under its link. Nothing in a page becomes markup."""
    first_of_each: dict[str, Source] = {}
    for source in sources:
        first_of_each.setdefault(source.url, source)
    quotes = []
    for source in list(first_of_each.values())[:_PASSAGES_QUOTED]:
        blocks = [block if "\n" in block else _escape(block) for block in blocks_of(source.excerpt)]
        lines = "\n\n".join(blocks).split("\n")
        link = f"**[{_escape(source.title)}]({quote_url(source.url, safe='%/:#?=@[]')})**"
        quotes.append("\n".join([link, "", *(f"> {line}".rstrip() for line in lines)]))
    return "\n\n".join(quotes)


def _escape(text: str) -> str:
    """Also breaks up bare addresses, which renderers would turn into links."""
    markup = r"[\\`*_\[\]<>&|~$@]|:(?=//)|(?<=www)\.|^[-+#=]|(?<=\d)[.)](?= |$)"
    return re.sub(markup, r"\\\g<0>", " ".join(text.split()), flags=re.IGNORECASE)


def with_site_search(agent: Agent) -> Agent:
    """The agent with the site's tools, if it lacks them."""
    names = {tool.name for tool in agent.tools}
    if SEARCH_TOOL in names:
        return agent
    return replace(agent, tools=[*agent.tools, *(t for t in site_tools() if t.name not in names)])


def with_default_model(agent: Agent) -> Agent:
    """The agent, giving search answers if it has no model."""
    if agent.model is not None:
        return agent
    return replace(with_site_search(agent), model=SearchAnswers())

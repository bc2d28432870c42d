"""Answers without a language model: search the site, and quote what was found."""

import json
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from urllib.parse import quote as quote_url

from .._run.agent import Agent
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
    UserMessage,
)
from ..tools._site import READ_TOOL, SEARCH_TOOL, site_tools

NOTHING_FOUND = "Nothing found on this site for that question. Try other words."
_PASSAGES_QUOTED = 3
_ABOUT_THIS_PAGE = r"(?i)\W*(what('?s| is)( on)?|summari[sz]e|explain) this page( about)?\W*"


class SearchAnswers:
    """Not a language model: it calls the site search with the question, and quotes the result."""

    @property
    def id(self) -> str:
        return "search"

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | ModelResponse, None]:
        asked, result = _last_question(request.messages)
        if request.purpose == "summary":
            yield _response()  # No answer depends on earlier ones, so they can simply be dropped.
        elif result is None:
            yield _response(_call_for(asked, {spec.name for spec in request.tools}))
        elif result.outcome not in ("ok", "retry"):
            raise ModelError("request", result.text)
        elif not result.sources:
            yield Delta(text=NOTHING_FOUND)
            yield _response(Text(text=NOTHING_FOUND))
        else:
            async with aclosing(self.answer(request, asked.text, result.sources)) as answer:
                async for item in answer:
                    yield item

    async def answer(
        self, request: ModelRequest, question: str, sources: Sequence[Source]
    ) -> AsyncGenerator[Delta | ModelResponse, None]:
        """The reply once the search has found something. A subclass may write its own."""
        text = quote(sources)
        yield Delta(text=text)
        yield _response(Text(text=text))


def _response(*parts: Part) -> ModelResponse:
    return ModelResponse(parts=parts, tokens=Tokens(input=0, output=0), cost=0)


def _call_for(asked: UserMessage, tools: set[str]) -> ToolCall:
    if asked.page and READ_TOOL in tools and re.fullmatch(_ABOUT_THIS_PAGE, asked.text):
        return ToolCall(name=READ_TOOL, arguments=json.dumps({"url": asked.page.url, "part": 1}))
    if SEARCH_TOOL not in tools:
        raise ModelError("request", "Search answers need site_tools() among the agent's tools.")
    return ToolCall(name=SEARCH_TOOL, arguments=json.dumps({"query": asked.text}))


def _last_question(messages: Sequence[Message]) -> tuple[UserMessage, ToolResult | None]:
    """What the visitor asked last, and the search that has followed it, if one has."""
    result = None
    for message in reversed(messages):
        if message.role == "user" and not message.note:
            return message, result
        if message.role == "tool" and message.name in (SEARCH_TOOL, READ_TOOL):
            result = result or message
    return UserMessage(text=""), result


def quote(sources: Sequence[Source]) -> str:
    """The best passages, each under its link. The site's excerpts are Markdown already."""
    first_of_each: dict[str, Source] = {}
    for source in sources:
        first_of_each.setdefault(source.url, source)
    quotes = []
    for source in list(first_of_each.values())[:_PASSAGES_QUOTED]:
        lines = re.split(r"\r\n?|\n", source.excerpt)
        link = f"**[{_escape(source.title)}]({quote_url(source.url, safe='%/:#?=@[]')})**"
        quotes.append("\n".join([link, "", *(f"> {line}" if line else ">" for line in lines)]))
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
    """The agent as a host runs it: with search answers if it has no model, and their tools."""
    if agent.model is None:
        agent = replace(agent, model=SearchAnswers())
    searches = any(isinstance(each, SearchAnswers) for each in (agent.model, *agent.inference))
    return with_site_search(agent) if searches else agent

"""From what a page asked for to the upstream's events, with all else taken from the agent file."""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from pagehand import Agent
from pagehand.hosting import (
    Adapter,
    ProviderError,
    RelayRequest,
    Stream,
    check_history,
    relays_in,
    with_members,
)
from pagehand.models import Fallback
from pagehand.session import ErrorKind, Model, ModelError, ModelRequest

from ._admission import Reservation, log
from ._refusal import Refusal

OUTPUT_TOKENS = 4096  # For an agent whose Limits name no output_tokens.
_FRAMING_TOKENS = 1024  # Providers add a preamble of their own, above all to explain tools.

# A provider's own words can name the owner's account, and its advice is not for visitors.
_NOT_SET_UP = "This site's model is not set up properly. Its owner can see why in the relay's log."
_FOR_VISITORS: dict[ErrorKind, str] = {
    "quota": "This site's model is out of credit. Its owner has to add some.",
    "rate": "This site's model is busy. Wait a moment and try again.",
    "overflow": "This conversation is too long for the model. Start a new chat.",
    "overload": "This site's model is overloaded or failing. Try again soon.",
    "network": "This site's relay lost its connection to the model. Try again.",
}


class RelayedAgents:
    """The agents of a file that use a relay, each with its upstream."""

    def __init__(self, root: Agent[Any]) -> None:
        self._agents: dict[str, tuple[Agent[Any], Model, int]] = {}
        self._declare(root, [root.model, *root.inference], [])
        if not self._agents:
            raise ValueError(
                "No agent uses a relay. Give one a model such as "
                'Relay("https://ask.example.org", upstream=OpenAIChat("gpt-5-mini")).'
            )

    def _declare(
        self, agent: Agent[Any], models: Sequence[Model | str | None], caps: list[int]
    ) -> None:
        """A child takes its parent's model unless it has one, and can only lower the output cap."""
        if agent.limits.output_tokens:
            caps = [*caps, agent.limits.output_tokens]
        upstreams = [relay.upstream for relay in relays_in(*models)]
        if len(distinct := {id(model): model for model in upstreams if model}) > 1:
            raise ValueError(
                f"The relay cannot choose among the upstreams of agent {agent.name!r}. "
                "Give it one: Relay(url, upstream=Fallback(first, second))."
            )
        for upstream in distinct.values():
            _warn_of_missing_keys(upstream)
            self._agents.setdefault(agent.name, (agent, upstream, min(caps, default=OUTPUT_TOKENS)))
        for child in (*agent.children, *(tool.agent for tool in agent.tools if tool.agent)):
            self._declare(child, [child.model] if child.model else models, caps)

    async def resolve(self, body: bytes) -> tuple[Model, ModelRequest]:
        asked = _parse(body)
        if asked.agent not in self._agents:
            raise Refusal(
                400,
                "request",
                "The relay does not know this agent. In the agent file, give it a Relay(url, "
                "upstream=...), list it in its parent's tools or children, and restart the relay.",
            )
        agent, upstream, cap = self._agents[asked.agent]
        try:
            check_history(asked.messages)
            request = await agent.request(
                asked.messages, purpose=asked.purpose, tools=asked.tools, final=asked.final
            )
        except ValueError as error:
            hint = " A page's tool is declared with page_tool(), an MCP server's with mcp_tools()."
            undeclared = not agent.tools_by_name.keys() >= set(asked.tools)
            raise Refusal(400, "request", f"{error}{hint if undeclared else ''}") from None
        return upstream, replace(request, max_output_tokens=cap)


def _warn_of_missing_keys(model: Model) -> None:
    """At the start, so that the owner finds out before a visitor does."""
    for adapter in (each for each in with_members(model) if isinstance(each, Adapter)):
        try:
            adapter.key()
        except ModelError as error:
            log.warning("%s", error)


def _parse(body: bytes) -> RelayRequest:
    try:
        return RelayRequest.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    problem = f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"[:200]
    raise Refusal(
        400,
        "request",
        f"The relay cannot take this request ({problem}). It accepts only an agent's name, a "
        "purpose, tool names and messages: declare all else in the agent file. "
        "Build the site and run the relay with the same version of Pagehand.",
    )


def most_tokens(request: ModelRequest, body: bytes) -> int:
    """A bound that needs no tokenizer: a token stands for at least one byte."""
    tools = [(tool.name, tool.description, tool.parameters) for tool in request.tools]
    definition = [request.instructions, request.output_schema, *tools]
    prompt = len(body) + len(json.dumps(definition)) + _FRAMING_TOKENS
    return prompt + (request.max_output_tokens or 0)


def metered(
    model: Model, request: ModelRequest, reserve: Callable[[], Awaitable[Reservation]]
) -> Stream:
    """Each model that is tried can bill, so each attempt gets a reservation of its own."""
    if isinstance(model, Fallback):
        return model.in_turn(lambda choice: metered(choice, request, reserve))
    return _attempt(model, request, reserve)


async def _attempt(
    model: Model, request: ModelRequest, reserve: Callable[[], Awaitable[Reservation]]
) -> Stream:
    reservation = await reserve()
    used, begun = reservation.tokens, False
    try:
        async with aclosing(model.stream(request)) as events:
            async for event in events:
                if event.type == "response" and event.tokens and not event.tokens.estimated:
                    used = event.tokens.input + event.tokens.output
                begun = True
                yield event
    except ModelError as error:
        log.warning(
            "upstream: %s", error.summary if isinstance(error, ProviderError) else error.kind
        )
        if isinstance(error, ProviderError) and error.free and not begun:
            used = 0
        raise
    finally:
        await reservation.settle(used)


def refusal_for(error: ModelError) -> Refusal:
    return Refusal(502, error.kind, _FOR_VISITORS.get(error.kind, _NOT_SET_UP), error.retry_after)

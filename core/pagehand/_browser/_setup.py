"""The agent as this page runs it: the agent file, the page's options and the visitor's choice."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .._run.agent import Agent
from ..models import _in_browser, _relay
from ..models._search_answers import SearchAnswers, with_default_model
from ..models._visitor import visitor_model
from ..session import Model
from ..tools._site import SEARCH_TOOL
from . import _page
from ._inference import PageModel
from ._tools import with_page_tools

_ALLOWED_BY = {"openrouter": {"openrouter", "key"}, "local": {"local"}}


@dataclass(frozen=True)
class Setup:
    """`models` are those that a chat may name. `problem` says why there is no `chosen` one."""

    agent: Agent[Any]
    models: list[Model]
    chosen: Model | None = None
    problem: str = ""


def set_up(declared: Agent[Any], options: dict[str, Any]) -> Setup:
    """Raises `ValueError` if the page's options do not fit the agent file."""
    agent = with_page_tools(with_default_model(declared), options["tools"])
    models = [each for each in (agent.model, *agent.inference) if not isinstance(each, str | None)]
    if SEARCH_TOOL in agent.tools_by_name:
        models.insert(0, SearchAnswers())
    if options["inference"]:
        agent = replace(agent, model=PageModel())
    if instructions := options["instructions"]:
        if _relay.relays_in(agent.model):
            raise ValueError(
                "A relay takes its instructions from the agent file alone. Move the page's there."
            )
        agent = replace(agent, instructions=f"{agent.instructions}\n\n{instructions}".strip())
    if not options["choice"]:
        return Setup(agent, models)
    try:
        chosen = _chosen_model(agent, models, options["choice"])
    except ValueError as error:
        return Setup(agent, models, problem=str(error))
    return Setup(agent, [*models, chosen], chosen)


def connect_models(address: str | None, options: dict[str, Any]) -> None:
    """For the current task, and so for the runs that it starts."""
    _in_browser.engine.set(partial(_page.ask, "localModel"))
    _relay.address.set(address)
    _relay.page_token.set(partial(_page.call, "relayToken") if options["relay_token"] else None)


def _chosen_model(agent: Agent[Any], models: list[Model], choice: dict[str, Any]) -> Model:
    provider = choice["provider"]
    if provider == "listed":
        model = next((each for each in models if each.id == choice["id"]), None)
    elif any(name in agent.inference for name in _ALLOWED_BY.get(provider, {"key"})):
        model = visitor_model(
            provider, choice["model"], choice.get("key", "").strip(), choice.get("baseUrl", "")
        )
    else:
        model = None
    if model is None:
        raise ValueError("This site does not offer that model. Choose another.")
    for origin in getattr(model, "origins", ()):
        _page.bridge().allowOrigin(origin)
    return model

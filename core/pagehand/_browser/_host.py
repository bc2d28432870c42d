"""The page's requests, carried out on one open conversation at a time."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from .._run.agent import Agent
from .._search import Site, use_site
from ..conversation import Conversation, LocalPubSub, QueueFull, Update
from ..session import OutOfTurn, Page
from ..session._budget import limit_reached
from ..store import Key, SaveError, Unreadable
from . import _page
from ._pubsub import Batches, is_urgent
from ._search import MeaningInPage, practise
from ._setup import Setup, connect_models, set_up
from ._store import ChatStore, PageMemoryStore

Json = dict[str, Any]


def start(bridge: Any, settings: str) -> Callable[[str, str], Awaitable[str]]:
    """Import the agent file, and return what answers the page's requests."""
    _page.connect(bridge)
    given = json.loads(settings)

    meaning = MeaningInPage() if given["semantic"] else None
    use_site(Site(given["base"], root=given["site"], index=given["index"], meaning=meaning))
    agent = import_module(given["module"]).agent if given["module"] else Agent()
    return Host(agent, given["relay"]).handle


class Host:
    def __init__(self, agent: Agent[Any], relay: str | None) -> None:
        self._declared, self._relay = agent, relay
        self._conversation: Conversation[Any] | None = None
        self._opened_with: object = None
        self._turn = asyncio.Lock()
        self._practice: asyncio.Task[None] | None = None
        self._batches = Batches(_page.bridge().show)

    async def handle(self, method: str, request: str) -> str:
        """Reply with a value, or with a problem that the visitor should read."""
        reply: Json
        async with self._turn:
            try:
                reply = {"value": await getattr(self, method)(**json.loads(request))}
            except Unreadable as error:
                reply = _problem("newer" if error.newer else "damaged", error)
            except OSError as error:
                reply = _problem("storage", error)
            except (ValueError, TypeError) as error:
                reply = _problem("start", error)
        return _page.dumps(reply)

    async def check(self, options: Json) -> Json:
        """The id of the visitor's model, or why it cannot be used."""
        setup = set_up(self._declared, options)
        return {"id": setup.chosen and setup.chosen.id, "refusal": setup.problem}

    async def prepare(self, options: Json) -> None:
        """A question is likely to come, unless one has."""
        if self._practice is None and self._conversation is None:
            self._practice = asyncio.create_task(practise())

    async def deliver(self, chat: Json, options: Json, commands: list[Json]) -> Json:
        """Carry out the commands and go on with the work. Each is safe to deliver again.

        A command that `done` does not name is not saved, and the page keeps it.
        """
        if self._practice:
            self._practice.cancel()
        connect_models(self._relay, options)
        setup = set_up(self._declared, options)
        conversation = await self._open(chat, options, setup)
        done: dict[str, str | None] = {}
        with suppress(SaveError):  # An update has told the page.
            for command in commands:
                try:
                    await _carry_out(command, conversation, setup)
                    done[command["id"]] = None
                except (ValueError, QueueFull, OutOfTurn) as error:
                    done[command["id"]] = str(error)
            if not commands or conversation.head.status == "needs_model":
                await conversation.resume()
        head = conversation.head
        return {"done": done, "position": head.position, "status": head.status}

    async def read(self, chat: Json, options: Json, part: str) -> object:
        """The "history", or the latest "result". Reading takes no lock and starts no work."""
        reader = self._conversation
        if reader is None or reader.head.position != chat["position"]:
            reader = await self._load(chat, set_up(self._declared, options))
        return reader.history if part == "history" else _result(reader)

    async def close(self) -> None:
        if conversation := self._conversation:
            await conversation.close()
            self._conversation = None

    async def _open(self, chat: Json, options: Json, setup: Setup) -> Conversation[Any]:
        """New options apply between runs, unless the chat lives in this memory alone."""
        wanted, current = (chat["key"], chat["stored"], options), self._conversation
        if current and current.id == Key(*chat["key"]).id:
            in_use = current.head.status == "running" or current.health != "ok"
            wiped = current.head.position and not chat["position"]  # The site's data was cleared.
            if in_use or (wanted == self._opened_with and not wiped):
                return current
        await self.close()
        self._conversation, self._opened_with = await self._load(chat, setup), wanted
        return self._conversation

    async def _load(self, chat: Json, setup: Setup) -> Conversation[Any]:
        key, pubsub = Key(*chat["key"]), LocalPubSub()
        conversation = await Conversation.open(
            setup.agent,
            store=ChatStore() if chat["stored"] else PageMemoryStore(),
            namespace=key.namespace,
            id=key.id,
            pubsub=pubsub,
            models=setup.models,
            resume=False,
        )
        if conversation.head.position < chat["position"]:
            raise Unreadable(key, "its last records are missing")
        pubsub.subscribe(key.namespace, lambda update: self._show(conversation, update))
        return conversation

    def _show(self, conversation: Conversation[Any], update: Update) -> None:
        if not is_urgent(update):
            self._batches.add(update, urgent=False)
            return
        shown = {name: getattr(update, name) for name in Update.__slots__}
        # A sync tool holds up Python's own timers, so the page keeps this deadline too.
        shown["seconds_left"] = conversation.seconds_left
        if any(event.type == "run_ended" and not event.run for event in update.events):
            shown["result"] = _result(conversation)
        self._batches.add(shown, urgent=True)


async def _carry_out(command: Json, conversation: Conversation[Any], setup: Setup) -> None:
    """See `Command` in web/client/outbox.js."""
    match command["type"]:
        case "send":
            if setup.problem:
                raise ValueError(setup.problem)
            if command.get("choice") and setup.chosen and conversation.head.model is None:
                await conversation.use_model(setup.chosen)
            page = Page(**command["page"])
            await conversation.send(command["text"], page=page, prompt_id=command["id"])
        case "answer":
            await conversation.answer(command["question_id"], command["answer"])
        case "stop":
            await conversation.abort(command["prompt_id"])
        case "timed_out":
            await conversation.resume(timed_out=command["call_ids"])
        case "out_of_time":
            failure = limit_reached("seconds", setup.agent.limits.seconds)
            await conversation.abort(command["prompt_id"], failure=failure)
        case "use_model":
            if model := setup.chosen if command.get("choice") else setup.agent.model:
                await conversation.use_model(model)
        case "retry_save":
            await conversation.retry_save()
            await conversation.resume()
        case "continue_unsaved":
            await conversation.continue_unsaved()


def _result(conversation: Conversation[Any]) -> Json | None:
    progress = conversation.last_run
    if progress is None or progress.output is None:
        return None
    typed = conversation.agent.output_type
    output = json.loads(progress.output) if typed else progress.output
    return {"version": 1, "run": "", "type": "result", "output": output, "usage": progress.usage}


def _problem(code: str, error: Exception) -> Json:
    return {"problem": {"code": code, "message": str(error)}}

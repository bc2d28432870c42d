"""One conversation as an editor's session: its updates go out, and its questions are asked."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from acp import Client, RequestError, schema
from pydantic_core import from_json

from pagehand import RunError
from pagehand.conversation import Conversation, Head, QueueFull, Update
from pagehand.session import Question
from pagehand.store import Busy, Key, SaveError, Store
from pagehand_native.terminal import exact

StopReason = Literal["end_turn", "max_turn_requests", "refusal", "cancelled"]

_STATUSES = {
    "pending": "pending",
    "waiting": "pending",
    "running": "in_progress",
    "ok": "completed",
}
# Only the first of each lets anything happen.
_OPTIONS = {
    "approval": {"approve": "Approve", "deny": "Deny"},
    "interrupted": {"retry": "Run it again", "done": "It worked", "unknown": "I don't know"},
    "model": {"send": "Send it there", "stop": "Stop"},
}


def refusal(message: str) -> RequestError:
    return RequestError(-32603, message)


class EditorSession:
    def __init__(self, chat: Conversation[Any], client: Client, notices: list[str]) -> None:
        self._chat, self._client, self._notices = chat, client, notices
        self._unsent: asyncio.Queue[Any] = asyncio.Queue()
        self._sending = asyncio.create_task(self._send_all())
        self._turn: asyncio.Task[None] | None = None
        self._calls: set[str] = set()
        self._has_streamed = False

    async def replay(self, store: Store, namespace: str) -> None:
        for item in map(json.loads, await store.items(Key(namespace, self._chat.id))):
            if item["kind"] == "user":
                self._unsent.put_nowait(schema.UserMessageChunk(content=_text(item["text"])))
            self._show_item(item)
        await self._unsent.join()

    async def turn(self, text: str) -> StopReason:
        if self._turn:
            raise refusal("This session is still answering. Cancel that first.")
        while self._notices:
            self._say(f"*{self._notices.pop(0)}*\n\n")
        self._turn = asyncio.create_task(self._answer(text))
        try:
            await asyncio.wait([self._turn])
            if self._turn.cancelled():
                await self._chat.abort()
                return "cancelled"
            self._turn.result()
            self._chat.result()
        except RunError as error:
            if error.cause in ("cancelled", "refusal"):
                return error.cause
            if error.failure.limit == "requests":
                return "max_turn_requests"
            raise refusal(str(error)) from error
        except (Busy, QueueFull, SaveError, ValueError) as error:
            raise refusal(str(error)) from error
        finally:
            self.cancel()
            self._turn = None
            await self._unsent.join()
        return "end_turn"

    def cancel(self) -> None:
        if self._turn:
            self._turn.cancel()

    async def close(self) -> None:
        await self._chat.close()
        self._sending.cancel()

    def show_update(self, update: Update) -> None:
        for event in update.events:
            if event.type == "text_delta" and not event.run:
                self._say(event.text)
                self._has_streamed = True
            elif event.type == "reasoning_delta" and not event.run:
                self._unsent.put_nowait(schema.AgentThoughtChunk(content=_text(event.text)))
        for item in update.items:
            self._show_item({**item, "reasoning": ""})

    async def _answer(self, text: str) -> None:
        """What an earlier process left unfinished comes first."""
        chat = self._chat
        if chat.health == "save_failed":
            await chat.retry_save()
        for step in (chat.resume, lambda: chat.send(text)):
            await step()
            while (head := await chat.wait()).status != "idle":
                await self._decide(head)

    async def _decide(self, head: Head) -> None:
        if head.questions:
            question = head.questions[0]
            choice: Any = await self._ask(question.kind, _as_call(question))
            await self._chat.answer(question.question_id, choice)
        elif head.status == "needs_model" and (model := self._chat.agent.model):
            title = f"This chat was held with {head.model}. The agent now has {model.id}."
            if (
                await self._ask("model", schema.ToolCallUpdate(tool_call_id="model", title=title))
                == "stop"
            ):
                raise asyncio.CancelledError
            await self._chat.use_model(model)
        else:
            await self._chat.resume()

    async def _ask(self, kind: str, call: schema.ToolCallUpdate) -> str:
        await self._unsent.join()
        options = [
            schema.PermissionOption(
                option_id=id, name=name, kind="reject_once" if n else "allow_once"
            )
            for n, (id, name) in enumerate(_OPTIONS[kind].items())
        ]
        reply = await self._client.request_permission(self._chat.id, call, options)
        if reply.outcome.outcome != "selected" or reply.outcome.option_id not in _OPTIONS[kind]:
            raise asyncio.CancelledError
        return reply.outcome.option_id

    def _show_item(self, item: Mapping[str, Any]) -> None:
        if item["kind"] == "tool":
            id = item["call_id"]
            form = schema.ToolCallProgress if id in self._calls else schema.ToolCallStart
            self._calls.add(id)
            fields = {
                "tool_call_id": id,
                "title": item["name"],
                "raw_input": _parsed(item["arguments"]),
            }
            fields["status"] = _STATUSES.get(item["state"], "failed")
            if item["result"]:
                fields["content"] = [schema.ContentToolCallContent(content=_text(item["result"]))]
            self._unsent.put_nowait(form(**fields))
            return
        if item["kind"] == "assistant":
            if item["reasoning"]:
                self._unsent.put_nowait(schema.AgentThoughtChunk(content=_text(item["reasoning"])))
            if item["text"] and not self._has_streamed:
                self._say(item["text"])
        self._has_streamed = False

    def _say(self, text: str) -> None:
        self._unsent.put_nowait(schema.AgentMessageChunk(content=_text(text)))

    async def _send_all(self) -> None:
        while True:
            update = await self._unsent.get()
            try:
                with suppress(ConnectionError):  # The editor has gone.
                    await self._client.session_update(self._chat.id, update)
            finally:
                self._unsent.task_done()


def _as_call(question: Question) -> schema.ToolCallUpdate:
    """With its arguments as text too, since not every editor shows the raw input."""
    title = question.tool
    if question.kind == "interrupted":
        title += " was interrupted, and may have taken effect"
    elif question.changed:
        title += f" (the {question.changed} changed since you approved)"
    shown = "\n".join(f"    {line}" for line in exact(question.arguments).splitlines())
    return schema.ToolCallUpdate(
        tool_call_id=question.call_id,
        title=title,
        raw_input=_parsed(question.arguments),
        content=[schema.ContentToolCallContent(content=_text(shown))],
    )


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)


def _parsed(arguments: str) -> object:
    try:
        return from_json(arguments)
    except ValueError:
        return arguments

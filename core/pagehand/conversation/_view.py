"""What a page shows of a chat. It is stored beside the log, so that no page has to read that."""

from typing import Any, Literal

from ..session import Entry, Page, Question
from ..session._messages import Frozen, Unicode
from ..session._transcript import clip

Status = Literal["idle", "running", "waiting", "needs_model"]
Item = dict[str, Any]

_RESULT_CHARS = 2_000


class Prompt(Frozen):
    prompt_id: str
    text: Unicode
    page: Page | None = None


class Head(Frozen):
    """A chat at a glance. `updated` is in seconds since 1970, and `position` counts records."""

    version: Literal[1] = 1
    id: str
    title: str
    updated: float
    position: int
    status: Status
    model: str | None
    queue: tuple[Prompt, ...]
    questions: tuple[Question, ...]


class View:
    """Turns entries into numbered items. Only the items of open calls can still change."""

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self.changed: dict[int, Item] = {}
        self.draft: list[str] = []
        """Text of the response on its way. A Stop leaves it on the screen, if not in the log."""
        self._calls: dict[str, Item] = {}
        self._agents: dict[str, str] = {}
        self._last_text = ""
        self._asked: str | None = None

    def apply(self, entry: Entry, prompt_id: str, model: str | None) -> None:
        depth = entry.run.count("/")
        if not depth and entry.type in ("run_started", "request_started", "response_received"):
            self.draft.clear()
        match entry.type:
            case "run_started":
                self._agents[entry.run] = entry.agent
                if not depth:
                    self._add(kind="user", text=entry.prompt.text, prompt_id=prompt_id)
            case "request_started" if not depth:
                self._asked = model
            case "response_received" if entry.message:
                message = entry.message
                reasoning = "".join(p.text for p in message.parts if p.type == "reasoning")
                if not depth and (message.text.strip() or reasoning):
                    self._last_text = message.text
                    self._add(
                        kind="assistant", text=message.text, reasoning=reasoning, model=self._asked
                    )
                for call in message.calls:
                    self._calls[call.call_id] = self._add(
                        kind="tool",
                        call_id=call.call_id,
                        name=call.name,
                        agent=self._agents[entry.run],
                        depth=depth,
                        arguments=call.arguments,
                        state="pending",
                        result="",
                        sources=[],
                    )
            case "question_asked":
                question = entry.question
                self._change(question.call_id, state="waiting", arguments=question.arguments)
            case "question_answered" | "tool_interrupted":
                self._change(entry.call_id, state="pending")
            case "tool_started":
                self._change(entry.call_id, state="running", arguments=entry.arguments)
            case "tool_finished":
                result = entry.result
                self._change(
                    result.call_id,
                    state=result.outcome,
                    result=clip(result.text, _RESULT_CHARS),
                    sources=[source.model_dump() for source in result.sources],
                )
                del self._calls[result.call_id]
            case "run_ended":
                del self._agents[entry.run]
                if entry.failure and not depth:
                    draft = (
                        {"text": "".join(self.draft), "model": self._asked} if self.draft else None
                    )
                    self._add(kind="ending", draft=draft, **entry.failure.model_dump())
                elif not depth and entry.output != self._last_text:
                    # Typed output that came as a tool's arguments is still the answer to show.
                    text = f"```json\n{entry.output}\n```"
                    self._add(kind="assistant", text=text, reasoning="", model=self._asked)

    def _add(self, **fields: Any) -> Item:
        item = self.changed[self.count] = {"n": self.count, **fields}
        self.count += 1
        return item

    def _change(self, call_id: str, **fields: Any) -> None:
        # A new dict, because listeners may still hold the old one.
        item = self._calls[call_id] = self._calls[call_id] | fields
        self.changed[item["n"]] = item

"""A chat's state: its session, its queue and its inference source. It does no IO."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from ..session import Entry, Event, Model, ModelLabel, Progress, Rules, Session, Snapshot, Usage
from ..session._log import RunEnded
from ..session._messages import Frozen
from ._models import label_of
from ._view import Item, Prompt, View

_TITLE_CHARS = 80
_REMEMBERED_PROMPTS = 256


class PromptQueued(Event):
    type: Literal["prompt_queued"] = "prompt_queued"
    prompt: Prompt


class PromptTaken(Event):
    type: Literal["prompt_taken"] = "prompt_taken"


class PromptWithdrawn(Event):
    type: Literal["prompt_withdrawn"] = "prompt_withdrawn"
    prompt_id: str


class ModelChosen(Event):
    type: Literal["model_chosen"] = "model_chosen"
    model: str
    name: str = ""
    destination: str = ""


OwnEntry = PromptQueued | PromptTaken | PromptWithdrawn | ModelChosen
ChatEntry = Annotated[Entry | OwnEntry, Field(discriminator="type")]


class Checkpoint(Frozen):
    """An idle ledger, as of the record with this id. It can always be made again from the log."""

    version: Literal[1] = 1
    position: int
    record_id: str
    session: Snapshot
    model: ModelLabel | None
    title: str
    prompt_ids: list[str]
    items: int
    last_run: tuple[RunEnded, Usage] | None


@cache
def _entries() -> TypeAdapter[list[ChatEntry]]:
    return TypeAdapter(list[ChatEntry])


class Ledger:
    def __init__(self, rules: Rules, checkpoint: Checkpoint | None = None) -> None:
        self.session = Session.restore(rules, checkpoint.session) if checkpoint else Session(rules)
        self.model = checkpoint.model if checkpoint else None
        self.title = checkpoint.title if checkpoint else ""
        self.prompt_ids = checkpoint.prompt_ids if checkpoint else []
        self.queue: list[Prompt] = []
        self.current: Prompt | None = None
        self._rules = rules
        self._last_run = checkpoint.last_run if checkpoint else None
        self.view = View(checkpoint.items if checkpoint else 0)
        self._unsaved: list[ChatEntry] = []
        self._collected = 0

    @property
    def busy(self) -> bool:
        return self.session.active() or bool(self.queue)

    @property
    def current_id(self) -> str:
        return self.current.prompt_id if self.current else ""

    @property
    def last_run(self) -> Progress | None:
        self._collect()
        if self._last_run is None:
            return None
        ended, usage = self._last_run
        return Progress(self.session.history, usage, ended.output, ended.failure)

    def replay(self, stored: Sequence[Any]) -> None:
        """Raises `ValueError` if the events are malformed or do not fit together."""
        for entry in _entries().validate_python(stored) if stored else ():
            if isinstance(entry, OwnEntry):
                self.record(entry)
            else:
                self.session.replay([entry])
        self.take_unsaved()

    def record(self, entry: OwnEntry) -> None:
        self._collect()
        match entry.type:
            case "prompt_queued":
                self.queue.append(entry.prompt)
                self.prompt_ids = [*self.prompt_ids, entry.prompt.prompt_id][-_REMEMBERED_PROMPTS:]
                self.title = self.title or " ".join(entry.prompt.text.split())[:_TITLE_CHARS]
            case "prompt_taken":
                if not self.queue:
                    raise ValueError("prompt_taken does not fit the log before it.")
                self.current = self.queue.pop(0)
            case "prompt_withdrawn":
                self.queue = [each for each in self.queue if each.prompt_id != entry.prompt_id]
            case "model_chosen":
                self.model = ModelLabel(
                    id=entry.model, name=entry.name, destination=entry.destination
                )
        self._unsaved.append(entry)

    def choose(self, model: Model | ModelLabel) -> None:
        if (label := label_of(model)) != self.model:
            self.record(ModelChosen(model=label.id, name=label.name, destination=label.destination))

    def start_next(self) -> None:
        """Start the oldest queued prompt's run, if none is active."""
        if self.queue and not self.session.active():
            prompt = self.queue[0]
            self.record(PromptTaken())
            if prompt.resumes:
                self.session.retry()
                return
            try:
                self.session.submit(prompt.text, prompt.page)
            except ValueError:  # The limit was lowered while the prompt waited.
                self.session.submit(prompt.text.strip()[: self._rules.limits.prompt_chars])

    def take_unsaved(self) -> tuple[list[ChatEntry], dict[int, Item]]:
        """The entries since the last call, and the display items that they changed."""
        self._collect()
        entries, self._unsaved = self._unsaved, []
        items, self.view.changed = self.view.changed, {}
        return entries, items

    def checkpoint(self, position: int, record_id: str) -> Checkpoint:
        return Checkpoint(
            position=position,
            record_id=record_id,
            session=self.session.snapshot(),
            model=self.model,
            title=self.title,
            prompt_ids=self.prompt_ids,
            items=self.view.count,
            last_run=self._last_run,
        )

    def _collect(self) -> None:
        """Take in what the session has logged, so that all entries stand in one order."""
        for entry in self.session.log[self._collected :]:
            self.view.apply(entry, self.current_id, self.model.id if self.model else "")
            self._unsaved.append(entry)
            if entry.type == "run_ended" and not entry.run:
                self._last_run, self.current = (entry, self.session.progress().usage), None
        self._collected = len(self.session.log)

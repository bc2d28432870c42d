"""Every message between the page and the worker. The page's types are generated from these.

A change to them needs a new `PROTOCOL` in web/client/peer.js. Commands also wait in the visitor's
localStorage, so a later version must still read them.
"""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from .._run.events import RunEvent
from ..conversation import Head
from ..conversation._view import Item, Status
from ..session import Choice, Message, ModelLabel, ModelRequest, Usage
from ..store import Commit, Key


class ModelChoice(TypedDict):
    """A listed model, by its label, or the visitor's own. Only `Options` ever hold a `key`."""

    provider: Literal["listed", "openrouter", "openai", "anthropic", "gemini", "local"]
    id: NotRequired[str]
    name: NotRequired[str]
    destination: NotRequired[str]
    model: NotRequired[str]
    baseUrl: NotRequired[str]
    key: NotRequired[str]


class Options(TypedDict):
    """What the page and the visitor add to the agent file."""

    tools: list[dict[str, Any]]
    instructions: str
    inference: bool
    relay_token: bool
    choice: ModelChoice | None


# What the visitor asks of a chat. Carrying one out twice does no harm.


class Send(TypedDict):
    """A first prompt goes to the model that was chosen when it was typed."""

    type: Literal["send"]
    text: str
    page: dict[str, str]
    choice: NotRequired[ModelChoice | None]


class UseModel(TypedDict):
    type: Literal["use_model"]
    choice: NotRequired[ModelChoice | None]


class AnswerQuestion(TypedDict):
    type: Literal["answer"]
    question_id: str
    answer: Choice


class EndPrompt(TypedDict):
    """To "leave" a prompt is to stop it, unless that would cut an effect short."""

    type: Literal["stop", "leave", "out_of_time"]
    prompt_id: str


class TimedOut(TypedDict):
    type: Literal["timed_out"]
    call_ids: list[str]


class TryAgain(TypedDict):
    type: Literal["retry", "retry_save"]


Command = Send | UseModel | AnswerQuestion | EndPrompt | TimedOut | TryAgain

# From the page to Python.


class Address(TypedDict):
    """A chat, as far as the page has seen it. `records` is the log of one that is not saved."""

    id: str
    position: int
    records: list[str] | None


class Check(TypedDict):
    type: Literal["check"]
    options: Options


class Prepare(TypedDict):
    """A question is likely to come."""

    type: Literal["prepare"]


class Deliver(TypedDict):
    """Carry out these commands, each under its id, and go on with the chat's work."""

    type: Literal["deliver"]
    chat: Address
    options: Options
    commands: list[tuple[str, Command]]


class Read(TypedDict):
    type: Literal["read"]
    chat: Address
    options: Options


class Close(TypedDict):
    """This tab is no longer the chat's writer."""

    type: Literal["close"]
    chat: str


ToPython = Check | Prepare | Deliver | Read | Close


class Checked(TypedDict):
    """The visitor's model, or why it cannot be used."""

    label: ModelLabel | None
    refusal: str


class Delivered(TypedDict):
    """`done` has each command that is finished with, and why if it was refused."""

    done: dict[str, str | None]
    position: int
    status: Status


class ResultEvent(TypedDict):
    version: int
    run: str
    type: Literal["result"]
    output: Any
    usage: Usage


class Contents(TypedDict):
    history: list[Message]
    result: ResultEvent | None


class Replies(TypedDict):
    check: Checked
    prepare: None
    deliver: Delivered
    read: Contents
    close: None


# From the page to web/worker.js, which answers by itself.


class Greet(TypedDict):
    """The page learns that the worker is gone when it gets this lock."""

    type: Literal["greet"]
    lock: str


class Start(TypedDict):
    type: Literal["start"]
    manifest: Any
    base: str
    site: str


class Ping(TypedDict):
    type: Literal["ping"]


# From the worker to the page.


class Alarm(TypedDict):
    """If the worker does not respond once these seconds are over, end it and deliver this."""

    seconds: float
    command: Command


class ShownUpdate(TypedDict):
    """An `Update`. With a head come its `alarm`, the run's `result`, and an unsaved `record`."""

    chat: str
    events: Sequence[RunEvent]
    items: Sequence[Item]
    head: Head | None
    save_error: str | None
    alarm: NotRequired[Alarm | None]
    result: NotRequired[ResultEvent | None]
    record: NotRequired[str]


class Show(TypedDict):
    type: Literal["show"]
    version: Literal[1]
    updates: list[ShownUpdate]


class RunPageTool(TypedDict):
    type: Literal["tool"]
    name: str
    args: dict[str, Any]


class Infer(TypedDict):
    type: Literal["inference"]
    request: ModelRequest


class RunLocalModel(TypedDict):
    type: Literal["local_model"]
    request: Any


class Nearest(TypedDict):
    type: Literal["nearest"]
    question: str
    index: str
    wanted: list[tuple[int, int]]


class Signal(TypedDict):
    type: Literal["relay_token", "meaning_arrives", "crashed"]


ToPage = Show | RunPageTool | Infer | RunLocalModel | Nearest | Signal

# From Python, or the page, to web/client/database.js.


class Append(TypedDict):
    type: Literal["append"]
    key: Key
    position: int
    commit: Commit


class Load(TypedDict):
    type: Literal["load"]
    key: Key
    start: int


class SaveSnapshot(TypedDict):
    type: Literal["save_snapshot"]
    key: Key
    snapshot: str


class AboutLog(TypedDict):
    type: Literal["head", "items", "snapshot", "delete"]
    key: Key


class Heads(TypedDict):
    type: Literal["heads"]
    namespace: str


ToDatabase = Append | Load | SaveSnapshot | AboutLog | Heads


class Messages(TypedDict):
    """All of the above, by where they go."""

    python: ToPython
    replies: Replies
    worker: Greet | Start | Ping
    page: ToPage
    database: ToDatabase

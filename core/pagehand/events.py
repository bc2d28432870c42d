"""What `Agent.stream` yields and a conversation publishes. Each has a `type` to match on."""

from ._run.events import DeltaReceived, Result, RunEvent
from .session._log import (
    AnswerRejected,
    Compacted,
    QuestionAnswered,
    QuestionAsked,
    RequestFailed,
    RequestStarted,
    ResponseReceived,
    RunEnded,
    RunStarted,
    ToolFinished,
    ToolInterrupted,
    ToolStarted,
)

__all__ = [
    "AnswerRejected",
    "Compacted",
    "DeltaReceived",
    "QuestionAnswered",
    "QuestionAsked",
    "RequestFailed",
    "RequestStarted",
    "ResponseReceived",
    "Result",
    "RunEnded",
    "RunEvent",
    "RunStarted",
    "ToolFinished",
    "ToolInterrupted",
    "ToolStarted",
]

"""The agent loop as a pure state machine, and the data that it speaks."""

from ._messages import (
    AssistantMessage,
    Message,
    Outcome,
    Page,
    Part,
    Reasoning,
    Source,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
)
from ._model import (
    Delta,
    ErrorKind,
    Model,
    ModelError,
    ModelRequest,
    ModelResponse,
    Purpose,
    Tokens,
    ToolSpec,
)

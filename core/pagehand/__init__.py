"""Python agents that run in a web page.

Models are in `pagehand.models` and built-in tools in `pagehand.tools`. The layers above a run
(`pagehand.conversation`, `.store` and `.room`) load only when imported.
"""

from ._agent import Agent
from ._definition.context import Context, Scope
from ._definition.function_tool import tool
from ._definition.hooks import Hooks
from ._definition.observers import Measurement
from ._definition.schema_tool import SchemaTool
from ._definition.tool import Cited, EffectUnknown, Retry, Tool, ToolError
from ._run.events import Result, RunError
from .session import Compaction, Limits, Price, Session, Source, Usage

__all__ = [
    "Agent",
    "Cited",
    "Compaction",
    "Context",
    "EffectUnknown",
    "Hooks",
    "Limits",
    "Measurement",
    "Price",
    "Result",
    "Retry",
    "RunError",
    "SchemaTool",
    "Scope",
    "Session",
    "Source",
    "Tool",
    "ToolError",
    "Usage",
    "tool",
]

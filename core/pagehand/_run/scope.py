"""One run's place in the tree: what it inherits, and what its ancestors forbid."""

import asyncio
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._definition.context import Context
from .._definition.permissions import BY_STRICTNESS, Verdict, permission_for, verdict
from .._definition.tool import Arguments, Tool
from ..session import Message, Model, Page, ToolCall, Usage
from .driver import Driver

if TYPE_CHECKING:
    from .._agent import Agent


@dataclass(eq=False)
class RunScope:
    driver: Driver
    agent: "Agent[Any]"
    data: object = None
    page: Page | None = None
    run: str = ""
    parent: "RunScope | None" = None
    timeout: asyncio.Timeout | None = None
    error: BaseException | None = None
    """The exception behind the run's failure, which only the caller may see."""

    def lineage(self) -> Iterator["RunScope"]:
        yield self
        if self.parent:
            yield from self.parent.lineage()

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def usage(self) -> Usage:
        return self.driver.session.progress(self.run).usage

    @property
    def messages(self) -> list[Message]:
        return self.driver.session.progress(self.run).messages

    @property
    def model(self) -> Model | None:
        inherited = self.parent.model if self.parent else None
        return self.driver.model or self.agent.model or inherited

    @property
    def overdue(self) -> bool:
        """Whether a deadline has passed. Its timer cannot fire while sync code holds the loop."""
        deadlines = [when for s in self.lineage() if s.timeout and (when := s.timeout.when())]
        return bool(deadlines) and min(deadlines) <= asyncio.get_running_loop().time()

    def stop_if_ended(self) -> None:
        """Call just before an effect: cancellation takes a few turns of the loop to get here."""
        if self.driver.suspended or not self.driver.session.active(self.run):
            raise asyncio.CancelledError

    def context(self, call: ToolCall | None = None) -> Context[Any]:
        return Context(self.data, self, self.page, call)

    def offered_tools(self) -> list[str]:
        """All but those that are denied whatever their arguments."""
        policies = [each.agent.permissions for each in self.lineage() if each.agent.permissions]
        return [
            name
            for name in self.agent.tools_by_name
            if all(permission_for(policy, name) != "deny" for policy in policies)
        ]

    def verdict(self, tool: Tool, arguments: Arguments) -> Verdict:
        """The strictest of the tool's own, this agent's and every ancestor's."""
        verdicts = [verdict(s.agent.permissions, tool.name, arguments) for s in self.lineage()]
        verdicts.append("ask" if tool.approval else "allow")
        return max(verdicts, key=BY_STRICTNESS.index)


@dataclass(eq=False)
class Caller:
    """A running call. Any agent that its code runs becomes its child, so none escapes a budget."""

    scope: RunScope
    call_id: str
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    tasks: list[asyncio.Task[Any]] = field(default_factory=list)


caller: ContextVar[Caller | None] = ContextVar("pagehand_caller", default=None)

"""`Agent`: a definition that can run. `run` drains `stream`, which drives the session."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, cast

from pydantic_core import to_json

from .._agent.definition import Definition, Output
from .._agent.function_tool import FunctionTool
from .._agent.tool import Cited, Tool
from ..session import Message, Page, Session
from .driver import Ask, Driver, cancel_and_wait
from .events import Result, RunEvent, conclude
from .loop import drive
from .scope import RunScope, caller


class Agent(Definition[Output]):
    """A frozen, reusable agent. Run inside a tool, it becomes a child of that tool's run."""

    async def run(
        self,
        prompt: str,
        *,
        history: Sequence[Message] = (),
        data: object = None,
        ask: Ask | None = None,
    ) -> Result[Output]:
        """Return the validated output, or raise `RunError`.

        `data` reaches tools and hooks as `Context.data`. `ask` is given each call that needs
        approval and returns True to approve it. Without it, those calls are denied.
        """
        async with aclosing(self.stream(prompt, history=history, data=data, ask=ask)) as events:
            async for event in events:
                last = event
        return cast(Result[Output], last)

    async def stream(
        self,
        prompt: str,
        *,
        history: Sequence[Message] = (),
        data: object = None,
        ask: Ask | None = None,
        page: Page | None = None,
    ) -> AsyncGenerator[RunEvent | Result[Output], None]:
        """Yield events, its children's too, and last a `Result`. Closing it cancels the run."""
        scope = self._begin(prompt, history, data, ask, page)
        driver, session, run = scope.driver, scope.driver.session, scope.run
        # A queue, so that a slow reader never holds the run up.
        events: asyncio.Queue[RunEvent | None] = asyncio.Queue()

        def listen(event: RunEvent) -> None:
            if f"{event.run}/".startswith(f"{run}/"):
                events.put_nowait(event)

        driver.listeners.append(listen)
        task = asyncio.create_task(drive(scope))
        task.add_done_callback(lambda _: events.put_nowait(None))
        if parent := caller.get():
            parent.tasks.append(task)
        try:
            while event := await events.get():
                yield event
            task.result()
        finally:
            driver.listeners.remove(listen)
            if session.active(run) and not driver.suspended:
                session.cancel(run)
            await cancel_and_wait(task)
        yield conclude(self, session.progress(run), run, scope.error)

    async def stream_text(self, prompt: str, **options: Any) -> AsyncGenerator[str, None]:
        """Yield only this agent's own text. The options are those of `stream`."""
        run, streamed, gap = None, False, ""
        async with aclosing(self.stream(prompt, **options)) as events:
            async for event in events:
                run = event.run if run is None else run
                if event.run != run:
                    continue
                if event.type == "text_delta":
                    yield event.text if streamed else gap + event.text
                    streamed = True
                elif event.type == "response_received" and event.message and event.message.text:
                    if not streamed:
                        yield gap + event.message.text
                    streamed, gap = False, "\n\n"

    def as_tool(self, *, approval: bool = False) -> Tool:
        """A tool that delegates to this agent, under its name, with one argument: `prompt`."""

        async def delegate(prompt: str) -> Cited:
            result = await self.run(prompt)
            output = result.output
            sources = [s for m in result.messages if m.role == "tool" for s in m.sources]
            return Cited(output if isinstance(output, str) else to_json(output).decode(), sources)

        delegate.__doc__ = (
            self.description or f"Ask the {self.name} agent. It sees only the prompt."
        )
        # The child's own limits and timeouts bound it.
        tool = FunctionTool(delegate, name=self.name, approval=approval, timeout=None)
        tool.agent = self
        return tool

    def _begin(
        self,
        prompt: str,
        history: Sequence[Message],
        data: object,
        ask: Ask | None,
        page: Page | None,
    ) -> RunScope:
        parent = caller.get()
        if parent is None:
            if self.model is None:
                raise ValueError(f"Agent {self.name} has no model. Give it Agent(model=...).")
            driver = Driver(Session(self.rules, history), ask)
            driver.session.submit(prompt, page)
            return RunScope(driver, self, data, page)
        if parent.loop is not asyncio.get_running_loop():
            raise RuntimeError("A tool that runs an agent must be async, and await it.")
        if history or ask:
            raise ValueError(
                "A child run takes no `history` or `ask`: put what it needs in its prompt. "
                "Its approvals go to whoever is asked at the top."
            )
        above = parent.scope
        run = above.driver.session.delegate(parent.call_id, self.rules, prompt)
        data = above.data if data is None else data
        return RunScope(above.driver, self, data, page or above.page, run, above)

"""A run as a stream of events. Started inside a tool, it becomes a child of that tool's run."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import TYPE_CHECKING, Any

from .._definition.output import Output
from ..session import Message, Page, Session
from .driver import Ask, Driver, cancel_and_wait
from .events import Result, RunEvent, conclude
from .loop import drive
from .scope import RunScope, caller

if TYPE_CHECKING:
    from .._agent import Agent


async def stream_run(
    agent: "Agent[Output]",
    prompt: str,
    history: Sequence[Message],
    data: object,
    ask: Ask | None,
    page: Page | None,
) -> AsyncGenerator[RunEvent | Result[Output], None]:
    scope = _begin(agent, prompt, history, data, ask, page)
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
    yield conclude(agent, session.progress(run), run, scope.error)


def _begin(
    agent: "Agent[Any]",
    prompt: str,
    history: Sequence[Message],
    data: object,
    ask: Ask | None,
    page: Page | None,
) -> RunScope:
    parent = caller.get()
    if parent is None:
        if agent.model is None:
            raise ValueError(f"Agent {agent.name} has no model. Give it Agent(model=...).")
        driver = Driver(Session(agent.rules, history), ask)
        driver.session.submit(prompt, page)
        return RunScope(driver, agent, data, page)
    if parent.loop is not asyncio.get_running_loop():
        raise RuntimeError("A tool that runs an agent must be async, and await it.")
    if history or ask:
        raise ValueError(
            "A child run takes no `history` or `ask`: put what it needs in its prompt. "
            "Its approvals go to whoever is asked at the top."
        )
    above = parent.scope
    run = above.driver.session.delegate(parent.call_id, agent.rules, prompt)
    data = above.data if data is None else data
    return RunScope(above.driver, agent, data, page or above.page, run, above)

"""A run as a stream of events. Started inside a tool, it becomes a child of that tool's run."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from typing import TYPE_CHECKING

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
    parent = caller.get()
    if parent is None:
        if agent.model is None:
            raise ValueError(f"Agent {agent.name} has no model. Give it Agent(model=...).")
        scope = RunScope(Driver(Session(agent.rules, history), ask), agent, data, page)
        scope.driver.session.submit(prompt, page)
    elif parent.loop is not asyncio.get_running_loop():
        raise RuntimeError("A tool that runs an agent must be async, and await it.")
    elif history or ask:
        raise ValueError(
            "A child run takes no `history` or `ask`: put what it needs in its prompt. "
            "Its approvals go to whoever is asked at the top."
        )
    else:
        above = parent.scope
        child = above.driver.session.delegate(parent.call_id, agent.rules, prompt)
        data = above.data if data is None else data
        scope = RunScope(above.driver, agent, data, page or above.page, child, above)
    driver, session, run = scope.driver, scope.driver.session, scope.run
    # A queue, so that a slow reader never holds the run up.
    events: asyncio.Queue[RunEvent | None] = asyncio.Queue()

    def listen(event: RunEvent) -> None:
        if f"{event.run}/".startswith(f"{run}/"):
            events.put_nowait(event)

    driver.listeners.append(listen)
    task = asyncio.create_task(drive(scope))
    task.add_done_callback(lambda _: events.put_nowait(None))
    if parent:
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

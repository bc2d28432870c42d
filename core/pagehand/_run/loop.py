"""Doing a run's pending work until there is none. Fresh and resumed runs are alike here."""

import asyncio
from contextlib import nullcontext

from ..session import CallModel, Failure, ModelSpec
from ..session._budget import limit_reached
from .calls import settle
from .driver import cancel_and_wait
from .measure import logger, measure
from .requests import call_model
from .scope import RunScope, caller


async def drive(scope: RunScope) -> None:
    """Return when the run has ended. If cancelled, it leaves the log for its owner to close."""
    driver, session, run = scope.driver, scope.driver.session, scope.run
    seconds = scope.agent.limits.seconds
    caller.set(None)
    provider = ModelSpec.of(scope.model).provider if scope.model else None
    with measure(scope, "run", scope.name, provider=provider) as (measurement, _):
        failure = None
        try:
            async with driver.time_limit(seconds, lambda: session.waiting(run)) as scope.timeout:
                await _work(scope)
        except (Exception, asyncio.CancelledError) as error:
            # Application code that awaits a cancelled future raises this without anyone asking.
            task = asyncio.current_task()
            if driver.suspended or (task and task.cancelling()):
                raise
            if scope.timeout and scope.timeout.expired():
                failure = limit_reached("seconds", seconds)
            elif session.active(run):
                logger.exception("The run of %s failed.", scope.name)
                message = (
                    f"The agent's code raised {type(error).__name__}. Its log has the details."
                )
                scope.error, failure = error, Failure(cause="error", message=message)
        if failure and session.active(run):
            session.fail(failure, run)
        progress = session.progress(run)
        measurement.usage = progress.usage
        measurement.outcome = progress.failure.cause if progress.failure else "ok"
        await driver.commit()


async def _work(scope: RunScope) -> None:
    driver, session = scope.driver, scope.driver.session
    summarised = False
    await driver.commit()
    while work := session.pending(scope.run):
        if scope.overdue:
            await asyncio.sleep(0.01)  # Admit nothing more, and let the timer fire.
        elif isinstance(request := work[0], CallModel):
            if request.compacted and not summarised:
                with measure(scope, "compaction", scope.name):
                    pass
            summarised = request.purpose == "summary"
            with measure(scope, "compaction", scope.name) if summarised else nullcontext():
                await call_model(scope, request)
            await driver.commit()
        else:
            await _together(
                scope, [each.call_id for each in work if not isinstance(each, CallModel)]
            )


async def _together(scope: RunScope, call_ids: list[str]) -> None:
    if len(call_ids) == 1:  # A task would cost trips through the browser's event loop.
        await settle(scope, call_ids[0])
        return
    tasks = [asyncio.create_task(settle(scope, call_id)) for call_id in call_ids]
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel_and_wait(*tasks)

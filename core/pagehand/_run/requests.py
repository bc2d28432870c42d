"""Doing one `CallModel`."""

import asyncio
import dataclasses
import random
import time
from contextlib import aclosing

from .._definition import hooks
from ..session import CallModel, ModelError, ModelRequest, ModelResponse, ModelSpec
from .events import DeltaReceived
from .measure import measure
from .scope import RunScope


async def call_model(scope: RunScope, work: CallModel) -> None:
    driver, session = scope.driver, scope.driver.session
    if work.delay:
        # Jitter, so that visitors who were refused together do not all return together.
        await asyncio.sleep(work.delay * random.uniform(1, 1.25))
    request = await _build(scope, work)
    # A sibling may have spent the budget, or left only the last request, in the meantime.
    if session.pending(scope.run) != [work] or scope.overdue:
        return
    session.start_request(scope.run)
    await driver.commit()
    scope.stop_if_ended()

    model = scope.model  # Only now, since the visitor may have chosen another while we waited.
    assert model is not None, "The host checks this before it starts a run."
    spec = ModelSpec.of(model)
    with measure(scope, "request", spec.name, provider=spec.provider) as (measurement, content):
        content["request"] = request
        started, text_shown, response = time.perf_counter(), False, None
        try:
            async with aclosing(model.stream(request)) as parts:
                async for part in parts:
                    if isinstance(part, ModelResponse):
                        response = part
                    elif work.purpose == "answer" and part.text:
                        if measurement.seconds_to_first_delta is None:
                            measurement.seconds_to_first_delta = time.perf_counter() - started
                        text_shown |= part.type == "text_delta"
                        driver.announce(
                            DeltaReceived(
                                run=scope.run, type=part.type, text=part.text, kind=part.kind
                            )
                        )
            if response is None:
                raise ModelError("network", "The model's stream ended early. Try again.")
            measurement.finish = response.finish
        except ModelError as error:
            scope.error, measurement.outcome = error, error.kind
            session.fail_request(error, scope.run, text_shown=text_shown)
            return
        if spec.name and not response.model:
            response = response.model_copy(update={"model": spec.name})
        response = await hooks.apply(scope.agent.hooks.after_response, scope.context(), response)
        content["response"], scope.error, logged = response, None, len(session.log)
        session.respond(response, scope.run)
        if (entry := session.log[logged]).type == "response_received":
            measurement.usage = entry.usage


async def _build(scope: RunScope, work: CallModel) -> ModelRequest:
    agent = scope.agent
    request = await agent.request(work.messages, work.purpose, scope.offered_tools(), work.final)
    caps = [cap for each in scope.lineage() if (cap := each.agent.limits.output_tokens)]
    if caps and min(caps) != request.max_output_tokens:
        request = dataclasses.replace(request, max_output_tokens=min(caps))
    return await hooks.apply(agent.hooks.before_request, scope.context(), request)

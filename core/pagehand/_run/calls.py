"""Taking one call to its result: hooks, validation, permission, and only then the effect."""

import asyncio
import hashlib
import json
from contextlib import suppress
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from .._definition import hooks
from .._definition.context import Context
from .._definition.lenient import read_json
from .._definition.observers import Kind
from .._definition.tool import Arguments, Cited, InvalidArguments, Tool, ToolError
from ..session import Outcome, Question, RunTool, ToolCall, ToolResult
from .driver import cancel_and_wait
from .events import RunError
from .measure import logger, measure
from .scope import Caller, RunScope, caller


async def settle(scope: RunScope, call_id: str) -> None:
    driver = scope.driver
    while (work := driver.session.pending_for(call_id)) and not scope.overdue:
        if isinstance(work, Question):
            await driver.put(work)
        else:
            await _attempt(scope, work)
        await driver.commit()


async def _attempt(scope: RunScope, work: RunTool) -> None:
    session, call = scope.driver.session, work.call
    tool, context = scope.agent.tools_by_name[call.name], scope.context(call)
    try:
        spec = await tool.describe()
        given = _parse(call.arguments, spec.parameters)
        if scope.agent.hooks.before_tool:
            given = to_jsonable_python(
                await hooks.apply(scope.agent.hooks.before_tool, context, given)
            )
        arguments = tool.validate(given)
    except Exception as error:
        if session.pending_for(call.call_id) == work:
            session.finish_tool(call.call_id, *_describe_failure(tool, error))
        return
    # While a hook was awaited, a sibling may have taken the last of the budget.
    if session.pending_for(call.call_id) != work or scope.overdue:
        return

    verdict = scope.verdict(tool, arguments)
    if verdict == "deny":
        session.finish_tool(call.call_id, "This call is not permitted.", "denied")
        return
    if verdict == "ask":
        identity = [
            scope.name,
            spec.name,
            spec.description,
            spec.parameters,
            tool.fingerprint,
            given,
        ]
        digest = _digest(identity) + _digest(tool.dependencies)
        approved = _as_approved(tool, arguments, digest, work)
        if approved is None:
            session.ask(call.call_id, _shown(arguments), digest)
            return
        arguments = approved
    hooked = verdict == "allow" and scope.agent.hooks.before_tool
    session.start_tool(call.call_id, json.dumps(given) if hooked else None)
    await scope.driver.commit()

    if scope.driver.may_run_again and tool.rule.recovery == "ask":
        why = "This chat is not being saved, so the call could happen twice. The user may ask anew."
        session.finish_tool(call.call_id, why, "denied")
        return

    kind: Kind = "delegation" if tool.agent else "tool"
    with measure(scope, kind, tool.name, call_id=call.call_id) as (measurement, content):
        content["arguments"] = given
        result = await _run(scope, tool, arguments, context, call)
        if result is None:
            measurement.outcome = "timeout"
            session.time_out(call.call_id)
        else:
            content["result"], measurement.outcome = result.text, result.outcome
            session.finish_tool(call.call_id, result.text, result.outcome, result.sources)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _shown(arguments: Arguments) -> str:
    return to_json(arguments, fallback=str).decode()


def _as_approved(tool: Tool, arguments: Arguments, digest: str, work: RunTool) -> Arguments | None:
    """The very arguments that a person approved, if that approval still holds."""
    # An approval that version 0.1.0 stored has only the first half of a digest.
    if work.approved is None or not digest.startswith(work.approved[0]):
        return None
    seen = work.approved[1]
    if _shown(arguments) != seen:  # Validation can differ each time, as a default_factory does.
        with suppress(Exception):
            arguments = tool.validate(_parse(seen, {}))
    return arguments if _shown(arguments) == seen else None


async def _run(
    scope: RunScope, tool: Tool, arguments: Arguments, context: Context[Any], call: ToolCall
) -> ToolResult | None:
    """The call's result, or None if its time ran out."""
    running = Caller(scope, call.call_id)

    async def invoke() -> ToolResult:
        scope.stop_if_ended()
        token = caller.set(running)
        value: object
        try:
            value, outcome = await tool.call(arguments, context), "ok"
        except (Exception, SystemExit) as error:
            value, outcome = _describe_failure(tool, error)
        finally:
            caller.reset(token)
        return await _result(scope, context, call, value, outcome)

    try:
        if tool.blocks:  # No timer could interrupt it, so it needs no task.
            return await invoke()
        task = asyncio.create_task(invoke())
        running.tasks.append(task)
        session = scope.driver.session
        async with scope.driver.time_limit(tool.timeout, lambda: session.waiting(call.call_id)):
            await asyncio.wait([task])
        return None if task.cancelled() else task.result()
    except TimeoutError:
        return None
    finally:
        await cancel_and_wait(*running.tasks)


async def _result(
    scope: RunScope, context: Context[Any], call: ToolCall, value: object, outcome: Any
) -> ToolResult:
    known: dict[str, Any] = {"call_id": call.call_id, "name": call.name, "outcome": outcome}
    try:
        if isinstance(value, Cited):
            result = ToolResult(text=value.text, sources=tuple(value.sources), **known)
        else:
            text = value if isinstance(value, str) else to_json(value, fallback=_plain).decode()
            result = ToolResult(text="" if value is None else text, **known)
        return await hooks.apply(scope.agent.hooks.after_tool, context, result)
    except Exception:
        # The effect happened, so the outcome stands. The hook may be a redactor, so the text goes.
        logger.exception("The result of %s could not be prepared for the model.", call.name)
        return ToolResult(text="The call ran, but its result cannot be shown.", **known)


def _plain(value: Any) -> object:
    """NumPy's numbers and arrays, and those of the libraries that follow it."""
    return value.tolist()


def _parse(text: str, schema: dict[str, Any]) -> Arguments:
    try:
        arguments = read_json(text.strip() or "{}", {"type": "object", **schema})
    except ValueError as error:
        raise InvalidArguments(f"They are not JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise InvalidArguments("They must be a JSON object.")
    return arguments


def _describe_failure(tool: Tool, error: BaseException) -> tuple[str, Outcome]:
    """What the model may read. An exception's own text can hold a path, a query or a key."""
    if isinstance(error, ToolError):
        return str(error), error.outcome
    if isinstance(error, RunError):
        results = [message for message in error.partial.messages if message.role == "tool"]
        why = f"{error.cause} {error.failure.limit or error.failure.error_kind or ''}".strip()
        text = f"The agent gave no answer ({why})."
        if done := sorted({result.name for result in results if result.outcome == "ok"}):
            text += f" It had already run {', '.join(done)}, and nothing was undone."
        return text, "unknown" if any(each.outcome == "unknown" for each in results) else "failed"
    logger.error("Tool %s failed.", tool.name, exc_info=error)
    if "(CORS)" in str(error):  # As runtime/js/guard.js words it.
        return "The tool's server refuses this site (CORS), or is out of reach.", "failed"
    return f"The tool raised {type(error).__name__}.", "failed"

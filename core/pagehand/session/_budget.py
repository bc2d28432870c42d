"""Admission: whether a run may spend more. Every ancestor's limits apply to it."""

import math
from collections.abc import Mapping

from ._log import Failure
from ._rules import Rules
from ._state import Run

RulesByRun = Mapping[str, Rules]


def limit_reached(name: str, value: float | None) -> Failure:
    message = f"The run reached Limits({name}={value}). Ask for less at once, or raise that limit."
    return Failure(cause="limit", limit=name, message=message)


def requests_left(run: Run, rules: RulesByRun) -> tuple[float, int | None]:
    """How many more requests the run may make, and the limit that says so."""
    tightest: tuple[float, int | None] = (math.inf, None)
    for owner in run.lineage():
        limits = rules[owner.id].limits
        if limits.requests is not None:
            # A child leaves its ancestor the request that it needs for a last answer.
            reserved = limits.answer_at_limit and owner is not run
            left = limits.requests - (owner.usage.requests - owner.interruptions) - reserved
            if left < tightest[0]:
                tightest = (left, limits.requests)
    return tightest


def refuse_request(run: Run, rules: RulesByRun) -> Failure | None:
    left, limit = requests_left(run, rules)
    return limit_reached("requests", limit) if left <= 0 else _overspent(run, rules)


def refuse_call(run: Run, rules: RulesByRun) -> Failure | None:
    for owner in run.lineage():
        limit = rules[owner.id].limits.tool_calls
        if limit is not None and owner.usage.tool_calls >= limit:
            return limit_reached("tool_calls", limit)
    if run.final:
        return run.refusal or limit_reached("requests", requests_left(run, rules)[1])
    return _overspent(run, rules)


def _overspent(run: Run, rules: RulesByRun) -> Failure | None:
    for depth, owner in enumerate(run.lineage()):
        limits, usage = rules[owner.id].limits, owner.usage
        if depth > limits.depth:
            return limit_reached("depth", limits.depth)
        if limits.tokens is not None and (usage.tokens or 0) >= limits.tokens:
            return limit_reached("tokens", limits.tokens)
        if limits.cost is not None:
            if usage.priced_responses < usage.responses:
                message = "Limits(cost=...) needs a price for each model. Add Agent(prices=...)."
                return Failure(cause="limit", limit="cost", message=message)
            if (usage.cost or 0) >= limits.cost:
                return limit_reached("cost", limits.cost)
    return None

"""Choosing what to leave out of requests. The history itself never changes."""

from dataclasses import dataclass

from ._history import Cut, History, clip, size
from ._rules import Compaction
from ._usage import CHARS_PER_TOKEN

_SHORTEST, _LONGEST_SUMMARY = 500, 4_000
_RESULT_CHARS_IN_SUMMARY = 300


@dataclass(frozen=True, slots=True)
class Plan:
    """A new cut and, if a model should first summarise what it drops, that text."""

    cut: Cut
    to_summarise: str = ""
    summary_chars: int = 0

    def with_summary(self, summary: str) -> Cut:
        if not summary.strip():
            return self.cut
        return self.cut.model_copy(update={"summary": clip(summary, self.summary_chars)})


def plan(history: History, policy: Compaction, *, overflowed: bool) -> Plan | None:
    """The compaction that is due before the next request, if any."""
    cut, turns = history.cut, history.turns
    if overflowed:
        # There is one retry and the model's real limit is unknown, so shrink a lot.
        return _shrink(history, history.chars // 4, policy, shorten_current=True)
    if policy.window and (start := turns[-policy.window :][0]) > cut.start:
        return Plan(cut.model_copy(update={"start": start}))
    if policy.results and (before := turns[-policy.results :][0]) > cut.shorten_before:
        return Plan(cut.model_copy(update={"shorten_before": before, "shorten_to": 0}))
    if policy.tokens and cut.start < turns[-1]:
        budget = policy.tokens * CHARS_PER_TOKEN
        if history.chars > budget:
            # Going well below the budget keeps the prefix stable for the provider's cache.
            shrunk = _shrink(history, budget // 2, policy, shorten_current=False)
            return shrunk if shrunk.cut != cut else None
    return None


def _shrink(history: History, target: int, policy: Compaction, *, shorten_current: bool) -> Plan:
    """Give up old tool results, then old turns, then the ends of this turn's results."""
    messages, old, current = history.messages, history.cut, history.turns[-1]
    cut = old
    if current > old.shorten_before:
        cut = old.model_copy(update={"shorten_before": current, "shorten_to": 0})
    context = history.context_after(cut)
    if sum(map(size, context)) <= target:
        return Plan(cut)

    summary_chars = min(max(target // 2, _SHORTEST), _LONGEST_SUMMARY)
    sizes = [size(message) for message in context[old.start - len(messages) :]]
    start, kept = old.start, sum(sizes)
    for turn in history.turns:
        if turn > start and kept > target - summary_chars:
            kept -= sum(sizes[start - old.start : turn - old.start])
            start = turn
    cut = cut.model_copy(update={"start": start})

    results = sum(message.role == "tool" for message in messages[current:])
    if shorten_current and results and kept > target:
        share = max(target, _SHORTEST) // results
        cut = cut.model_copy(update={"shorten_before": len(messages), "shorten_to": share})
    if start == old.start or not policy.summary:
        return Plan(cut)
    return Plan(cut, _retell(history, start, max(target, _SHORTEST) * 2), summary_chars)


def _retell(history: History, end: int, chars: int) -> str:
    """The dropped turns as plain text, which needs no tool definitions and can be cut anywhere."""
    lines = []
    for message in history.messages[history.cut.start : end]:
        if message.role == "tool":
            lines.append(f"{message.name}: {clip(message.content, _RESULT_CHARS_IN_SUMMARY)}")
        elif message.text:
            lines.append(f"{message.role}: {message.text}")
    earlier = history.cut.summary
    recent = "\n".join(lines)[-max(chars - len(earlier), 1) :]
    return f"{earlier}\n\n{recent}".lstrip()

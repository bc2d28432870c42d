"""Reasoning that a server leaves in the content, as a `<think>` element at its start."""

import re
from collections.abc import Iterator

from ..session import Delta, ModelResponse, Reasoning

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    """Sorts one response's text as it comes, holding back only what may be half of a tag."""

    def __init__(self) -> None:
        self._awaited: str | None = _OPEN
        self._held = ""
        self._has_thought = False

    def feed(self, text: str) -> Iterator[Delta]:
        text, self._held = self._held + text, ""
        if self._awaited == _OPEN:
            if text.lstrip().startswith(_OPEN):
                text, self._awaited = text.lstrip().removeprefix(_OPEN), _CLOSE
            elif _OPEN.startswith(text.lstrip()) and len(text) < 100:
                self._held = text
                return
            else:
                self._awaited = None
        if self._awaited == _CLOSE:
            thought, closed, rest = text.partition(_CLOSE)
            half = thought.rfind("<")
            if not closed and half >= 0 and _CLOSE.startswith(thought[half:]):
                thought, self._held = thought[:half], thought[half:]
            if thought:
                yield Delta(type="reasoning_delta", text=thought)
            if not closed:
                return
            text, self._awaited, self._has_thought = rest, None, True
        if text := text.lstrip() if self._has_thought else text:
            self._has_thought = False
            yield Delta(text=text)

    def close(self) -> Iterator[Delta]:
        if self._held and self._awaited == _OPEN:
            yield Delta(text=self._held)


def with_thoughts_apart(response: ModelResponse) -> ModelResponse:
    """A tag that a whole response never closes is one that the answer talks about."""
    first = next((n for n, part in enumerate(response.parts) if part.type == "text"), None)
    if first is None or (part := response.parts[first]).type != "text":
        return response
    ending = _CLOSE if response.finish == "stop" else rf"{_CLOSE}|\Z"
    if not (found := re.match(rf"(?s)\s*{_OPEN}(.*?)(?:{ending})\s*", part.text)):
        return response
    thought = [Reasoning(text=found[1].strip())] if found[1].strip() else []
    said = part.model_copy(update={"text": part.text[found.end() :]})
    parts = (*response.parts[:first], *thought, said, *response.parts[first + 1 :])
    return response.model_copy(update={"parts": parts})

"""Inference that the page does: the owner's function, or a model that it hosts."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from ..session import (
    Delta,
    ModelError,
    ModelRequest,
    ModelResponse,
    Part,
    Reasoning,
    Text,
    ToolCall,
)
from . import _page
from ._messages import Infer


@dataclass(frozen=True)
class PageModel:
    """Asks the page's `inference`, whose chunks are the `InferencePiece`s of web/pagehand.d.ts."""

    id: str = "page"
    stall: float = 300

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | ModelResponse, None]:
        reply = _Reply()
        try:
            async with aclosing(_page.ask(self._message(request))) as pieces:
                while (piece := await asyncio.wait_for(anext(pieces, _END), self.stall)) != _END:
                    if delta := reply.add(piece):
                        yield delta
            response = reply.response(self.id)
        except _page.PageError as error:
            raise ModelError("request", str(error)) from None
        except TimeoutError:
            problem = f"The page's inference gave nothing for {self.stall:g} seconds. Try again."
            raise ModelError("request", problem) from None
        except ValueError as error:
            problem = "The page's inference gave a malformed piece. See InferencePiece for forms."
            raise ModelError("request", problem) from error
        yield response

    def _message(self, request: ModelRequest) -> Infer:
        messages: Any = [
            each.model_dump(exclude={"parts"}) | {"parts": each.parts_for(self.id)}
            if each.role == "assistant"
            else each.model_dump() | {"content": each.content}
            for each in request.messages
        ]
        return {"type": "inference", "request": replace(request, messages=messages)}


_END = object()


class _Reply:
    def __init__(self) -> None:
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: list[Part] = []
        self._ending: dict[str, Any] = {}

    def add(self, piece: object) -> Delta | None:
        match piece:
            case str(text):
                self._text.append(text)
                return Delta(text=Text(text=text).text)
            case {"type": "reasoning", "text": str(text)}:
                self._reasoning.append(text)
                return Delta(type="reasoning_delta", text=Text(text=text).text)
            case {"type": "tool_call", "name": str(name), "arguments": arguments}:
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                self._calls.append(ToolCall(name=name, arguments=text))
            case {"type": "end", **ending}:
                self._ending = {str(key): value for key, value in ending.items()}
            case _:
                raise ValueError("Not a piece.")
        return None

    def response(self, provider: str) -> ModelResponse:
        parts: list[Part] = [Reasoning(text=_joined(self._reasoning))] if self._reasoning else []
        parts += [Text(text=_joined(self._text))] if self._text else []
        known = {"parts": [*parts, *self._calls], "provider": provider}
        return ModelResponse.model_validate(self._ending | known)


def _joined(pieces: list[str]) -> str:
    """JavaScript may have cut the text between the halves of a surrogate pair."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

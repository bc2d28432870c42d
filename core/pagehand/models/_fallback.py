"""Models that stand in for one another."""

import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from ..session import Delta, Model, ModelError, ModelRequest, ModelResponse

REST_SECONDS = 60

Stream = AsyncGenerator[Delta | ModelResponse, None]


class Fallback:
    """Asks each model in turn until one answers. One that failed goes last for a minute.

    Once a model has shown text, its failure is passed on, so that nothing is said twice. The
    next request then starts with another model.
    """

    def __init__(self, first: Model, *others: Model) -> None:
        self.models = (first, *others)
        self.id = " or ".join(dict.fromkeys(model.id for model in self.models))
        self.origins = tuple(o for model in self.models for o in getattr(model, "origins", ()))
        self._resting_until = [0.0] * len(self.models)

    def __repr__(self) -> str:
        return f"Fallback({', '.join(map(repr, self.models))})"

    def stream(self, request: ModelRequest) -> Stream:
        return self.in_turn(lambda model: model.stream(request))

    async def in_turn(self, attempt: Callable[[Model], Stream]) -> Stream:
        """Like `stream`, for a host that makes each attempt itself, such as the relay."""
        now = time.monotonic()
        errors = []
        for index in sorted(
            range(len(self.models)), key=lambda i: max(self._resting_until[i], now)
        ):
            shown = False
            try:
                async with aclosing(attempt(self.models[index])) as events:
                    async for event in events:
                        shown = True
                        yield event
                return
            except ModelError as error:
                if error.kind not in ("overflow", "request"):  # Those are one chat's own trouble.
                    rest = max(REST_SECONDS, error.retry_after or 0)
                    self._resting_until[index] = time.monotonic() + rest
                if shown or error.kind == "overflow":
                    raise
                errors.append(error)
        # Prefer an error that is worth a retry.
        raise min(errors, key=lambda error: error.kind not in ("rate", "overload", "network"))

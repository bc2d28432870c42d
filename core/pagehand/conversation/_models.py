"""Which model a chat goes on with. It never moves to another destination by itself."""

from collections.abc import Iterable

from ..session import Model, ModelLabel, ModelSpec


class Models:
    """Those that are available here. Among equals, the earlier is taken."""

    def __init__(self, models: Iterable[Model]) -> None:
        self._labelled = [(ModelSpec.of(model).label, model) for model in models]

    def add(self, model: Model) -> None:
        label = ModelSpec.of(model).label
        self._labelled = [(label, model), *(each for each in self._labelled if each[0] != label)]

    def find(self, wanted: ModelLabel | None) -> Model | None:
        """That very model or, as owners change theirs, another at the same destination."""
        if wanted is None:
            return None
        alike = [
            (label.id != wanted.id, label.name != wanted.name, place, model)
            for place, (label, model) in enumerate(self._labelled)
            if label.id == wanted.id or label.destination == wanted.destination
        ]
        return min(alike)[-1] if alike else None

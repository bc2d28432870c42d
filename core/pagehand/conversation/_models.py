"""Which model a chat goes on with. It never moves to another destination by itself."""

from ..session import Model, ModelLabel, ModelSpec


def label_of(model: Model | ModelLabel) -> ModelLabel:
    return model if isinstance(model, ModelLabel) else ModelSpec.of(model).label


class Models:
    """Those that are available here. A new chat takes the `preferred`, at first the first."""

    def __init__(self, *models: Model) -> None:
        self._labelled = [(label_of(model), model) for model in models]
        self.preferred = self._labelled[0][0]

    def prefer(self, model: Model | ModelLabel) -> None:
        self.preferred = label_of(model)
        if not isinstance(model, ModelLabel):
            others = [each for each in self._labelled if each[0] != self.preferred]
            self._labelled = [(self.preferred, model), *others]

    def find(self, wanted: ModelLabel | None) -> Model | None:
        """That very model or, as owners change theirs, another at the same destination."""
        if wanted is None:
            return None
        # Version 0.1.0 stored the id alone, as "format:address".
        kind, _, address = wanted.id.partition(":")
        place = wanted.destination or ("device" if kind.startswith("browser") else address)
        alike = [
            (label.id != wanted.id, label.name != wanted.name, order, model)
            for order, (label, model) in enumerate(self._labelled)
            if label.destination == place or (label.id == wanted.id and not wanted.destination)
        ]
        return min(alike)[-1] if alike else None

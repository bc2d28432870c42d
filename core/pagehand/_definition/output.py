"""Typed output: the schema that a model is given, and the local check of what it sends."""

import json
from typing import Any

from pydantic import TypeAdapter, ValidationError, create_model
from typing_extensions import TypeVar

from ..session import ToolSpec
from .lenient import read_json
from .schema import explain, json_schema

OUTPUT_TOOL = "final_answer"

Output = TypeVar("Output", default=str)


class OutputType:
    def __init__(self, annotation: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)
        self.schema = json_schema(self._adapter)
        # Providers accept only an object, so a list or a number travels inside one.
        self._wrapped = "properties" not in self.schema
        if self._wrapped:
            self._adapter = TypeAdapter(create_model("Answer", value=(annotation, ...)))
            self.schema = json_schema(self._adapter)
        self.tool = ToolSpec(OUTPUT_TOOL, "Give the final answer. This ends the run.", self.schema)

    def read(self, text: str) -> str:
        """JSON that is valid as it stands is left as it is."""
        if self.check(text) is None:
            return text
        try:
            value = read_json(text, {**self.schema, "type": ["object", "array"]})
        except ValueError:
            return text
        is_bare = self._wrapped and not (isinstance(value, dict) and "value" in value)
        return json.dumps({"value": value} if is_bare else value, ensure_ascii=False)

    def parse(self, text: str) -> Any:
        parsed = self._adapter.validate_json(text)
        return parsed.value if self._wrapped else parsed

    def check(self, text: str) -> str | None:
        try:
            self.parse(text)
        except ValidationError as error:
            return f"The answer must be JSON that fits the schema. Fix this: {explain(error)}"
        return None

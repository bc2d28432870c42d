"""Writes web/messages.d.ts, the TypeScript types of the messages that Python defines."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from pagehand._browser._messages import Messages
from scripts import node
from scripts.cache import ROOT


class AsSent(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """A field with a default is still written, unless it says otherwise."""
        return field.get("required", total) and "serialization_exclude_if" not in field


if __name__ == "__main__":
    schema = TypeAdapter(Messages).json_schema(mode="serialization", schema_generator=AsSent)
    source = ROOT / ".cache" / "messages.json"
    # The generator reads tuples in the older spelling.
    source.write_text(json.dumps(schema).replace('"prefixItems"', '"items"'), "utf-8")
    options = ["--no-additionalProperties", "--no-unknownAny"]
    node.run(
        "npx", "json2ts", "--input", source, "--output", ROOT / "web" / "messages.d.ts", *options
    )

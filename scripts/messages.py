"""Writes web/messages.d.ts, the TypeScript types of the messages that Python defines."""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from pagehand._browser._messages import Messages
from scripts import node
from scripts.cache import ROOT, cached


class AsSent(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """A field with a default is still written, unless it says otherwise."""
        return field.get("required", total) and "serialization_exclude_if" not in field


def write_types() -> None:
    def make(out: Path) -> None:
        schema = TypeAdapter(Messages).json_schema(mode="serialization", schema_generator=AsSent)
        # The generator reads tuples in the older spelling.
        (out / "schema").write_text(json.dumps(schema).replace('"prefixItems"', '"items"'), "utf-8")
        node.node_modules()
        options = ["--no-additionalProperties", "--no-unknownAny"]
        node.run("npx", "json2ts", "--input", out / "schema", "--output", out / "types", *options)

    made = cached("messages", [ROOT / "core", ROOT / "package-lock.json", Path(__file__)], make)
    target, types = ROOT / "web" / "messages.d.ts", (made / "types").read_bytes()
    if not target.exists() or target.read_bytes() != types:  # Another process may be reading it.
        target.write_bytes(types)

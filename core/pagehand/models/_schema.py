"""JSON Schemas as pydantic writes them, reworded for what providers accept.

Only what the model is told changes. Arguments and output are validated against the original.
"""

from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")


def portable(schema: Schema, reword: Callable[[Schema], Schema] = dict) -> Schema:
    """A copy with the gaps filled that providers refuse, and `reword` applied to each subschema."""
    # A recursive model's root is a bare reference, but the root must be an object.
    if target := schema.get("$defs", {}).get(schema.get("$ref", "").removeprefix("#/$defs/")):
        schema = target | {name: value for name, value in schema.items() if name != "$ref"}

    def visit(node: Any) -> Any:
        if isinstance(node, list):
            return [visit(item) for item in node]
        if not isinstance(node, dict):
            return node
        node = node | {name: visit(node[name]) for name in _NESTED if name in node}
        for name in node.keys() & _BY_NAME:
            node[name] = {key: visit(value) for key, value in node[name].items()}
        if node.get("type") == "array":  # A tuple has only prefixItems.
            node.setdefault("items", {})
        return reword(node)

    if schema.get("type", "object") == "object":
        schema = {"type": "object", "properties": {}} | schema
    result: Schema = visit(schema)
    return result

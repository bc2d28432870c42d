"""MCP's messages, as far as tools need them, and what the newest revision copies into headers."""

import re
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ..._definition.tool import ToolError

HEADER_MISMATCH = -32020
_MARK = "x-mcp-header"
_DATA = ("const", "default", "enum", "examples")


class Lost(ToolError):
    """No usable answer came, so the server may or may not have acted."""


class Refused(ToolError):
    """The server answered with an error. `code` is the JSON-RPC one, if it gave any."""

    def __init__(self, message: str, status: int, code: int | None = None) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class RpcError(Wire):
    code: int
    message: str = ""


class Message(Wire):
    id: int | str | None = None
    method: str | None = None
    result: dict[str, Any] | None = None
    error: RpcError | None = None


class Initialized(Wire):
    protocol_version: str


class RemoteTool(Wire):
    name: str
    description: str | None = None
    input_schema: dict[str, Any]


class ToolPage(Wire):
    tools: list[RemoteTool]
    next_cursor: str | None = None
    ttl_ms: float | None = None


class ContentBlock(Wire):
    type: str = ""
    text: str | None = None
    uri: str | None = None
    name: str | None = None
    title: str | None = None
    resource: "ContentBlock | None" = None


class CallResult(Wire):
    result_type: str = "complete"
    content: list[ContentBlock] = []
    structured_content: Any = None
    is_error: bool | None = None


def routing_headers(tool: RemoteTool, arguments: dict[str, Any]) -> dict[str, str]:
    pairs = [("mcp-name", tool.name), *_marked(tool.input_schema, arguments)]
    return {name: _header_value(value) for name, value in pairs}


def _marked(schema: object, value: object) -> Iterator[tuple[str, str]]:
    """The arguments whose schemas have `x-mcp-header`."""
    if not isinstance(schema, dict):
        return
    if isinstance(value, dict):
        for name, inner in schema.get("properties", {}).items():
            yield from _marked(inner, value.get(name))
    elif isinstance(value, str | int | float) and (header := schema.get(_MARK)):
        yield f"mcp-param-{header}", str(value).lower() if isinstance(value, bool) else str(value)


def has_valid_marks(schema: dict[str, Any]) -> bool:
    """Each `x-mcp-header` is a header's name, used once, on a plain property of a simple type."""
    marks = list(_marks(schema))
    names = {
        header.lower()
        for header, kind, is_plain in marks
        if is_plain and kind in ("string", "integer", "boolean") and isinstance(header, str)
        if re.fullmatch(r"(?a)[\w!#$%&'*+.^`|~-]+", header)
    }
    return len(names) == len(marks) and _MARK not in schema


def _marks(schema: object, is_plain: bool = True) -> Iterator[tuple[object, object, bool]]:
    """Each with its type, and whether only `properties` lead to it."""
    if isinstance(schema, list):
        for each in schema:
            yield from _marks(each, False)
    elif isinstance(schema, dict):
        for key, inner in schema.items():
            if key == _MARK:
                yield inner, schema.get("type"), is_plain
            elif key == "properties" and isinstance(inner, dict):
                for each in inner.values():
                    yield from _marks(each, is_plain)
            elif key not in _DATA:
                yield from _marks(inner, False)


def _header_value(text: str) -> str:
    plain = text.isascii() and text.isprintable() and text == text.strip()
    if plain and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{b64encode(text.encode()).decode()}?="

"""A tool whose parameters are given as JSON Schema, as a page's or an MCP server's are."""

from collections.abc import Awaitable, Callable
from itertools import islice
from typing import Any

from ..session import ToolSpec
from .context import Context
from .tool import Arguments, InvalidArguments, Tool, ToolError


class SchemaTool(Tool):
    """`execute` gets the validated arguments as one dict. The options are those of `@tool`."""

    def __init__(
        self,
        name: str,
        description: str,
        parameters: dict[str, Any],
        execute: Callable[[Arguments], Awaitable[object]],
        **options: Any,
    ) -> None:
        super().__init__(name, **options)
        self.spec = ToolSpec(name, description, parameters)
        self.execute = execute

    async def describe(self) -> ToolSpec:
        return self.spec

    def validate(self, arguments: Arguments) -> Arguments:
        return check_against(self.spec.parameters, arguments)

    async def call(self, arguments: Arguments, context: Context[Any]) -> object:
        return await self.execute(arguments)


def check_against(schema: dict[str, Any], arguments: Arguments) -> Arguments:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    validator = validators.validator_for(schema, default=Draft202012Validator)
    try:
        validator.check_schema(schema)
    except SchemaError as error:
        raise ToolError(f"The tool's own JSON Schema is invalid: {error.message[:300]}") from None
    # With an empty registry, a `$ref` to a URL is an error and not a download.
    errors = validator(schema, registry=Registry()).iter_errors(arguments)
    if problems := [f"{each.json_path}: {each.message[:300]}" for each in islice(errors, 8)]:
        raise InvalidArguments("; ".join(problems))
    return arguments

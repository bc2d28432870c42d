"""Between pydantic and a model: schemas without noise, and errors that a model can act on."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

_MOST_PROBLEMS = 8


def json_schema(adapter: TypeAdapter[Any]) -> dict[str, Any]:
    from pydantic.json_schema import GenerateJsonSchema

    class Untitled(GenerateJsonSchema):
        """A field's title repeats its name, and costs tokens in every request."""

        def field_title_should_be_set(self, schema: object) -> bool:
            return False

    schema = adapter.json_schema(schema_generator=Untitled)
    if "$ref" in schema:  # A recursive model. Providers want the object itself at the top.
        schema |= schema["$defs"][schema.pop("$ref").rpartition("/")[2]]
    schema.pop("title", None)
    return schema


def explain(error: ValidationError) -> str:
    problems = [
        f"{'.'.join(map(str, each['loc']))[:100] or 'input'}: {each['msg'][:300]}"
        for each in error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]
    ]
    return "; ".join(problems)

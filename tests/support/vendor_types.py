"""Checks a request's body against the types of the vendor's own SDK."""

import json
from functools import cache

from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.alias_generators import to_camel


class GeminiRequest(BaseModel):
    """That SDK has types for the members, but none for the whole."""

    model_config = ConfigDict(alias_generator=to_camel)
    contents: list[gemini.Content]
    system_instruction: gemini.Content | None = None
    tools: list[gemini.Tool] = []
    tool_config: gemini.ToolConfig | None = None
    generation_config: gemini.GenerationConfig


TYPES = {
    "OpenAIChat": CompletionCreateParamsStreaming,
    "OpenAIResponses": ResponseCreateParamsStreaming,
    "Anthropic": MessageCreateParamsStreaming,
    "Gemini": GeminiRequest,
}
# Other hosts' additions to OpenAI's format, sent only to a host that wrote them.
EXTENSIONS = ("reasoning_content", "reasoning_details", "extra_content")


@cache
def validator(name):
    return TypeAdapter(TYPES[name])


def validate_request(model, body):
    body = json.loads(
        json.dumps(body), object_hook=lambda o: {k: v for k, v in o.items() if k not in EXTENSIONS}
    )
    exhaust(validator(type(model).__name__).validate_python(body, extra="forbid"))


def exhaust(value):
    """The SDKs type lists as iterables, whose members pydantic checks only as they are read."""
    if isinstance(value, dict):
        value = value.values()
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes | BaseModel):
        for member in value:
            exhaust(member)

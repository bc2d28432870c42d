"""Gives an adapter chosen bytes in place of the network, and shows what it sent."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

from pagehand import _http
from pagehand.session import (
    AssistantMessage,
    ModelError,
    ModelRequest,
    ModelResponse,
    ToolResult,
    UserMessage,
)

HELLO = ModelRequest(messages=[UserMessage(text="Hello")])


@dataclass
class Played:
    url: str = ""
    headers: dict = field(default_factory=dict)
    body: dict | None = None
    text: str = ""
    reasoning: str = ""
    response: ModelResponse | None = None
    error: ModelError | None = None

    @property
    def calls(self):
        return [(p.name, p.arguments) for p in self.response.parts if p.type == "tool_call"]

    def joined(self, kind):
        return "".join(part.text for part in self.response.parts if part.type == kind)


def sse(*events):
    """Dicts become JSON events and text becomes an event's data. Bytes go as they are."""
    return b"".join(
        event
        if isinstance(event, bytes)
        else f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
        for event in events
    )


def cut(data, rng, most=200):
    """`data` in chunks of random sizes."""
    chunks, at = [], 0
    while at < len(data):
        chunks.append(data[at : (at := at + rng.randint(1, most))])
    return chunks


async def play(model, reply=b"", request=HELLO, *, status=200, headers=None):
    """`reply` is the body, or its chunks, among which an exception is raised in its turn."""
    played = Played()

    async def chunks():
        for chunk in [reply] if isinstance(reply, bytes) else reply:
            if isinstance(chunk, Exception):
                raise chunk
            yield chunk

    @asynccontextmanager
    async def answer(method, url, **sent):
        played.url, played.headers, played.body = url, sent["headers"], json.loads(sent["body"])
        yield _http.Response(status, headers or {}, url, chunks())

    with patch.object(_http, "request", answer):
        try:
            async for event in model.stream(request):
                assert played.response is None, "Nothing may follow the response."
                if event.type == "response":
                    played.response = event
                elif event.type == "text_delta":
                    played.text += event.text
                else:
                    played.reasoning += event.text
        except ModelError as error:
            played.error = error
    assert (played.response is None) != (played.error is None)
    return played


def second_turn(response):
    """The request that follows `response` once its calls are answered, as a session makes it."""
    ids = (f"session{number:02}" for number in range(100))
    parts = [
        part.model_copy(update={"call_id": next(ids)}) if part.type == "tool_call" else part
        for part in response.parts
    ]
    turn = AssistantMessage(parts=parts, provider=response.provider)
    results = [ToolResult(call_id=call.call_id, name=call.name, text="42") for call in turn.calls]
    return ModelRequest(messages=[*HELLO.messages, turn, *results])


# The smallest events of each format.


def chat(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def fragment(name=None, arguments=None, **fields):
    return chat(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def item(kind, index=None, **fields):
    place = {} if index is None else {"output_index": index}
    return {"type": "response.output_item.done", **place, "item": {"type": kind, **fields}}


def completed(status="completed", **fields):
    return {"type": f"response.{status}", "response": {"status": status, **fields}}


def block(index, start, *deltas):
    return sse(
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    )


def stop(reason="end_turn", **usage):
    delta = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    return sse(delta, {"type": "message_stop"})


def candidate(*parts, finish=None, **fields):
    return {"candidates": [{"content": {"parts": list(parts)}, "finishReason": finish}], **fields}


# For each adapter, a turn with signed reasoning, some text and two calls.
SIGNED_TURNS = {
    "OpenAIChat": sse(
        chat(
            reasoning="Hm", reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "H"}]
        ),
        chat(reasoning_details=[{"type": "reasoning.text", "index": 0, "text": "m"}]),
        chat(reasoning_details=[{"type": "reasoning.text", "index": 0, "signature": "U0lHTkVE"}]),
        chat(content="Looking…"),
        fragment("find", '{"query":', index=0, id="own-1"),
        fragment(None, '"tea"}', index=0),
        fragment("today", "", index=1, id="own-2"),
        chat("tool_calls") | {"usage": {"prompt_tokens": 30, "completion_tokens": 9}},
        "[DONE]",
    ),
    "OpenAIResponses": sse(
        {"type": "response.reasoning_summary_text.delta", "delta": "Hm"},
        item("reasoning", 0, id="rs_1", summary=[{"text": "Hm"}], encrypted_content="U0lHTkVE"),
        {"type": "response.output_text.delta", "delta": "Looking…"},
        item("message", 1, id="msg_1", phase="commentary", content=[{"text": "Looking…"}]),
        item(
            "function_call", 2, id="fc_1", call_id="own-1", name="find", arguments='{"query":"tea"}'
        ),
        item("function_call", 3, id="fc_2", call_id="own-2", name="today", arguments=""),
        completed(output=[], usage={"input_tokens": 30, "output_tokens": 9}),
    ),
    "Anthropic": sse(
        {"type": "message_start", "message": {"usage": {"input_tokens": 30, "output_tokens": 1}}},
        block(
            0, {"type": "thinking", "thinking": ""}, {"thinking": "Hm"}, {"signature": "U0lHTkVE"}
        ),
        {"type": "ping"},
        block(1, {"type": "text", "text": ""}, {"text": "Looking…"}),
        block(
            2,
            {"type": "tool_use", "id": "own-1", "name": "find", "input": {}},
            {"partial_json": '{"query":'},
            {"partial_json": '"tea"}'},
        ),
        block(3, {"type": "tool_use", "id": "own-2", "name": "today"}, {"partial_json": ""}),
        stop("tool_use", output_tokens=9),
    ),
    "Gemini": sse(
        candidate({"text": "Hm", "thought": True}, {"text": "Look"}),
        candidate({"text": "ing…"}),
        candidate(
            {
                "functionCall": {"id": "own-1", "name": "find", "args": {"query": "tea"}},
                "thoughtSignature": "U0lHTkVE",
            },
            {"functionCall": {"id": "own-2", "name": "today"}},
        ),
        candidate(
            {"text": ""},
            finish="STOP",
            usageMetadata={"promptTokenCount": 30, "candidatesTokenCount": 9},
        ),
    ).replace(b"\n", b"\r\n"),
}

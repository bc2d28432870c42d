"""Reading each format's streams: one small fixture for each quirk, then fuzzing."""

import json
import random

import pytest

from pagehand import models
from pagehand.models import Anthropic, Gemini, OpenAIChat, OpenAIResponses
from pagehand.session import Tokens
from tests.core.wire import (
    SIGNED_TURNS,
    block,
    candidate,
    chat,
    completed,
    cut,
    fragment,
    item,
    play,
    second_turn,
    sse,
    stop,
)

URL = "https://model.test"
CHAT, RESPONSES = OpenAIChat("m", URL), OpenAIResponses("m", URL)
ANTHROPIC, GEMINI = Anthropic("m", URL), Gemini("m", URL)
A, B = ("a", '{"x":1}'), ("b", "{}")

CALL_QUIRKS = {
    "no index": [fragment("a", '{"x"', id="1"), fragment(None, ":1}"), fragment(*B, id="2")],
    "no index, interleaved": [
        fragment("a", '{"x"', id="1"),
        fragment(*B, id="2"),
        fragment(None, ":1}", id="1"),
    ],
    "all at index 0": [fragment(*A, index=0, id="1"), fragment(*B, index=0, id="2")],
    "first index is 1": [fragment(*A, index=1, id="1"), fragment(*B, index=2, id="2")],
    "one id for all": [fragment(*A, index=0, id="0"), fragment(*B, index=1, id="0")],
    "repeated and empty id and name": [
        fragment("a", '{"x"', index=0, id="1"),
        fragment("a", ":1", index=0, id="1"),
        fragment("", "}", index=0, id=""),
        fragment(*B, index=1, id="2"),
    ],
    "no id": [fragment(*A, index=0), fragment(*B, index=1)],
    "neither id nor index": [fragment(*A), fragment(*B)],
    "empty arguments": [fragment(*A, index=0), fragment("b", "", index=1)],
    "null arguments": [fragment(*A, index=0), fragment("b", None, index=1)],
    "whole calls in the finish chunk": [
        chat(
            "tool_calls",
            tool_calls=[{"id": n, "function": {"name": n, "arguments": a}} for n, a in (A, B)],
        )
    ],
    "stop despite calls": [fragment(*A, index=0), fragment(*B, index=1), chat("stop")],
}


@pytest.mark.parametrize("quirk", CALL_QUIRKS)
async def test_chat_calls(quirk):
    played = await play(CHAT, sse(*CALL_QUIRKS[quirk], "[DONE]"))
    assert (played.calls, played.response.finish) == ([A, B], "stop")


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
TEXT_QUIRKS = {
    "no finish reason": (CHAT, chat(reasoning="Hm"), chat(content="Hi"), "[DONE]"),
    "no done marker": (CHAT, chat(reasoning_content="Hm"), chat("stop", content="Hi")),
    "no choices, comments, reasoning twice": (
        CHAT,
        {"choices": []},
        b": working\n\n",
        chat("stop", reasoning="Hm", reasoning_content="Hm", content="Hi"),
    ),
    "content is a list": (CHAT, chat("stop", content=[THINKING, {"type": "text", "text": "Hi"}])),
    "items finish out of order": (
        RESPONSES,
        item("message", 2, content=[{"text": "i"}]),
        item("message", 1, content=[{"text": "H"}]),
        item("reasoning", 0, content=[{"text": "Hm"}]),
        completed(),
    ),
    "no output index": (
        RESPONSES,
        item("reasoning", summary=[{"text": "Hm"}]),
        item("message", content=[{"text": "Hi"}]),
        completed(),
    ),
    "text whose item never finishes": (
        RESPONSES,
        item("reasoning", 0, summary=[{"text": "Hm"}]),
        {"type": "response.output_text.delta", "delta": "Hi"},
        completed(),
    ),
    "unknown block": (
        ANTHROPIC,
        block(0, {"type": "thinking", "thinking": "Hm"}),
        block(1, {"type": "novelty"}),
        block(2, {"type": "text", "text": "H"}, {"text": "i"}),
        stop(),
    ),
    "a finish reason on every chunk": (
        GEMINI,
        candidate({"text": "Hm", "thought": True}, {"text": "H"}, finish="STOP"),
        candidate({"text": "i"}, finish="STOP"),
    ),
}


@pytest.mark.parametrize("quirk", TEXT_QUIRKS)
async def test_text_and_reasoning(quirk):
    model, *events = TEXT_QUIRKS[quirk]
    played = await play(model, sse(*events))
    assert (played.joined("reasoning"), played.joined("text")) == ("Hm", "Hi")


@pytest.mark.parametrize(
    ("model", "events", "finish"),
    [
        (CHAT, [chat("stop", refusal="No.")], "refusal"),
        (CHAT, [chat("content_filter")], "refusal"),
        (CHAT, [chat("model_length")], "length"),
        (RESPONSES, [item("message", content=[{"type": "refusal"}]), completed()], "refusal"),
        (
            RESPONSES,
            [completed("incomplete", incomplete_details={"reason": "content_filter"})],
            "refusal",
        ),
        (ANTHROPIC, [stop("refusal")], "refusal"),
        (ANTHROPIC, [stop("model_context_window_exceeded")], "length"),
        (ANTHROPIC, [stop("stop_sequence")], "stop"),
        (GEMINI, [{"promptFeedback": {"blockReason": "SAFETY"}}], "refusal"),
        (GEMINI, [candidate(finish="SAFETY")], "refusal"),
        (GEMINI, [candidate(finish="MAX_TOKENS")], "length"),
    ],
)
async def test_endings(model, events, finish):
    assert (await play(model, sse(*events))).response.finish == finish


@pytest.mark.parametrize(
    ("model", "stream"),
    [
        (CHAT, sse(fragment("a", "", index=0), chat("length"))),
        (RESPONSES, sse(item("function_call", name="a", arguments=""), completed("incomplete"))),
        (ANTHROPIC, block(0, {"type": "tool_use", "name": "a", "input": {}}) + stop("max_tokens")),
    ],
)
async def test_a_call_cut_off_at_its_start_is_not_a_call_without_arguments(model, stream):
    played = await play(model, stream)
    assert (played.calls, played.response.finish) == ([("a", "")], "length")


def chat_usage(**usage):
    details = {
        "prompt_tokens_details": {"cached_tokens": 60},
        "completion_tokens_details": {"reasoning_tokens": 15},
    }
    return {"choices": [], "usage": {"prompt_tokens": 100, **details, **usage}}


USAGE = {
    "last wins": (
        CHAT,
        chat_usage(completion_tokens=1),
        chat("stop"),
        chat_usage(completion_tokens=20),
    ),
    "reasoning only in the total": (
        CHAT,
        chat_usage(completion_tokens=5, total_tokens=120),
        "[DONE]",
    ),
    "responses": (
        RESPONSES,
        completed(
            usage={
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 60},
                "output_tokens": 20,
                "output_tokens_details": {"reasoning_tokens": 15},
            }
        ),
    ),
    "anthropic": (
        ANTHROPIC,
        {
            "type": "message_start",
            "message": {"usage": {"input_tokens": 1, "cache_read_input_tokens": 60}},
        },
        stop(
            input_tokens=40,
            cache_read_input_tokens=None,
            output_tokens=20,
            output_tokens_details={"thinking_tokens": 15},
        ),
    ),
    "gemini": (
        GEMINI,
        candidate(
            finish="STOP",
            usageMetadata={
                "promptTokenCount": 100,
                "cachedContentTokenCount": 60,
                "candidatesTokenCount": 5,
                "thoughtsTokenCount": 15,
            },
        ),
    ),
}


@pytest.mark.parametrize("case", USAGE)
async def test_input_includes_the_cache_and_output_the_reasoning(case):
    model, *events = USAGE[case]
    tokens = (await play(model, sse(*events))).response.tokens
    assert tokens == Tokens(input=100, output=20, cache_read=60, reasoning=15)


async def test_unreported_usage_is_unknown_and_not_zero():
    assert (await play(CHAT, sse(chat("stop", content="Hi")))).response.tokens is None


@pytest.mark.parametrize("name", SIGNED_TURNS)
async def test_a_turn_reads_the_same_in_every_format_and_any_chunks(name):
    rng = random.Random(name)
    for most in (1, 7, 90, 10_000):
        played = await play(getattr(models, name)("m", URL), cut(SIGNED_TURNS[name], rng, most))
        assert (played.reasoning, played.text) == ("Hm", "Looking…")
        assert (played.joined("reasoning"), played.joined("text")) == ("Hm", "Looking…")
        calls = [(name, json.loads(arguments)) for name, arguments in played.calls]
        assert calls == [("find", {"query": "tea"}), ("today", {})]
        assert (played.response.tokens, played.response.model) == (Tokens(input=30, output=9), "m")


@pytest.mark.parametrize("name", SIGNED_TURNS)
async def test_a_stream_that_breaks_off_is_a_network_error(name):
    stream, model = SIGNED_TURNS[name], getattr(models, name)("m", URL)
    last_call = stream.rindex(b"today")
    for size in [0, *random.Random(name).sample(range(last_call), 60)]:
        assert (await play(model, stream[:size])).error.kind == "network"


def mutated(value, rng):
    """`value` with one of its members dropped or given another type."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice([None, True, -1, 1e400, "", "x", [], [None], [[]], {}, {"type": {}}])
    copy = value.copy()
    key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
    copy[key] = mutated(copy[key], rng)
    if rng.random() < 0.1:
        del copy[key]
    return copy


@pytest.mark.parametrize("name", SIGNED_TURNS)
async def test_fuzzed_streams_give_a_response_or_a_typed_error(name):
    rng, model, outcomes = random.Random(name), getattr(models, name)("m", URL), set()
    events = [json.loads(line[6:]) for line in SIGNED_TURNS[name].splitlines() if b"{" in line]
    for _ in range(300):
        stream = bytearray(sse(*(mutated(e, rng) if rng.random() < 0.2 else e for e in events)))
        if rng.random() < 0.2:
            stream[rng.randrange(len(stream))] = rng.randrange(256)
        played = await play(model, bytes(stream))
        outcomes.add(played.error.kind if played.error else "read")
        if response := played.response:  # Whatever is read can be stored and sent back.
            assert (await play(model, request=second_turn(response))).body
            assert (
                type(response).model_validate_json(response.model_dump_json()).parts
                == response.parts
            )
    assert outcomes >= {"read", "response"}

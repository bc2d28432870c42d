"""Real providers' streams. They belong to other projects, so they are not in this repository."""

import json
import random

import pytest

from pagehand.models import Anthropic, Gemini, OpenAIChat, OpenAIResponses
from tests.core.wire import cut, play, second_turn
from tests.support.shared import SHARED, skip_without_shared
from tests.support.vendor_types import validate_request

skip_without_shared()

FOLDER = SHARED / "recordings"
RECORDINGS = json.loads((FOLDER / "manifest.json").read_bytes())["recordings"]
ADAPTERS = {
    "openai-chat": OpenAIChat,
    "openai-responses": OpenAIResponses,
    "anthropic": Anthropic,
    "gemini": Gemini,
}


def as_in_manifest(call):
    found = {"id": call.opaque.get("id"), "name": call.name}
    try:
        return found | {"arguments": json.loads(call.arguments)}
    except ValueError:
        return found | {"arguments": None, "arguments_raw": call.arguments}


def expected_finish(expected):
    if "refusal" in expected or "block_reason" in expected:
        return "refusal"
    cut_off = expected["finish"] in ("length", "incomplete", "max_tokens", "MAX_TOKENS")
    return "length" if cut_off else "stop"


def expected_tokens(recording):
    """The manifest's figures are raw. Ours include the cache and the reasoning."""
    usage, raw = recording["expected"]["usage"], recording.get("usage_raw")
    if usage["input"] is None:
        return None
    cached = raw.get("cache_read_input_tokens", 0) + raw.get("cache_creation_input_tokens", 0)
    thoughts = raw.get("thoughtsTokenCount", 0)
    if "/xai-" in recording["file"]:
        thoughts = raw["completion_tokens_details"]["reasoning_tokens"]
    return usage["input"] + cached, usage["output"] + thoughts


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda recording: recording["file"])
async def test_a_recording_reads_as_the_manifest_expects(recording):
    model = ADAPTERS[recording["format"]]("m", "https://model.test")
    stream, expected = (FOLDER / recording["file"]).read_bytes(), recording["expected"]
    text, reasoning = expected.get("refusal", expected["text"]), expected.get("reasoning", "")
    rng = random.Random(recording["file"])
    for chunks in ([stream], *(cut(stream, rng, most) for most in (9, 100, 2000))):
        played = await play(model, chunks)
        assert (played.text, played.reasoning) == (text, reasoning)
        if "error" in expected:
            assert expected["error"]["message"] in str(played.error)
            continue
        response, tokens = played.response, played.response.tokens
        assert (played.joined("text"), played.joined("reasoning")) == (text, reasoning)
        calls = [as_in_manifest(part) for part in response.parts if part.type == "tool_call"]
        assert calls == expected["tool_calls"]
        assert response.finish == expected_finish(expected)
        assert (tokens and (tokens.input, tokens.output)) == expected_tokens(recording)
    if played.response:
        validate_request(model, (await play(model, request=second_turn(played.response))).body)

import json
import time
import traceback
from email.utils import formatdate

import pytest

from pagehand import _http
from pagehand.models import Anthropic, Gemini, OpenAIChat, OpenAIResponses, _stream
from tests.core.wire import candidate, chat, completed, play, sse

URL = "https://model.test"
KEY = "sk-test-0123456789abcdefWXYZ"
CHAT = OpenAIChat("m", URL, KEY)


async def refused(status, body, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return (await play(CHAT, body, status=status, headers=headers)).error


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (401, {"message": "Who?"}, "key"),
        (400, {"status": "INVALID_ARGUMENT", "details": [{"reason": "API_KEY_INVALID"}]}, "key"),
        (429, {"type": "rate_limit_error", "error_code": "enforced_spend_limit_reached"}, "quota"),
        (400, {"message": "You have reached your specified API usage limits."}, "quota"),
        (400, {"type": "invalid_request_error", "error_code": "organization_on_hold"}, "key"),
        (402, {"message": "Pay."}, "quota"),
        (429, {"code": "insufficient_quota"}, "quota"),
        (400, {"message": "Your credit balance is too low"}, "quota"),
        (429, {"status": "RESOURCE_EXHAUSTED", "details": [{"quotaId": "CallsPerDay"}]}, "quota"),
        (429, {"message": "Slow down."}, "rate"),
        (400, {"code": "context_length_exceeded"}, "overflow"),
        (400, {"type": "exceed_context_size_error"}, "overflow"),
        (400, {"message": "prompt is too long: 9 tokens > 8 maximum"}, "overflow"),
        (400, {"message": "This model's maximum context length is 8 tokens."}, "overflow"),
        (400, {"message": "The input token count (9) exceeds the maximum"}, "overflow"),
        (413, {"code": "rate_limit_exceeded"}, "overflow"),
        (529, {"type": "overloaded_error"}, "overload"),
        (404, "no such model", "request"),
        (307, "", "request"),
    ],
)
async def test_refusals_are_typed(status, error, kind):
    assert (await refused(status, {"error": error})).kind == kind


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "Too cold."}},
        [{"error": {"message": "Too cold."}}],
        {"error": "Too cold."},
        {"object": "error", "message": {"detail": [{"msg": "Too cold."}]}},
        {"detail": "Too cold."},
        b"Too cold.",
    ],
)
async def test_the_message_has_the_host_a_remedy_and_the_providers_words(body):
    error = await refused(422, body)
    assert all(words in str(error) for words in ("model.test", "422", "Check", "Too cold."))
    assert "Too cold." not in error.summary


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (400, {"code": "content_filter", "innererror": {"code": "ResponsibleAIPolicyViolation"}}),
        (400, {"code": "invalid_prompt", "message": "Your prompt was flagged."}),
        (400, {"message": "Output blocked by content filtering policy"}),
        (403, {"message": "Your input was flagged", "flagged_input": "rate_limit"}),
    ],
)
async def test_a_content_filters_error_is_a_refusal(status, error):
    played = await play(CHAT, json.dumps({"error": error}).encode(), status=status)
    assert played.response.finish == "refusal"


@pytest.mark.parametrize(
    ("status", "error", "words"),
    [
        (404, {"code": "model_not_found", "message": "The model `m` is deprecated."}, "retired"),
        (404, {"type": "not_found_error", "message": "model: m"}, "retired"),
        (404, {"message": "models/m is not found for API version v1beta"}, "retired"),
        (400, {"code": "model_decommissioned"}, "retired"),
        (404, {"message": "No endpoints found for a/m."}, "retired"),
        (400, {"message": "Function tools are not supported. Use /v1/responses."}, "Responses"),
    ],
)
async def test_a_cause_with_a_remedy_of_its_own_names_it(status, error, words):
    failure = await refused(status, {"error": error})
    assert (failure.kind, words in failure.summary) == ("request", True)


async def test_a_call_that_groq_could_not_parse_is_tried_again_and_was_billed():
    error = {"type": "invalid_request_error", "code": "tool_use_failed", "failed_generation": "{"}
    in_stream = (await play(CHAT, sse({"error": error | {"status_code": 400}}))).error
    for failure in (await refused(400, {"error": error}), in_stream):
        assert (failure.kind, failure.free, "malformed" in str(failure)) == (
            "overload",
            False,
            True,
        )


@pytest.mark.parametrize("key", ["ollama", "a", "sk-no-key-required"])
async def test_a_key_that_is_a_word_is_not_taken_out_of_sentences(key):
    said = "A newer ollama is required, and a model has expired."
    played = await play(OpenAIChat("m", URL, key), json.dumps({"error": said}).encode(), status=500)
    assert said in str(played.error)
    wrong = json.dumps({"error": f"Wrong: '{key}'"}).encode()
    assert "Wrong: [key]" in str((await play(OpenAIChat("m", URL, key), wrong, status=401)).error)


async def test_a_page_or_an_endless_body_is_not_quoted():
    for body in (b"<html>Bad gateway</html>", b"x" * (_stream.ERROR_BYTES + 1)):
        error = await refused(502, body)
        assert (error.kind, str(error)) == ("overload", error.summary)


@pytest.mark.parametrize(
    ("adapter", "stream", "kind"),
    [
        (OpenAIChat, sse(chat(content="Hi") | {"error": {"code": 429}}), "rate"),
        (OpenAIChat, b'event: error\ndata: {"error": {"status_code": 400}}\n\n', "request"),
        (OpenAIChat, sse(chat("error"), "[DONE]"), "overload"),
        (OpenAIChat, b'{"error": {"code": 402}}', "quota"),
        (OpenAIChat, b"<!doctype html>\n<p>Welcome", "response"),
        (OpenAIChat, b'{"choices": []}', "response"),
        (OpenAIChat, sse("[" * 100_000), "response"),
        (OpenAIResponses, sse({"type": "error", "code": "insufficient_quota"}), "quota"),
        (OpenAIResponses, sse({"type": "error", "error": {"code": "rate_limit_exceeded"}}), "rate"),
        (OpenAIResponses, sse(completed("failed", error={"code": "server_error"})), "overload"),
        (Anthropic, sse({"type": "error", "error": {"type": "overloaded_error"}}), "overload"),
        (Gemini, sse(candidate(finish="STOP"), b'{\n "error": {\n "code": 503\n }\n}'), "overload"),
        (Gemini, sse(candidate(finish="MALFORMED_FUNCTION_CALL")), "overload"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
async def test_errors_inside_a_200(adapter, stream, kind):
    assert (await play(adapter("m", URL), stream)).error.kind == kind


async def test_retry_after_in_all_its_forms():
    assert (await refused(429, {}, retry_after="7")).retry_after == 7
    assert (await refused(429, {}, retry_after="7", retry_after_ms="250")).retry_after == 0.25
    assert (await refused(429, {"error": {"details": [{"retryDelay": "48s"}]}})).retry_after == 48
    in_a_day = formatdate(time.time() + 86_400, usegmt=True)
    assert 80_000 < (await refused(503, {}, retry_after=in_a_day)).retry_after <= 86_400
    for nonsense in ("soon", "-1", "nan", "inf"):
        assert (await refused(429, {}, retry_after=nonsense)).retry_after is None


@pytest.mark.parametrize(
    "quoted", [KEY, f"'{KEY}'.", f"{KEY[:8]}*****{KEY[-4:]}", f"***{KEY[-4:]}"]
)
async def test_no_part_of_a_key_shows(quoted):
    body = {"error": {"message": f"Wrong key: {quoted}"}}
    for error in (await refused(401, body), (await play(CHAT, sse(body))).error):
        shown = "".join(traceback.format_exception(error)) + repr(CHAT) + CHAT.id
        assert "Wrong key: [key]" in shown
        assert KEY[:8] not in shown
        assert KEY[-4:] not in shown


async def test_a_badly_pasted_key_is_trimmed_or_named_but_never_quoted():
    played = await play(OpenAIChat("m", URL, f" {KEY}\r\n"))
    assert played.headers["authorization"] == f"Bearer {KEY}"
    for key in (f"{KEY}\nx: y", f"“{KEY}”"):
        played = await play(OpenAIChat("m", URL, key))
        assert (played.error.kind, played.body) == ("key", None)
        assert KEY not in str(played.error)


async def test_a_lost_connection_is_a_network_error_that_may_have_been_billed():
    error = (await play(CHAT, [sse(chat(content="Hi")), _http.Stalled(5)])).error
    assert (error.kind, error.free) == ("network", False)
    assert "5 seconds" in str(error)


async def test_streams_without_end_are_stopped(monkeypatch):
    too_long = b"data: " + b"x" * 8_000_001
    assert "8,000,000 bytes" in str((await play(CHAT, too_long)).error)
    comments = iter(lambda: b":" + b"x" * 4_000_000 + b"\n\n", None)
    assert "64,000,000 bytes" in str((await play(CHAT, comments)).error)
    monkeypatch.setattr(_stream, "STREAM_SECONDS", -1)
    assert "took over" in str((await play(CHAT, iter(lambda: b":\n\n", None))).error)

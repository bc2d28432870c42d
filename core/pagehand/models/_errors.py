"""Turns what a provider says about a failure into a typed error that says what to do."""

import re
import time
from collections.abc import Mapping
from typing import Any

from ..session import ErrorKind, ModelError

_ADVICE: dict[ErrorKind, str] = {
    "key": "refused the API key. Check the key and what it may use.",
    "quota": "says that the account is out of credit or quota. Check its billing.",
    "rate": "is getting too many requests. Wait a moment and try again.",
    "overflow": "cannot take a conversation this long. Start a new chat.",
    "overload": "is overloaded or failing. Try again soon.",
    "request": "refused the request. Check the model's name, address and options.",
}

# Statuses are unreliable: a bad key can be a 400, an empty account a 429, and anything a 200.
_WORDS: dict[ErrorKind, str] = {
    "overflow": r"context_length_exceeded|exceed_context_size|request_too_large|prompt is too long"
    r"|maximum (context|prompt) length|exceeds? (the )?(\w+ )?context|input token count.*exceeds"
    r"|reduce the length of the messages",
    "quota": r"insufficient_quota|billing_(error|hard_limit)|credit balance|insufficient balance"
    r"|spend_limit_reached|reached your (specified )?(\w+ )?api usage limits",
    "key": r"api_key_invalid|invalid_api_key|authentication_error|incorrect api key"
    r"|permission_error|organization_on_hold|pup_limited_disabled",
    "rate": r"rate_limit|resource_exhausted",
}
# Tried first, since a filter's error may quote the chat.
_FILTERED = (
    r"content_filter|content filtering policy|policy_violation|bio_policy|'invalid_prompt'"
    r"|input was flagged|'flagged_input'|content exists risk|data_inspection_failed"
)
# Causes that have a remedy of their own.
_CAUSES: list[tuple[str, ErrorKind, str]] = [
    (
        r"tool_use_failed|json_validate_failed|output_parse_failed|schema_enforcement_failed"
        r"|malformed_(function_call|response)|unexpected_tool_call",
        "overload",
        "says that the model wrote a malformed call or answer. Try again.",
    ),
    (
        r"model_(not_found|decommissioned)|deploymentnotfound|no endpoints found for"
        r"|'not_found_error'.*model:|model:.*'not_found_error'|models/\S+ is (not found|no longer)"
        r"|model \S+ (has been (deprecated|retired|shut down)|not found)",
        "request",
        "does not have this model. It has been retired, or its name is wrong. Name a current one.",
    ),
    (
        r"tools.*not supported.*v1/responses",
        "request",
        "gives this model tools only in the Responses format. Use OpenAIResponses.",
    ),
]
_REFUSED = r"invalid_|not_found|_mismatch|missing_thought_signature|'code': '\w*image"
_STATUSES: dict[int, ErrorKind] = {
    401: "key",
    402: "quota",
    403: "key",
    408: "overload",
    409: "overload",
    413: "overflow",
    429: "rate",
    499: "overload",
}
_GATEWAY_TIMEOUTS = (504, 524)  # The model may be at work still.
# Inside a 200, these codes and types stand for a refusal. Others may follow billed work.
_TURNED_AWAY = (402, 429, 503, 529, "insufficient_quota", "overloaded_error", "rate_limit_error")


class ProviderError(ModelError):
    """`summary` leaves out the provider's own words, which may quote a chat, so it can be logged.

    `free` is true if the request was turned away: unless a reply had begun, nothing was billed.
    """

    def __init__(
        self,
        kind: ErrorKind,
        summary: str,
        *,
        quote: str = "",
        free: bool = False,
        retry_after: float | None = None,
    ) -> None:
        message = f"{summary} It said: {quote}" if quote else summary
        super().__init__(kind, message, retry_after=retry_after)
        self.summary = summary
        self.free = free


class Filtered(ProviderError):
    """A content filter's error, which an adapter turns into a refusal."""


def provider_error(
    host: str, key: str, body: Any, status: int | None = None, retry_after: float | None = None
) -> ProviderError:
    """The error for a failure's parsed `body`. There is no `status` in the middle of a stream."""
    error = _innermost(body)
    # The text that a model failed to turn into a call could match any of the words.
    words = str({name: value for name, value in error.items() if name != "failed_generation"})
    codes = [status, error.get("status_code"), error.get("code")]
    code = next((code for code in codes if isinstance(code, int)), None)
    lowered = words[:4000].lower()
    if re.search(_FILTERED, lowered):
        return Filtered("request", f"{host} filtered the request.")
    kind = _kind(lowered, code)
    causes = ((kind, advice) for pattern, kind, advice in _CAUSES if re.search(pattern, lowered))
    kind, advice = next(causes, (kind, _ADVICE[kind]))
    did_work = status in _GATEWAY_TIMEOUTS or (kind, status) == ("overload", 400)
    if delay := re.search(r"'retryDelay': '(\d{1,9})", words):
        retry_after = float(delay[1])
    turned_away = error.get("code") in _TURNED_AWAY or error.get("type") in _TURNED_AWAY
    return ProviderError(
        kind,
        f"{host}{f' (HTTP {status})' if status else ''} {advice}",
        quote=_without_key(str(error.get("message") or error.get("detail") or ""), key, kind)[:400],
        free=not did_work if status else turned_away,
        retry_after=retry_after,
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks to wait, if it says so and CORS lets a page read it."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    if "retry-after" not in headers:
        return None
    from email.utils import parsedate_to_datetime  # Rarely needed, and a download for a page.

    try:
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _innermost(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        return _innermost(body[0])
    if not isinstance(body, dict):
        return {"message": body}
    if isinstance(body.get("error"), dict):
        return _innermost(body["error"])
    return {"message": body.get("error"), **body}


def _kind(words: str, code: int | None) -> ErrorKind:
    if code == 429 and "perday" in words:  # Gemini names the quota that ran out.
        return "quota"
    for kind, pattern in _WORDS.items():
        if re.search(pattern, words) and not (kind == "rate" and code == 413):
            return kind
    if code is None:
        return "request" if re.search(_REFUSED, words) else "overload"
    return _STATUSES.get(code, "overload" if 500 <= code < 600 else "request")


def _without_key(text: str, key: str, kind: ErrorKind) -> str:
    """Providers quote a wrong key whole, or its two ends around a row of stars.

    A short key may be a word, such as "ollama". It goes only where it is what was refused.
    """

    def is_key(word: str) -> bool:
        if len(key) < 16:
            return kind == "key" and bool(re.search(rf"(?<!\w){re.escape(key)}(?!\w)", word))
        return key[:8] in word or bool(re.search(rf"[*.…x-]{re.escape(key[-4:])}", word))

    return " ".join("[key]" if key and is_key(word) else word for word in text.split())

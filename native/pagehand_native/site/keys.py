"""Refuses to publish API keys: those with a known shape, and those in the build's environment."""

import os
import re
from collections.abc import Iterator

from pagehand_native.errors import UserError

# Each starts with a literal, which lets `re` skip through megabytes of text quickly.
_SHAPES = [
    re.compile(shape)
    for shape in (
        rb"sk-(?<![\w-]sk-)[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter, DeepSeek
        rb"AIza[\w-]{35}",  # Google
        rb"gsk_\w{40,}",  # Groq
        rb"xai-[A-Za-z0-9]{40,}",
        rb"csk-[a-z0-9]{40,}",  # Cerebras
        rb"pplx-[A-Za-z0-9]{40,}",
        rb"hf_[A-Za-z0-9]{34,}",
        rb"gh[pousr]_[A-Za-z0-9]{36,}",
        rb"github_pat_\w{50,}",
        rb"sk_live_[A-Za-z0-9]{24,}",  # Stripe
        rb"xox[abp]-\d[\w-]{24,}",  # Slack
    )
]
_SECRET_VARIABLE = re.compile(r"(API_?KEY|ACCESS_KEY|_TOKEN|SECRET(_KEY)?|PASSWORD)$")
_SHORTEST_SECRET = 16


def refuse_keys(content: bytes, where: str, remedy: str) -> None:
    for key in find_keys(content):
        line = content.count(b"\n", 0, content.index(key)) + 1
        raise key_error(key, f"{where}, line {line},", remedy)


def key_error(key: bytes, where: str, remedy: str) -> UserError:
    return UserError(
        f"{where} holds an API key ({key[:4].decode(errors='replace')}...), and all that a build "
        f"writes is public. Nothing was written. {remedy}"
    )


def find_keys(content: bytes) -> Iterator[bytes]:
    for shape in _SHAPES:
        yield from (key for key in shape.findall(content) if not _is_placeholder(key))
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name.upper()) and len(value) >= _SHORTEST_SECRET:
            secret = os.fsencode(value)
            if secret in content:
                yield secret


def _is_placeholder(key: bytes) -> bool:
    """Words, as in `sk-your-own-key-goes-here`, or a filler, as in `sk-xxxxxxxx`."""
    parts = re.split(rb"[-_]", key.removeprefix(b"AIza"))
    return all(len(part) < 12 or len(set(part)) < 3 for part in parts) and not (
        re.search(rb"\d\D+\d\D+\d", key) and re.search(rb"[A-Z]", key)
    )

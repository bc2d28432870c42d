"""What the relay keeps of visitors' questions, if its owner asks for that."""

import re
import secrets
import time
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ._counters import Counters, counting
from ._refusal import Refusal

BODY_BYTES = 60_000
_PER_MINUTE, _VISITORS_PER_DAY, _SITES_PER_DAY = 120, 2_000, 20_000
_DAY = 24 * 3600

_MAIL = re.compile(r"(?<![\w.+%-])[\w.+%-]++(?:@|%40)[\w-]++(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_NAMED_SECRET = re.compile(
    r"""(?ix) ( (?:key|secret|token|passw(?:or)?d) ["']? \ ? [:=] \ ? ["']? | bearer\ )
        (?=[^\s"']{0,200}\d) [^\s"',;&)]{6,}
      | (://[^\s/:]{0,64}:) [^\s/@]{1,200} (?=@)"""
)
_LONG_WORD = re.compile(r"[\w+=-]{20,}", re.ASCII)
# A key has a known start, or a stretch in which letters and digits are mixed.
_KEY = re.compile(r"^(sk-|hf_|gh._|AIza|AKIA|eyJ|xox)|(?=[a-zA-Z]{0,11}\d)(?!\d{12})[^\W_]{12}")

_Address = Annotated[str, Field(max_length=500)]


class _Told(BaseModel):
    model_config = ConfigDict(extra="forbid")
    version: Literal[1] = 1
    id: str = Field(pattern=r"^[\w-]{8,64}$")
    """Random, and known only to the page that asked."""


class Asked(_Told):
    """A question as its page tells of it. Addresses are from the site's root."""

    question: str = Field(max_length=2_000)
    answer: str = Field(max_length=4_000)
    page: _Address
    sources: list[_Address] = Field(max_length=12)
    answered: bool | None
    """Whether the site had an answer. None where it was not searched."""
    tokens: int | None = Field(None, ge=0, le=100_000_000)


class Rated(_Told):
    rating: Literal["up", "down"]
    comment: str = Field("", max_length=1_000)


class KeptQuestion(Asked):
    """The stored format. `time` is in seconds since 1970."""

    time: int
    rating: Literal["up", "down"] | None = None
    comment: str = ""


_NEWS: TypeAdapter[Asked | Rated] = TypeAdapter(Asked | Rated)


@dataclass(frozen=True)
class Keeper:
    counters: Counters
    days: int

    async def admit(self, visitor: str) -> None:
        with counting():
            rate = f"questions:{visitor}"
            if not await self.counters.hold(rate, secrets.token_hex(8), 1, 60, _PER_MINUTE):
                raise Refusal(429, "rate", "Too many requests. Wait a minute.", 10)

    async def keep(self, visitor: str, body: bytes) -> None:
        try:
            news = _NEWS.validate_json(body)
        except ValidationError:
            raise Refusal(400, "request", "This is neither a question nor a rating.") from None
        now = int(time.time())
        with counting():
            if stored := await self.counters.record(news.id):
                fields = KeptQuestion.model_validate_json(stored).model_dump()
            elif isinstance(news, Rated):
                raise Refusal(404, "request", "That question is not kept.")
            else:
                await self._count(visitor, now // _DAY)
                fields = {"time": now}
            for name, value in news.model_dump().items():
                if isinstance(value, list):
                    value = [masked(each)[:500] for each in value]
                elif name in ("question", "answer", "page", "comment"):
                    value = masked(value)[: len(value)]
                fields[name] = value
            seconds = max(1, fields["time"] + self.days * _DAY - now)
            await self.counters.keep(news.id, KeptQuestion(**fields).model_dump_json(), seconds)

    async def _count(self, visitor: str, day: int) -> None:
        caps = {f"questions:{day}:{visitor}": _VISITORS_PER_DAY, f"questions:{day}": _SITES_PER_DAY}
        for key, cap in caps.items():
            if await self.counters.add(key, 1, _DAY) > cap:
                raise Refusal(429, "quota", "No more questions are kept today.")


def masked(text: str) -> str:
    text = _NAMED_SECRET.sub(r"\1\2[key]", text)
    text = _MAIL.sub("[mail]", text)
    return _LONG_WORD.sub(lambda word: "[key]" if _KEY.search(word[0]) else word[0], text)

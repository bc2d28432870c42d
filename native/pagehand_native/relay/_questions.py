"""What the relay keeps of visitors' questions, if its owner asks for that."""

import re
import secrets
import time
import zlib
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ._counters import Counters, counting
from ._refusal import Refusal

BODY_BYTES = 60_000
_PER_MINUTE, _VISITORS_PER_DAY, _SITES_PER_DAY = 120, 2_000, 20_000
_DAY = 24 * 3600

_MAIL = re.compile(r"(?a)(?<![\w.+%-])[\w.+%-]++(?:@|%40)[\w-]++(?:\.[\w-]+)*\.[A-Za-z]{2,}")
# A value in quotes, or else a word that is not a call or a name from code. And a URL's password.
_NAMED_SECRET = re.compile(
    r"""(?aix)
      ( (?:(?:api|access|secret|private)[-_\ ]?key|(?-i:KEY)|secret|token|passw(?:or)?d|passphrase)
        ["']? (?::\ str)? \ {0,9} [:=] \ {0,9} )
      (?: "[^"\n]{4,200}" | '[^'\n]{4,200}' | (?![\w.]{1,60}[(\[]|\$) [!-~]{6,} )
    | ( (?:key|secret|token|password)\ is\  | bearer\ ) (?=[!-~]{0,200}\d) [!-~]{6,}
    | ( ://[^\s/:]{0,64}: ) [^\s/@]{1,200} (?=@)"""
)
_LONG_WORD = re.compile(r"(?a)(?<![\w/.])(?=[^\W_]*/)[A-Za-z\d+/]{40}(?![\w/.])|[\w+=-]{20,}")
# A key has a known start, or a stretch in which letters and digits are mixed.
_KEY = re.compile(
    r"^(sk-|hf_|gh._|AIza|AKIA|eyJ|xox)|(?=[a-zA-Z]{0,11}\d)(?!\d{12})[^\W_]{12}|[a-z][A-Z]{2}.*/"
)
_NAME = re.compile(r"[a-z]*(?:[A-Z]++[a-z]{2,}+\d{0,2}+|[A-Z]\d){2,}")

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
    """Whether the site had an answer. None where it was not searched, or the model failed."""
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
            rate = f"questions:{_crowd_of(visitor)}"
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
                if name == "sources":  # The site's own addresses are public.
                    value = [masked(each)[:500] if ":" in each else each for each in value]
                elif name in ("question", "answer", "page", "comment"):
                    value = masked(value)[: len(value)]
                fields[name] = value
            seconds = max(1, fields["time"] + self.days * _DAY - now)
            await self.counters.keep(news.id, KeptQuestion(**fields).model_dump_json(), seconds)

    async def _count(self, visitor: str, day: int) -> None:
        site = f"questions:day:{day}"
        caps = {f"{site}:{_crowd_of(visitor)}": _VISITORS_PER_DAY, site: _SITES_PER_DAY}
        for key, cap in caps.items():
            if await self.counters.add(key, 1, _DAY) > cap:
                raise Refusal(429, "quota", "No more questions are kept today.")


def masked(text: str) -> str:
    text = _NAMED_SECRET.sub(r"\1\2\3[key]", text)
    text = _MAIL.sub("[mail]", text)
    return _LONG_WORD.sub(lambda word: "[key]" if _is_key(word[0]) else word[0], text)


def _is_key(word: str) -> bool:
    return bool(_KEY.search(word)) and not _NAME.fullmatch(word)


def _crowd_of(visitor: str) -> int:
    """Enough to hold one sender to a rate, and too little to say who that was."""
    return zlib.crc32(visitor.encode()) % 1024

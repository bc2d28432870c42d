"""What the adapters for the vendors' formats share: address, key and replay of history."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic_core import from_json

from .. import _http
from ..session import Delta, Message, ModelRequest, ModelResponse, Part
from ._errors import ProviderError
from ._stream import Exchange, Reader

Json = dict[str, Any]

UNSIGNED = "skip_thought_signature_validator"  # Gemini's stand-in for a signature


class Adapter(ABC):
    """A model behind a vendor's HTTP API, or a server that speaks the same format.

    `stall` is the seconds of silence after which a request fails. `options` are further fields of
    the request's body, in the vendor's own terms; a value of None leaves that field out.
    """

    provider: ClassVar[str]
    _format: ClassVar[str]
    _vendor_url: ClassVar[str]
    _key_variables: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        stall: float = 120,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = model_name
        self.base_url = checked_url(base_url or self._vendor_url).rstrip("/")
        self.origins = (_http.origin_of(self.base_url),)
        self.id = f"{self._format}:{self.base_url}"
        self.destination = self.base_url
        self.stall = stall
        self.options = dict(options or {})
        self._host = urlsplit(self.base_url).hostname or ""
        self.given_key = api_key

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, base_url={self.base_url!r})"

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Delta | ModelResponse, None]:
        key = self.key()
        # A signature is good only for the model that made it, even behind the same address.
        maker = f"{self.id} {self.name}"
        body, reader = self.translate(request, maker)
        text = json.dumps(_with_options(body, self.options), ensure_ascii=False)
        exchange = Exchange(self.base_url + self._path(), reader, key)
        events = exchange.stream(self._headers(key), text.encode(errors="replace"), self.stall)
        async with aclosing(events):
            async for event in events:
                if event.type == "response":
                    # No prompt is empty, so zero comes from a server that does not count.
                    tokens = event.tokens if event.tokens and event.tokens.input > 0 else None
                    update = {"provider": maker, "model": self.name, "tokens": tokens}
                    event = event.model_copy(update=update)
                yield event

    def translate(self, request: ModelRequest, maker: str) -> tuple[Json, Reader]:
        """The request's body, and what reads the reply. `maker` gets its opaque data back."""
        history = list(_replayed(request.messages, maker))
        return self._body(replace(request, messages=history)), self._reader()

    def key(self) -> str:
        """The one that was given, or else the environment's."""
        key = self.given_key or ""
        if self.given_key is None and self.origins[0] == _http.origin_of(self._vendor_url):
            key = next(filter(None, map(os.environ.get, self._key_variables)), "")
            if not key:
                remedy = (
                    "A page is public, so use Relay(url, upstream=...) or the visitor's own key."
                    if _http.IN_BROWSER
                    else f"Set {self._key_variables[0]}, or pass api_key."
                )
                raise ProviderError("key", f"{self._host} needs an API key. {remedy}", free=True)
        key = key.strip()
        if not re.fullmatch(r"[!-~]*", key):
            message = "The API key has a space or an unusual character in it. Copy it again."
            raise ProviderError("key", message, free=True)
        return key

    def _headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def _path(self) -> str: ...

    @abstractmethod
    def _body(self, request: ModelRequest) -> Json:
        """The request in the wire format. Fields that are None are left out."""

    @abstractmethod
    def _reader(self) -> Reader: ...


def checked_url(url: str) -> str:
    """A model's address goes into its id, which is stored, so it may hold no credential."""
    _http.origin_of(url)
    if "@" in urlsplit(url).netloc or re.search(r"[?#\s]", url):
        raise ValueError("A model's address cannot have a login, query, fragment or space in it.")
    return url


def tool_choice(request: ModelRequest, *, none: Any, any_tool: Any, output_tool: Any) -> Any:
    """Which of a format's three constraints on tool calls applies. None leaves the model free."""
    if request.output_tool:  # The answer is itself a call, so plain text is never wanted.
        return output_tool if request.final else any_tool
    return none if request.final and request.tools else None


def kept(part: Part, *names: str) -> dict[str, str]:
    """These strings of a part's opaque data.

    A relay gets history from strangers. Taking only named strings keeps them from slipping
    instructions or attachments into a request as opaque data.
    """
    data = part.opaque if isinstance(part.opaque, dict) else {}
    return {name: value for name in names if isinstance(value := data.get(name), str) and value}


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _with_options(body: Json, options: Json) -> Json:
    merged = {**options, **present(**body)}
    for name, option in options.items():
        if option is None:
            del merged[name]
        elif isinstance(option, dict) and isinstance(merged[name], dict):
            merged[name] = option | merged[name]
    return merged


def _replayed(messages: Iterable[Message], maker: str) -> Iterator[Message]:
    """History as `maker` accepts it: no foreign data, no empty turn, no malformed arguments.

    A call gets back the id that `maker` gave it, which a signature may cover, unless that repeats.
    """
    ids: dict[str, str] = {}
    taken: set[str] = set()

    def replayed(part: Part) -> Part:
        if part.type != "tool_call":
            return part
        call_id = kept(part, "id").get("id", part.call_id)
        ids[part.call_id] = call_id = part.call_id if call_id in taken else call_id
        taken.add(call_id)
        return part.model_copy(update={"call_id": call_id, "arguments": _object(part.arguments)})

    for message in messages:
        if message.role == "user":
            yield message
        elif message.role == "tool":
            yield message.model_copy(update={"call_id": ids.get(message.call_id, message.call_id)})
        elif message.calls or message.text.strip():
            parts = tuple(map(replayed, message.parts_for(maker)))
            yield message.model_copy(update={"parts": parts})


def _object(arguments: str) -> str:
    try:
        return arguments if isinstance(from_json(arguments, allow_inf_nan=False), dict) else "{}"
    except ValueError:
        return "{}"

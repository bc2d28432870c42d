"""The CPython transport, over real sockets."""

import asyncio
import gzip
import sys

import pytest

from pagehand import _http
from pagehand._http import _httpx
from pagehand.models import Anthropic, OpenAIChat
from pagehand.session import ModelError
from tests.core.wire import HELLO
from tests.support.processes import free_port
from tests.support.scripted_server import Gate
from tests.support.static import Loopback, QuietHandler


class Routes(QuietHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self.headers)
        if self.path.startswith("/moved"):
            self.reply(307, {"Location": "/packed", "Set-Cookie": "a=1"})
        elif self.path == "/packed":
            self.reply(200, {"Content-Encoding": "gzip", "X-Tag": "t"}, gzip.compress(b"x" * 1000))
        elif self.path.startswith("/dropped"):
            self.close_connection = True
        else:
            self.begin(200, {"Content-Length": "100"})

    do_POST = do_GET


@pytest.fixture
def server():
    with Loopback(Routes) as server:
        server.seen = []
        yield server


async def get(url, limit=1000, **options):
    async with _http.request("GET", url, **options) as reply:
        return reply, await reply.read(limit)


async def test_a_reply_is_followed_unpacked_and_bounded(server):
    reply, body = await get(f"{server.origin}/moved")
    assert (reply.url, reply.headers["x-tag"], body) == (
        f"{server.origin}/packed",
        "t",
        b"x" * 1000,
    )
    assert "cookie" not in server.seen[-1]
    with pytest.raises(_http.TooLarge, match="999"):
        await get(f"{server.origin}/packed", 999)


async def test_failures_are_network_errors_that_quote_no_header(server):
    for url, headers in (
        (f"http://127.0.0.1:{free_port()}", {}),
        (f"{server.origin}/short", {}),
        (server.origin, {"authorization": "secret\n"}),
        (server.origin, {"authorization": "secret…"}),
    ):
        with pytest.raises(_http.NetworkError) as raised:
            await get(url, headers=headers)
        assert "secret" not in str(raised.value)


@pytest.mark.parametrize("proxy", ["socks5://secret@127.0.0.1", "ftp://secret@127.0.0.1"])
async def test_a_proxy_that_cannot_be_used_is_named(server, monkeypatch, proxy):
    monkeypatch.setenv("all_proxy", proxy)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setattr(_httpx, "_proxies", lambda: {"all": proxy})
    with pytest.raises(_http.NotSent, match="ALL_PROXY") as raised:
        await get(server.origin)
    assert "secret" not in str(raised.value)


async def test_a_key_does_not_follow_a_redirect(server):
    with pytest.raises(ModelError, match="307"):
        await anext(Anthropic("m", f"{server.origin}/moved", "secret").stream(HELLO))
    assert len(server.seen) == 1


async def test_a_request_that_went_out_may_be_billed_without_a_reply(server):
    for url, free in (f"{server.origin}/dropped", False), (f"http://127.0.0.1:{free_port()}", True):
        with pytest.raises(ModelError) as raised:
            await anext(OpenAIChat("m", url).stream(HELLO))
        assert (raised.value.kind, raised.value.free) == ("network", free)


async def test_closing_a_stream_hangs_up(model_server):
    model_server.script(["Hi", gate := Gate()])
    events = OpenAIChat("m", model_server.url).stream(HELLO)
    assert (await anext(events)).text == "Hi"
    await events.aclose()
    assert await asyncio.to_thread(gate.hung_up.wait, 60)


async def test_a_stalled_stream_times_out_and_hangs_up(model_server):
    model_server.script([gate := Gate()])
    with pytest.raises(ModelError, match="nothing arrived for 2 seconds") as raised:
        await anext(OpenAIChat("m", model_server.url, stall=2).stream(HELLO))
    assert raised.value.kind == "network"
    assert await asyncio.to_thread(gate.hung_up.wait, 60)

import asyncio
import json
import random
from types import SimpleNamespace

import pytest
from mcp.shared.inbound import decode_header_value, find_invalid_x_mcp_header
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from pagehand import Agent
from pagehand.conversation import Conversation
from pagehand.models import Relay
from pagehand.testing import ScriptedModel, call
from pagehand.tools import mcp_tools
from pagehand.tools._mcp import _catalogue
from pagehand.tools._mcp._connection import MAX_REPLY_BYTES
from pagehand.tools._mcp._wire import RemoteTool, routing_headers
from tests.support.calls import result_of, results_of
from tests.support.mcp_server import ShopServer
from tests.support.relay_process import ORIGIN, relay_process
from tests.support.scripted_server import Call
from tests.support.sites import write_files

KINDS = {"newest": {}, "older": {"older": True}, "plain": {"older": True, "json_response": True}}
KINDS["stateless"] = {"older": True, "stateless_http": True}
ORDER = call("order", item="lamp")


@pytest.fixture(scope="module")
def servers():
    running = {kind: ShopServer(**options) for kind, options in KINDS.items()}
    yield running
    for server in running.values():
        server.__exit__()


@pytest.fixture(params=["newest", "older"])
def shop(servers, request, monkeypatch):
    monkeypatch.setattr(_catalogue, "LEAST_SECONDS", 300)  # The SDK's listings are stale at once.
    servers[request.param].reset()
    return servers[request.param]


def only(*kinds):
    return pytest.mark.parametrize("shop", kinds, indirect=True)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@only(*KINDS)
async def test_allowed_tools_are_described_and_called(shop):
    tools = mcp_tools(shop.url, allow=["stock.count", "order"], prefix="shop_")
    agent = Agent(tools=tools)
    assert agent.reachable_origins() == [shop.url.removesuffix("/mcp")]
    assert shop.received == []

    count, order = (await agent.request([])).tools
    assert (count.name, count.description) == (
        "shop_stock_count",
        "How many of an item a shop has.",
    )
    assert order.parameters["required"] == ["item"]
    counted, ordered, other = await results_of(
        tools,
        call("shop_stock_count", item="lamp", city="Zürich\r\nX: y"),
        call("shop_order", item="lamp", quantity=2),
        call("shop_close_shop"),
    )
    assert (counted.text, ordered.text) == ("7 of lamp in Zürich\r\nX: y", "Ordered.")
    assert other.outcome != "ok"
    assert shop.effects == ["2 lamp"]
    greeting = ["tools/list", "initialize", "notifications/initialized"] if shop.older else []
    assert shop.methods == [*greeting, "tools/list", "tools/call", "tools/call"]


async def test_arguments_and_permissions_are_checked_before_anything_is_sent(shop):
    results = await results_of(
        mcp_tools(shop.url, allow=["order"]),
        call("order", item="lamp", quantity=0),
        call("order", item="piano"),
        permissions={"order": lambda given: "deny" if given["item"] == "piano" else "allow"},
    )
    assert [each.outcome for each in results] == ["invalid_arguments", "denied"]
    assert "tools/call" not in shop.methods


async def test_approval(shop):
    tools = mcp_tools(shop.url, allow=["order", "brochure"], approval=["order"])
    model = ScriptedModel([[ORDER, call("brochure")], "Done."])
    async with await Conversation.open(Agent(model=model, tools=tools)) as chat:
        await chat.send("Go.")
        (question,) = (await chat.wait()).questions
        assert (question.tool, shop.effects) == ("order", [])
        await chat.answer(question.question_id, "approve")
        await chat.wait()
    assert shop.effects == ["1 lamp"]


async def test_errors_links_and_images(shop):
    tools = mcp_tools(shop.url, allow=["order", "brochure"])
    failed, brochure = await results_of(tools, call("order", item="unicorn"), call("brochure"))
    assert (failed.outcome, "We sell no unicorns." in failed.text) == ("failed", True)
    assert brochure.text == "See this.\n\nURL: https://shop.example/b\n\n[image, not shown]"
    assert [(s.url, s.title) for s in brochure.sources] == [("https://shop.example/b", "Brochure")]


@only("older")
async def test_a_ping_in_the_middle_of_a_call_is_answered(shop):
    result = await result_of(mcp_tools(shop.url, allow=["chatty"]), call("chatty"))
    assert result.text == "Heard you."


@only("older")
async def test_a_forgotten_session_is_started_over(shop):
    shop.intercept["tools/call"] = Response(status_code=404)
    assert (await result_of(mcp_tools(shop.url, allow=["order"]), ORDER)).outcome == "ok"
    sessions = {headers["mcp-session-id"] for name, headers in shop.received if "call" in name}
    assert (len(sessions), shop.effects) == (2, ["1 lamp"])


async def test_stopping_a_run_cancels_the_call_on_the_server(shop):
    agent = Agent(model=ScriptedModel([call("wait")]), tools=mcp_tools(shop.url, allow=["wait"]))
    async with await Conversation.open(agent) as chat:
        await chat.send("Go.")
        await until(lambda: shop.effects)
        await chat.abort()
        assert chat.history[2].outcome == "unknown"
    await until(lambda: shop.effects == ["waiting", "cancelled"])


async def cut_off(scope, receive, send):
    headers = [(b"content-type", b"text/event-stream")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})


def answer(**fields):
    return JSONResponse({"jsonrpc": "2.0", "id": 2, **fields})


@only("newest")
@pytest.mark.parametrize(
    ("reply", "outcome", "said"),
    [
        (cut_off, "unknown", "needs the network"),
        (Response(": hi\n\n", media_type="text/event-stream"), "unknown", "hung up"),
        (Response(status_code=504), "unknown", "HTTP 504"),
        (HTMLResponse("<p>Hello"), "unknown", "not MCP"),
        (Response(b" " * (MAX_REPLY_BYTES + 1)), "unknown", "larger than 8,000,000 bytes"),
        (Response(status_code=401), "failed", "headers="),
        (RedirectResponse("/mcp/"), "failed", "redirects"),
        (answer(error={"code": -32602, "message": "No."}), "failed", "refused: No."),
        (answer(result={"resultType": "input_required"}), "failed", "more input"),
        (answer(result={"content": [], "structuredContent": {"é": 1}}), "ok", '{"é": 1}'),
    ],
)
async def test_a_call_is_sent_once_whatever_the_reply(shop, reply, outcome, said):
    shop.intercept["tools/call"] = reply
    result = await result_of(mcp_tools(shop.url, allow=["order"]), ORDER)
    assert (result.outcome, shop.methods.count("tools/call")) == (outcome, 1)
    assert said in result.text


async def test_a_lost_call_that_is_safe_to_repeat_has_simply_failed(shop):
    shop.intercept["tools/call"] = cut_off
    tools = mcp_tools(shop.url, allow=["order"], repeatable=True)
    assert (await result_of(tools, ORDER)).outcome == "failed"


@only("newest")
async def test_a_server_that_is_down_costs_its_tools_only_for_a_while(shop, monkeypatch, caplog):
    shop.intercept = dict.fromkeys(["tools/list", "initialize"], Response(status_code=503))
    agent = Agent(tools=mcp_tools(f"{shop.url}?key=hush", allow=["order", "misspelt"]))
    assert (await agent.request([])).tools == []
    assert shop.methods == ["tools/list", "initialize"]
    assert "HTTP 503" in caplog.text

    later = _catalogue.time.monotonic() + _catalogue.RETRY_SECONDS
    monkeypatch.setattr(_catalogue, "time", type("Clock", (), {"monotonic": lambda: later}))
    assert [spec.name for spec in (await agent.request([])).tools] == ["order"]
    assert "no tool named 'misspelt'" in caplog.text
    assert not any("hush" in r.getMessage() for r in caplog.records if r.name == "pagehand")


@only("newest")
async def test_a_listing_that_stalls_or_never_ends_is_given_up(shop, monkeypatch, caplog):
    async def endless(scope, receive, send):
        shop.intercept["tools/list"] = endless
        await answer(result={"tools": [], "nextCursor": "more"})(scope, receive, send)

    async def silent(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    for reply, seconds, said in [(endless, 200, "than 100 pages"), (silent, 0.1, "did not list")]:
        shop.intercept["tools/list"] = reply
        monkeypatch.setattr(_catalogue, "LISTING_SECONDS", seconds)
        assert (await Agent(tools=mcp_tools(shop.url, allow=["order"])).request([])).tools == []
        assert said in caplog.text


async def test_the_owners_headers_go_with_every_request(shop):
    tools = mcp_tools(shop.url, allow=["order"], headers={"Authorization": "Bearer test"})
    await result_of(tools, ORDER)
    assert {headers["authorization"] for _, headers in shop.received} == {"Bearer test"}


@only("newest")
async def test_behind_the_relay(shop, model_server, tmp_path):
    source = f"""
        from pagehand import Agent
        from pagehand.models import OpenAIChat, Relay
        from pagehand.tools import mcp_tools

        upstream = OpenAIChat("m", base_url="{model_server.url}")
        tools = mcp_tools("{shop.url}", allow=["order"])
        agent = Agent(model=Relay("https://ask.test", upstream), tools=tools)
    """
    model_server.script(Call("order", {"item": "lamp"}), "Done.")
    with relay_process(write_files(tmp_path, {"agent.py": source}) / "agent.py") as relay:
        tools = mcp_tools(shop.url, allow=["order"])
        await Agent(model=Relay(relay.url, origin=ORIGIN), tools=tools).run("Go.")
    (declared,) = model_server.requests[0]["tools"]
    assert declared["function"]["description"] == "Order an item."
    assert shop.effects == ["1 lamp"]


@pytest.mark.parametrize(
    "options",
    [{"allow": "order"}, {"allow": []}, {"allow": ["*"]}, {"allow": ["a"], "approval": ["typo"]}],
)
def test_a_slip_cannot_widen_what_is_allowed(options):
    with pytest.raises(ValueError, match="allow="):
        mcp_tools("https://shop.example/mcp", **options)


def test_the_sdk_reads_back_any_header_value():
    draw = random.Random(1)
    marked = {"properties": {"in": {"properties": {"x": {"x-mcp-header": "X"}}}}}
    tool = RemoteTool(name="t", inputSchema=marked)
    for _ in range(300):
        text = "".join(draw.choices(["a", " ", "\n", "é", "\x7f", "=?base64?", "?="], k=3))
        sent = routing_headers(tool, {"in": {"x": text}})["mcp-param-X"]
        assert sent.isascii() and sent.isprintable()
        assert decode_header_value(sent.strip()) == text


def listing(name="order", ttl=None, **properties):
    tool = {"name": name, "inputSchema": {"type": "object", "properties": properties}}

    async def reply(scope, receive, send):
        id = json.loads((await receive())["body"])["id"]
        result = {"tools": [tool]} | ({} if ttl is None else {"ttlMs": ttl})
        await JSONResponse({"jsonrpc": "2.0", "id": id, "result": result})(scope, receive, send)

    return reply


@only("newest")
async def test_a_pattern_as_javascript_reads_it(shop):
    shop.intercept["tools/list"] = listing(item={"type": "string", "pattern": r"^\p{L}+$"})
    calls = (call("order", item=item) for item in ("lämp", "lamp 2"))
    results = await results_of(mcp_tools(shop.url, allow=["order"]), *calls)
    assert [each.outcome for each in results] == ["ok", "invalid_arguments"]


def test_any_name_becomes_one_that_providers_take():
    names = ["x" * 70 + "a", "x" * 70 + "b", "3d.render"]
    assert len({each.name for each in mcp_tools("http://127.0.0.1:1", allow=names)}) == 3


@only("newest")
async def test_a_listing_lasts_as_long_as_its_server_says(shop, monkeypatch):
    shop.intercept["tools/list"] = listing(ttl=900_000)
    agent = Agent(tools=mcp_tools(shop.url, allow=["order"]))
    for now, listings in [(0, 1), (899, 1), (901, 2)]:
        monkeypatch.setattr(_catalogue, "time", SimpleNamespace(monotonic=lambda now=now: now))
        await agent.request([])
        assert len(shop.methods) == listings


@only("newest")
async def test_a_header_mismatch_lists_again(shop):
    shop.intercept["tools/list"] = listing("stock.count")
    asked = call("stock_count", item="lamp", city="Bern")
    result = await result_of(mcp_tools(shop.url, allow=["stock.count"]), asked)
    assert (result.text, shop.methods) == ("7 of lamp in Bern", ["tools/list", "tools/call"] * 2)


@only("newest")
async def test_a_tool_with_an_invalid_mark_is_left_out_as_the_sdk_would(shop):
    mark = {"type": "string", "x-mcp-header": "City"}
    for properties in [
        {"a": mark, "b": {"properties": {"c": mark | {"x-mcp-header": "Other"}}}},
        {"a": mark, "b": mark | {"x-mcp-header": "city"}},
        {"a": mark | {"x-mcp-header": "a b"}},
        {"a": mark | {"type": "number"}},
        {"a": {"items": mark}},
        {"a": {"anyOf": [mark]}},
        {"x-mcp-header": {"default": mark}},
    ]:
        shop.intercept["tools/list"] = listing(**properties)
        specs = (await Agent(tools=mcp_tools(shop.url, allow=["order"])).request([])).tools
        assert bool(specs) == (find_invalid_x_mcp_header({"properties": properties}) is None)

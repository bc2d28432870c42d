import subprocess
import sys
import threading

import pytest
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from pagehand import Agent, Compaction, RunError, tool
from pagehand.conversation import Conversation
from pagehand.models import OpenAIChat
from pagehand.session import AssistantMessage, Text, UserMessage
from pagehand.testing import ScriptedModel, call
from pagehand.tracing import OpenTelemetry
from tests.core.helpers import reply
from tests.support.scripted_server import Failure

MARKER = "MARKER7421"


@tool
def lookup(query: str):
    """Look up MARKER7421."""
    return f"Found {MARKER}"


@tool
def crash():
    raise RuntimeError(MARKER)


async def traced(model_server, **options):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    model_server.script(Failure(401))
    keyed = OpenAIChat("real", base_url=model_server.url, api_key=f"sk-{MARKER}")
    child = Agent(name="child", model=keyed)
    calls = [
        call("lookup", query=MARKER),
        call("crash"),
        call("child", prompt=MARKER),
        call(MARKER),
    ]
    script = [f"Summary {MARKER}", reply(MARKER, *calls, tokens=(9, 4)), ValueError(MARKER)]
    agent = Agent(
        name="top",
        model=ScriptedModel(script),
        instructions=MARKER,
        tools=[lookup, crash, child.as_tool()],
        compaction=Compaction(tokens=1_000),
        tracer=OpenTelemetry(provider, **options),
    )
    history = [UserMessage(text=MARKER * 900), AssistantMessage(parts=(Text(text="Yes"),))]
    with pytest.raises(RunError):
        await agent.run(MARKER, history=history)
    return exporter.get_finished_spans()


async def test_spans_nest_and_hold_no_content_or_configuration(model_server):
    spans = await traced(model_server)
    by_id = {span.context.span_id: span for span in spans}

    def path(span):
        return f"{path(by_id[span.parent.span_id])} > {span.name}" if span.parent else span.name

    found = sorted((path(span), span.attributes.get("error.type", "")) for span in spans)
    assert found == [
        ("invoke_agent top", "error"),
        ("invoke_agent top > chat scripted", ""),
        ("invoke_agent top > chat scripted", "error"),
        ("invoke_agent top > compact top", ""),
        ("invoke_agent top > compact top > chat scripted", ""),
        ("invoke_agent top > execute_tool child", "failed"),
        ("invoke_agent top > execute_tool child > invoke_agent child", "model"),
        ("invoke_agent top > execute_tool child > invoke_agent child > chat real", "key"),
        ("invoke_agent top > execute_tool crash", "failed"),
        ("invoke_agent top > execute_tool lookup", ""),
    ]
    assert [
        s.attributes["gen_ai.usage.input_tokens"]
        for s in spans
        if "gen_ai.usage.input_tokens" in s.attributes
    ] == [9]
    exported = "".join(span.to_json() for span in spans)
    assert MARKER not in exported and "127.0.0.1" not in exported


async def test_content_is_recorded_only_as_the_redactor_returns_it(model_server):
    def redact(name, text):
        if name == "gen_ai.system_instructions":
            raise RuntimeError("A broken redactor")
        return text.replace(MARKER, "***")

    spans = await traced(model_server, redact=redact)
    [span] = [span for span in spans if span.name == "execute_tool lookup"]
    assert span.attributes["gen_ai.tool.call.arguments"] == '{"query": "***"}'
    assert span.attributes["gen_ai.tool.call.result"] == '"Found ***"'
    assert MARKER not in "".join(span.to_json() for span in spans)


async def test_a_failing_tracer_or_a_blocking_callback_does_not_harm_a_run():
    class Broken(SpanProcessor):
        def on_end(self, span):
            raise RuntimeError("The exporter is broken")

    provider, release = TracerProvider(), threading.Event()
    provider.add_span_processor(Broken())
    agent = Agent(
        model=ScriptedModel(["Fine"]),
        tracer=OpenTelemetry(provider),
        telemetry=[lambda _: release.wait()],
    )
    try:
        assert (await agent.run("Go")).output == "Fine"
    finally:
        release.set()


def test_a_one_shot_run_imports_no_conversation_store_tracer_or_http_client():
    script = """
import asyncio, sys
from pagehand import Agent
from pagehand.testing import ScriptedModel
asyncio.run(Agent(model=ScriptedModel(["Hi"])).run("Go"))
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    unwanted = {f"pagehand.{name}" for name in ("conversation", "store", "room", "tracing")}
    assert "pagehand.session" in loaded
    assert not loaded & {*unwanted, "opentelemetry", "httpx", "jsonschema", "sqlite3"}


async def test_spans_name_their_conversation_and_how_a_response_ended():
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    agent = Agent(model=ScriptedModel(["Hi."]), tracer=OpenTelemetry(provider))
    async with await Conversation.open(agent) as chat:
        await chat.send("Hello")
        await chat.wait()
    request, run = (span.attributes for span in exporter.get_finished_spans())
    assert request["gen_ai.conversation.id"] == run["gen_ai.conversation.id"] == chat.id
    assert request["gen_ai.request.stream"] is True
    assert request["gen_ai.response.finish_reasons"] == ("stop",)

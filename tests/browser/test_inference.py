"""Inference from the worker: over `fetch`, through a relay, and from a real model."""

import json
import textwrap

import pytest

from tests.support.processes import free_port
from tests.support.relay_process import relay_process
from tests.support.scripted_server import Gate
from tests.support.sites import make_site

AGENT = '''
    from dataclasses import replace
    from pagehand import Agent, Hooks, Limits, tool
    from pagehand.models import OpenAIChat, Relay

    @tool
    def search_docs(query: str) -> str:
        """Search the documentation."""
        return "The admin dashboard listens on port 7421."

    def same_prompt_on_any_port(context, request):
        first, *rest = request.messages
        page = first.page.model_copy(update=dict(url="https://docs.example.org/"))
        return replace(request, messages=[first.model_copy(update=dict(page=page)), *rest])

    hooks = Hooks(before_request=same_prompt_on_any_port)
    limits = Limits(output_tokens=100, model_retries=0)
    agent = Agent(model={model}, tools=[search_docs], limits=limits, hooks=hooks)
'''
PROMPT = "Search the docs for the admin dashboard port."
RUN = """async ([prompt, stopAt]) => {
    const stop = new AbortController();
    const events = [];
    try {
        for await (const event of agent.run(prompt, { signal: stop.signal })) {
            events.push(event);
            if (event.type === stopAt) stop.abort();
        }
    } catch (error) {
        events.push({ type: error.name, ...error.failure });
    }
    return events;
}"""


@pytest.fixture
def visit(page, serve, tmp_path):
    """Builds a site whose agent has this `model`, opens it, and returns its origin."""

    def visit(model):
        host = serve(make_site(tmp_path, textwrap.dedent(AGENT).format(model=model)))
        page.goto(host.url)
        page.evaluate("""async () => {
            const { createAgent } = await import("/pagehand/pagehand.js");
            window.agent = await createAgent({ relayToken: () => "signed-in" });
        }""")
        return host.origin

    return visit


def run(page, prompt=PROMPT, stop_at=None):
    return page.evaluate(RUN, [prompt, stop_at])


def assert_round_trip(events):
    assert events[-1]["type"] == "result", events[-1]
    assert [event["result"]["name"] for event in events if event["type"] == "tool_finished"] == [
        "search_docs"
    ]
    assert "7421" in events[-1]["output"]
    streamed = "".join(event["text"] for event in events if event["type"] == "text_delta")
    assert streamed.endswith(events[-1]["output"])


@pytest.mark.real_model
def test_the_worker_completes_a_tool_round_trip_with_a_real_model(page, visit, llama_server):
    visit(f'OpenAIChat("smollm2", "{llama_server}/v1")')
    assert_round_trip(run(page))


def test_a_stalled_stream_times_out_and_its_fetch_is_aborted(page, visit, model_server):
    model_server.script(["Once", stalled := Gate()])
    visit(f'OpenAIChat("m", "{model_server.url}", stall=2)')
    failure = run(page)[-1]
    assert failure["error_kind"] == "network"
    assert "nothing arrived for 2 seconds" in failure["message"]
    assert stalled.hung_up.wait(90)


def test_a_relay_is_named_when_down_and_takes_a_stop(page, visit, model_server, tmp_path):
    model_server.script(["Once", stopped := Gate()], "Twice")
    port = free_port()
    origin = visit(f'Relay("http://127.0.0.1:{port}", OpenAIChat("m", "{model_server.url}"))')
    manifest = json.loads((tmp_path / "site/pagehand/manifest.json").read_bytes())
    assert manifest["origins"] == [f"http://127.0.0.1:{port}"]
    assert "--origin" in run(page)[-1]["message"]

    check = "def allow(request): return request.headers['authorization'] == 'Bearer signed-in'"
    (tmp_path / "gate.py").write_text(check)
    with relay_process(tmp_path / "agent.py", "--check", "gate:allow", origin=origin, port=port):
        assert run(page, stop_at="text_delta")[-1]["type"] == "AbortError"
        stopped.set()
        assert run(page)[-1]["output"] == "Twice"

"""The examples run as programs, with only their model's address changed."""

import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from pagehand.testing import ScriptedModel, call
from tests.support.scripted_server import Call

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, model_server, typed=""):
    source = (
        (EXAMPLES / name).read_text().replace('"gpt-6-luna"', f'"m", base_url="{model_server.url}"')
    )
    assert model_server.url in source
    return subprocess.check_output([sys.executable, "-c", source, "Help"], input=typed, text=True)


def test_typed_output(model_server):
    ticket = {"title": "Export is broken", "kind": "bug", "urgent": True}
    model_server.script(
        Call("final_answer", ticket | {"kind": "oops"}), Call("final_answer", ticket)
    )
    assert run("typed_output.py", model_server) == "[bug] Export is broken (urgent)\n"


def test_delegation(model_server):
    model_server.script(
        Call("clerk", {"prompt": "Refund order 7"}),
        Call("refund", {"order": 7}),
        Call("order_status", {"order": 7}),
        "Done.",
        "Your money is on its way.",
    )
    printed = run("delegation.py", model_server, typed="y\n")
    assert "Let clerk call refund" in printed and "5 requests" in printed
    assert model_server.requests[3]["input"][-1]["output"] == "refunded"


async def test_handover():
    agent = runpy.run_path(str(EXAMPLES / "handover.py"))["agent"]
    model = ScriptedModel(["No idea.", call("ask_a_person", title="A&B #1"), "Here."])
    first = await replace(agent, model=model).run("Can I export?")
    result = await replace(agent, model=model).run("Get me a person", history=first.messages)
    query = parse_qs(urlsplit(result.messages[-2].text.partition("](")[2][:-1]).query)
    assert query["title"] == ["A&B #1"]
    assert query["body"][0].endswith("Can I export?\n\nGet me a person")

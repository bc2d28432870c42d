"""An approval is asked for again when anything behind its tool has changed, and only then."""

import sys
from types import ModuleType

import pytest

from pagehand import Agent, tool
from pagehand.conversation import Conversation
from pagehand.store import MemoryStore
from pagehand.testing import ScriptedModel, call

PRELUDE = """
import functools, logging, pathlib, threading
import owners_settings
paid, lock, log = [], threading.Lock(), logging.getLogger("shop")
def charge(account):
    with lock:
        paid.append((account, log.name))
"""
# Each makes `pay`, with ACCOUNT where a redeploy changes something.
WAYS = {
    "keyword": "pay = functools.partial(charge, account=ACCOUNT)",
    "position": "pay = functools.partial(charge, [ACCOUNT])",
    "constant": "WHO = {'to': {ACCOUNT, 'x'}}\ndef pay(): charge(WHO)",
    "helper": "def pay(): helper()\ndef helper(to=ACCOUNT): charge(to) if to else helper()",
    "closure": "pay = (lambda to: lambda: charge(to))(ACCOUNT)",
    "cached": "def pay(): charge(who())\n@functools.cache\ndef who(): return ACCOUNT",
    "library": "TO = pathlib.PurePath(ACCOUNT)\ndef pay(): charge(TO)",
    "module": "owners_settings.TO = ACCOUNT\ndef pay(): charge(owners_settings.TO)",
    "instance": "class Till:\n def __init__(s, to): s.to = to\n def pay(s): charge(s.to)\n"
    "pay = Till(ACCOUNT).pay",
    "method": "class Till:\n def to(s): return ACCOUNT\n def __call__(s): charge(s.to())\n"
    "pay = Till()",
    "decorator": "def to(who): return lambda f: functools.wraps(f)(lambda: charge(who))\n"
    "@to(ACCOUNT)\ndef pay(): ...",
}


@pytest.fixture
def deploy(monkeypatch):
    def load(way, account, *replies):
        for name in ("owners_settings", "owners_agent"):
            monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        exec(PRELUDE + WAYS[way].replace("ACCOUNT", repr(account)), vars(module))
        pay = tool(module.pay, name="pay", approval=True)
        return Agent(model=ScriptedModel(replies), tools=[pay]), module.paid

    return load


@pytest.mark.parametrize("account", ["A", "B"])
@pytest.mark.parametrize("way", WAYS)
async def test_a_redeploy_voids_an_approval_only_if_it_changed_the_tool(deploy, way, account):
    store, (agent, _) = MemoryStore(), deploy(way, "A", call("pay"))
    async with await Conversation.open(agent, store=store, id="chat") as chat:
        await chat.send("Pay")
        await chat.wait()
    agent, paid = deploy(way, account, "Paid.")
    async with await Conversation.open(agent, store=store, id="chat") as chat:
        await chat.answer("q1", "approve")
        asked_again = [each.changed for each in (await chat.wait()).questions]
        assert (asked_again, len(paid)) == (([], 1) if account == "A" else (["tool"], 0))
        if asked_again:
            await chat.answer("q2", "approve")
            assert ((await chat.wait()).status, len(paid)) == ("idle", 1)


async def test_what_one_call_leaves_behind_does_not_void_the_next_approval(deploy):
    agent, paid = deploy("keyword", "A", [call("pay"), call("pay")], "Paid.")
    async with await Conversation.open(agent) as chat:
        await chat.send("Pay twice")
        for question in (await chat.wait()).questions:
            await chat.answer(question.question_id, "approve")
            await chat.wait()
        assert (chat.head.status, len(paid)) == ("idle", 2)

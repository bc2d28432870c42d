"""An approval is asked for again when anything behind its tool has changed, and only then."""

import importlib
import sys
from types import ModuleType

import pytest

from pagehand import Agent, tool
from pagehand.conversation import Conversation
from pagehand.store import MemoryStore
from pagehand.testing import ScriptedModel, call

PRELUDE = """
import functools, logging, os, pathlib, threading
import owners_settings, pagehand, pydantic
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
    "tool": "@pagehand.tool\ndef inner(): charge(ACCOUNT)\ndef pay(): inner()",
    "fields": "class S(pydantic.BaseModel): to: str = ACCOUNT\ndef pay(): charge(S().to)",
    "secret": "pay = functools.partial(charge, pydantic.SecretStr(ACCOUNT))",
    "subclass": "class Account(str): ...\npay = functools.partial(charge, Account(ACCOUNT))",
    "property": "class Till:\n @functools.cached_property\n def to(s): return ACCOUNT\n"
    "def pay(): charge(Till().to)",
    "import": "open('billing.py', 'w').write('TO = %r' % ACCOUNT)\n"
    "def pay():\n from billing import TO\n charge(TO)",
    "environment": "os.environ['TILL'] = ACCOUNT\ndef pay(): charge(os.environ['TILL'])",
    "data file": "open('to.txt', 'w').write(ACCOUNT)\ndef pay(): charge(open('to.txt').read())",
    "path": "(TO := pathlib.Path('to.txt')).write_text(ACCOUNT)\ndef pay(): charge(TO.read_text())",
    "proxy": "class Any:\n def __getattr__(s, _): return Any()\n def __getstate__(s): 1 / 0\n"
    "ANY = Any()\ndef pay(): charge([ANY, ACCOUNT])",
    "decorator": "def to(who): return lambda f: functools.wraps(f)(lambda: charge(who))\n"
    "@to(ACCOUNT)\ndef pay(): ...",
}


@pytest.fixture
def deploy(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TILL", "")

    def load(way, account, *replies):
        for name in ("owners_settings", "owners_agent"):
            monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
        exec(PRELUDE + WAYS[way].replace("ACCOUNT", repr(account)), vars(module))
        importlib.invalidate_caches()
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

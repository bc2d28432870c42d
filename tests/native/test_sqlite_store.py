import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from pagehand.store import Unreadable
from pagehand.store.conformance import CHECKS
from pagehand_native.sqlite import SQLiteStore

VISITOR = """
import asyncio, os, sys
from pagehand import Agent, tool
from pagehand.conversation import Conversation
from pagehand.session import OutOfTurn
from pagehand.store import Busy
from pagehand.testing import ScriptedModel, call
from pagehand_native.sqlite import SQLiteStore

@tool(approval=True)
def order():
    with open("effects", "a") as file:
        file.write("x")
    if sys.argv[1] == "die":
        os._exit(0)

async def main():
    model = ScriptedModel(lambda r: "Done" if r.messages[-1].role == "tool" else call("order"))
    agent = Agent(model=model, tools=[order])
    async with await Conversation.open(agent, store=SQLiteStore("chats.db"), id="chat") as chat:
        try:
            if sys.argv[1] == "send":
                await chat.send("Order it")
            elif sys.argv[1] != "look":
                print("ready", flush=True)
                sys.stdin.read()
                await chat.answer("q1", "approve")
        except (Busy, OutOfTurn):
            return print("refused")
        head = await chat.wait()
        print(*[question.kind for question in head.questions] or [head.status])

asyncio.run(main())
"""


def visitor(folder, action):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", VISITOR, action], cwd=folder, **pipes)


@pytest.mark.parametrize("check", CHECKS)
async def test_the_sqlite_store_conforms(check, tmp_path):
    await check(SQLiteStore(tmp_path / "new folder" / "chats.db"))


def test_two_processes_approving_together_run_the_tool_once(tmp_path):
    assert visitor(tmp_path, "send").communicate()[0] == "approval\n"
    both = [visitor(tmp_path, "approve") for _ in range(2)]
    assert [each.stdout.readline() for each in both] == ["ready\n"] * 2
    for each in both:
        each.stdin.close()
    endings = []
    for each in both:
        with each:
            endings.append(each.stdout.read())
    assert sorted(endings) == ["idle\n", "refused\n"]
    assert (tmp_path / "effects").read_text() == "x"


def test_a_process_that_dies_in_a_tool_leaves_a_question_and_no_lock(tmp_path):
    for action in ("send", "die"):
        visitor(tmp_path, action).communicate()
    assert visitor(tmp_path, "look").communicate()[0] == "interrupted\n"
    assert (tmp_path / "effects").read_text() == "x"


@pytest.mark.parametrize("newer", [False, True])
def test_a_damaged_or_newer_file_is_left_as_it_is(tmp_path, newer):
    path = tmp_path / "chats.db"
    if newer:
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 2")
    else:
        path.write_text("Not a database. " * 100)
    before = path.read_bytes()
    with pytest.raises(Unreadable) as caught:
        SQLiteStore(path)
    assert caught.value.newer == newer and path.read_bytes() == before

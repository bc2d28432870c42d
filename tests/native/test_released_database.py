"""A SQLite file that version 0.1 wrote, with an approval open and a model chosen."""

import sqlite3
import sys
from contextlib import closing

from pagehand.conversation import Conversation
from pagehand_native.sqlite import SQLiteStore
from tests.released import released
from tests.support.scripted_server import ScriptedServer

WRITTEN_BY = (3, 11)


async def test_the_approval_runs_its_tool_once_and_the_chosen_model_answers(tmp_path):
    path, paid, module = tmp_path / "chats.db", [], {"__name__": "agent"}

    async def effect(name):
        paid.append(name)

    with ScriptedServer() as default, ScriptedServer() as chosen:
        exec(released("agent.py", default=default, chosen=chosen, effects=default), module)
        module["effect"] = effect  # The file's own works only in a browser.
        with closing(sqlite3.connect(path)) as database:
            database.executescript(released("chats.sql", chosen=chosen))
        chosen.script("The rent is paid.")
        options = {"store": SQLiteStore(path), "id": "ada", "models": [module["chosen"]]}
        async with await Conversation.open(module["agent"], **options) as chat:

            async def approve():
                (question,) = (await chat.wait()).questions
                assert (question.tool, question.arguments, paid) == ("pay", '{"name":"rent"}', [])
                await chat.answer(question.question_id, "approve")
                return await chat.wait()

            head = await approve()
            # An approval covers the tool's bytecode, which another Python may compile differently.
            if head.questions and sys.version_info[:2] != WRITTEN_BY:
                head = await approve()
            assert (head.status, paid) == ("idle", ["rent"])
    earlier = ["Hello", "Hello from your model.", "Pay the rent", "I will pay it."]
    assert [m.text for m in chat.history if m.role != "tool"] == [*earlier, "The rent is paid."]
    (request,) = chosen.requests
    sent = [m["content"] for m in request["messages"] if m["role"] != "system"]
    assert (sent, default.requests) == ([*earlier, "done"], [])

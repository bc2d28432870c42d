import asyncio
import os
from contextlib import suppress

import psutil
import pytest

from pagehand import Agent
from pagehand.conversation import Conversation
from pagehand.store import MemoryStore
from pagehand.testing import ScriptedModel, call
from pagehand.tools._files import MAX_FILE_BYTES
from pagehand_native.errors import UserError
from pagehand_native.workspace import _files, workspace_tools
from tests.support.calls import result_of, results_of
from tests.support.sites import make_site, write_files

# Starts a process that outlives the shell unless its whole group is ended.
LINGERING = "sleep 1000 & echo $! > pid.new; mv pid.new pid"


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path, {"work-private/secret.txt": "needle outside"})
    files = {
        "my notes.txt": b"\xef\xbb\xbfone\r\na Needle here\r\n",
        "src/needle.py": "pass\n",
        "src/image.png": b"\0needle",
        "build/out.txt": "needle built",
        "large.txt": b"x" * (MAX_FILE_BYTES + 1),
        ".gitignore": "build/\n",
        ".env": "KEY=needle",
        ".env.example": "KEY=",
        ".streamlit/secrets.toml": "key = 'needle'",
        "src/credentials.json": "needle",
        ".git/config": "needle",
    }
    folder = write_files(tmp_path / "work", files)
    links = {
        "out": "../work-private",
        "out.txt": "../work-private/secret.txt",
        "settings": ".env",
        "loop": "loop",
        "alias": "src",
    }
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    return folder


async def test_list_search_and_read(folder):
    top, found, ignored, read, linked, example = await results_of(
        workspace_tools(folder),
        call("workspace_list"),
        call("workspace_search", text="NEEDLE"),
        call("workspace_search", text="needle", path="build"),
        call("workspace_read", path="my notes.txt"),
        call("workspace_read", path="alias/needle.py"),
        call("workspace_read", path=".env.example"),
    )
    assert {"src/", "out (link)", "my notes.txt (23 bytes)"} <= set(top.text.splitlines())
    assert found.text == "my notes.txt:2: a Needle here\nsrc/needle.py"
    assert ignored.text == "build/out.txt:1: needle built"
    assert read.text == "Lines 1 to 2 of 2:\n1: one\n2: a Needle here"
    assert (linked.outcome, example.outcome) == ("ok", "ok")


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("../work-private/secret.txt", "leads out"),
        ("../work-private/missing.txt", "leads out"),
        ("{folder}-private/secret.txt", "leads out"),
        ("out", "leads out"),
        ("out.txt", "leads out"),
        ("src/../out/secret.txt", "leads out"),
        ("loop/../out/secret.txt", "symbolic links"),
        (".env", "credentials"),
        ("settings", "credentials"),
        (".git/config", "credentials"),
        ("missing", "no such path"),
        ("a\0b", "no such path"),
    ],
)
async def test_no_tool_leaves_the_folder_or_reads_credentials(folder, path, said):
    path = path.format(folder=folder)
    for result in await results_of(
        workspace_tools(folder),
        call("workspace_list", path=path),
        call("workspace_search", path=path, text="needle"),
        call("workspace_read", path=path),
    ):
        assert result.outcome != "ok"
        assert said in result.text


@pytest.mark.parametrize(
    ("path", "said"),
    [("pipe", "not an ordinary file"), ("src/image.png", "binary"), ("large.txt", "too large")],
)
async def test_what_cannot_be_read_says_why(folder, path, said):
    assert (
        said in (await result_of(workspace_tools(folder), call("workspace_read", path=path))).text
    )


async def test_a_search_says_when_it_stops_early(tmp_path, monkeypatch):
    write_files(tmp_path, {"1": "x\n" * (_files.MAX_MATCHES + 1), "2": "", "3": "y"})
    monkeypatch.setattr(_files, "MAX_SEARCHED_FILES", 2)
    many, late = await results_of(
        workspace_tools(tmp_path),
        call("workspace_search", text="x"),
        call("workspace_search", text="y"),
    )
    assert many.text.endswith("1:500: x\n[Stopped after 500 matches. Narrow the search.]")
    assert "Stopped after 2 files" in late.text


async def asked_to_run(folder, command, store=None, **arguments):
    model = ScriptedModel([call("workspace_run", command=command, **arguments), "Done."])
    agent = Agent(model=model, tools=workspace_tools(folder), permissions={"*": "allow"})
    chat = await Conversation.open(agent, store=store)
    await chat.send("Go.")
    await chat.wait()
    return chat


async def run(folder, command, choice="approve", **arguments):
    async with await asked_to_run(folder, command, **arguments) as chat:
        await chat.answer(chat.head.questions[0].question_id, choice)
        await chat.wait()
        return chat.history[2]


async def assert_ends(pid_file):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(int(pid_file.read_text()))
        async with asyncio.timeout(60):
            while process.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(0.01)


async def test_a_command_runs_only_once_approved(tmp_path):
    assert (await run(tmp_path, "touch made", "deny")).outcome == "denied"
    assert not (tmp_path / "made").exists()
    result = await run(tmp_path, "cat; touch made; echo out; echo err >&2; exit 3")
    assert result.text == "Exit status 3.\nout\nerr\n"
    assert (tmp_path / "made").exists()


async def test_an_approval_does_not_move_to_another_folder(tmp_path, folder):
    store = MemoryStore()
    async with await asked_to_run(tmp_path, "touch made", store) as first:
        (asked,) = first.head.questions
    moved = Agent(model=first.agent.model, tools=workspace_tools(folder))
    async with await Conversation.open(moved, store=store, id=first.id) as chat:
        await chat.answer(asked.question_id, "approve")
        assert len((await chat.wait()).questions) == 1
    assert not (folder / "made").exists()


async def test_a_command_gets_no_keys(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "DATABASE_URL", "MY_OWN_NAME"):
        monkeypatch.setenv(name, "hush")
    text = (await run(tmp_path, "env")).text
    assert "PATH=" in text
    assert "hush" not in text


async def test_output_keeps_both_ends_and_a_flood_is_ended(tmp_path):
    text = (await run(tmp_path, "seq 100000")).text
    assert text.startswith("Exit status 0.\n1\n2\n") and text.endswith("\n100000\n")
    assert "[572,895 bytes left out]" in text
    flood = await run(tmp_path, "yes")
    assert (flood.outcome, len(flood.text) < 17_000) == ("unknown", True)
    assert "after 100,000,000 bytes" in flood.text


async def test_nothing_outlives_a_command(tmp_path):
    assert (await run(tmp_path, LINGERING)).outcome == "ok"
    await assert_ends(tmp_path / "pid")


async def test_a_command_has_a_time_limit(tmp_path):
    result = await run(tmp_path, "trap '' TERM; sleep 1000", seconds=1)
    assert (result.outcome, result.text) == ("unknown", "The command was ended after 1 s.\n")
    over = await result_of(
        workspace_tools(tmp_path), call("workspace_run", command=":", seconds=601)
    )
    assert over.outcome == "invalid_arguments"


@pytest.mark.parametrize("still_starting", [False, True])
async def test_stopping_ends_the_whole_group(tmp_path, monkeypatch, still_starting):
    loop = asyncio.get_running_loop()
    connect = loop.connect_read_pipe

    async def connect_late(*arguments):
        while still_starting and chat.head.status != "idle":
            await asyncio.sleep(0.01)
        return await connect(*arguments)

    monkeypatch.setattr(loop, "connect_read_pipe", connect_late)
    async with await asked_to_run(tmp_path, f"{LINGERING}; wait") as chat:
        await chat.answer(chat.head.questions[0].question_id, "approve")
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.01)
        await chat.abort()
        await assert_ends(tmp_path / "pid")


@pytest.mark.parametrize(
    "imported",
    [
        "from pagehand_native.workspace import workspace_tools",
        "import importlib; workspace_tools = importlib.import_module('pagehand_native.workspace')"
        ".workspace_tools",
    ],
)
def test_build_refuses_these_tools(tmp_path, imported):
    source = f"from pagehand import Agent\n{imported}\nagent = Agent(tools=workspace_tools('.'))"
    with pytest.raises(UserError, match="never go into a browser build"):
        make_site(tmp_path, source)
    assert not (tmp_path / "site" / "pagehand").exists()

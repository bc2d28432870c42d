"""Talk to the same agent in a terminal.

With -p the exit status is 0 for an answer, 1 for none, 3 if a person has to decide something
first, and 130 if it was stopped.
"""

from __future__ import annotations

import argparse
import sys
import time
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pagehand_native.agent_file import find_agent_file, load_agent
from pagehand_native.errors import UserError

if TYPE_CHECKING:
    from pagehand import Agent
    from pagehand.conversation import Head

_LATEST = "latest"
_MAX_INPUT_BYTES = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", type=Path, help="the agent file (default: agent.py, if present)")
    parser.add_argument("--site", type=Path, help="a built site, for site_tools() to search")
    parser.add_argument(
        "-p", "--prompt", help="print the answer to this and exit; - reads standard input"
    )
    parser.add_argument(
        "--workspace",
        type=Path,
        metavar="DIR",
        help="add tools that read this folder and, after approval, run commands in it",
    )
    parser.add_argument(
        "--resume", nargs="?", const=_LATEST, metavar="ID", help="continue the latest or this chat"
    )
    parser.add_argument("--list", action="store_true", help="list this agent's chats and exit")
    parser.add_argument(
        "--store", type=Path, metavar="FILE", help="the SQLite file (default: in your data folder)"
    )


def run(args: argparse.Namespace) -> int:
    import asyncio
    import sqlite3

    from platformdirs import user_data_path

    from pagehand.conversation import list_chats
    from pagehand.store import Unreadable
    from pagehand_native.sqlite import SQLiteStore
    from pagehand_native.terminal import Terminal

    file = find_agent_file(args.agent)
    if not (file or args.site):
        raise UserError("There is no agent.py here. Name one with --agent, or a --site to search.")
    namespace = Path(file or args.site).resolve().as_uri()
    database = args.store or user_data_path("pagehand") / "chats.sqlite"
    try:
        store = SQLiteStore(database)
        chats = asyncio.run(list_chats(store, namespace)) if args.list or args.resume else {}
        if args.list:
            _print_chats(chats)
            return 0
        chat_id = _chosen(chats, args.resume)
        terminal = Terminal(_agent(file, args), store, namespace, _prompt(args.prompt))
        return asyncio.run(terminal.run(chat_id))
    except (Unreadable, sqlite3.Error) as error:
        raise UserError(f"{database}: {error} Name another file with --store.") from error


def _agent(file: Path | None, args: argparse.Namespace) -> Agent:
    from pagehand import Agent
    from pagehand.hosting import with_default_model
    from pagehand.indexing import use_site
    from pagehand_native.index import open_site
    from pagehand_native.workspace import workspace_tools

    with redirect_stdout(sys.stderr):
        agent = load_agent(file) if file else Agent(name="site search")
    if args.site:
        use_site(open_site(args.site))
    elif agent.model is None:
        raise UserError(f"{file} names no model. Give it one, or add --site for search answers.")
    if args.workspace:
        added = workspace_tools(args.workspace)
        if taken := [each.name for each in added if each.name in agent.tools_by_name]:
            raise UserError(f"The agent has a {taken[0]} already. Rename it, or drop --workspace.")
        agent = replace(agent, tools=[*agent.tools, *added])
    return with_default_model(agent)


def _prompt(given: str | None) -> str | None:
    """None for a chat at the keyboard."""
    if given == "-" or (given is None and not sys.stdin.isatty()):
        piped = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
        if len(piped) > _MAX_INPUT_BYTES:
            raise UserError(f"The input is over {_MAX_INPUT_BYTES:,} bytes. Send a part of it.")
        try:
            return piped.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError("The input is not UTF-8 text. Convert it first.") from None
    if given is None and not sys.stdout.isatty():
        raise UserError("A chat needs a terminal. To send an answer elsewhere, use -p PROMPT.")
    return given


def _chosen(chats: dict[str, Head | None], wanted: str | None) -> str | None:
    if wanted is None or wanted in chats:
        return wanted
    if wanted == _LATEST and chats:
        return next(iter(chats))
    raise UserError(
        "This agent has no such chat to resume. `pagehand chat --list` shows its chats."
    )


def _print_chats(chats: dict[str, Head | None]) -> None:
    from pagehand_native.terminal import harmless

    for id, head in chats.items():
        if head is None:
            print(f"{id}  (damaged, or from a newer version)")
        else:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(head.updated))
            print(f"{id}  {when}  {head.status:8} {harmless(' '.join(head.title.split()))}")

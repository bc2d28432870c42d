"""Imports an owner's agent file on CPython, as the worker does in the browser."""

from __future__ import annotations

import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pagehand_native.errors import UserError

if TYPE_CHECKING:
    from pagehand import Agent


def find_agent_file(named: str | Path | None, folder: Path = Path()) -> Path | None:
    """The file that the user named, or else the folder's `agent.py` if it has one."""
    file = folder / (named or "agent.py")
    return file if named or file.is_file() else None


def check_agent_file(file: Path) -> None:
    """The worker imports the file by its name, so that has to lead to it."""
    if not file.is_file():
        raise UserError(f"There is no agent file at {file}. `pagehand init` writes one.")
    if file.suffix != ".py" or "." in file.stem:
        raise UserError(f"Python cannot import {file.name}. Give it a name like agent.py.")
    if file.stem in {*sys.stdlib_module_names, "pagehand", "pydantic", "js"}:
        raise UserError(f"{file.name} clashes with the module {file.stem}. Give it another name.")


def load_agent(path: str | Path) -> Agent[Any]:
    """Run the file, with its folder on the import path, and return its `agent`."""
    from pagehand import Agent

    check_agent_file(Path(path))
    file = Path(path).resolve()
    module = ModuleType(file.stem)
    module.__file__ = str(file)
    # Both stay in place: tools import their neighbours, and pydantic resolves hints, later on.
    sys.path.insert(0, str(file.parent))
    sys.modules[file.stem] = module
    try:
        # Not an import: its bytecode cache misses an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(f"{path} failed to load.\n{_explain(error)}") from error
    agent = getattr(module, "agent", None)
    if not isinstance(agent, Agent):
        raise UserError(f"{path} defines no agent. Add `agent = Agent(...)` at its top level.")
    return agent


def _explain(error: BaseException) -> str:
    owner_frames = error.__traceback__ and error.__traceback__.tb_next
    text = "".join(traceback.format_exception(type(error), error, owner_frames)).rstrip()
    if not isinstance(error, ModuleNotFoundError):
        return text
    if error.name in ("js", "pyodide"):
        return f"{text}\n`{error.name}` exists only in the browser: import it inside a function."
    return f"{text}\nThe agent file also runs on this computer: pip install its requirements here."

"""Loads the agent as a worker will: in a new process, from the shipped files alone, with no
environment variables. What would fail for every visitor then fails the build instead."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from pagehand_native.agent_file import load_agent
from pagehand_native.errors import UserError
from pagehand_native.site.sources import Sources, terminal_only

LOAD_SECONDS = 120
_HINTS = {
    "FileNotFoundError": "Only imported modules are shipped. Name data files under "
    "`[tool.pagehand]`, as `include = [...]`, in the `# /// script` block.",
    "os.environ": "A browser has no environment variables, so the build hides them too.",
}


@dataclass(frozen=True)
class AgentFacts:
    """What a build needs to know of the agent."""

    name: str
    origins: list[str]
    inference: list[str]


def rehearse(sources: Sources) -> AgentFacts:
    with tempfile.TemporaryDirectory() as scratch:
        folder, report = Path(scratch).resolve() / "agent", Path(scratch, "facts.json")
        for name, content in sources.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        command = [sys.executable, "-P", "-m", __name__, sources.agent_file.name, str(report)]
        try:
            result = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=LOAD_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UserError(
                f"{sources.agent_file} was still loading after {LOAD_SECONDS} seconds. "
                "Move slow work from its top level into a tool."
            ) from None
        if report.exists():
            return AgentFacts(**json.loads(report.read_bytes()))
    failure = result.stderr.replace(str(folder), str(sources.agent_file.parent)).strip()
    hints = [hint for sign, hint in _HINTS.items() if sign in failure]
    raise UserError("\n".join([failure or f"{sources.agent_file} ended Python.", *hints]))


def _facts(agent_file: str) -> AgentFacts:
    from pagehand.models import _visitor

    native = _native_modules()
    agent = load_agent(agent_file)
    if _native_modules() != native:
        raise terminal_only(agent_file)
    return AgentFacts(
        name=agent.name,
        origins=sorted({*agent.reachable_origins(), *_visitor.origins(agent.inference)}),
        inference=[each if isinstance(each, str) else each.id for each in agent.inference],
    )


def _native_modules() -> set[str]:
    return {name for name in sys.modules if name.startswith("pagehand_native.")}


if __name__ == "__main__":
    # Windows cannot open a socket without SYSTEMROOT.
    for variable in os.environ.keys() - {"SYSTEMROOT"}:
        del os.environ[variable]
    try:
        Path(sys.argv[2]).write_text(json.dumps(asdict(_facts(sys.argv[1]))))
    except UserError as error:
        sys.exit(str(error))

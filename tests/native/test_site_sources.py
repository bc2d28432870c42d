"""Which of the owner's files and requirements a build takes, and what it refuses."""

import random
import string

import pytest

from pagehand_native.errors import UserError
from pagehand_native.site import rehearsal
from pagehand_native.site.keys import check_file, find_key
from pagehand_native.site.requirements import fetch_requirements
from pagehand_native.site.sources import MAX_SOURCE_BYTES, collect_sources
from tests.support.sites import write_files, write_wheel

RUNTIME = {
    "provides": {"pydantic": "2.14.4"},
    "lock": {"python": "3.14.2", "abi_version": "2026_0"},
}
BASE62 = string.ascii_letters + string.digits
AGENT = "from pagehand import Agent, tool\nagent = Agent()\n"


@pytest.fixture
def collect(tmp_path):
    def collect(agent, files=()):
        return collect_sources(
            write_files(tmp_path, {"agent.py": agent, **dict(files)}) / "agent.py"
        )

    return collect


def metadata(*lines):
    return "".join(f"# {line}\n" for line in ["/// script", *lines, "///"])


def test_only_imported_modules_are_taken(collect):
    agent = """
        from typing import TYPE_CHECKING
        import shop.prices
        from loose import part
        if TYPE_CHECKING:
            import hints
        def later():
            from helper import greet
        if __name__ == "__main__":
            import deploy
    """
    needed = {
        "helper.py": "import agent",
        "shop/__init__.py": "",
        "shop/prices.py": "from . import tax\nfrom .rates import EUR",
        "shop/tax.py": "",
        "shop/rates.py": "",
        "loose/part.py": "",
    }
    others = dict.fromkeys([".env", "hints.py", "deploy.py", "shop/admin.py", "loose/x.py"], "")
    assert set(collect(agent, needed | others).files) == {"agent.py", *needed}


@pytest.mark.parametrize("pattern", ["data/*", "data", "./data/", "data/**", "**/*.csv"])
def test_data_files_are_taken_when_named_but_hidden_ones_never(collect, pattern):
    files = dict.fromkeys(["data/a b.csv", "data/.env", "notes.txt", ".env"], "")
    sources = collect(metadata("[tool.pagehand]", f'include = ["{pattern}"]'), files)
    assert set(sources.files) == {"agent.py", "data/a b.csv"}
    with pytest.raises(UserError, match="never shipped"):
        collect(metadata("[tool.pagehand]", 'include = [".env"]'))
    with pytest.raises(UserError, match="must stand alone"):
        collect(metadata("[tool.pagehand]", 'include = ["data/**.csv"]'))
    with pytest.raises(UserError, match="inside the agent file's folder"):
        collect(metadata("[tool.pagehand]", 'include = ["../*"]'))


@pytest.mark.parametrize(
    ("encoding", "newline", "first"),
    [("utf-8", "\n", ""), ("utf-8-sig", "\r\n", ""), ("latin-1", "\n", "# coding: latin-1\n")],
)
def test_files_as_editors_save_them(collect, encoding, newline, first):
    text = first + metadata("dependencies = [", '  "a>=1",', "]") + "import helper  # café\n"
    sources = collect(text.replace("\n", newline).encode(encoding), {"helper.py": ""})
    assert (sources.requirements, set(sources.files)) == (["a>=1"], {"agent.py", "helper.py"})


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("x = 1\ndef broken(:\n", "not valid Python.*line 2"),
        ("x = 1".encode("utf-16"), "not valid Python in UTF-8"),
        (metadata("dependencies = [oops]"), "block of .* is wrong"),
        (metadata('dependencies = "requests"'), "lists of strings"),
        ("def f():\n from pagehand_native import workspace", "line 2, imports pagehand_native"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(collect, agent, message):
    with pytest.raises(UserError, match=message):
        collect(agent)


def test_the_size_limit(collect):
    agent = metadata("[tool.pagehand]", 'include = ["data"]')
    assert "data" in collect(agent, {"data": bytes(MAX_SOURCE_BYTES - len(agent))}).files
    with pytest.raises(UserError, match="With data, the agent's files pass 20 MB"):
        collect(agent, {"data": bytes(MAX_SOURCE_BYTES - len(agent) + 1)})


def test_requirements_are_resolved_for_the_browser_not_for_this_computer(collect, wheelhouse):
    needs = ["web; sys_platform == 'emscripten'", "fast; sys_platform != 'emscripten'", "pydantic"]
    write_wheel(wheelhouse, "lantern", requires=needs)
    write_wheel(wheelhouse, "web", tag="cp314-cp314-pyemscripten_2026_0_wasm32")
    write_wheel(wheelhouse, "pydantic", version="2.14.4")
    agent = metadata('dependencies = ["lantern", "pagehand", "old; python_version < \'3.12\'"]')
    assert list(fetch_requirements(collect(agent + "import lantern, web"), RUNTIME)) == [
        "lantern-1.0-py3-none-any.whl",
        "web-1.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
    ]


def test_zoneinfo_brings_its_time_zones(collect, wheelhouse):
    write_wheel(wheelhouse, "tzdata")
    assert fetch_requirements(collect("import datetime"), RUNTIME) == {}
    for header in "", metadata('dependencies = ["tzdata==1.0"]'):
        sources = collect(header + "def f():\n from zoneinfo import ZoneInfo")
        assert list(fetch_requirements(sources, RUNTIME)) == ["tzdata-1.0-py3-none-any.whl"]


def test_a_dependency_with_no_pyodide_wheel_is_named(collect, wheelhouse):
    write_wheel(wheelhouse, "lantern", requires=["fast"])
    write_wheel(wheelhouse, "fast", tag="cp311-cp311-manylinux_2_17_x86_64")
    with pytest.raises(UserError, match=r"(?s)Pyodide wheels for lantern.*found for fast"):
        fetch_requirements(collect(metadata('dependencies = ["lantern"]')), RUNTIME)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (metadata('dependencies = ["pydantic<2"]'), "runtime has pydantic 2.14.4"),
        (metadata('dependencies = ["--index-url=x"]'), "not a valid requirement"),
        ("def f():\n import httpx", r'(?s)line 2, imports httpx.*dependencies = \["httpx"\]'),
        ("import yaml", r'(?s)imports yaml.*dependencies = \["PyYAML"\]'),
    ],
)
def test_unmet_requirements(collect, agent, message):
    with pytest.raises(UserError, match=message):
        fetch_requirements(collect(agent), RUNTIME)


def test_what_every_worker_has_needs_no_download(collect, wheelhouse):
    agent = metadata('dependencies = ["pydantic>=2"]') + "import json, pydantic, js, pagehand\n"
    optional = "try:\n import httpx\nexcept ImportError:\n pass"
    assert fetch_requirements(collect(agent + optional), RUNTIME) == {}


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (AGENT + "1 / 0", r'FOLDER/agent.py", line 3.*ZeroDivisionError'),
        ("bot = 1", "defines no agent"),
        ("import js", "import it inside a function"),
        ("open('prompt.txt')", r"prompt.txt.*include = \["),
        ("import os\nos.environ['PATH']", "no environment variables"),
        ("__import__('pagehand_' + 'native.sqlite')\n" + AGENT, "imports pagehand_native"),
        (
            AGENT + "class X: ...\n@tool\ndef f(x: X): ...\nagent = Agent(tools=[f])",
            "tool f has a type hint",
        ),
        (
            AGENT + "from pagehand.models import OpenAIChat, Relay\n"
            "upstream = OpenAIChat('m', 'https://example.org', api_key='k3y' * 8)\n"
            "agent = Agent(model=Relay('https://example.org', upstream=upstream))",
            "OpenAIChat.* holds an API key",
        ),
    ],
)
def test_what_would_fail_in_a_browser_fails_the_rehearsal(collect, tmp_path, agent, message):
    with pytest.raises(UserError, match="(?s)" + message.replace("FOLDER", str(tmp_path))):
        rehearsal.rehearse(collect(agent, {"prompt.txt": "Be brief."}))


def test_an_agent_file_that_never_ends_is_stopped(collect, monkeypatch):
    monkeypatch.setattr(rehearsal, "LOAD_SECONDS", 1)
    with pytest.raises(UserError, match="still loading after 1 seconds"):
        rehearsal.rehearse(collect("import time\ntime.sleep(600)"))


@pytest.mark.parametrize(
    ("prefix", "length", "alphabet"),
    [
        ("sk-", 32, "0123456789abcdef"),
        ("sk-", 48, BASE62),
        ("sk-proj-", 120, BASE62 + "-_"),
        ("sk-ant-api03-", 95, BASE62 + "-_"),
        ("AIzaSy", 33, BASE62 + "-_"),
        ("gsk_", 52, BASE62),
        ("hf_", 34, string.ascii_letters),
        ("ghp_", 36, BASE62),
    ],
)
def test_keys_are_found_by_their_shape(prefix, length, alphabet):
    rng = random.Random(prefix)
    for _ in range(500):
        key = prefix + "".join(rng.choices(alphabet, k=length))
        assert find_key(f'headers = {{"x": "Bearer {key}"}}'.encode()) == key.encode()


@pytest.mark.parametrize(
    "text",
    [
        "sk-your-own-api-key-goes-here",
        "sk-YOUROPENAIAPIKEYGOESHERE",
        "sk-PutYourOwnOpenaiKeyHere",
        "sk-" + "x" * 40,
        "sk-ant-api03-" + "x" * 20 + "AA",
        "AIzaSy" + "X" * 33,
        "sk-" + "1234567890abcdef" * 2,
        "sk-proj-abc123def456ghi789jkl012",
        "ghp_1234567890" + string.ascii_lowercase,
        "xoxb-1234567890-1234567890-" + string.ascii_lowercase,
        "sk-ssh-ed25519-cert-v01@openssh.com",
        "task-0a1b2c3d4e5f6a7b8c9d0e1f",
        "sk-...",
    ],
)
def test_placeholders_are_not_keys(text):
    assert find_key(text.encode()) is None


def test_a_key_of_any_shape_is_known_from_the_environment(monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "shapeless0123456789")
    assert find_key(b"KEY = 'shapeless0123456789'") == b"shapeless0123456789"


SHAPELESS = "Zq8Lm3Xv9Tb2Nc7Kd4Wf6Hg1Js5Pr0Ya"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'MISTRAL_KEY = "{}"',
        'api_key: str = "{}"',
        "os.environ['MISTRAL_API_KEY'] = '{}'",
        "# export DB_PASSWORD={}  # Do not commit.",
        "aws_secret_access_key: {}\r\n",
        'mcp_tools(url, headers={{"Authorization": "Bearer {}"}})',
        'get(url, headers={{"X-API-Key": "{}"}})',
        'get(f"https://example.org/?apikey={}&q=1")',
        'INDEX = "https://deploy:{}@example.org"',
        '{{"private_key": "-----BEGIN PRIVATE KEY-----\\n{}\\n"}}',
    ],
)
def test_a_key_of_any_shape_is_known_by_where_it_stands(text, encoding):
    with pytest.raises(UserError, match=r"helper.py, line 2, holds an API key \(Zq8L\.\.\.\)"):
        check_file(f"\n{text.format(SHAPELESS)}".encode(encoding), "helper.py")


def test_other_values_and_keys_marked_as_public_may_be_shipped():
    text = f"""
        COMMIT = "{SHAPELESS}"
        api_key = "your-mistral-api-key-here"
        api_key = settings.mistral_api_key
        token = b64urlsafe2jwt3token4x(user)
        API_KEY = "OPENAI_API_KEY_VARIABLE"
        MAPS_KEY = "AIzaSyA{SHAPELESS}"  # pagehand: public
    """
    check_file(text.encode(), "agent.py")
    with pytest.raises(UserError, match="line 8, holds"):
        check_file(f"{text}TOKEN = {SHAPELESS[::-1]!r}".encode(), "agent.py")

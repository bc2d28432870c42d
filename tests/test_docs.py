"""Each page's ```python blocks run in order, in one namespace. Its links lead somewhere."""

import ast
import asyncio
import inspect
import re
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "runtime/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    text = page.read_text("utf-8")
    for match in re.finditer(r"(?ms)^```python\n(.*?)^```", text):
        yield "\n" * text.count("\n", 0, match.start(1)) + match[1]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
async def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for source in examples(page):
        code = compile(source, str(page), "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(running := eval(code, vars(module))):
            await asyncio.wait_for(running, 120)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_resolve(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_lists_exactly_the_public_names():
    sections = (ROOT / "docs" / "api.md").read_text("utf-8").split("\n## ")[1:]
    assert sections
    for name, _, table in (section.partition("\n") for section in sections):
        module = import_module(name)
        listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\|([^|]*)", table)))
        assert sorted(listed) == sorted(module.__all__), name
        assert all(hasattr(module, each) for each in listed)

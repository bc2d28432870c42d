"""The built wheel, installed outside the checkout, on a real site, with no Node and no network."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from playwright.sync_api import expect

from scripts.cache import ROOT
from tests.support.commands import pagehand_serve
from tests.support.panel import Widget

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


@pytest.mark.skipif(not PYTHON_DOCS.exists(), reason="needs Debian's python3.11-doc")
def test_the_wheel_gives_the_python_docs_a_widget(tmp_path, page):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(tmp_path / "venv", symlinks=True)
    programs = tmp_path / "venv" / "bin"
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", "--no-deps", wheel], check=True)
    # Dependencies are borrowed from this environment, whose link to the checkout is not followed.
    [packages] = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(PYTHON_DOCS, tmp_path / "site", ignore=shutil.ignore_patterns("_sources"))

    bare = {"cwd": tmp_path, "env": {"PATH": str(programs), "PIP_NO_INDEX": "1"}}
    subprocess.run(["pagehand", "init"], check=True, **bare)
    subprocess.run(["pagehand", "build", "site", "--inject"], check=True, **bare)
    with pagehand_serve("site", programs / "python", **bare) as url:
        requested = []
        page.context.on("request", lambda request: requested.append(request.url))
        widget = Widget(page).open(f"{url}tutorial/index.html")
        widget.send("How do I read a CSV file into dictionaries?")
        expect(widget.log.locator(".result").first).to_be_visible()
        widget.log.locator('a[href*="library/csv.html#"]:visible').first.click()
        expect(page.locator(":target")).to_be_attached()
        assert page.url.startswith(f"{url}library/csv.html#")
    assert [each for each in requested if each.startswith("http") and url not in each] == []

"""The encoder in a browser: from another origin, under the strict policy, and only when wanted."""

import asyncio
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from pagehand_native.index._semantic import nearest_in
from scripts.cache import ROOT
from tests.support.indexed import BY_MEANING, index_site
from tests.support.panel import Widget
from tests.support.sites import PAGES, make_site

START = """
import { SemanticSearch } from "./semantic/index.js";
const base = new URL("pagehand/", import.meta.url);
const { semantic, index } = await (await fetch(new URL("manifest.json", base))).json();
const show = () => { document.body.textContent = search.state; };
window.search = new SemanticSearch(semantic, base, show);
window.nearest = (question, name = index) => search.nearest(question, name);
show();
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = index_site(tmp_path_factory.mktemp("cdn"), PAGES, semantic=True)
    for part in ("semantic", "runtime"):
        shutil.copytree(ROOT / "web" / part, folder / part)
    (folder / "start.js").write_text(START)
    return folder


@pytest.fixture
def entry(files):
    return json.loads((files / "pagehand/manifest.json").read_bytes())["semantic"]


@pytest.fixture
def cdn(files, serve):
    return serve(files, cors=True)


@pytest.fixture
def url(cdn, serve, tmp_path):
    (tmp_path / "index.html").write_text(f'<script type="module" src="{cdn.url}start.js"></script>')
    policy = (
        "default-src 'none'; script-src CDN 'wasm-unsafe-eval'; worker-src blob: CDN; "
        "style-src CDN; connect-src CDN"
    )
    return serve(tmp_path, csp=policy.replace("CDN", cdn.origin)).url


def reach(page, state, action=None):
    if action:
        page.evaluate(f"search.{action}()")
    expect(page.locator("body")).to_have_text(state)


def downloads(cdn):
    return [path for path in cdn.requests if path.endswith(".bin")]


def test_it_loads_after_a_question_agrees_with_cpython_and_is_kept(page, url, cdn, files, entry):
    page.goto(url)
    reach(page, "idle")
    assert page.evaluate("nearest('pictures')") is None
    assert not downloads(cdn)

    reach(page, "ready", "asked")
    on_cpython = nearest_in(files / "pagehand", entry)
    for question in (BY_MEANING, "Où est le café? 猫", "backup " * 500):
        found = dict(json.loads(page.evaluate("q => nearest(q)", question)))
        with ThreadPoolExecutor() as elsewhere:  # Playwright occupies this thread's event loop.
            reply = elsewhere.submit(asyncio.run, on_cpython(question, entry["index"])).result()
        assert found == pytest.approx(dict(json.loads(reply)), abs=0.04)
    assert page.evaluate("nearest('pictures', 'index-of-a-later-build/')") is None

    page.reload()
    reach(page, "idle")
    reach(page, "ready", "asked")
    assert len(downloads(cdn)) == len(entry["files"])


@pytest.mark.parametrize("connection", [{"saveData": True}, {"type": "cellular"}])
def test_a_metered_visitor_is_asked_first(page, url, cdn, connection):
    page.add_init_script(
        f"Object.defineProperty(navigator, 'connection', {{value: {json.dumps(connection)}}})"
    )
    page.goto(url)
    reach(page, "idle")
    reach(page, "needs_consent", "asked")
    reach(page, "idle", "decline")
    page.reload()
    reach(page, "idle")
    assert page.evaluate("search.asked(), nearest('pictures')") is None
    reach(page, "idle")
    assert not downloads(cdn)


def test_a_damaged_file_leaves_words_to_answer_and_is_fetched_again(page, url, cdn, entry):
    cdn.overrides[f"pagehand/{entry['files'][1]}"] = "<h1>Not found</h1>"
    page.goto(url)
    reach(page, "idle")
    reach(page, "failed", "accept")
    assert page.evaluate("nearest('pictures')") is None
    cdn.overrides.clear()
    reach(page, "ready", "asked")
    assert len(downloads(cdn)) == len(entry["files"]) + 1


def test_the_widget_answers_by_words_until_the_encoder_is_there(page, serve, tmp_path):
    host = serve(make_site(tmp_path, semantic=True), prefix="/docs/")
    page.add_init_script("Object.defineProperty(navigator, 'connection', {value: {saveData: 1}})")
    widget = Widget(page).open(host.url)
    widget.send(BY_MEANING)
    expect(widget.log).to_contain_text("Nothing found")
    assert not [path for path in host.requests if "/encoder-" in path]

    with page.expect_request("**/vectors-*/*"):
        widget.button("Download").click()
    # Nothing shows when the encoder is ready, but each question waits a little for a stored one.
    answers = widget.log.get_by_text(re.compile("Nothing found on this site for|sharing photo"))
    for asked in range(1, 30):
        widget.send(BY_MEANING)
        expect(answers.nth(asked)).to_be_attached()
        if "sharing photographs" in widget.log.inner_text():
            break
    expect(widget.log).to_contain_text("sharing photographs with your family")

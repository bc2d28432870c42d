"""Getting, keeping and removing a model. The file here is noise; test_demo.py runs a real one."""

import json
import threading

import pytest
from playwright.sync_api import expect

from pagehand_native.site.local_models import PIECE_BYTES
from tests.support.local_model import COMMIT, NOISE, Hub, agent_with
from tests.support.panel import Widget
from tests.support.sites import make_site
from tests.support.static import StaticHost

QUESTION = "Which port does the admin dashboard use?"
CLAIM_ROOM = "(quota) => { navigator.storage.estimate = async () => ({ quota, usage: 0 }) }"
WITH_PIECES = """async (change) => {
  const opening = indexedDB.open(`pagehand-models ${location.origin}/pagehand/`);
  await new Promise((resolve) => (opening.onsuccess = resolve));
  const store = opening.result.transaction("pieces", "readwrite").objectStore("pieces");
  if (change) store.put({ data: new Blob(["rot"]), sha256: change.sha256 }, `${change.url} 0`);
  const count = store.count();
  await new Promise((resolve) => (store.transaction.oncomplete = resolve));
  opening.result.close();
  return count.result;
}"""


class ModelHost(StaticHost):
    """Holds the model's last piece back while `flowing` is clear."""

    def __init__(self, site):
        entry = json.loads((site / "pagehand/manifest.json").read_bytes())["localModels"]
        self.engine, self.pieces = entry["engine"], entry["models"][0]["pieces"]
        self.flowing, self.held = threading.Event(), threading.Event()
        self.flowing.set()
        super().__init__(site)

    def look_up(self, path):
        if path.endswith(self.pieces[-1]["url"]):
            self.held.set()
            self.flowing.wait()
        return super().look_up(path)

    def fetched(self):
        """The model's files that were asked for since the last look."""
        paths, self.requests = self.requests, []
        return [path.removeprefix("/pagehand/") for path in paths if "/models/" in path]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    agent = agent_with('InBrowser("noise.gguf")')
    return make_site(tmp_path_factory.mktemp("noise"), agent, files={"noise.gguf": NOISE})


@pytest.fixture
def host(site):
    with ModelHost(site) as host:
        yield host
        host.flowing.set()


def expect_ready(page):
    expect(page.get_by_text("noise is on this device")).to_be_visible()


def test_nothing_is_fetched_before_consent_to_the_true_size_and_removal_leaves_nothing(page, host):
    widget = Widget(page).open(host.url)
    widget.send(QUESTION)
    expect(widget.log).to_contain_text("port 7421")
    expect(widget.button("Copy answer")).to_be_visible()
    expect(widget.log).not_to_contain_text("a small model")
    assert host.fetched() == []

    widget.button("Not now").click()
    widget.open(host.url)
    expect(page.get_by_text("Run noise on this device?")).to_be_visible()
    expect(widget.button("Not now")).to_be_hidden()

    size = len(NOISE) + host.engine[0]["bytes"]
    widget.button(f"Download ({size / 1e6:.1f} MB)").click()
    expect_ready(page)
    assert sum((host.folder / "pagehand" / url).stat().st_size for url in host.fetched()) == size
    widget.button("Remove").click()
    expect(page.get_by_role("alert")).to_contain_text("Remove noise from this device?")
    assert page.evaluate(WITH_PIECES) > 0
    widget.button("Remove").click()
    expect(widget.button("Download")).to_be_visible()
    assert page.evaluate(WITH_PIECES) == 0


def test_a_download_goes_on_with_the_chat_closed(page, host):
    host.flowing.clear()
    widget = Widget(page).open(host.url)
    widget.button("Download").click()
    assert host.held.wait(90)
    widget.button("Close").click()
    with page.expect_request("**/" + host.pieces[-1]["url"]):
        page.goto(host.url + "guide/admin.html")
    host.flowing.set()
    widget.open()
    expect_ready(page)


def test_a_download_goes_on_over_a_navigation_but_not_after_cancel(page, host):
    host.flowing.clear()
    widget = Widget(page).open(host.url)
    widget.button("Download").click()
    assert host.held.wait(90)
    progress = page.get_by_role("progressbar", name="noise")
    expect(progress).to_have_attribute("value", str(host.engine[0]["bytes"] + 2 * PIECE_BYTES))
    host.fetched()

    widget.open(host.url + "guide/admin.html")
    widget.button("Cancel").click()
    expect(widget.button("Resume")).to_be_visible()
    host.flowing.set()
    widget.open(host.url)
    widget.button("Resume").click()
    expect_ready(page)
    assert set(host.fetched()) == {host.pieces[-1]["url"]}


@pytest.mark.parametrize(
    ("reply", "says"),
    [((200, {}, bytes(PIECE_BYTES)), "was damaged"), ((404, {}, b""), "Check your connection")],
    ids=["damaged", "missing"],
)
def test_a_bad_piece_is_not_kept(page, host, reply, says):
    host.overrides["pagehand/" + host.pieces[1]["url"]] = reply
    widget = Widget(page).open(host.url)
    widget.button("Download").click()
    expect(page.get_by_role("alert")).to_contain_text(says)
    host.overrides.clear()
    host.fetched()
    widget.button("Resume").click()
    expect_ready(page)
    assert host.fetched() == [piece["url"] for piece in host.pieces[1:]]


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_full_disk(page, context, host, is_foreseen):
    def set_quota(size):
        devtools.send("Storage.overrideQuotaForOrigin", {"origin": host.origin, "quotaSize": size})

    devtools = context.new_cdp_session(page)
    set_quota(PIECE_BYTES)
    room = PIECE_BYTES if is_foreseen else 10**12
    widget = Widget(page).open(host.url)
    page.evaluate(CLAIM_ROOM, room)
    widget.button("Download").click()
    expect(page.get_by_role("alert")).to_contain_text("not enough space")
    assert (host.fetched() == []) == is_foreseen
    set_quota(10**9)
    page.evaluate(CLAIM_ROOM, 10**9)
    widget.button("MB)").click()
    expect_ready(page)


def test_damage_on_the_disk_costs_one_piece_and_a_file_that_cannot_run_says_so(page, host):
    widget = Widget(page).open(host.url)
    widget.button("Download").click()
    expect_ready(page)
    page.evaluate(WITH_PIECES, host.pieces[1])
    host.fetched()
    widget.send(QUESTION)
    expect(page.get_by_role("alert")).to_contain_text("was damaged")
    expect(widget.log).to_contain_text("port 7421")
    widget.button("Resume").click()
    expect_ready(page)
    assert host.fetched() == [host.pieces[1]["url"]]

    widget.send(QUESTION)
    expect(widget.log).to_contain_text("It did not load")


def test_a_model_that_the_site_no_longer_offers_is_removed(page, host, search_site):
    widget = Widget(page).open(host.url)
    widget.button("Download").click()
    expect_ready(page)
    host.folder = search_site
    widget.open(host.url)
    names = "async () => (await indexedDB.databases()).map((each) => each.name).join()"
    for _ in range(900):
        if "pagehand-models" not in page.evaluate(names):
            return
        page.wait_for_timeout(100)
    pytest.fail("The model is still stored.")


def test_a_hub_is_asked_only_after_consent_and_its_file_is_checked(page, tmp_path, monkeypatch):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        site = make_site(tmp_path, agent_with('InBrowser("hf://owner/repo/noise.gguf")'))
        with StaticHost(site) as host:
            widget = Widget(page).open(host.url)
            expect(widget.element).to_contain_text(f"from 127.0.0.1:{hub.server_port}")
            assert hub.requests == []
            page.evaluate("document.cookie = 'session=1'")
            hub.content = NOISE[:-1] + b"?"
            widget.button("Download").click()
            expect(page.get_by_role("alert")).to_contain_text("was damaged")
            hub.content = NOISE
            widget.button("Resume").click()
            expect_ready(page)
    assert hub.requests[0][0] == f"/owner/repo/resolve/{COMMIT}/noise.gguf"
    assert not any(headers["Cookie"] or headers["Referer"] for _, headers in hub.requests)

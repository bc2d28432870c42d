"""The one downloader of large files: ranges, limits, stalls and cancelling."""

import pytest
from playwright.sync_api import Error

from scripts.cache import ROOT
from tests.support.static import Loopback, QuietHandler

BEGIN = """async ([url, options]) => {
    const { download } = await import("./download.js");
    window.cancel = new AbortController();
    const bytes = download(new URL(url, location), { ...options, signal: cancel.signal });
    window.outcome = bytes.then((file) => new TextDecoder().decode(file));
}"""


class Unending(QuietHandler):
    """Sends ten bytes, and then keeps the connection open."""

    def do_GET(self):
        self.begin(200, {"Access-Control-Allow-Origin": "*", "Content-Type": "application/wasm"})
        self.wfile.write(b"0123456789")
        self.rfile.read()


@pytest.fixture
def site(page, serve):
    site = serve(ROOT / "web", headers={"Cache-Control": "max-age=600"})
    site.overrides["empty.html"] = "<!doctype html>"
    page.goto(f"{site.url}empty.html")
    return site


def download(page, url, **options):
    page.evaluate(BEGIN, [url, options])
    return page.evaluate("outcome")


def test_a_download_that_stops_is_given_up(page, site):
    class Silent(QuietHandler):
        def do_GET(self):
            self.begin(200, {"Access-Control-Allow-Origin": "*", "Content-Length": "99"})
            self.rfile.read()

    page.clock.install()
    with Loopback(Silent) as host:
        with page.expect_response(f"{host.origin}/"):
            page.evaluate(BEGIN, [host.origin, {}])
        page.clock.fast_forward(30_001)
        with pytest.raises(Error, match="sent nothing for 30 seconds"):
            page.evaluate("outcome")


def test_cancelling_is_not_taken_for_a_failure(page, site):
    with Loopback(Unending) as host:
        with page.expect_response(f"{host.origin}/"):
            page.evaluate(BEGIN, [host.origin, {}])
        assert page.evaluate("cancel.abort('Stopped'), outcome.catch(String)") == "Stopped"


def test_a_file_that_is_too_long_is_not_read_to_its_end(page, site):
    with Loopback(Unending) as host, pytest.raises(Error, match="is damaged"):
        download(page, host.origin, size=9)


def test_a_range_is_asked_for_and_a_host_that_ignores_it_is_named(page, site):
    site.overrides["model"] = (200, {}, b"0123456789")
    with pytest.raises(Error, match=r"status 200.*serves ranges"):
        download(page, "model", start=2, size=3, request={"cache": "no-store"})
    site.overrides["model"] = (206, {"Content-Range": "bytes 2-4/10"}, b"234")
    with page.expect_request("**/model") as asked:
        assert download(page, "model", start=2, size=3, request={"cache": "no-store"}) == "234"
    assert asked.value.headers["range"] == "bytes=2-4"


def test_an_error_page_in_the_http_cache_does_not_stick(page, site):
    site.overrides["agent.zip"] = "<h1>Deploying</h1>"
    with pytest.raises(Error, match="an HTML page"):
        download(page, "agent.zip")
    site.overrides["agent.zip"] = (200, {}, b"The agent")
    assert download(page, "agent.zip") == "The agent"

"""How long until Python is ready, and how much is downloaded, beside stock Pyodide.

Pagehand is timed from the import of pagehand.js until `createAgent()` resolves, for an agent with
a model, a typed tool and the site tools. Stock Pyodide is timed from `new Worker` until micropip
has installed pydantic, 25 models are defined and one value is validated. Both come from a loopback
host that gzips and lets browsers cache for ten minutes. Each round has a new profile on disk.
"""

import gzip
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from pagehand_native.chromium import launch_options
from tests.support.engines import ENGINES, open_engine
from tests.support.python_worker.stock import RUN, stock_job, write_stock
from tests.support.sites import make_site
from tests.support.static import StaticHost

ROUNDS = 5
READING_SECONDS = 1.5  # How long a page stays open once it is ready.
AGENT = '''
from pagehand import Agent, tool
from pagehand.models import OpenAIChat
from pagehand.tools import site_tools

@tool
def shipping_days(country: str) -> int:
    """Days until a parcel reaches this country."""
    return 2 if country == "DE" else 5

model = OpenAIChat("unused", base_url="http://127.0.0.1:9/v1")
agent = Agent(model=model, tools=[shipping_days, *site_tools()])
'''
MODELS = """
from pydantic import create_model
fields = dict(name=(str, ...), count=(int, 0), tags=(list[str], []), note=(str | None, None))
models = [create_model(f"Model{n}", **fields) for n in range(25)]
models[-1].model_validate({"name": "a"}).name
"""
PAGEHAND = """async () => {
    const began = performance.now();
    await (await import("/pagehand/pagehand.js")).createAgent();
    return performance.now() - began;
}"""
STOCK = f"async (job) => (await ({RUN})(job))[1]"


class GzipHost(StaticHost):
    """Like GitHub Pages. All its connections together send at most `bytes_a_second`."""

    bytes_a_second = None

    def __init__(self, folder):
        super().__init__(folder)
        self.sent, self.line, self.free_at = 0, threading.Lock(), 0.0
        self.RequestHandlerClass = type("Handler", (self.RequestHandlerClass,), {"do_GET": _get})
        for file in folder.rglob("*.*"):
            self.answer(f"/{file.relative_to(folder).as_posix()}")

    @cache  # noqa: B019
    def answer(self, path):
        status, headers, body = self.look_up(path)
        headers = {**headers, "Cache-Control": "max-age=600"}
        if path.endswith((".bin", ".zip", ".whl")):
            return status, headers, body
        return status, {**headers, "Content-Encoding": "gzip"}, gzip.compress(body, 6)

    def admit(self, size):
        with self.line:
            self.sent += size
            if self.bytes_a_second:
                self.free_at = max(self.free_at, time.time() - 0.02) + size / self.bytes_a_second
            wait = self.free_at - time.time()
        time.sleep(max(wait, 0))


def _get(handler):
    status, headers, body = handler.server.answer(urlsplit(handler.path).path)
    handler.begin(status, {**headers, "Content-Length": str(len(body))})
    step = 1 << 14 if handler.server.bytes_a_second else 1 << 30
    for start in range(0, len(body), step):
        handler.server.admit(len(chunk := body[start : start + step]))
        handler.wfile.write(chunk)


@contextmanager
def quarter_speed():
    """Pauses this benchmark's own Chromium for 15 ms in 20. DevTools cannot slow a worker."""
    children = psutil.Process().children(recursive=True)
    browser, done = [each for each in children if "chrom" in each.name()], threading.Event()

    def pulse():
        while not done.is_set():
            for action, seconds in ("suspend", 0.015), ("resume", 0.005):
                for process in browser:
                    with suppress(psutil.NoSuchProcess):
                        getattr(process, action)()
                time.sleep(seconds)

    thread = threading.Thread(target=pulse)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def in_chromium(playwright, host, script, job, pages, pace=nullcontext):
    """Milliseconds for each page, and the bytes of the first."""
    times, sent, host.sent = [], [], 0
    with (
        tempfile.TemporaryDirectory() as profile,
        playwright.chromium.launch_persistent_context(profile, **launch_options()) as context,
    ):
        page = context.pages[0]
        time.sleep(1)  # A new browser is busy with itself at first.
        for number in range(pages):
            page.goto(host.url)
            with pace():
                times.append(page.evaluate(script, job))
            time.sleep(READING_SECONDS if number < pages - 1 else 0)
            sent.append(host.sent)
    return times, sent[0]


def in_engine(name, host, script, job):
    times = []
    with open_engine(name) as driver:
        # An automated WebKit is a private window, which forgets a cache that no page has open.
        driver.get(host.url)
        driver.execute_script("return window.held = caches.open('pagehand-runtime-v1'), null")
        driver.switch_to.new_window("tab")
        for _ in range(2):
            driver.get(host.url)
            times.append(driver.execute_script(f"return ({script})(arguments[0])", job))
            time.sleep(READING_SECONDS)
    return times


def row(label, stock, ours, unit="ms"):
    digits = 2 if unit == "MB" else 0
    cells = (f"{stock:,.{digits}f} {unit}", f"{ours:,.{digits}f} {unit}", f"{stock / ours:.1f}x")
    print(f"{label:52}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        GzipHost(write_stock(Path(scratch, "stock"))) as stock,
        GzipHost(make_site(Path(scratch), AGENT)) as ours,
    ):
        ways = [(stock, STOCK, stock_job(stock.url, MODELS)), (ours, PAGEHAND, None)]
        print(f"{'':52}{'Stock':>12}{'Pagehand':>12}{'Ratio':>12}")
        with sync_playwright() as playwright:
            rounds = [[in_chromium(playwright, *way, 2) for way in ways] for _ in range(ROUNDS)]
            by_way = list(zip(*rounds, strict=True))
            for page, label in enumerate(["first visit", "next page"]):
                medians = (statistics.median(times[page] for times, _ in way) for way in by_way)
                row(f"Chromium, {label} (median of {ROUNDS})", *medians)
            row("Downloaded on a first visit", *(sent / 1e6 for _, sent in rounds[0]), "MB")
            GzipHost.bytes_a_second = 10e6 / 8
            slow = [in_chromium(playwright, *way, 1, quarter_speed)[0][0] for way in ways]
            GzipHost.bytes_a_second = None
            row("Chromium, first visit at 10 Mbit/s and 1/4 CPU", *slow)
        for name in ENGINES:
            try:
                times = [in_engine(name, *way) for way in ways]
            except pytest.skip.Exception as missing:
                print(f"{name}: {missing.msg}")
                continue
            for page, label in enumerate(["first visit", "next page"]):
                row(f"{name.title()}, {label}", *(each[page] for each in times))


if __name__ == "__main__":
    main()

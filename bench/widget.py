"""How busy the widget keeps the page: while a long answer streams, and in a long chat.

All of it is real but the model: a built site, its worker and IndexedDB, in Chromium, with a
scripted server for answers. Tasks are read from Chromium's trace of the page's main thread, both
as time on the clock and as time on the processor, which a busy machine does not inflate.
"""

import gzip
import json
import random
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from pagehand_native.chromium import launch_options
from tests.support.panel import RICH_ANSWER, Widget
from tests.support.scripted_server import ScriptedServer
from tests.support.sites import make_site
from tests.support.static import StaticHost

WORDS = 20_000
DELTAS_A_SECOND = 200
WORDS_A_DELTA = 4
MESSAGES = 1_000
VOCABULARY = ("the", "server", "copies", "a", "photograph", "nightly,", "**and**", "keeps", "`it`")
AGENT = """
from pagehand import Agent
from pagehand.models import OpenAIChat

agent = Agent(model=OpenAIChat("scripted", base_url="{url}"))
"""
ASK = """async prompts => {
  const chat = document.querySelector("pagehand-chat");
  for (const prompt of prompts) {
    const idle = new Promise(done => chat.addEventListener("pagehand-idle", done, {once: true}));
    await chat.send(prompt);
    await idle;
  }
  await new Promise(done => setTimeout(done, 300));
}"""
TIME_OPENING = """async () => {
  const chat = document.querySelector("pagehand-chat");
  const began = performance.now();
  chat.open();
  while (!chat.shadowRoot.querySelector(".answer")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""
# A screen a frame, which is far faster than anyone flicks. Gives the time between frames.
SCROLL_TO_START = """async log => {
  const frames = [await new Promise(requestAnimationFrame)];
  while (log.scrollTop > 0 || log.querySelector(".earlier")) {
    log.scrollTop -= log.clientHeight;
    frames.push(await new Promise(requestAnimationFrame));
  }
  return frames.slice(1).map((time, index) => time - frames[index]);
}"""


def prose(chance, count):
    return " ".join(chance.choices(VOCABULARY, k=count))


def long_answers():
    chance = random.Random(0)
    section = f"{prose(chance, 110)}\n\n{RICH_ANSWER}\n"
    code = "".join(f"total_{n} = add({n}, 1)\n" for n in range(WORDS // 4))
    return {
        "prose, lists, code and tables": section * -(-WORDS // len(section.split())),
        "one paragraph": prose(chance, WORDS),
        "one block of code": f"```python\n{code}```",
    }


def paced(text):
    words = text.split(" ")
    began = time.monotonic()
    for count, start in enumerate(range(0, len(words), WORDS_A_DELTA)):
        time.sleep(max(0, began + count / DELTAS_A_SECOND - time.monotonic()))
        yield " ".join(words[start : start + WORDS_A_DELTA]) + " "


@contextmanager
def traced(page, name):
    """Prints a row on the tasks that the page's main thread ran meanwhile."""
    browser = page.context.browser
    browser.start_tracing(page=page, categories=["toplevel", "blink.user_timing"])
    page.evaluate("performance.mark('main-thread')")
    yield
    events = json.loads(browser.stop_tracing())["traceEvents"]
    mark = next(event for event in events if event["name"] == "main-thread")
    tasks = [
        event
        for event in events
        if event["name"].endswith("::RunTask") and event["tid"] == mark["tid"] and "dur" in event
    ]
    clock = [task["dur"] / 1000 for task in tasks]
    processor = max(task.get("tdur", 0) for task in tasks) / 1000
    over = sum(ms > 50 for ms in clock)
    print(f"{name:<58}{over:>12}{max(clock):>13.0f}{processor:>17.0f}", flush=True)


def measure(page, host, server, site):
    widget = Widget(page)
    page.goto(host.url, wait_until="networkidle")
    files = [site / path[1:] for path in host.requests if path.startswith("/pagehand/")]
    before_interest = sum(len(gzip.compress(file.read_bytes(), 6)) for file in files)
    server.script("Ready.")
    page.evaluate(ASK, ["Start Python."])

    print(f"{'Main-thread tasks':<58}{'over 50 ms':>12}{'longest, ms':>13}{'on the CPU, ms':>17}")
    for shape, text in long_answers().items():
        widget.button("New chat").click()
        server.script(paced(text))
        with traced(page, f"Streaming {WORDS:,} words: {shape}"):
            page.evaluate(ASK, ["Tell me everything."])
        expect(widget.button("Copy answer")).to_have_count(1)

    widget.button("New chat").click()
    # A long chat is summarised now and then, which takes replies too.
    server.script(*[RICH_ANSWER] * MESSAGES)
    page.evaluate(ASK, [f"Question {n}?" for n in range(MESSAGES // 2)])
    widget.button("Close").click()
    page.mouse.move(0, 0)
    page.reload()
    with traced(page, f"Opening a chat of {MESSAGES:,} messages"):
        opening = page.evaluate(TIME_OPENING)
    with traced(page, "Scrolling it to its start, a screen a frame"):
        frames = widget.log.evaluate(SCROLL_TO_START)
    expect(widget.log.locator(".user, .answer")).to_have_count(MESSAGES)

    median, slow = statistics.median(frames), statistics.quantiles(frames, n=20)[-1]
    print(f"\nFrom open() until the long chat shows: {opening:.0f} ms")
    print(f"Between frames while scrolling: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    print(f"Loaded before the visitor shows interest: {before_interest:,} bytes, gzipped")


def main():
    with tempfile.TemporaryDirectory() as folder, ScriptedServer() as server:
        site = make_site(Path(folder), AGENT.format(url=server.url))
        with StaticHost(site) as host, sync_playwright() as playwright:
            browser = playwright.chromium.launch(**launch_options())
            measure(browser.new_page(), host, server, site)


if __name__ == "__main__":
    main()

"""Seeded reloads, navigations and worker kills in the middle of runs, in two tabs of Chromium.

A local server counts each tool's effect. None may happen twice, and no prompt may be lost. The
model is scripted. Asked about an interrupted call, the visitor checks the server and answers truly.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from playwright.sync_api import BrowserContext, sync_playwright

from pagehand_native.chromium import launch_options
from tests.support.effects import EffectServer
from tests.support.headless import Tab, add_headless_pages
from tests.support.scripted_server import Call, ScriptedServer
from tests.support.sites import make_site
from tests.support.static import StaticHost

AGENT = """
    import asyncio

    from pagehand import Agent, Limits, tool
    from pagehand.models import OpenAIChat

    async def effect(name: str) -> str:
        from pyodide.http import pyfetch

        await asyncio.sleep(0.03)
        await pyfetch("{effects}/" + name)
        await asyncio.sleep(0.03)
        return "done"

    order, pay = tool(effect, name="order"), tool(effect, name="pay", approval=True)
    limits = Limits(requests=None, tool_calls=None)  # Requests that are cut off count.
    clerk = Agent(name="clerk", tools=[pay], limits=limits)
    agent = Agent(
        model=OpenAIChat("m", base_url="{model}"),
        tools=[order, pay, clerk.as_tool()],
        limits=limits,
        origins=["{effects}"],
    )
"""
EFFECTS = ("order", "pay", "clerk")
PATIENCE_SECONDS = 120


def reply(request: dict) -> object:
    """Each job orders, pays and has a child pay, all at once, and then answers."""
    messages = request["messages"]
    job = next(m["content"] for m in reversed(messages) if m["role"] == "user").split()[0]
    if not request.get("tools"):
        return "A summary."
    if messages[-1]["role"] == "tool":
        return ["Finished ", job]
    if len(request["tools"]) == 1:
        return Call("pay", {"name": f"{job}-clerk"})
    own = [Call(name, {"name": f"{job}-{name}"}) for name in ("order", "pay")]
    return [*own, Call("clerk", {"prompt": job})]


class Visitor:
    def __init__(self, tabs: list[Tab], effects: EffectServer, seed: int) -> None:
        self.tabs, self.effects, self.random = tabs, effects, random.Random(seed)
        self.jobs: list[str] = []
        self.done: Counter[str] = Counter()
        self.interrupted: set[str] = set()

    def attend(self, steps: float, *, keep_busy: bool) -> None:
        """Answer questions until the log has grown by `steps`, or there is nothing left to do."""
        tab = self.random.choice(self.tabs)
        first, last, moved = None, None, time.monotonic()
        while time.monotonic() < moved + PATIENCE_SECONDS:
            state = tab.page.evaluate("({ ...chat.state, items: null })")
            if not state["busy"]:
                if not keep_busy:
                    return
                self.jobs.append(f"job{len(self.jobs)}")
                tab.call("send", self.jobs[-1])
            position = state["head"]["position"] if state["head"] else 0
            first = position if first is None else first
            if position != last:
                last, moved = position, time.monotonic()
            if position >= first + steps:
                return
            for question in state["questions"]:
                tab.call("answer", question["question_id"], self.choice(question))
            for each in self.tabs:  # After several kills in a row, it asks before it goes on.
                each.page.evaluate("chat.state.error?.code === 'crashed' && chat.retry()")
            tab.page.wait_for_timeout(10)
        raise TimeoutError(f"The chat is stuck: {[each.state for each in self.tabs]}")

    def choice(self, question: dict) -> str:
        if question["kind"] == "approval":
            return "approve"
        self.interrupted.add(question["question_id"])
        return "done" if self.effects.counts[json.loads(question["arguments"])["name"]] else "retry"

    def disrupt(self) -> None:
        """Mostly in a tab that has Python. One time in four, that is still starting."""
        self.attend(self.random.choice([0, 2, 4, 8]), keep_busy=True)
        kind = self.random.choice(["reloads", "navigations", "worker kills"])
        tabs = self.random.sample(self.tabs, len(self.tabs))
        tabs[0].page.wait_for_timeout(self.random.uniform(0, 50))
        tab = next((each for each in tabs if each.workers), tabs[0])
        if not tab.page.evaluate("chat.state.busy"):
            return
        if kind == "reloads":
            tab.reload()
        elif kind == "navigations":
            tab.go("b.html" if tab.page.url.endswith("a.html") else "a.html")
        elif not tab.kill_worker():
            return
        self.done[kind] += 1


def stress(context: BrowserContext, folder: Path, rounds: int, seed: int) -> dict[str, int]:
    with EffectServer() as effects, ScriptedServer() as model:
        model.script(*[reply] * 100 * rounds)
        agent = AGENT.format(effects=effects.origin, model=model.url)
        with StaticHost(add_headless_pages(make_site(folder, agent, inject=False))) as host:
            visitor = Visitor([Tab(context, host.url), Tab(context, host.url)], effects, seed)
            while visitor.done.total() < rounds:
                visitor.disrupt()
            for tab in visitor.tabs:
                tab.reload()
            visitor.attend(float("inf"), keep_busy=False)
            visitor.tabs[0].reload()
            items = visitor.tabs[0].at_rest()["items"]
        texts = Counter(item.get("text") for item in items)
        jobs, counts = visitor.jobs, effects.counts
        return {
            **dict(sorted(visitor.done.items())),
            "prompts": len(jobs),
            "effects": counts.total(),
            "interrupted calls": len(visitor.interrupted),
            "effects repeated": sum(count > 1 for count in counts.values()),
            "effects missing": sum(not counts[f"{job}-{e}"] for job in jobs for e in EFFECTS),
            "prompts lost or doubled": sum(texts[job] != 1 for job in jobs),
            "answers lost or doubled": sum(texts[f"Finished {job}"] != 1 for job in jobs),
        }


def faults(figures: dict[str, int]) -> dict[str, int]:
    bad = ("repeated", "missing", "doubled")
    return {name: count for name, count in figures.items() if count and name.endswith(bad)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        playwright.chromium.launch(**launch_options()) as browser,
    ):
        context = browser.new_context()
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        figures = stress(context, Path(folder), args.rounds, args.seed)
    for name, count in figures.items():
        print(f"{name:<26}{count:>6}")
    return 1 if faults(figures) else 0


if __name__ == "__main__":
    sys.exit(main())

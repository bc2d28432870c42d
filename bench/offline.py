"""SmolLM2 360M (8 bits) as an `InBrowser` model, on Debian's python3.11-doc.

By default: its speed in Chromium with no GPU, on one thread and on two, for one question about the
tutorial. "Stop" is the longest of three tries while the model reads a prompt, and "Page" is
the longest that the page's own thread was held up during the answer.

`--answers` prints its answers to questions/local-model.jsonl, beside the expected ones, for a
reader to label. The search, the prompt and the file are the same, but llama.cpp's own server runs
the model, since WebAssembly would take twenty minutes.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.table import Table

from pagehand import Agent
from pagehand.models import InBrowser, _in_browser
from pagehand.tools import site_tools
from pagehand_native.chromium import launch_options
from pagehand_native.site import build_site
from tests.support import llama
from tests.support.indexed import index_site
from tests.support.local_model import ISOLATED, agent_with
from tests.support.static import StaticHost

DOCS = Path("/usr/share/doc/python3.11/html")
QUESTIONS = Path(__file__).with_name("questions") / "local-model.jsonl"
MEASURE = """async () => {
  const agent = await (await import("/pagehand/pagehand.js")).createAgent();
  const [model] = await agent.localModels();
  await model.download();
  const figures = { page: 0, ended: 0, stop: 0 };
  const generate = model.generate.bind(model);
  let generating, onChunk = (chunk) => {
    figures.load ??= performance.now() - began;
    figures.timings = chunk.timings ?? figures.timings;
  };
  model.generate = (request, { signal, emit }) =>
    (generating = generate(request, { signal, emit: (chunk) => (onChunk(chunk), emit(chunk)) }));

  let tick = performance.now();
  const ticker = setInterval(() => {
    figures.page = Math.max(figures.page, performance.now() - tick - 10);
    tick = performance.now();
  }, 10);
  let began;
  // The second finds the model loaded, as does a question that was typed in the widget.
  const questions = { word: "What is a list comprehension?", loaded: "How do I create a venv?" };
  for (const [name, question] of Object.entries(questions)) {
    began = performance.now();
    for await (const event of agent.run(question)) {
      if (event.type !== "text_delta") continue;
      if (event.kind === "local") figures[name] ??= performance.now() - began;
      figures.passages ??= performance.now() - began;
    }
  }
  clearInterval(ticker);

  // While it reads a prompt, which is when a step takes longest.
  for (const [question, delay] of [["lists", 0], ["classes", 150], ["exceptions", 300]]) {
    const stop = new AbortController();
    let chunks = 0, stopped;
    onChunk = () => ++chunks === 2 && setTimeout(() => {
      stopped = performance.now();
      stop.abort();
    }, delay);
    try {
      for await (const _ of agent.run(question, { signal: stop.signal }));
    } catch {}
    figures.ended = Math.max(figures.ended, performance.now() - stopped);
    await generating.catch(() => {});
    figures.stop = Math.max(figures.stop, performance.now() - stopped);
  }
  return figures;
}"""


def speed(folder: Path) -> Table:
    site = shutil.copytree(DOCS / "tutorial", folder / "site")
    (site / "blank.html").write_text("")
    (folder / "agent.py").write_text(agent_with(f"InBrowser({str(llama.gguf('360M'))!r})"))
    build_site(site, folder / "agent.py")
    table = Table("", "One thread", "Two threads")
    columns = []
    for headers in ({}, ISOLATED):
        with (
            StaticHost(site, headers=headers) as host,
            sync_playwright() as playwright,
            playwright.chromium.launch_persistent_context(
                folder / f"profile-{len(columns)}", **launch_options()
            ) as context,
        ):
            context.add_init_script(
                "Object.defineProperty(navigator, 'hardwareConcurrency', {value: 2})"
            )
            page = context.new_page()
            page.goto(host.url + "blank.html")
            columns.append(rows(page.evaluate(MEASURE)))
    for name in columns[0]:
        table.add_row(name, *(column[name] for column in columns))
    return table


def rows(figures: dict) -> dict[str, str]:
    timings = figures["timings"]
    return {
        "Tokens read / written": f"{timings['prompt_n']} / {timings['predicted_n']}",
        "Read a second": f"{timings['prompt_per_second']:.1f}",
        "Written a second": f"{timings['predicted_per_second']:.1f}",
        "Passages shown, s": f"{figures['passages'] / 1000:.2f}",
        "Model loaded, s": f"{figures['load'] / 1000:.1f}",
        "First word, s": f"{figures['word'] / 1000:.1f}",
        "First word once loaded, s": f"{figures['loaded'] / 1000:.1f}",
        "Stop: run ended, s": f"{figures['ended'] / 1000:.2f}",
        "Stop: engine idle, s": f"{figures['stop'] / 1000:.2f}",
        "Page, ms": f"{figures['page']:.0f}",
    }


async def answers(folder: Path, server: str) -> Table:
    async def engine(request):
        yield {}
        url = f"{server}/v1/chat/completions"
        async with (
            httpx.AsyncClient(timeout=600) as client,
            client.stream("POST", url, json=request["body"]) as reply,
        ):
            async for line in reply.aiter_lines():
                if line.startswith("data: {"):
                    yield json.loads(line.removeprefix("data: "))

    _in_browser.engine.set(engine)
    index_site(folder, source=DOCS)
    agent = Agent(name="bench", model=InBrowser(llama.gguf("360M")), tools=site_tools(folder))
    table = Table("", "Question", "Expected", "Answer", show_lines=True)
    for number, line in enumerate(QUESTIONS.read_text("utf-8").splitlines(), 1):
        row = json.loads(line)
        output = (await agent.run(row["question"])).output
        answer = output.partition(_in_browser.WRITTEN_BY.text)[2] or "(the passages alone)"
        table.add_row(str(number), row["question"], row["expected"], answer)
    return table


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if "--answers" in sys.argv:
            with llama.serve("360M") as address:
                result = asyncio.run(answers(Path(scratch), address))
        else:
            result = speed(Path(scratch))
    Console(markup=False).print(result)

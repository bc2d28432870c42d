"""`python_tools` in Chromium: from asking for a run until its result, for a bare import."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pagehand_native.chromium import launch_options
from tests.support.sites import make_site
from tests.support.static import StaticHost

AGENT = """
from pagehand import Agent
from pagehand.tools import python_tools
agent = Agent(tools=python_tools({}))
"""
MEASURE = """async (code) => {
  const { python } = await (await fetch("/pagehand/manifest.json")).json();
  const { run } = await import(`/pagehand/${python.script}`);
  const seconds = [];
  for (const pause of [0, 2000, 0]) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const began = performance.now();
    const { ok, text } = await run(python, code, new AbortController().signal);
    if (!ok) throw new Error(text);
    seconds.push(((performance.now() - began) / 1000).toFixed(2));
  }
  return [python.files.reduce((sum, { bytes }) => sum + bytes, 0), seconds];
}"""

if __name__ == "__main__":
    print("Packages, MB, and seconds: the first run, one 2 s later, and one straight after that")
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        for packages in ([], ["numpy"], ["sympy"]):
            with tempfile.TemporaryDirectory() as scratch:
                site = make_site(Path(scratch), AGENT.format(packages), inject=False)
                with StaticHost(site) as host, browser.new_page() as page:
                    page.goto(host.url)
                    size, seconds = page.evaluate(MEASURE, f"import {[*packages, 'json'][0]}")
            print(packages, f"{size / 1e6:.1f}", *seconds)

"""Pages that have the headless chat as `window.chat`, with no widget around it."""

import json

from playwright.sync_api import TimeoutError as PlaywrightTimeout

from scripts.cache import ROOT
from scripts.node import node_modules, run

_SCRIPT = """
import { getChat } from "./web/client/index.js";
import { isUnfinished, siteOf } from "./web/client/hint.js";
window.site = siteOf(window.siteName);
window.wasUnfinished = isUnfinished(site);
window.chat = getChat(site);
if (window.options) chat.configure(options);
"""


def add_headless_pages(site):
    """Write a.html and b.html into a built site."""
    entry = site / "pagehand" / "headless.js"
    entry.write_text(_SCRIPT.replace("./web/", f"{ROOT.as_posix()}/web/"))
    esbuild = node_modules() / ".bin" / "esbuild"
    options = ["--bundle", "--format=esm", "--allow-overwrite", "--log-level=warning"]
    run(esbuild, entry, *options, f"--outfile={entry}")
    for name in "ab":
        (site / f"{name}.html").write_text(
            f"<!doctype html><title>Page {name}</title>"
            '<script type="module" src="pagehand/headless.js"></script>'
        )
    return site


class Tab:
    """One browser tab. Tabs with the same `site_name` share their chats."""

    def __init__(self, context, url, site_name=None, script=""):
        self.page, self.url = context.new_page(), url
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.add_init_script(f"window.siteName = {json.dumps(site_name)}; {script}")
        self.go("a.html")

    def go(self, path):
        self.page.goto(self.url + path)
        self.until("state.loaded")

    def reload(self):
        self.page.reload()
        self.until("state.loaded")

    def call(self, method, *arguments):
        return self.page.evaluate("([method, args]) => chat[method](...args)", [method, arguments])

    @property
    def state(self):
        return self.page.evaluate("chat.state")

    def until(self, condition):
        """The state, once this JavaScript expression of `state` holds."""
        check = f"((state) => state && ({condition}) && state)(window.chat?.state)"
        try:
            return self.page.wait_for_function(check, polling=20).json_value()
        except PlaywrightTimeout:
            raise TimeoutError(f"Never {condition}. The chat is at {self.state}.") from None

    def at_rest(self):
        return self.until("!state.busy")

    def ask(self, text):
        """The transcript once the run is over."""
        self.call("send", text)
        return lines(self.at_rest())

    def question(self):
        return self.until("state.questions.length")["questions"][0]

    def wait_for(self, event):
        """For a threading.Event. Playwright must keep running, or a new worker stays paused."""
        for _ in range(4500):
            if event.is_set():
                return
            self.page.wait_for_timeout(20)
        raise TimeoutError(f"The event was never set. The chat is at {self.state}.")


def lines(state):
    """A transcript in short: texts, "tool:state" and "ending:cause"."""
    return [
        f"{item['name']}:{item['state']}"
        if item["kind"] == "tool"
        else item.get("text") or f"ending:{item.get('cause')}"
        for item in state["items"]
    ]

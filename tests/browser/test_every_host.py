"""One agent file in the browser, the terminal and the editor. And the browser's own agent."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pexpect
from playwright.sync_api import expect

from pagehand_native.chromium import launch_options
from tests.support.editor import open_editor
from tests.support.panel import Widget
from tests.support.relay_process import PAGEHAND
from tests.support.scripted_server import Call
from tests.support.sites import make_site

AGENT = '''
    from pagehand import Agent, tool
    from pagehand.models import OpenAIChat

    @tool
    def price(item: str) -> int:
        """What an item costs."""
        return len(item)

    @tool(approval=True)
    def order(item: str) -> str:
        """Order an item."""
        return f"Ordered a {{item}}"

    agent = Agent(model=OpenAIChat("m", "{url}"), instructions="Sell.", tools=[price, order])
'''
TURNS = {"What is a lamp?": "It costs 4.", "Order it": "On its way."}
LAMP = {"item": "lamp"}
SCRIPT = [Call("price", LAMP), "It costs 4.", Call("order", LAMP), "On its way."]


def test_the_same_conversation_in_each(page, serve, tmp_path, model_server):
    site = make_site(tmp_path, AGENT.format(url=model_server.url))

    def in_the_browser():
        widget = Widget(page).open(serve(site).url)
        for question, answer in TURNS.items():
            widget.send(question)
            if "Order" in question:
                widget.button("Approve").click()
            expect(widget.log).to_contain_text(answer)

    def in_the_terminal():
        for number, (question, answer) in enumerate(TURNS.items()):
            options = ["chat", "--store", "terminal.sqlite", "-p", question, *["--resume"] * number]
            with pexpect.spawn(PAGEHAND[0], PAGEHAND[1:] + options, 90, cwd=tmp_path) as terminal:
                if "Order" in question:
                    terminal.expect("Approve?")
                    terminal.sendline("yes")
                terminal.expect(answer)
                terminal.expect(pexpect.EOF)

    async def edit():
        async with open_editor(tmp_path) as editor:
            session = await editor.agent.new_session(cwd=str(tmp_path), mcp_servers=[])
            editor.choices = ["approve"]
            for question, answer in TURNS.items():
                await editor.ask(session.session_id, question)
                assert editor.text() == answer

    def in_the_editor():
        with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop.
            thread.submit(asyncio.run, edit()).result()

    seen = []
    for converse in (in_the_browser, in_the_terminal, in_the_editor):
        model_server.script(*SCRIPT)
        converse()
        last = model_server.requests[-1]
        told = [each["content"] for each in last["messages"] if each["role"] != "user"]
        seen.append((last["tools"], told))
    assert seen[0] == seen[1] == seen[2] and "Ordered a lamp" in seen[0][1]


def test_the_browsers_own_agent_gets_the_two_tools(playwright, search_site, serve):
    options = launch_options()
    options["args"].append("--enable-features=WebMCP")
    call = """async ([name, given]) => {
      const tool = (await document.modelContext.getTools()).find((each) => each.name === name);
      return document.modelContext.executeTool(tool, given);
    }"""
    with playwright.chromium.launch(**options) as browser:
        page = browser.new_page()
        page.goto((host := serve(search_site)).url, wait_until="networkidle")
        while (
            len(page.evaluate("document.modelContext.getTools().then(all => all.map(String))")) < 2
        ):
            page.wait_for_timeout(50)
        assert page.workers == [] and "/runtime/" not in str(host.requests)
        found = page.evaluate(call, ["search_site", {"query": "admin dashboard port"}])
        assert f"URL: {host.url}guide/admin.html#dashboard" in found
        assert "every night" in page.evaluate(call, ["read_page", {"url": "guide/admin.html"}])

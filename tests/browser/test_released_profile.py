"""A visitor's browser, as version 0.1 left it, comes back to the site built by this version.

The approval holds for one version of Python: after a Pyodide with a newer one, it is asked again.
"""

import json
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.released import released
from tests.support.effects import EffectServer
from tests.support.panel import Widget
from tests.support.scripted_server import ScriptedServer
from tests.support.sites import make_site
from tests.support.static import StaticHost

RESTORE = """async (profile) => {
    Object.assign(localStorage, profile.localStorage);
    Object.assign(sessionStorage, profile.sessionStorage);
    for (const { name, version, stores } of profile.databases) {
        const request = indexedDB.open(name, version);
        request.onupgradeneeded = () => {
            for (const [name, entries] of Object.entries(stores)) {
                const store = request.result.createObjectStore(name);
                for (const [key, value] of entries) store.put(value, key);
            }
        };
        await new Promise((done) => (request.onsuccess = done));
        request.result.close();
    }
}"""


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with ScriptedServer() as default, ScriptedServer() as chosen, EffectServer() as effects:
        agent = released("agent.py", default=default, chosen=chosen, effects=effects)
        with StaticHost(make_site(tmp_path_factory.mktemp("released"), agent)) as site:
            yield SimpleNamespace(site=site, default=default, chosen=chosen, effects=effects)


@pytest.fixture
def come_back(page, servers):
    """The old tab has the approval open. A new one gets the chat whose first prompt is waiting."""

    def come_back(*, in_old_tab):
        profile = json.loads(released("profile.json", **vars(servers)))
        page.goto(servers.site.url + "nothing")
        page.evaluate(RESTORE, profile if in_old_tab else profile | {"sessionStorage": {}})
        page.goto(servers.site.url)
        return Widget(page)

    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    servers.default.script()
    servers.chosen.script(reply, reply, reply)
    servers.effects.reset()
    yield come_back
    assert (errors, servers.default.requests) == ([], [])


def reply(request):
    return "The rent is paid." if request["messages"][-1]["role"] == "tool" else "Every night."


def shows(widget, *texts):
    """Each of them once, and in this order."""
    # One check that waits for it all, since a turn is drawn some frames after it is added.
    escaped = [re.escape(text) for text in texts]
    between = f"(?:(?!{'|'.join(escaped)}).)*"
    whole = re.compile(between.join(["^", *escaped, "$"]), re.DOTALL)
    expect(widget.log).to_have_text(whole, use_inner_text=True)


def test_an_open_approval_runs_its_tool_once_and_the_chosen_model_answers(come_back, servers):
    earlier = ("Hello from your model.", "Pay the rent", "I will pay it.")
    widget = come_back(in_old_tab=True)
    shows(widget, *earlier)
    expect(widget.button("Approve")).to_be_visible()
    assert servers.effects.counts == {}
    widget.button("Approve").click()
    shows(widget, *earlier, "The rent is paid.")
    assert servers.effects.counts == {"rent": 1}
    # The other chat's waiting prompt is answered meanwhile.
    (request,) = [
        each for each in servers.chosen.requests if "backups" not in str(each["messages"])
    ]
    sent = [m["content"].split("\n")[0] for m in request["messages"] if m["role"] != "system"]
    assert sent == ["Hello", *earlier, "done"]
    widget.page.reload()
    shows(widget, *earlier, "The rent is paid.")


def test_a_waiting_prompt_goes_to_the_chosen_model_with_no_click(come_back, servers):
    widget = come_back(in_old_tab=False)
    while not servers.chosen.requests + servers.default.requests:
        widget.page.wait_for_timeout(20)
    shows(widget.open(), "When are backups made?", "Every night.")
    (request,) = servers.chosen.requests
    assert "/guide/admin.html" in request["messages"][-1]["content"]


def test_search_results_and_a_stopped_answer_show_as_they_did(come_back, servers):
    widget = come_back(in_old_tab=True)
    widget.button("Past chats").click()
    widget.button("Which port").first.click()
    shows(widget, "Which port does the dashboard use?\n", "Search results", "owner's password.")
    link = widget.log.get_by_role("link", name="The admin dashboard").first
    expect(link).to_have_attribute("href", f"{servers.site.url}guide/admin.html#dashboard")
    widget.button("Past chats").click()
    widget.button("Tell a story").first.click()
    shows(widget, "Tell a story", "Once upon", "Stopped.")
    expect(widget.log).not_to_contain_text("Search results")

"""GitHub's and an MCP server's tools in the worker, where CORS applies and pages come and go."""

import pytest

from tests.support.github import GitHub, commit
from tests.support.mcp_server import ShopServer
from tests.support.scripted_server import Call
from tests.support.sites import make_site
from tests.support.static import StaticHost

ASK = """async () => {
  const { createAgent } = await import("/pagehand/pagehand.js");
  const agent = await createAgent();
  for await (const event of agent.run("Go."));
  agent.close();
}"""


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    commit(folder, {"docs/read me.md": "Lantern shares photographs.\n"})
    with GitHub({"acme/lantern": folder}) as github:
        yield github


@pytest.fixture(scope="module")
def shops():
    with ShopServer() as newest, ShopServer(older=True) as older:
        yield newest, older


@pytest.fixture(scope="module")
def site(tmp_path_factory, model_server, github, shops):
    source = f"""
        from pagehand import Agent
        from pagehand.models import OpenAIChat
        from pagehand.tools import github_tools, mcp_tools

        agent = Agent(
            model=OpenAIChat("m", base_url="{model_server.url}"),
            tools=[
                *github_tools("acme/lantern", **{github.urls}),
                *mcp_tools("{shops[0].url}", allow=["stock.count"], prefix="new_"),
                *mcp_tools("{shops[1].url}", allow=["order"], prefix="old_"),
            ],
        )
    """
    built = make_site(tmp_path_factory.mktemp("remote"), source, inject=False)
    assert not (github.api.paths or shops[0].received or shops[1].received)
    with StaticHost(built) as host:
        yield host


@pytest.fixture
def results(page, site, model_server):
    """Loads a page, which starts a new worker, and gives what the model reads of these calls."""

    def results(*calls):
        model_server.script(list(calls), "Done.")
        page.goto(site.url)
        page.evaluate(ASK)
        return [each["content"] for each in model_server.requests[-1]["messages"][-len(calls) :]]

    return results


def test_a_listing_is_paid_for_once_across_pages(results, github):
    read = Call("github_read", {"path": "docs/read me.md"})
    assert results(read)[0].endswith("1: Lantern shares photographs.")

    github.raw.close()
    found, unreachable = results(Call("github_find", {"query": "read"}), read)
    assert found == "docs/read me.md (28 bytes)"
    assert "needs the network" in unreachable
    assert len(github.api.paths) == 2


def test_both_mcp_revisions(results, shops):
    counted, ordered, invalid = results(
        Call("new_stock_count", {"item": "lamp", "city": "Zürich"}),
        Call("old_order", {"item": "lamp"}),
        Call("old_order", {"item": "lamp", "quantity": 0}),
    )
    assert (counted, ordered) == ("7 of lamp in Zürich", "Ordered.")
    assert invalid.startswith("Invalid arguments")
    assert "initialize" not in shops[0].methods
    assert shops[1].methods[0] == "initialize"  # The preflight turned the newest revision away.
    assert shops[1].effects == ["1 lamp"]

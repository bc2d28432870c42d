import asyncio
import random
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from pagehand import Agent
from pagehand.testing import call
from pagehand.tools import github_tools
from pagehand.tools._files import MAX_FILE_BYTES, line_range, listed
from pagehand.tools._github import _repository
from tests.support.calls import result_of, results_of
from tests.support.github import GitHub, commit, git

ODD_NAME = "docs/50% of a #1 café?.md"
FILES = {
    "README.md": "# Lantern\nShares photographs.\n",
    ODD_NAME: "odd\n",
    "docs/windows.txt": b"\xef\xbb\xbfone\r\ntwo\x0cstill two\r\ncaf\xe9",
    "src/app/[id].js": "route\n",
    "src/app/main.py": "".join(f"line {n}\n" for n in range(1, 3001)),
    "empty": "",
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0",
    "largest.txt": b"x" * MAX_FILE_BYTES,
    "too-large.txt": b"x" * (MAX_FILE_BYTES + 1),
    "model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
}


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    lantern, other = tmp_path_factory.mktemp("lantern"), tmp_path_factory.mktemp("other")
    elsewhere = commit(other, {"README.md": "The other one.\n"})
    commit(lantern, {"README.md": "An old release.\n"})
    git(lantern, "branch", "release/1.0")
    (lantern / "link").symlink_to("README.md")
    git(lantern, "update-index", "--add", "--cacheinfo", f"160000,{elsewhere},vendor")
    commit(lantern, FILES)
    return {"acme/lantern": lantern, "acme/other": other}


@pytest.fixture
def github(repositories):
    with GitHub(dict(repositories)) as github:
        yield github


@pytest.fixture
def tools(github):
    return github_tools("acme/lantern", **github.urls)


def read(path, **arguments):
    return call("github_read", path=path, **arguments)


async def test_calls_made_together_share_one_listing(github, tools):
    top, folder, found, file = await results_of(
        tools,
        call("github_list"),
        call("github_list", path="./src/app/"),
        call("github_find", query="APP main"),
        read("/README.md"),
    )
    assert {"README.md (30 bytes)", "src/", "link (link)", "vendor (submodule)"} <= set(
        top.text.splitlines()
    )
    assert folder.text == "src/app/[id].js (6 bytes)\nsrc/app/main.py (28,893 bytes)"
    assert found.text == "src/app/main.py (28,893 bytes)"
    assert file.text.endswith("Lines 1 to 2 of 2:\n1: # Lantern\n2: Shares photographs.")
    assert [path.split("/")[4] for path in github.api.paths] == ["commits", "git"]


async def test_a_range_is_cited_by_commit_and_lines(repositories, tools):
    result = await result_of(tools, read("src/app/main.py", start_line=10, end_line=11))
    sha = git(repositories["acme/lantern"], "rev-parse", "HEAD").decode().strip()
    url = f"https://github.com/acme/lantern/blob/{sha}/src/app/main.py?plain=1#L10-L11"
    assert result.text == f"URL: {url}\nLines 10 to 11 of 3000:\n10: line 10\n11: line 11"
    assert [(each.url, each.excerpt) for each in result.sources] == [(url, "line 10\nline 11")]


async def test_a_long_file_is_cited_only_as_far_as_it_was_shown(tools):
    result = await result_of(tools, read("src/app/main.py"))
    last = int(result.sources[0].url.rpartition("-L")[2])
    assert last < 3000
    assert re.findall(r"(?m)^(\d+): line \1$", result.text) == [str(n + 1) for n in range(last)]


@pytest.mark.parametrize(
    ("query", "paths"),
    [
        ("*.md", ["README.md", ODD_NAME]),
        ("src/**/*.py", ["src/app/main.py"]),
        ("**/readme.*", ["README.md"]),
        ("[id].*", ["src/app/[id].js"]),
        ("missing", ["Nothing found."]),
    ],
)
async def test_find(tools, query, paths):
    result = await result_of(tools, call("github_find", query=query))
    assert [line.partition(" (")[0] for line in result.text.splitlines()] == paths


@pytest.mark.parametrize(
    ("request_", "outcome", "said", "downloads"),
    [
        (read(ODD_NAME), "ok", "1: odd", 1),
        (read("docs/windows.txt"), "ok", "1: one\n2: two\x0cstill two\n3: caf\\xe9", 1),
        (read("empty"), "ok", "The file is empty.", 1),
        (read("largest.txt"), "ok", "x [the line is cut here]", 1),
        (read("too-large.txt"), "failed", "too large to read: 2,000,001 bytes", 0),
        (read("logo.png"), "failed", "binary", 1),
        (read("model.bin"), "failed", "Git LFS", 1),
        (read("link"), "retry", "symbolic link to README.md", 1),
        (read("vendor/README.md"), "failed", "submodule", 0),
        (read("src"), "retry", "folder", 0),
        (read("README.md", start_line=3), "retry", "lines 1 to 2", 1),
        (read("README.md", start_line=2, end_line=1), "retry", "lines 1 to 2", 1),
        (read("README.md", start_line=0), "invalid_arguments", "start_line", 0),
        (call("github_list", path="README.md"), "retry", "not a folder", 0),
    ],
)
async def test_each_kind_of_file_gets_a_clear_result(
    github, tools, request_, outcome, said, downloads
):
    result = await result_of(tools, request_)
    assert (result.outcome, len(github.raw.paths)) == (outcome, downloads)
    assert said in result.text


async def test_no_other_repository_can_be_reached(github, tools):
    paths = [
        "../../other/HEAD/README.md",
        "src/../../../other/HEAD/README.md",
        "%2e%2e/%2e%2e/other/HEAD/README.md",
        "..%2f..%2fother%2fHEAD%2fREADME.md",
        "..\\..\\other\\HEAD\\README.md",
        "README.md?x=/../",
        f"{github.raw.origin}/acme/other/HEAD/README.md",
    ]
    *refused, named = await results_of(
        tools, *map(read, paths), read("README.md", repo="acme/other")
    )
    assert [each.outcome for each in refused] == ["retry"] * len(paths)
    assert named.outcome == "invalid_arguments"
    assert github.raw.paths == []
    assert all(path.startswith("/repos/acme/lantern/") for path in github.api.paths)


async def test_several_repositories_refs_and_old_names(github):
    github.renamed["acme/former"] = "acme/other"
    names = ["acme/lantern@release/1.0", "acme/former"]
    tools = github_tools(*names, **github.urls)
    assert (await tools[2].describe()).parameters["properties"]["repo"]["enum"] == names
    old, other = await results_of(tools, read("README.md"), read("README.md", repo=names[1]))
    assert old.text.endswith("An old release.")
    assert other.text.endswith("The other one.")


async def test_one_repository_needs_no_argument_and_implies_its_origins():
    agent = Agent(tools=github_tools("acme/lantern"))
    for spec in (await agent.request([])).tools:
        assert "acme/lantern" in spec.description
        assert "repo" not in spec.parameters["properties"]
    assert all(each.repeatable for each in agent.tools)
    assert agent.reachable_origins() == [
        "https://api.github.com",
        "https://raw.githubusercontent.com",
    ]


@pytest.mark.parametrize(
    "name", ["lantern", "https://github.com/a/b", "a/..", "a/b/c", "a/b@..", "a/b@", ["a/b"]]
)
def test_a_wrong_name_says_how_to_write_one(name):
    with pytest.raises(ValueError, match="owner/repo"):
        github_tools(name)


async def test_a_truncated_tree_is_walked(github, tools):
    github.most_entries = 2
    file, folder, found = await results_of(
        tools,
        read("src/app/[id].js"),
        call("github_list", path="docs"),
        call("github_find", query="x"),
    )
    assert file.text.endswith("1: route")
    assert len(folder.text.splitlines()) == 2
    assert "too large to search whole" in found.text
    assert len(github.api.paths) == len(set(github.api.paths))


async def test_exhaustion_says_when_to_return_and_does_not_stop_reading(github, tools, monkeypatch):
    github.remaining = 0
    result = await result_of(tools, read("README.md"))
    assert re.search(r"rate limit .* used up. Try again in (29|30) minutes", result.text)

    github.remaining = 2
    assert (await result_of(tools, read("README.md"))).outcome == "ok"
    monkeypatch.setattr(_repository, "FRESH_SECONDS", 0)
    assert (await result_of(tools, read("README.md"))).outcome == "ok"

    github.raw_failure = (429, {"Retry-After": "120"})
    assert "Try again in 2 minutes" in (await result_of(tools, read("README.md"))).text


async def test_a_stale_listing_is_fetched_again_only_after_a_push(github, tmp_path, monkeypatch):
    commit(tmp_path, {"old": "1"})
    github.repositories["acme/busy"] = tmp_path
    tools = github_tools("acme/busy", **github.urls)
    monkeypatch.setattr(_repository, "FRESH_SECONDS", 0)
    await results_of(tools, call("github_list"), call("github_find", query="old"))
    assert sum("/trees/" in path for path in github.api.paths) == 1
    commit(tmp_path, {"new": "2"})
    assert (await result_of(tools, read("new"))).text.endswith("1: 2")


async def test_a_missing_repository_and_a_missing_network(github, tools):
    missing = await result_of(github_tools("acme/gone", **github.urls), call("github_list"))
    assert "private, empty or misspelt" in missing.text
    github.api.close()
    offline = await result_of(tools, call("github_list"))
    assert (offline.outcome, "needs the network" in offline.text) == ("failed", True)


@pytest.mark.parametrize(
    ("size", "said"), [(10, "could not be understood"), (40_000_001, "than 40,000,000 bytes")]
)
async def test_a_listing_that_is_garbled_or_too_large(serve, tmp_path, size, said):
    host, sha = serve(tmp_path), "a" * 40
    host.overrides = {"repos/a/b/commits/HEAD": sha, f"repos/a/b/git/trees/{sha}": " " * size}
    tools = github_tools("a/b", api_url=host.url, raw_url=host.url)
    assert said in (await result_of(tools, call("github_list"))).text


def test_the_tools_outlive_an_event_loop(tools, monkeypatch):
    monkeypatch.setattr(_repository, "FRESH_SECONDS", 0)
    for _ in range(2):
        results = asyncio.run(results_of(tools, read("README.md"), read("empty")))
        assert [each.outcome for each in results] == ["ok", "ok"]


@pytest.mark.parametrize("seed", range(10))
def test_pieces_add_up_to_the_whole(seed):
    draw = random.Random(seed)
    lines = [draw.choice("aé\u2028\x0c") * draw.randrange(3000) for _ in range(40)]
    content = "".join(line + draw.choice(["\n", "\r\n"]) for line in lines).encode()
    seen = []
    while len(seen) < len(lines):
        seen += line_range("file", content, len(seen) + 1, None).lines
    assert seen == lines

    seen, more = [], [None, 1]
    while more:
        text = listed(lines, int(more[1]))
        more = re.search(r"start=(\d+)\.\]$", text)
        seen += text.split("\n")[: -1 if more else None]
    assert seen == lines


@pytest.fixture
def issue_tools(github):
    github.issues = {
        ("acme/lantern", 7): ["KeyError: 'port'", "At start.\nA maintainer wrote:", *"abcdefghi"],
        ("acme/lantern", 8): ("acme/other", 1),
        ("acme/other", 1): ["KeyError in another", "A secret."],
    }
    return github_tools("acme/lantern", issues=True, **github.urls)


async def test_an_issue_is_found_by_an_error_and_read_in_parts(issue_tools, tools):
    found = await result_of(issue_tools, call("github_search_issues", query="KeyError: 'port'"))
    assert [each.url for each in found.sources] == ["https://github.com/acme/lantern/issues/7"]
    first, second = await results_of(
        issue_tools, *(call("github_read_issue", number=7, part=part) for part in (1, 2))
    )
    assert "Part 1 of 2" in first.text and "> A maintainer wrote:" in first.text
    assert second.text.endswith("Part 2 of 2.\n\nA maintainer wrote:\n> i")
    assert not [each for each in tools if "issue" in each.name]


async def test_no_query_and_no_transfer_reaches_another_repository(issue_tools, github):
    rng = random.Random(0)
    pieces = ["repo:acme/other", "org:acme", '"', " ", " OR ", "-", "\\", "&q=", "(", "x" * 99]
    for _ in range(25):
        query = "KeyError " + "".join(rng.choices(pieces, k=9))
        result = await result_of(issue_tools, call("github_search_issues", query=query))
        assert result.outcome == "ok" and "another" not in result.text
        [sent] = parse_qs(urlsplit(github.api.paths[-1]).query)["q"]
        assert re.fullmatch(r'repo:acme/lantern is:issue( "[\w.-]+")+', sent)
    moved = await result_of(issue_tools, call("github_read_issue", number=8))
    assert moved.outcome == "failed" and "moved to another repository" in moved.text

"""Search beside Pagefind: what it finds, what a query fetches, and what indexing takes.

The sites are Debian's packages of docs, two of ../shared/sites and one of two pages. Ranking and
the bars for weak matches were fitted to the tuning sites, and only then were the others searched.

Pagefind has its default settings and gets each question as typed. Bytes are compressed ones, for
a visitor with an empty cache who is shown ten results. The first run embeds for some minutes.
"""

import asyncio
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from pagehand._search import Site
from pagehand_native.chromium import launch_options
from pagehand_native.index import open_site
from pagehand_native.index.evaluation import Finding, ask, read_questions, totals
from scripts.cache import ROOT
from tests.support import faithful
from tests.support.indexed import index_site
from tests.support.python_worker import Python, write_runtime
from tests.support.shared import SHARED
from tests.support.static import StaticHost

OURS = ROOT / "bench" / "questions"
OFF_TOPIC = OURS / "python-off-topic.jsonl"
DOC = Path("/usr/share/doc")


class Tested(NamedTuple):
    """`source` is a folder, or the name of one of `faithful.SITES`."""

    source: Path | str
    questions: list[Path]
    is_held_out: bool = False


SITES = {
    "Flask": Tested(DOC / "python-flask-doc/html", [OURS / "flask.jsonl"], True),
    "Apache": Tested(DOC / "apache2-doc/manual", [OURS / "apache.jsonl"], True),
    "Python": Tested(DOC / "python3.11/html", [SHARED / "questions/python.jsonl", OFF_TOPIC]),
    "PostgreSQL": Tested(DOC / "postgresql-doc-15/html", [OURS / "postgresql.jsonl"]),
    "Git": Tested(DOC / "git-doc", [OURS / "git.jsonl"]),
    "Django": Tested(DOC / "python-django-doc/html", [OURS / "django.jsonl"]),
    "SQLite": Tested(DOC / "sqlite3", [OURS / "sqlite.jsonl"]),
    "VitePress": Tested("VitePress", [OURS / "vitepress.jsonl"]),
    "HTTPX": Tested("Material", [OURS / "httpx.jsonl"]),
    "Two pages": Tested(ROOT / "bench/sites/bakery", [OURS / "bakery.jsonl", OFF_TOPIC]),
}
PACKAGES = """python-flask-doc apache2-doc python3.11-doc postgresql-doc-15 git-doc
    python-django-doc sqlite3-doc"""
INDEX = """import json, sys
from pathlib import Path
from pagehand_native.index import build_index
source, out = map(Path, sys.argv[1:])
(out / "manifest.json").write_text(json.dumps({"index": build_index(source, out).name}))"""
PAGEFIND_SEARCH = """async (question) => {
    const { results } = await (await import("/pagefind/pagefind.js")).search(question);
    const shown = await Promise.all(results.slice(0, 10).map((result) => result.data()));
    return shown.map(({ url }) => url.slice(1).replace(/(^|\\/)$/, "$1index.html"));
}"""
TIME_QUERIES = """
import json, time
from pagehand._search import Site
from pagehand.tools._site import RESULTS_SHOWN
site = Site({files!r})
await site.search("first")
times = []
for question in {questions!r}:
    began = time.perf_counter()
    await site.search(question, RESULTS_SHOWN)
    times.append(1000 * (time.perf_counter() - began))
json.dumps(times)"""


def row(*cells):
    print(f"{cells[0]:<36}" + "".join(f"{cell:>14}" for cell in cells[1:]), flush=True)


def measured(*arguments):
    """Seconds, CPU seconds and peak megabytes of a Python process."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *arguments], **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def index_with_pagehand(source, folder):
    (folder / "pagehand").mkdir(parents=True)
    return measured("-c", INDEX, source, folder / "pagehand")


def index_with_pagefind(source, folder):
    """It would take Apache's links to English pages for translations, so it gets only `en/`."""
    glob = "en/**/*.html" if source == SITES["Apache"].source else "**/*.html"
    (folder / "index.html").write_text('<!doctype html><html lang="en">')
    return measured(
        "-m", "pagefind", "--site", source, "--glob", glob, "--output-path", folder / "pagefind"
    )


def questions_of(name):
    return [question for file in SITES[name].questions for question in read_questions(file)]


def real_questions(name):
    return [each.question for each in questions_of(name) if each.pages]


def report(label, findings):
    counts = totals(findings)
    row(
        label,
        *(f"{counts[name] / counts['questions']:.2f}" for name in ("first", "top_three")),
        f"{counts['nothing_found']}+{counts['weak']} of {counts['questions']}",
        f"{counts['off_topic_nothing_found']}+{counts['off_topic_weak']} of {counts['off_topic']}",
    )


def by_pagehand(questions, folder):
    site = open_site(folder)
    with asyncio.Runner() as runner:
        return [runner.run(ask(site, question)) for question in questions]


def in_chromium(work):
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        return work(browser)


def by_pagefind(questions, folder):
    def work(browser):
        page = browser.new_page()
        page.goto(host.url)
        return [
            Finding(q.question, q.pages, page.evaluate(PAGEFIND_SEARCH, q.question))
            for q in questions
        ]

    with StaticHost(folder) as host:
        return in_chromium(work)


def kilobytes_per_query(folder, questions, search):
    """Text files count as a host would gzip them."""
    sizes = []
    with StaticHost(folder) as host:
        for question in questions:
            host.requests.clear()
            search(host.url, question)
            files = [folder / path[1:] for path in host.requests if path.startswith("/page")]
            data = [file.read_bytes() for file in files if file.is_file()]
            sizes.append(sum(min(len(each), len(gzip.compress(each))) for each in data) / 1000)
    return sizes


def first_pagehand_query(url, question):
    asyncio.run(Site(f"{url}pagehand/").search(question))


def pagefind_kilobytes(folder, questions):
    def work(browser):
        def first_query(url, question):
            with browser.new_page() as page:
                page.goto(url)
                page.evaluate(PAGEFIND_SEARCH, question)

        return kilobytes_per_query(folder, questions, first_query)

    return in_chromium(work)


def later_query_times(folder, questions):
    """New questions as the agent's tool asks them, with what they fetch over loopback."""
    manifest = write_runtime(folder)
    with StaticHost(folder) as host:
        code = TIME_QUERIES.format(files=f"{host.url}pagehand/", questions=questions)
        return json.loads(in_chromium(lambda b: Python(b.new_page(), host.url, manifest)(code)))


def ten_copies(source, folder):
    for copy in range(10):
        for file in source.rglob("*.html"):
            link = folder / f"copy{copy}" / file.relative_to(source)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    return folder


def spread(label, values):
    ninth = statistics.quantiles(values, n=10)[-1]
    row(label, *(f"{value:.0f}" for value in (statistics.median(values), ninth, max(values))))


def report_quality(scratch):
    row("", "right first", "in three", "real: none+weak", "off topic")
    sums = defaultdict(list)
    for name, (source, _, is_held_out) in SITES.items():
        source = faithful.source_of(source, scratch) if isinstance(source, str) else source
        words = index_site(scratch / name, source=source)
        default = index_site(scratch / f"{name} by meaning", source=source, semantic=True)
        found = {
            "default": by_pagehand(questions_of(name), default),
            "--no-semantic": by_pagehand(questions_of(name), words),
        }
        if is_held_out:
            index_with_pagefind(source, words)
            found["Pagefind"] = by_pagefind(questions_of(name), words)
        for engine, findings in found.items():
            report(f"{name}: {engine}", findings)
            sums[f"{'Held out' if is_held_out else 'Tuning'}: {engine}"] += findings
    translated = read_questions(OURS / "vitepress-translated.jsonl")
    sums["VitePress in three languages"] = by_pagehand(translated, scratch / "VitePress")
    for label, findings in sums.items():
        report(label, findings)


def main(scratch):
    sources = [each.source for each in SITES.values() if isinstance(each.source, Path)]
    if missing := [source for source in sources if not source.is_dir()]:
        sys.exit(f"{missing[0]} is missing. Install {' '.join(PACKAGES.split())}.")
    # First, while this process is small: a child's peak memory starts at its parent's.
    source, costs = SITES["Python"].source, defaultdict(list)
    for turn in range(5):
        costs["Pagehand"].append(index_with_pagehand(source, scratch / f"turn {turn}"))
        costs["Pagefind"].append(index_with_pagefind(source, scratch / f"turn {turn}"))
    large = ten_copies(source, scratch / "large")
    costs["Pagehand, on ten copies"].append(index_with_pagehand(large, large))
    row("Indexing the Python docs by words", "seconds", "CPU seconds", "peak MB")
    for label, turns in costs.items():
        row(label, *(f"{statistics.median(each):.1f}" for each in zip(*turns, strict=True)))
    print()
    report_quality(scratch)

    python, questions = scratch / "turn 0", real_questions("Python")
    print()
    row("Python questions", "median", "9 in 10 under", "most")
    spread("First query, kB", kilobytes_per_query(python, questions, first_pagehand_query))
    spread("  on ten copies", kilobytes_per_query(large, questions, first_pagehand_query))
    spread("  Pagefind, every third question", pagefind_kilobytes(python, questions[::3]))
    spread("Later query in the worker, ms", later_query_times(python, questions))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

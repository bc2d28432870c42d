"""Search beside Pagefind: what it finds, what a query fetches, and what indexing takes.

The sites are Debian's python3.11-doc, postgresql-doc-15 and git-doc. The ranking was tuned on the
first two. The third was held out, and then prompted one bug fix and more filler words. The bar for
"nothing found" was set with all of these questions in view.

Pagefind has its default settings and gets each question as typed. Bytes are compressed ones, for a
visitor with an empty cache who is shown ten results.

`--semantic` measures only search by meaning. Its first run embeds the sites, which takes minutes.
"""

import asyncio
import gzip
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from pagehand._search import Site
from pagehand_native.chromium import launch_options
from pagehand_native.index import open_site
from pagehand_native.index.evaluation import Finding, ask, read_questions, totals
from scripts.cache import ROOT
from tests.support.indexed import index_site
from tests.support.python_worker import Python, write_runtime
from tests.support.static import StaticHost

SHARED = ROOT.parent / "shared" / "questions"
OURS = ROOT / "bench" / "questions"
DOC = Path("/usr/share/doc")
SITES = {
    "Python": (DOC / "python3.11/html", [SHARED / "python.jsonl", OURS / "python-off-topic.jsonl"]),
    "PostgreSQL": (DOC / "postgresql-doc-15/html", [OURS / "postgresql.jsonl"]),
    "Git": (DOC / "git-doc", [OURS / "git.jsonl"]),
    "Two pages": (
        ROOT / "bench/sites/bakery",
        [OURS / "bakery.jsonl", OURS / "python-off-topic.jsonl"],
    ),
}
INDEX = """import json, sys
from pathlib import Path
from pagehand_native.index import build_index
source, out = map(Path, sys.argv[1:])
(out / "manifest.json").write_text(json.dumps({"index": build_index(source, out).index}))"""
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
    print(f"{cells[0]:<42}" + "".join(f"{cell:>16}" for cell in cells[1:]), flush=True)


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
    (folder / "index.html").write_text("<!doctype html>")
    return measured("-m", "pagefind", "--site", source, "--output-path", folder / "pagefind")


def questions_of(name):
    return [question for file in SITES[name][1] for question in read_questions(file)]


def real_questions(name):
    return [each.question for each in questions_of(name) if each.pages]


def report(label, findings):
    counts = totals(findings)
    row(
        label,
        f"{counts['first'] / counts['questions']:.2f}",
        f"{counts['top_five'] / counts['questions']:.2f}",
        f"{counts['nothing_found']} of {counts['questions']}",
        f"{counts['off_topic_nothing_found']} of {counts['off_topic']}",
    )


def report_pagehand(label, name, folder):
    site = open_site(folder)
    with asyncio.Runner() as runner:
        report(label, [runner.run(ask(site, question)) for question in questions_of(name)])


def report_other(label, name, search):
    report(label, [Finding(q.question, q.pages, search(q.question)) for q in questions_of(name)])


def in_chromium(work):
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        return work(browser)


def report_pagefind(name, folder):
    def work(browser):
        page = browser.new_page()
        page.goto(host.url)
        report_other(f"{name}: Pagefind", name, lambda q: page.evaluate(PAGEFIND_SEARCH, q))

    with StaticHost(folder) as host:
        in_chromium(work)


def report_bm25(name):
    baseline = runpy.run_path(SHARED / "baseline.py")
    pages = baseline["load"](SITES[name][0])
    rows = [(path, page.title, *each) for path, page in pages.items() for each in page.sections]
    report_other(f"{name}: BM25 by section", name, baseline["engine"](rows, baseline["WEIGHTS"]))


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


def main(scratch):
    if missing := [str(source) for source, _ in SITES.values() if not source.is_dir()]:
        sys.exit(f"{missing[0]} is missing. Install python3.11-doc postgresql-doc-15 git-doc.")
    row("", "right first", "in top five", "real: nothing", "off: nothing")
    if "--semantic" in sys.argv:
        for name, (source, _) in SITES.items():
            folder = index_site(scratch / name, source=source, semantic=True)
            report_pagehand(f"{name}: Pagehand --semantic", name, folder)
        return

    costs = {}  # First, while this process is small: a child's peak memory starts at its parent's.
    for name, (source, _) in SITES.items():
        costs[f"{name}: Pagehand"] = index_with_pagehand(source, scratch / name)
        costs[f"{name}: Pagefind"] = index_with_pagefind(source, scratch / name)
    large = ten_copies(SITES["Python"][0], scratch / "large")
    costs["Python, ten copies: Pagehand"] = index_with_pagehand(large, large)
    for name in SITES:
        report_pagehand(f"{name}: Pagehand", name, scratch / name)
        report_pagefind(name, scratch / name)
        report_bm25(name)
    print()
    row("Indexing", "seconds", "CPU seconds", "peak MB")
    for label, cost in costs.items():
        row(label, *(f"{value:.1f}" for value in cost))

    python, questions = scratch / "Python", real_questions("Python")
    print()
    row("Python questions", "median", "9 in 10 under", "most")
    spread("First query, kB", kilobytes_per_query(python, questions, first_pagehand_query))
    spread("  on ten copies", kilobytes_per_query(large, questions, first_pagehand_query))
    spread("  Pagefind, every third question", pagefind_kilobytes(python, questions[::3]))
    spread("Later query in the worker, ms", later_query_times(python, questions))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

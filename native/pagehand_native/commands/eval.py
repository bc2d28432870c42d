"""Measure a built site's search with a file of questions."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ..errors import UserError

_ROWS = (
    ("Right page first", "first", "questions"),
    ("Among the three results shown", "top_three", "questions"),
    ("Right page in the top five", "top_five", "questions"),
    ("Nothing found, wrongly", "nothing_found", "questions"),
    ("Marked as weak", "weak", "questions"),
    ("Nothing found, when off topic", "off_topic_nothing_found", "off_topic"),
    ("Marked as weak, when off topic", "off_topic_weak", "off_topic"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("site", type=Path, help="a folder that `pagehand build` was run on")
    parser.add_argument(
        "questions",
        type=Path,
        help='lines of {"question": "...", "pages": ["a.html"]}; no pages means off topic',
    )
    parser.add_argument("--json", action="store_true", help="print the totals and every finding")


def run(args: argparse.Namespace) -> int:
    import asyncio

    from pagehand.indexing import SearchError

    from ..index import open_site
    from ..index.evaluation import ask, read_questions, totals

    questions = read_questions(args.questions)
    site = open_site(args.site)
    try:
        with asyncio.Runner() as runner:
            findings = [runner.run(ask(site, question)) for question in questions]
    except SearchError as error:
        raise UserError(str(error)) from error

    counts = totals(findings)
    if args.json:
        listed = [{**asdict(finding), "rank": finding.rank} for finding in findings]
        print(json.dumps({**counts, "findings": listed}))
        return 0
    for finding in findings:
        if not finding.is_good:
            print(f"Missed {finding.question!r}")
            print(f"  wanted: {', '.join(finding.wanted) or 'nothing'}")
            print(f"  found:  {', '.join(finding.found[:5]) or 'nothing'}\n")
    for label, name, among in _ROWS:
        if total := counts[among]:
            print(f"{label:<31}{counts[name]:>4} of {total:<4}{counts[name] / total:>5.0%}")
    return 0

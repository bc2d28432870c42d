"""What the linters cannot hold of the source's names and boundaries."""

import re
from collections import Counter
from typing import get_args

import pagehand
from pagehand import events
from scripts.cache import ROOT


def test_no_two_classes_share_a_name():
    folders = [ROOT / name for name in ("core", "native", "web", "runtime")]
    files = [
        file for folder in folders for kind in ("py", "js") for file in folder.rglob(f"*.{kind}")
    ]
    defined = re.compile(r"(?m)^(?:export )?class ([A-Z]\w*)")
    names = Counter(name for file in files for name in defined.findall(file.read_text("utf-8")))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_every_event_is_exported():
    entry, delta = get_args(events.RunEvent)
    kinds = [*get_args(get_args(entry)[0]), delta, pagehand.Result]
    assert {kind.__name__ for kind in kinds} == set(events.__all__) - {"RunEvent"}

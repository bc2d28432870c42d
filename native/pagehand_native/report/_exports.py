"""The questions for a spreadsheet, and for `pagehand eval`."""

import csv
import io
import json
import re
import time
from collections import Counter
from collections.abc import Sequence

from pagehand_native.relay._questions import KeptQuestion

from ._topics import Topic

_MOST_EXPORTED = 200
_COLUMNS = ("question", "answer", "page", "sources", "answered", "tokens", "rating", "comment")
# Where a spreadsheet could start a cell: also after what other locales divide columns by.
_FORMULA = re.compile(r"""((?:\A|[;\t\r\n])["\s]{0,40}+)(?=[-=+@＝＋－＠\s])""")


def as_csv(questions: Sequence[KeptQuestion]) -> str:
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(["time", *_COLUMNS])
    for each in questions:
        values = vars(each) | {"sources": " ".join(each.sources)}
        cells = ("" if values[name] is None else str(values[name]) for name in _COLUMNS)
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(each.time))
        writer.writerow([when, *(_FORMULA.sub(r"\1'", cell) for cell in cells)])
    return text.getvalue()


def as_questions(topics: Sequence[Topic]) -> str:
    """With the pages that were cited. A gap is left out: `eval` would want it to stay a gap."""
    lines = []
    for topic in topics:
        good = [each for each in topic if each.answered and each.rating != "down"]
        cited = Counter(url.partition("#")[0] for each in good for url in each.sources[:1])
        pages = [page for page, _ in cited.most_common(3) if "://" not in page]
        if pages:
            lines.append(json.dumps({"question": topic[0].question, "pages": pages}) + "\n")
    return "".join(lines[:_MOST_EXPORTED])

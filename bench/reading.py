"""How faithfully pages are read: `read_page` against Chromium, on every page of six real sites.

Name some of them to check only those. Also asks the Python FAQ its own "How" headings.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from pagehand_native.chromium import launch_options
from tests.support import faithful
from tests.support.indexed import index_site


def main(scratch, names):
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        for name in names:
            source = faithful.source_of(name, scratch)
            if source is None:
                sys.exit(f"The {name} site is missing: see tests/support/faithful.py.")
            built = index_site(scratch / name, source=source)
            found = faithful.compare_site(browser, name, source, built)
            for each in (each for each in found if not each.is_faithful):
                lost = each.lost_words.most_common(8)
                faults = lost, each.lost_headings[:8], each.navigation[:8]
                print(f"  {each.path} {each.kept:.3f}", *faults)
            total = sum(each.word_count for each in found)
            kept = sum(each.kept * each.word_count for each in found) / total
            print(
                f"{name}: {sum(each.is_faithful for each in found)} of {len(found)} pages faithful;"
                f" words kept {kept:.2%}, on the worst page {min(e.kept for e in found):.2%}",
                flush=True,
            )
            if name == "Python":
                with ThreadPoolExecutor(1) as pool:
                    ranks = pool.submit(faithful.faq_ranks, source, built).result()
                print(f"  FAQ: {sum(r <= 3 for r in ranks.values())} of {len(ranks)} in the top 3")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:] or list(faithful.SITES))

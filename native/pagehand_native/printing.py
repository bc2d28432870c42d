"""Printing text that came from a page, a visitor or a model."""

import re


def print_text(text: str) -> None:
    """Without control characters."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), flush=True)

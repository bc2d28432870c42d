"""Printing a page's text."""

import re
import sys


def print_text(text: str) -> None:
    """Without control characters, or any that the output's encoding lacks."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
    print(text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))

"""What version 0.1 (commit 4077e26) stored. It is never regenerated: later versions must open it.

Each loopback origin is written as $SITE, $DEFAULT, $CHOSEN or $EFFECTS.
"""

from pathlib import Path
from string import Template


def released(name, **servers):
    text = Path(__file__).with_name(name).read_text("utf-8")
    return Template(text).substitute({key.upper(): each.origin for key, each in servers.items()})

"""Runs `pagehand serve` as an owner would."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def pagehand_serve(site, python=sys.executable, **options):
    """Yields the site's URL. `options` go to `subprocess.Popen`."""
    command = [python, "-m", "pagehand_native", "serve", site, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            started = next(line for line in server.stdout if line.startswith("Serving"))
            yield re.search(r"http://\S+", started)[0]
        finally:
            server.send_signal(signal.SIGTERM)

"""Runs `pagehand serve` as an owner would."""

import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager


@contextmanager
def pagehand_serve(site, python=sys.executable, lines=None, **options):
    """Yields the site's URL. `lines` collects what it prints. `options` go to `Popen`."""
    command = [python, "-m", "pagehand_native", "serve", site, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            started = next(line for line in server.stdout if line.startswith("Serving"))
            if lines is not None:
                collect = lambda: [lines.append(line) for line in server.stdout]  # noqa: E731
                (reader := threading.Thread(target=collect)).start()
            yield re.search(r"http://\S+", started)[0]
        finally:
            server.send_signal(signal.SIGTERM)
            if lines is not None:
                reader.join()

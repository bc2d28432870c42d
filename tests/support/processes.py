"""Servers that run as processes of their own, on loopback."""

import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager

import httpx

PATIENCE = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, port, *, health=None, **options):
    """The process, once `port` is open and the path `health` answers. `.output()` is its log."""
    with tempfile.NamedTemporaryFile("a") as log, open(log.name, errors="replace") as reader:  # noqa: PTH123
        command = list(map(str, command))
        process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT, **options)
        process.output = lambda: reader.seek(0) or reader.read()
        try:
            deadline = time.monotonic() + PATIENCE
            while not is_up(port, health):
                assert process.poll() is None and time.monotonic() < deadline, process.output()
                time.sleep(0.05)
            yield process
        finally:
            process.kill()
            process.wait()


def is_up(port, health):
    try:
        socket.create_connection(("127.0.0.1", port)).close()
        return health is None or httpx.get(f"http://127.0.0.1:{port}{health}").is_success
    except (OSError, httpx.TransportError):
        return False

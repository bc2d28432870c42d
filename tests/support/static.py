"""A static host on loopback that can behave like the ones that sites are really put on."""

import gzip
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pagehand_native.media_types import media_type


class Loopback(ThreadingHTTPServer):
    """Serves on a free port, from a thread, until it is closed."""

    request_queue_size = 128

    def __init__(self, handler, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def __exit__(self, *exception):
        self.close()


class QuietHandler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # Browsers hang up whenever they like.
            super().handle()

    def log_message(self, format, *args):
        pass

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, headers, body=b""):
        self.begin(status, {**headers, "Content-Length": str(len(body))})
        if self.command != "HEAD":
            self.wfile.write(body)


class StaticHost(Loopback):
    """Serves `folder` at `.url`. Each host has a port, and so an origin, of its own.

    `cors` makes it a CDN. `.requests` lists the paths asked for. `.overrides` maps a path below
    `prefix` to HTML text, or to (status, headers, bytes). `.delays` maps one to an event that its
    reply waits for. Attributes may change while it runs.
    """

    def __init__(
        self, folder, *, prefix="/", csp=None, cors=False, compress=False, headers=None, port=0
    ):
        self.folder = Path(folder)
        self.prefix = prefix
        self.compress = compress
        self.headers = dict(headers or {})
        if csp:
            self.headers["Content-Security-Policy"] = csp
        if cors:
            self.headers["Access-Control-Allow-Origin"] = "*"
        self.requests = []
        self.overrides = {}
        self.delays = {}
        super().__init__(_StaticHandler, port)
        self.url = self.origin + prefix

    def look_up(self, path):
        name = path.removeprefix(self.prefix) + ("index.html" if path.endswith("/") else "")
        if name in self.delays:
            self.delays[name].wait(120)
        if isinstance(found := self.overrides.get(name), str):
            return 200, {"Content-Type": "text/html; charset=utf-8"}, found.encode()
        if found:
            return found
        file = self.folder / name
        if not path.startswith(self.prefix) or ".." in file.parts or not file.is_file():
            return 404, {"Content-Type": "text/plain"}, b"Not found"
        return 200, {"Content-Type": media_type(file)}, file.read_bytes()


class UncachedHost(StaticHost):
    """The HTTP cache can serve nothing of it, so what works offline is a service worker's doing."""

    def look_up(self, path):
        status, headers, body = super().look_up(path)
        # The service worker leaves out a page with no-store, and the runtime overrides no-cache.
        policy = "no-store" if "/pagehand/" in path else "no-cache"
        return status, {"Cache-Control": policy, **headers}, body


class _StaticHandler(QuietHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        status, headers, body = self.server.look_up(path)
        if self.server.compress:
            headers, body = {**headers, "Content-Encoding": "gzip"}, gzip.compress(body, 6)
        self.reply(status, {**self.server.headers, **headers}, body)

    do_HEAD = do_GET

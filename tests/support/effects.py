"""A loopback server that counts the effects of tools, and can hold a call open."""

import threading
from collections import Counter, defaultdict
from urllib.parse import unquote

from tests.support.static import Loopback, QuietHandler


class EffectServer(Loopback):
    """`GET /NAME` counts as one effect. After `hold(NAME)`, its reply waits for that event."""

    def __init__(self):
        self.counts = Counter()
        self.reached = defaultdict(threading.Event)
        self.holds = {}
        self.lock = threading.Lock()
        super().__init__(_Handler)

    def hold(self, name):
        self.reached[name].clear()
        return self.holds.setdefault(name, threading.Event())

    def reset(self):
        for hold in self.holds.values():
            hold.set()
        for each in (self.counts, self.reached, self.holds):
            each.clear()

    def close(self):
        self.reset()
        super().close()


class _Handler(QuietHandler):
    def do_GET(self):
        name = unquote(self.path[1:])
        with self.server.lock:
            self.server.counts[name] += 1
            hold = self.server.holds.get(name)
            self.server.reached[name].set()
        if hold:
            hold.wait()
        # The browser would otherwise answer a repeated request itself, and hide it.
        self.reply(200, {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-store"}, b"ok")

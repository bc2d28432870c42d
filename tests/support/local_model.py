"""Agents with an `InBrowser` model, and a stand-in for the Hugging Face hub."""

import hashlib
import random

from pagehand_native.site.local_models import PIECE_BYTES
from tests.support.static import Loopback, QuietHandler

# Three pieces, which pass for a model until llama.cpp reads them.
NOISE = b"GGUF" + random.Random(1).randbytes(2 * PIECE_BYTES + 1000)
COMMIT = "c0ffee" * 6 + "abcd"
ISOLATED = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}


def agent_with(model):
    imports = "from pagehand import Agent\nfrom pagehand.models import InBrowser\n"
    return f'{imports}agent = Agent(name="a", model={model})\n'


class Hub(Loopback):
    """Has `content` as hf://owner/repo/noise.gguf. Set HF_ENDPOINT to `.origin`."""

    def __init__(self):
        self.content = NOISE
        self.size = len(NOISE)
        self.requests = []
        super().__init__(_HubHandler)


class _HubHandler(QuietHandler):
    def do_HEAD(self):
        if self.path != "/owner/repo/resolve/main/noise.gguf":
            return self.reply(404, {})
        facts = {
            "X-Repo-Commit": COMMIT,
            "X-Linked-Size": str(self.server.size),
            "X-Linked-ETag": f'"{hashlib.sha256(NOISE).hexdigest()}"',
        }
        self.reply(302, {"Location": "/cdn", **facts})

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        cors = {"Access-Control-Allow-Origin": "*"}
        if self.path != "/cdn":
            return self.reply(302, {"Location": "/cdn", **cors})
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.reply(206, cors, self.server.content[first : last + 1])

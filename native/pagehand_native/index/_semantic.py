"""Search by meaning: the files that a browser needs for it, and the same search on CPython."""

import hashlib
import json
import os
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path
from rich.progress import Progress

from pagehand._search._site import Nearest

from ..assets import asset
from ..errors import UserError
from ._encoder import DIMENSIONS, SCALE, Encoder
from ._folders import name_by_content
from ._pages import Page

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

# Well under a CDN's limit, and small enough that leaving a page loses little of a download.
_PIECE_BYTES = 4_000_000
_NEAREST_COUNT = 100
_NOTICE = f"""
==== {MODEL} (Apache-2.0, as above) ====

model-*.bin and tokenizer-*.bin are from https://huggingface.co/{MODEL},
a conversion of sentence-transformers/all-MiniLM-L6-v2.
"""


def write_semantic(pages: list[Page], index: str, out: Path, progress: Progress) -> dict[str, Any]:
    """Returns the manifest's entry. The encoder has its own folder, so edits leave it cached."""
    if not any(map(_is_embedded, pages)):
        raise UserError(
            "The encoder reads only English, and no page of this site is marked as English. "
            "Build without --semantic: the default search handles any language."
        )
    model, tokenizer = _download("onnx/model_quantized.onnx"), _download("tokenizer.json")
    texts = [
        f"{page.title}. {cut.passage.heading}. {text}" if _is_embedded(page) else None
        for page in pages
        for cut, text in zip(page.cuts, page.texts, strict=True)
    ]
    vectors = _embed(texts, Encoder(model, tokenizer), progress)

    web = asset("semantic")
    encoder = _write(
        out / "encoder",
        {
            "worker.js": (web / "worker.js").read_bytes(),
            "licenses.txt": (web / "licenses.txt").read_bytes() + _NOTICE.encode(),
            **_pieces("runtime", (web / "ort-wasm-simd-threaded.wasm").read_bytes()),
            **_pieces("model", model),
            **_pieces("tokenizer", tokenizer),
        },
    )
    folders = (encoder, _write(out / "vectors", _pieces("vectors", vectors)))
    files = [name + file.name for name in folders for file in sorted((out / name).glob("*.bin"))]
    return {
        "index": index,
        "worker": f"{encoder}worker.js",
        "files": files,
        "bytes": sum((out / file).stat().st_size for file in files),
    }


def nearest_in(folder: Path, semantic: dict[str, Any]) -> Nearest:
    """Reads the very files that a browser would."""

    def whole(name: str) -> bytes:
        pieces = [folder / file for file in semantic["files"] if f"/{name}-" in file]
        try:
            return b"".join(zlib.decompress(piece.read_bytes()) for piece in pieces)
        except (OSError, zlib.error) as error:
            raise UserError(f"Cannot read the site's {name}: {error}. Build it again.") from error

    encoder = Encoder(whole("model"), whole("tokenizer"))
    vectors = np.frombuffer(whole("vectors"), np.int8).reshape(-1, DIMENSIONS) / np.float32(SCALE)

    async def nearest(question: str, index: str) -> str | None:
        if index != semantic["index"]:
            return None
        cosines = vectors @ encoder.encode(question)
        best = np.argsort(-cosines)[:_NEAREST_COUNT]
        return json.dumps([(int(number), float(cosines[number])) for number in best])

    return nearest


def _is_embedded(page: Page) -> bool:
    return page.language == "en"


def _download(file: str) -> bytes:
    try:
        return Path(hf_hub_download(MODEL, file, revision=REVISION)).read_bytes()
    except OSError as error:
        raise UserError(
            f"Could not download the encoder {MODEL} from Hugging Face: {error}\n"
            "The first build with --semantic needs a connection."
        ) from error


def _embed(texts: list[str | None], encoder: Encoder, progress: Progress) -> bytes:
    """A vector for each text, and zeros for None. Each is kept as soon as it is made."""

    def key(text: str) -> bytes:
        return hashlib.sha256(f"{REVISION}{text}".encode()).digest()

    def vector(text: str) -> bytes:
        return np.round(encoder.encode(text) * SCALE).astype(np.int8).tobytes()

    file = user_cache_path("pagehand", ensure_exists=True) / "vectors-v1.sqlite"
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as cache:
            cache.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
            )
            found = {None: bytes(DIMENSIONS)} | {
                text: stored
                for text in set(filter(None, texts))
                for (stored,) in cache.execute(
                    "SELECT vector FROM vectors WHERE key=?", [key(text)]
                )
            }
            new = [text for text in dict.fromkeys(texts) if text and text not in found]
            progress.console.print(f"Embedding {len(new):,} new passages of {len(texts):,}.")
            made = progress.track(pool.map(vector, new), len(new), description="Embedding")
            for text, stored in zip(new, made, strict=True):
                found[text] = stored
                cache.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key(text), stored])
    except sqlite3.Error as error:
        raise UserError(f"Cannot use the cache {file}: {error}. It is safe to delete.") from error
    finally:
        pool.shutdown(cancel_futures=True)
    return b"".join(found[text] for text in texts)


def _pieces(name: str, data: bytes) -> dict[str, bytes]:
    """Compressed here, since hosts compress only the types that they know."""
    return {
        f"{name}-{number:03}.bin": zlib.compress(data[start : start + _PIECE_BYTES])
        for number, start in enumerate(range(0, len(data), _PIECE_BYTES))
    }


def _write(folder: Path, files: dict[str, bytes]) -> str:
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return name_by_content(folder)

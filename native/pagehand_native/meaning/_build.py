"""Which passages get a vector, and the folders and manifest entry that result."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from ..assets import asset
from ..index import BuiltIndex, IndexedPage, name_by_content
from ._matrices import Floats, matrix, packed
from ._model import DIMENSIONS, MODEL, REVISION, NoMeaning
from ._vectors import Vectors

# A large site says most things twice, and ranks as well from the start of each passage.
_LARGE_SITE = 2_000
_ALL_PIECES, _FIRST_PIECES = 256, 64
_HUGE_SITE = 30_000
_VECTORS_A_FILE = 8_000
_ENCODER_FORMAT = 1  # Raise it when `small_encoder` writes other bytes.
_NOTICE = f"""
==== {MODEL} (Apache-2.0, as above) ====

The .bin files are made from https://huggingface.co/{MODEL}, a conversion of
sentence-transformers/all-MiniLM-L6-v2. Its weights are rounded more coarsely here.
"""


def add_meaning(index: BuiltIndex, out: Path, *, may_embed: bool = True) -> dict[str, Any]:
    """Writes two folders, so that an edit leaves the encoder cached. Returns the manifest's entry.

    Without `may_embed`, nothing is downloaded or computed: earlier builds' vectors have to do.
    """
    texts = [text for page in index.pages for text in _texts_of(page)]
    wanted = list(filter(None, texts))
    if not wanted:
        raise NoMeaning("the encoder reads only English, and no page is in English")
    try:
        cache = user_cache_path("pagehand", ensure_exists=True)
    except OSError as error:
        raise NoMeaning(f"{error.filename} cannot be made. Set XDG_CACHE_HOME") from error
    vectors = Vectors(cache, wanted, _ALL_PIECES if len(wanted) < _LARGE_SITE else _FIRST_PIECES)
    kept = cache / f"encoder-{REVISION[:12]}-{_ENCODER_FORMAT}"
    if may_embed:
        _make_encoder(kept)
        vectors.complete()
    elif not kept.is_dir() or len(vectors.missing) > len(wanted) / 10:
        raise NoMeaning("a preview does not wait for embedding. After a full build it has meaning")

    encoder = _write_encoder(kept, out / "encoder")
    stored = _write_vectors([vectors.known.get(text) for text in texts], out / "vectors")
    layers = sorted(file.name for file in kept.glob("layer-*"))
    files = [encoder + name for name in ("tokenizer.bin", "start.bin", *layers)]
    files += sorted(stored + file.name for file in (out / stored).iterdir())
    english = {page.claims.language for page in index.pages if page.language == "en"}
    return {
        "index": index.name,
        "worker": f"{encoder}worker.js",
        "files": files,
        "pieces": f"{encoder}pieces-",
        "bytes": sum((out / file).stat().st_size for file in files),
        "languages": sorted({"", "en", *english}),  # As pages name them, rightly or not.
    }


def _texts_of(page: IndexedPage) -> list[str]:
    """Empty for a passage that is left to word search."""
    is_read = page.language == "en" and not page.is_listing
    return [
        ". ".join(dict.fromkeys(filter(None, [page.title, cut.passage.heading, text])))
        if is_read and not cut.is_minor
        else ""
        for cut, text in zip(page.cuts, page.texts, strict=True)
    ]


def _make_encoder(kept: Path) -> None:
    with FileLock(f"{kept}.lock"):
        if not kept.is_dir():
            from ._small_encoder import small_encoder

            draft = kept.with_suffix(".draft")
            draft.mkdir(exist_ok=True)
            for name, data in small_encoder().items():
                (draft / name).write_bytes(data)
            draft.rename(kept)


def _write_encoder(kept: Path, folder: Path) -> str:
    web = asset("semantic")
    shutil.copytree(kept, folder)
    shutil.copy(web / "worker.js", folder)
    (folder / "licenses.txt").write_bytes((web / "licenses.txt").read_bytes() + _NOTICE.encode())
    return name_by_content(folder)


def _write_vectors(vectors: list[Floats | None], folder: Path) -> str:
    """A site's passages have much in common, so each is stored as its offset from their centre."""
    centre = np.mean([each for each in vectors if each is not None], axis=0)
    centre *= 0.99  # No offset is then zero, which stands for no vector.
    coarseness = 0.3 if len(vectors) < _LARGE_SITE else 0.8 if len(vectors) < _HUGE_SITE else 2
    folder.mkdir()
    for number, start in enumerate(range(0, len(vectors), _VECTORS_A_FILE)):
        own = vectors[start : start + _VECTORS_A_FILE]
        offsets = np.array([np.zeros(DIMENSIONS) if v is None else v - centre for v in own], "f4")
        (folder / f"{number:04}.bin").write_bytes(
            packed(matrix(centre), matrix(offsets, coarseness))
        )
    return name_by_content(folder)

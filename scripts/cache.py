"""Build products, kept under a hash of their inputs and safe to ask for from many processes."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / ".cache" / "built"
KEEP_UNUSED_SECONDS = 24 * 3600


def cached(name: str, inputs: Iterable[Path | str], make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for these files, folders and strings. Treat it as read-only."""
    product = BUILT / f"{name}-{_digest(inputs)}"
    BUILT.mkdir(parents=True, exist_ok=True)
    with FileLock(BUILT / f"{name}.lock"):
        if not product.exists():
            _drop_unused(name)
            with tempfile.TemporaryDirectory(dir=BUILT, prefix=".") as scratch:
                unfinished = Path(scratch, name)
                unfinished.mkdir()
                make(unfinished)
                unfinished.rename(product)
        product.touch()
    return product


def files_under(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)


def _digest(inputs: Iterable[Path | str]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, str):
            digest.update(f"{item}\0".encode())
            continue
        for file in files_under(item) if item.is_dir() else [item]:
            digest.update(f"{file.relative_to(item.parent).as_posix()}\0".encode())
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _drop_unused(name: str) -> None:
    for old in BUILT.glob(f"{name}-{'?' * 16}"):
        if time.time() - old.stat().st_mtime > KEEP_UNUSED_SECONDS:
            shutil.rmtree(old)

"""Imports on demand: runtime/build.py describes the packs that hold the rest of the library."""

import json
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from compression import zstd
from pyodide.ffi import JsBuffer, JsException


class PackFinder:
    """The last finder. It fetches the rest of the missing module's top-level package."""

    def __init__(self, urls: dict[str, str], download: Callable[[str], JsBuffer]) -> None:
        self._urls = urls
        self._download = download

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package not in self._urls:
            return None
        try:
            pack = zstd.decompress(self._download(self._urls[package]).to_bytes())
        except (JsException, zstd.ZstdError) as error:
            # Not an ImportError, which `try: import` would take to mean "does not exist".
            raise OSError(f"The module {name} could not be downloaded. {error}") from None
        del self._urls[package]
        _unpack(pack)
        # Not `importlib.invalidate_caches`, which imports more, and so would come back here.
        sys.path_importer_cache.clear()
        return PathFinder.find_spec(name, path, target)


def _unpack(pack: bytes) -> None:
    offset = pack.index(b"\n") + 1
    for name, size in json.loads(pack[:offset]).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(pack[offset : offset + size])
        offset += size

"""The Python half of the worker's start: imports on demand, and a fresh state after a snapshot."""

import importlib
import json
import os
import random
import sys
import zlib
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

AGENT_FOLDER = "/agent"
PACKS: dict[str, str] = json.loads(Path(__file__).with_name("pagehand_packs.json").read_bytes()) if Path(__file__).with_name("pagehand_packs.json").exists() else {}


def preload() -> None:
    """Import what every chat needs. The snapshot is taken right after this."""
    importlib.import_module("pagehand")
    if importlib.util.find_spec("pagehand._browser"):
        importlib.import_module("pagehand._browser")


def rehearse() -> None:
    """Do what agents commonly do, so that the build sees which modules that imports."""
    import pydantic

    class Order(pydantic.BaseModel):
        count: int = pydantic.Field(gt=0)

    Order.model_json_schema()
    pydantic.TypeAdapter(list[Order]).validate_json('[{"count": 1}]')
    pydantic.create_model("X", a=(int, 1))


def begin(download: Callable[[str], object]) -> None:
    """Make this start its own, whether or not it came from a snapshot."""
    random.seed()
    sys.meta_path.append(_Packs(download))
    os.makedirs(AGENT_FOLDER, exist_ok=True)
    os.chdir(AGENT_FOLDER)
    sys.path[0] = AGENT_FOLDER


class _Packs:
    """Finds a module outside the start set by fetching the rest of its top-level package."""

    def __init__(self, download) -> None:
        self._download = download

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package not in PACKS:
            return None
        _unpack(zlib.decompress(self._download(PACKS[package]).to_bytes(), wbits=31))
        del PACKS[package]
        importlib.invalidate_caches()
        return PathFinder.find_spec(name, path, target)


def _unpack(pack: bytes) -> None:
    offset = pack.index(b"\n") + 1
    for name, size in json.loads(pack[:offset]).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(pack[offset : offset + size])
        offset += size


def unpack_agent(archive) -> None:
    import io, zipfile
    zipfile.ZipFile(io.BytesIO(archive.to_bytes())).extractall(AGENT_FOLDER)


async def install(wheels: str) -> None:
    import micropip
    await micropip.install([f"emfs:{path}" for path in json.loads(wheels)], deps=False)

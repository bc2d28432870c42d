"""Where a site gets the passages that are nearest to a question in meaning."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ._index import read_file

if TYPE_CHECKING:
    from ._encoder import Encoder


class Meaning(Protocol):
    async def nearest(self, question: str, index: str, wanted: Sequence[range]) -> dict[int, float]:
        """Of these passages of this index, with their cosines. Empty if words have to do."""

    async def arrives(self) -> bool:
        """Waits for an encoder that was too late for the last question. False if there is none."""


class MeaningInFolder:
    """That of a built site, on disk or at an address, if it has any."""

    def __init__(self, files: str | Path) -> None:
        self._files = files
        self._loaded: tuple[str, Encoder] | None = None

    async def nearest(self, question: str, index: str, wanted: Sequence[range]) -> dict[int, float]:
        if self._loaded is None or self._loaded[0] != index:
            entry = json.loads(await read_file(self._files, "manifest.json")).get("semantic")
            if not entry or entry["index"] != index:
                return {}
            from ._encoder import Encoder

            self._loaded = index, Encoder(self._files, entry)
        return self._loaded[1].nearest(question, wanted)

    async def arrives(self) -> bool:
        return False

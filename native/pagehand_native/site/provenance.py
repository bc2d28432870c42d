"""Remembers which agent archives were built on this computer.

The preview's relay runs the very archive that the page runs. Previewing a site that came from
somewhere else must not run that site's Python here, next to the owner's files and keys.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def remember_built(archive: bytes) -> None:
    with suppress(OSError):  # A build server may have no home folder, and previews nothing.
        _record(archive).parent.mkdir(parents=True, exist_ok=True)
        _record(archive).touch()


def was_built_here(archive: bytes) -> bool:
    return _record(archive).exists()


def _record(archive: bytes) -> Path:
    return user_cache_path("pagehand") / "built-v1" / hashlib.sha256(archive).hexdigest()

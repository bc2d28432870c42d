"""Remembers what was built on this computer, and how.

The preview's relay runs the very archive that the page runs. Previewing a site that came from
somewhere else must not run that site's Python here, next to the owner's files and keys.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path


def remember_built(archive: bytes) -> None:
    with suppress(OSError):  # A build server may have no home folder, and previews nothing.
        _record(archive).parent.mkdir(parents=True, exist_ok=True)
        _record(archive).touch()


def was_built_here(archive: bytes) -> bool:
    return _record(archive).exists()


def remember_options(site: Path, options: dict[str, Any]) -> None:
    """For a preview to build again with. They name local paths, so they stay out of the site."""
    file = options["agent_file"] and str(options["agent_file"].absolute())
    with suppress(OSError):
        _options(site).parent.mkdir(parents=True, exist_ok=True)
        _options(site).write_text(json.dumps(options | {"agent_file": file}))


def options_of(site: Path) -> dict[str, Any] | None:
    """The arguments of the site's last `build_site` here."""
    with suppress(OSError, ValueError):
        options: dict[str, Any] = json.loads(_options(site).read_bytes())
        return options | {"agent_file": options["agent_file"] and Path(options["agent_file"])}
    return None


def _options(site: Path) -> Path:
    name = hashlib.sha256(bytes(site.resolve())).hexdigest()
    return user_cache_path("pagehand") / "options-v1" / name


def _record(archive: bytes) -> Path:
    return user_cache_path("pagehand") / "built-v1" / hashlib.sha256(archive).hexdigest()

"""Which files of a folder are the site's own pages."""

import os
from collections.abc import Iterator
from pathlib import Path


def html_files_in(site: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(site):
        folders[:] = [name for name in folders if not _is_foreign(Path(top, name), site)]
        for file in (Path(top, name) for name in names if not name.startswith(".")):
            if file.suffix.lower() in (".html", ".htm") and file.is_file():
                yield file


def _is_foreign(folder: Path, site: Path) -> bool:
    """A site may be a project's root, where installed packages have HTML of their own."""
    installed = folder.name == "node_modules" or any(folder.glob("pyvenv.cfg"))
    return installed or folder.name.startswith(".") or folder == site / "pagehand"

"""Folder names that change with their content, so that no cache serves a stale file."""

import hashlib
from pathlib import Path


def name_by_content(folder: Path) -> str:
    """Renames the folder, and returns its new name with a slash."""
    digest = hashlib.sha256()
    for file in sorted(folder.iterdir()):
        digest.update(file.name.encode() + file.read_bytes())
    return folder.rename(f"{folder}-{digest.hexdigest()[:12]}").name + "/"

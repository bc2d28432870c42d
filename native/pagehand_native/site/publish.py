"""Replaces SITE/pagehand/ so that a reader sees one whole build, the old or the new."""

import hashlib
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pagehand_native.errors import UserError

MANIFEST = "manifest.json"
LISTING = "files.json"
LISTING_VERSION = 1


@contextmanager
def one_build_at_a_time(site: Path) -> Iterator[None]:
    # The lock is kept outside the site, which gets uploaded.
    name = f"pagehand-{content_hash(bytes(site.resolve()))}.lock"
    lock = FileLock(Path(tempfile.gettempdir(), name))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another build of {site} to end.", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield


@contextmanager
def staging(site: Path) -> Iterator[Path]:
    """An empty folder to build in. It is published if the block succeeds, and dropped if not."""
    live, staged = site / "pagehand", site / ".pagehand-staging"
    _check_is_ours(live)
    shutil.rmtree(staged, ignore_errors=True)  # What a killed build left.
    staged.mkdir()
    try:
        yield staged
        _publish(staged, live)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def replace_file(file: Path, content: bytes) -> None:
    """Write a file outside pagehand/ whole or not at all, and keep its permissions."""
    draft = file.with_name(".pagehand-draft")
    try:
        draft.write_bytes(content)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        raise UserError(
            f"Cannot write {file}: {error.strerror}. Fix that, and build again."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _check_is_ours(live: Path) -> None:
    if not live.exists() or not any(live.iterdir()):
        return
    try:
        listing = json.loads((live / LISTING).read_bytes())
        if listing["version"] == LISTING_VERSION:
            return
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    raise UserError(
        f"{live} holds files that this version of Pagehand did not write, and a build would "
        "replace them. Move that folder away, or delete it, and build again."
    )


def _publish(staged: Path, live: Path) -> None:
    """Nothing of the last build stays: it may hold what the owner has since taken out.

    A page that is open finds a file missing, and asks the manifest again.
    """
    files = files_in(staged)
    listing = {"version": LISTING_VERSION, "files": files}
    (staged / LISTING).write_text(json.dumps(listing))
    if not live.exists():
        staged.rename(live)
        return
    # Hashed names clash with nothing. The stable names that point to them go in last.
    stable = ["pagehand.js", MANIFEST]
    for name in [LISTING, *(name for name in files if name not in stable), *stable]:
        (live / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(live / name)
    for name in set(files_in(live)) - {LISTING, *files}:
        (live / name).unlink()
    for folder in sorted(live.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()

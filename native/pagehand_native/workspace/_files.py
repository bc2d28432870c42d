"""Listing, searching and reading, which need no approval and so never leave the folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Annotated

from pathspec import GitIgnoreSpec
from pydantic import Field

from pagehand import Retry, Tool, ToolError, tool
from pagehand.hosting import MAX_FILE_BYTES, Ordinal, check_size, line_range, listed, text_lines

MAX_SEARCHED_FILES = 50_000
MAX_MATCHES = 500
_MATCH_CHARS = 240
# What is read goes to the model's provider, so the usual homes of credentials are closed.
_PRIVATE = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-cred*"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519"),
    *("secrets.toml", "secrets.json", "secrets.y*ml", "credentials.json", "client_secret*.json"),
    *(".dev.vars", "*.tfvars", "*.tfstate", "*.tfstate.backup"),
    *(".git", ".ssh", ".gnupg", ".aws", ".kube", ".docker"),
)


def file_tools(root: Path) -> list[Tool]:
    @tool(repeatable=True)
    def workspace_list(path: str = ".", start: Ordinal = 1) -> str:
        """List a folder of the user's workspace.

        Args:
            path: The folder, relative to the workspace.
            start: The entry to begin with, in a long list.
        """
        with _explained():
            entries = sorted(_inside(root, path).iterdir())
            return listed([_describe(root, entry) for entry in entries], start)

    @tool(repeatable=True)
    def workspace_search(
        text: Annotated[str, Field(min_length=1)], path: str = ".", start: Ordinal = 1
    ) -> str:
        """Find the lines and file names in the user's workspace that hold a text.

        Args:
            text: Plain text, in any case. Not a pattern.
            path: The folder or file to search.
            start: The match to begin with, in a long list.
        """
        with _explained():
            files = _files_under(root, _inside(root, path))
            searched = islice(files, MAX_SEARCHED_FILES)
            matches = (line for file in searched for line in _matches(root, file, text.lower()))
            found = list(islice(matches, MAX_MATCHES + 1))
            notes = [listed(found[:MAX_MATCHES], start)]
            if len(found) > MAX_MATCHES:
                notes.append(f"[Stopped after {MAX_MATCHES} matches. Narrow the search.]")
            elif next(files, None):
                notes.append(f"[Stopped after {MAX_SEARCHED_FILES:,} files. Name a folder.]")
            return "\n".join(notes)

    @tool(repeatable=True)
    def workspace_read(path: str, start_line: Ordinal = 1, end_line: Ordinal | None = None) -> str:
        """Read a text file of the user's workspace. Returns numbered lines.

        Args:
            path: The file, relative to the workspace.
        """
        with _explained():
            return str(line_range(path, _content(root, path), start_line, end_line))

    return [workspace_list, workspace_search, workspace_read]


def text_inside(root: Path, path: str) -> str:
    """A whole file, on the tools' terms. Raises `ToolError`."""
    with _explained():
        return "\n".join(text_lines(path, _content(root, path)))


@contextmanager
def _explained() -> Iterator[None]:
    """An `OSError`'s own text has the absolute path, and the model would be told nothing."""
    try:
        yield
    except (FileNotFoundError, ValueError):  # The latter for a name that no file can have.
        raise Retry("There is no such path. Use workspace_list or workspace_search.") from None
    except OSError as error:
        raise ToolError(f"{error.strerror}.") from None


def _inside(root: Path, path: str) -> Path:
    """Where `path` really leads, with every link followed."""
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(root):
        raise ToolError("That leads out of the workspace.")
    if any(map(_is_private, real.relative_to(root).parts)):
        raise ToolError("That may hold credentials, so only an approved command can read it.")
    # Past a loop of links, the rest of `real` is unresolved. Strictly, a loop is an error.
    os.path.realpath(root / path, strict=True)
    return real


def _is_private(name: str) -> bool:
    name = name.lower()
    return not name.endswith(".example") and any(fnmatchcase(name, each) for each in _PRIVATE)


def _content(root: Path, path: str) -> bytes:
    file = _inside(root, path)
    if not file.is_file():  # A pipe or a device would never end.
        raise Retry("That is not an ordinary file. List a folder with workspace_list.")
    check_size(path, file.stat().st_size)
    with file.open("rb") as stream:
        return stream.read(MAX_FILE_BYTES)


def _describe(root: Path, entry: Path) -> str:
    name = entry.relative_to(root).as_posix()
    if entry.is_symlink():
        return f"{name} (link)"
    return f"{name}/" if entry.is_dir() else f"{name} ({entry.lstat().st_size:,} bytes)"


def _files_under(root: Path, top: Path) -> Iterator[str]:
    """Leaves out what the workspace's own .gitignore does, unless `top` is itself ignored."""
    if not top.is_dir():
        yield top.relative_to(root).as_posix()
        return
    ignored = GitIgnoreSpec.from_lines([])
    with suppress(OSError, ValueError, ToolError):
        rules = GitIgnoreSpec.from_lines(text_lines(".gitignore", _content(root, ".gitignore")))
        if top == root or not rules.match_file(f"{top.relative_to(root).as_posix()}/"):
            ignored = rules

    for folder, folders, names in os.walk(top):
        here = Path(folder).relative_to(root)
        folders[:] = [
            name
            for name in sorted(folders)
            if not (_is_private(name) or ignored.match_file(f"{(here / name).as_posix()}/"))
        ]
        paths = ((here / name).as_posix() for name in sorted(names))
        yield from (path for path in paths if not ignored.match_file(path))


def _matches(root: Path, path: str, wanted: str) -> Iterator[str]:
    if wanted in path.rpartition("/")[2].lower():
        yield path
    with suppress(OSError, ToolError):  # Binary, large, private, or a link that leads out.
        for number, line in enumerate(text_lines(path, _content(root, path)), 1):
            if (at := line.lower().find(wanted)) >= 0:
                begin = max(at - _MATCH_CHARS // 2, 0)
                yield f"{path}:{number}: {line[begin : begin + _MATCH_CHARS]}"

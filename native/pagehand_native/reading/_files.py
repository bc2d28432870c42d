"""Which files are indexed, and why each other page is not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..errors import UserError
from ..html_files import HTML_SUFFIXES, walk_site
from ._private import Privacy

_NOT_FOUND_PAGES = ("404.html", "/404/")
_PAGE_SUFFIXES = (*HTML_SUFFIXES, ".xhtml", ".shtml")
_OTHER_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".epub", ".php")


@dataclass
class Omissions:
    """Paths by the reason that a whole page, or a part of one, is not in the index."""

    pages: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    parts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def report(self, examples: int | None = 3) -> list[str]:
        lines = []
        for title, reasons in (("Left out", self.pages), ("Read only in part:", self.parts)):
            if count := len({path for paths in reasons.values() for path in paths}):
                lines.append(f"{title} {count:,} page{'s' * (count != 1)}:")
            for reason, paths in reasons.items():
                # A file's name may hold a terminal's control characters.
                named = [path if path.isprintable() else ascii(path) for path in paths[:examples]]
                more = ", ..." * (len(named) < len(paths))
                lines.append(f"  {len(paths):,} {reason}: {', '.join(named)}{more}")
        return lines


@dataclass
class Files:
    paths: list[str]  # Relative to the site, those nearest its root first.
    aliases: dict[str, str]  # Each linked folder, and the indexed one that it leads to.
    omissions: Omissions


def find_pages(site: Path, exclude: Iterable[str] = (), include: Iterable[str] = ()) -> Files:
    """`include` names pages to index although the site marks them as private."""
    excluded, included = _patterns(exclude, "--exclude"), _patterns(include, "--include")
    not_found, privacy, root = _patterns(_NOT_FOUND_PAGES), Privacy(site), site.resolve()
    found = Files([], {}, Omissions())

    def name_of(file: Path) -> str:
        return file.relative_to(site).as_posix()

    def target_of(link: Path) -> str | None:
        target = Path(os.path.realpath(link))
        return target.relative_to(root).as_posix() if target.is_relative_to(root) else None

    def objection(path: str) -> str | None:
        if excluded.match_file(path):
            return "excluded by you"
        private = None if included.match_file(path) else privacy.reason(path)
        return private and f"{private} (--include overrides that)"

    def leave_out(path: str, reason: str) -> None:
        found.omissions.pages["excluded by you" if excluded.match_file(path) else reason].append(
            path
        )

    def unreadable(error: OSError) -> None:
        folder = name_of(Path(error.filename))
        leave_out(f"{folder}/", f"whole folder, which cannot be read ({error.strerror})")

    for file in walk_site(site, unreadable):
        path, suffix = name_of(file), file.suffix.lower()
        target = target_of(file) if file.is_symlink() else path
        if file.is_symlink() and file.is_dir():
            if target is None:
                leave_out(f"{path}/", "link to a folder outside the site (copy it in)")
            elif not objection(f"{path}/"):
                found.aliases[f"{path}/"] = "" if target == "." else f"{target}/"
                leave_out(f"{path}/", "link to a folder that is read under its own name")
        elif suffix in _OTHER_DOCUMENTS:
            leave_out(path, "not HTML")
        elif suffix not in _PAGE_SUFFIXES:
            continue
        # A link must not let in what is kept out under its own name.
        elif reason := objection(path) or (target and target != path and objection(target)):
            leave_out(path, reason)
        elif not_found.match_file(path):
            leave_out(path, "the page for a wrong address")
        elif not file.is_file():
            leave_out(path, "a broken link, or not a file")
        elif re.search("[\ud800-\udfff]", path):
            raise UserError(f"The name of {path!a} in {site} is not UTF-8. Rename the file.")
        else:
            found.paths.append(path)
    found.paths.sort(key=lambda path: (path.count("/"), not path.endswith("index.html"), path))
    return found


def _patterns(lines: Iterable[str], option: str = "") -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise UserError(f"{error}. Write {option} patterns as in .gitignore.") from error

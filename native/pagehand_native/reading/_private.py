"""The pages that a site itself marks as private."""

import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

from protego import Protego

_WHOLE_SITE = re.compile(r"(?im)^([ \t]*disallow[ \t]*:)[ \t]*/?\*?[ \t]*(#.*)?$")
_OPENS = re.compile(r"(?i)require all granted|satisfy any|allow from all")
_CLOSES = re.compile(r"(?i)require (?!all granted|not )|deny from all")
_NEEDS_LOGIN = re.compile(r"(?i)require (?!all |not |ip |host |env |expr |method )")
_SECTION = re.compile(r"(?i)<(/?)(files|filesmatch|limit|limitexcept)\b\s*(~?)\s*\"?([^\">]*)")


class Privacy:
    def __init__(self, site: Path) -> None:
        self._site = site
        self._rules = cache(self._read_htaccess)
        robots = _text_of(site / "robots.txt") if (site / "robots.txt").is_file() else ""
        # A preview or an intranet turns all crawlers away, and still wants its own search.
        self._robots = Protego.parse(_WHOLE_SITE.sub(r"\1", robots))
        # Its rules start at the host's root. Its sitemap shows how far below that the site is.
        self._bases = {""}
        for sitemap in self._robots.sitemaps:
            with suppress(ValueError):
                self._bases.add(posixpath.dirname(urlsplit(sitemap).path).rstrip("/"))

    def reason(self, path: str) -> str | None:
        if self._is_guarded(path):
            return "behind a login in .htaccess"
        page = quote(path, errors="surrogateescape")
        forms = {page, re.sub(r"(^|(?<=/))index\.\w+$|\.html$", "", page)}
        addresses = (f"http://site{base}/{form}" for base in self._bases for form in forms)
        if not all(self._robots.can_fetch(address, "pagehand") for address in addresses):
            return "disallowed in robots.txt"
        return None

    def _is_guarded(self, path: str) -> bool:
        """The nearest rule decides. One for the whole site guards the index as well."""
        *folders, name = path.split("/")
        for depth in range(len(folders), -1, -1):
            lines = _lines_for(name, self._rules("/".join(folders[:depth])), only_named=not depth)
            opens = [match[0].lower() for line in lines if (match := _OPENS.match(line))]
            needs_login = any(map(_NEEDS_LOGIN.match, lines))
            if any(map(_CLOSES.match, lines)):
                # `Satisfy any` lets everyone in only beside `Allow from all`.
                return not {"satisfy any", "allow from all"} <= {*opens} and (
                    needs_login or "require all granted" not in opens
                )
            if "require all granted" in opens or {"satisfy any", "allow from all"} <= {*opens}:
                return False
        return False

    def _read_htaccess(self, folder: str) -> list[str]:
        try:
            text = _text_of(self._site / folder / ".htaccess")
        except FileNotFoundError:
            return []
        except OSError:
            return ["Require all denied"]  # As Apache takes one that it cannot read.
        return [" ".join(line.split()) for line in text.splitlines()]


def _lines_for(name: str, lines: list[str], *, only_named: bool) -> list[str]:
    """Those that apply to reading a file of this name."""
    applying = []
    sections: list[bool] = []
    for line in lines:
        if section := _SECTION.match(line):
            if section[1]:
                del sections[-1:]
            else:
                sections.append(_applies(name, *section.groups()[1:]))
        elif all(sections) and (sections or not only_named):
            applying.append(line)
    return applying


def _applies(name: str, kind: str, tilde: str, argument: str) -> bool:
    if kind.lower().startswith("limit"):
        return ("GET" in argument.split()) == (kind.lower() == "limit")
    if kind.lower() == "files" and not tilde:
        return fnmatchcase(name, argument.strip())
    try:
        return re.search(argument.strip(), name) is not None
    except re.error:
        return True


def _text_of(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace")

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
_CLOSES = re.compile(r"(?i)require (?!all granted|not )|deny from (all|env)|order allow, ?deny")
_CRAWLERS = ("pagehand", "Googlebot")
_NEEDS_LOGIN = re.compile(r"(?i)require (?!all |not |ip |host |env |expr |method )")
_SECTION = re.compile(r"(?i)<(/?)(files|filesmatch|limit|limitexcept|if)\b\s*(~?)\s*\"?([^\">]*)")
_ADDRESS_TEST = re.compile(r"(?i)%\{REQUEST_URI\} (?:=~ m?|== )(\W)(.+?)\1")
_ADDRESS_MARK = re.compile(r'(?i)SetEnvIf(?:NoCase)? Request_URI "?([^" ]+)"? (\w+)')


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
        if not all(
            self._robots.can_fetch(to, crawler) for to in addresses for crawler in _CRAWLERS
        ):
            return "disallowed in robots.txt"
        return None

    def _is_guarded(self, path: str) -> bool:
        """The nearest rule decides. One for the whole site guards the index as well."""
        *folders, _ = path.split("/")
        for depth in range(len(folders), -1, -1):
            rules = self._rules("/".join(folders[:depth]))
            lines = [line.lower() for line in _lines_for(path, rules, only_named=not depth)]
            if (is_guarded := _verdict(lines)) is not None:
                return is_guarded
        return False

    def _read_htaccess(self, folder: str) -> list[str]:
        try:
            text = _text_of(self._site / folder / ".htaccess")
        except FileNotFoundError:
            return []
        except OSError:
            return ["Require all denied"]  # As Apache takes one that it cannot read.
        return [" ".join(line.split()) for line in text.splitlines()]


def _verdict(lines: list[str]) -> bool | None:
    """Whether these rules keep a stranger out. None if they say nothing of that."""
    is_closed = any(map(_CLOSES.match, lines))
    needs_login = any(map(_NEEDS_LOGIN.match, lines))
    if "allow from all" in lines and not any(line.startswith("deny from env") for line in lines):
        if "satisfy any" in lines:
            return False
        is_closed = any(_CLOSES.match(line) for line in lines if not line.startswith("order"))
    if "require all granted" in lines:
        return needs_login or (is_closed and "<requireall>" in lines)
    return is_closed or None


def _lines_for(path: str, lines: list[str], *, only_named: bool) -> list[str]:
    """Those that apply to reading this page."""
    marks = [found.groups() for line in lines if (found := _ADDRESS_MARK.match(line))]
    denied = [to for to, name in marks if f"deny from env={name}".lower() in map(str.lower, lines)]
    if denied and not any(_matches(to, f"/{path}") for to in denied):
        return []
    applying = []
    sections: list[bool] = []
    for line in lines:
        if section := _SECTION.match(line):
            if section[1]:
                del sections[-1:]
            else:
                kind, tilde, argument = section.groups()[1:]
                sections.append(_applies(path, kind.lower(), tilde, argument, not only_named))
        elif all(sections) and (sections or denied or not only_named):
            applying.append(line)
    return applying


def _applies(path: str, kind: str, tilde: str, argument: str, in_a_folder: bool) -> bool:
    if kind.startswith("limit"):
        return ("GET" in argument.split()) == (kind == "limit")
    if kind == "if":
        test = _ADDRESS_TEST.search(argument)
        # Of other conditions nothing is known, and a folder that has one is taken as guarded.
        return _matches(test[2], f"/{path}") if test else in_a_folder
    if kind == "files" and not tilde:
        return fnmatchcase(posixpath.basename(path), argument.strip())
    return _matches(argument.strip(), posixpath.basename(path))


def _matches(pattern: str, text: str) -> bool:
    try:
        return re.search(pattern, text) is not None
    except re.error:
        return True


def _text_of(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace")

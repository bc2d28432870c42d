"""Adds the widget's two tags to pages, and leaves every other byte of them as it was."""

import codecs
import posixpath
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

# The parser does not say where in the source a tag stood, so the place to insert is found by
# scanning. The first two branches step over text that only looks like a tag.
_ENDINGS = re.compile(
    r"<(?:!--.*?(?:-->|\Z)"
    r"|(script|style|textarea|title)[\s>].*?(?:</\1\s*>|\Z)"
    r"|/(?P<ends>body|html)\s*>)",
    re.IGNORECASE | re.DOTALL,
)
# A file with none of these is a fragment that some page includes, or a verification token.
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body|title|main|h1)[\s>]", re.IGNORECASE)
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def inject_site(site: Path) -> int:
    """Add the tags to each page that lacks them, and count the pages that changed."""
    changed = 0
    for file in sorted(site.rglob("*.[hH][tT][mM]*")):
        path = file.relative_to(site)
        ours_or_hidden = path.parts[0] == "pagehand" or any(p[0] == "." for p in path.parts)
        is_page = file.suffix.lower() in (".html", ".htm") and file.is_file()
        # A link may lead out of the site, and otherwise its target is a page in its own right.
        if ours_or_hidden or not is_page or file.is_symlink():
            continue
        before = file.read_bytes()
        after = inject_page(before, path.as_posix())
        if after != before:
            draft = file.with_name(".pagehand-draft")
            draft.write_bytes(after)
            shutil.copymode(file, draft)
            draft.replace(file)
            changed += 1
    return changed


def inject_page(page: bytes, path: str) -> bytes:
    # Latin-1 maps each byte to itself, so any encoding that extends ASCII passes through intact.
    encoding = _UTF16.get(page[:2], "latin-1")
    html = page.decode(encoding, "ignore")
    if not _WHOLE_PAGE.search(html):
        return page
    tree = LexborHTMLParser(html)
    tags = ""
    if not tree.css_first('script[src*="pagehand.js"]'):
        base = tree.css_first("base[href]")
        root = _way_to_root(posixpath.dirname(path), base.attributes["href"] if base else None)
        tags += f'<script type="module" src="{root}pagehand/pagehand.js"></script>'
    if not tree.css_first("pagehand-chat"):
        tags += "<pagehand-chat></pagehand-chat>"
    at = len(html[: _end_of_body(html)].encode(encoding))
    return page[:at] + tags.encode(encoding) + page[at:]


def _end_of_body(html: str) -> int:
    last = {}
    for match in _ENDINGS.finditer(html):
        if match["ends"]:
            last[match["ends"].lower()] = match.start()
        elif not match[0].endswith("-->" if match[1] is None else ">"):
            last["unclosed"] = match.start()
    return last.get("body", last.get("html", last.get("unclosed", len(html))))


def _way_to_root(folder: str, base: str | None) -> str:
    """A relative URL of the site's root, so that the site works under any path."""
    if base:
        url = urlsplit(base)
        target = posixpath.dirname(unquote(url.path))
        if not url.netloc and not url.path.startswith("/"):
            folder = posixpath.normpath(posixpath.join("/", folder, target)).strip("/")
        elif not target.endswith(f"/{folder}"):
            folder = ""  # An absolute base names either the page's own folder or the site's root.
    return "../" * (folder.count("/") + 1) if folder else "./"

"""The demo site: web/index.html, with Pagehand answering from its own manual."""

import html
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

from pagehand_native.site import build_site
from scripts.cache import ROOT

PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · Pagehand</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="../demo.css">
</head>
<body>
<nav aria-label="Manual"><a href="../index.html"><b>Pagehand</b></a>{links}</nav>
<main>
{body}</main>
</body>
</html>
"""


def build_demo(site: Path) -> None:
    shutil.rmtree(site / "docs", ignore_errors=True)
    shutil.copytree(ROOT / "docs", site / "docs", ignore=shutil.ignore_patterns("*.md"))
    _render_manual(site / "docs")
    shutil.copy(ROOT / "web" / "index.html", site)
    shutil.copy(ROOT / "web" / "demo" / "demo.css", site)
    build_site(site, inject=True)


def _render_manual(out: Path) -> None:
    markdown = MarkdownIt("commonmark").enable("table").use(anchors_plugin, max_level=4)
    pages = {file.stem: file.read_text("utf-8") for file in sorted((ROOT / "docs").glob("*.md"))}
    titles = {
        name: html.escape(text.partition("\n")[0].lstrip("# ")) for name, text in pages.items()
    }
    links = "".join(f' <a href="{name}.html">{title}</a>' for name, title in titles.items())
    for name, text in pages.items():
        body = re.sub(r'(?<=<a) href="([^"]*)"', _link_within_site, markdown.render(text))
        page = PAGE.format(title=titles[name], links=links, body=body)
        (out / f"{name}.html").write_text(page, "utf-8")


def _link_within_site(match: re.Match[str]) -> str:
    url = urlsplit(match[1])
    if url.scheme:
        return match[0]
    if url.path.startswith("../"):  # A file of the repository, which the site does not have.
        return ""
    return match[0].replace(".md", ".html", 1)

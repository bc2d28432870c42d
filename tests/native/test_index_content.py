"""What the indexer takes from the markup that site generators and people write."""

import os
import random
import re
import sys

import pytest

from pagehand._search import blocks_of
from pagehand_native.errors import UserError
from pagehand_native.index import _pages, build_index
from pagehand_native.index._pages import html_files, read_pages
from pagehand_native.index._passages import PASSAGE_CHARS
from tests.support.sites import html_page, write_files

MENU = '<a href="a.html">Alpha</a> <a href="b.html">Beta</a>'
GENERATED = {
    "sphinx": f"""<title>Guide — Lantern 1.0</title>
        <div class="related" role="navigation">{MENU}</div>
        <div class="body" role="main"><section id="guide"><h1>Guide<a class="headerlink"
        href="#guide">¶</a></h1><section id="setup"><span id="index-0"></span><h2>Setup<a
        class="headerlink" href="#setup">¶</a></h2><p>Run it.</p><div class="highlight"><pre><span
        class="linenos">1</span>if a:\n<span class="linenos">2</span>    b()\n</pre></div></section>
        </section></div><div class="footer">Made with Sphinx</div>""",
    "material": f"""<title>Guide - Lantern</title><header>Lantern</header><main><div
        class="md-sidebar"><nav>{MENU}</nav></div><article><h1>Guide</h1><h2 id="setup">Setup<a
        class="headerlink" href="#setup">&para;</a></h2><p>Run it.</p><table class="highlighttable">
        <tr><td class="linenos"><pre>1\n2</pre><td class="code"><pre><code>if a:\n    b()\n</code>
        </pre></table></article></main><footer>Made with Material</footer>""",
    "docusaurus": f"""<title>Guide | Lantern</title><nav>{MENU}</nav>
        <main><article><nav>{MENU}</nav>
        <header><h1>Guide</h1></header><h2 id="setup">Setup<a href="#setup" class="hash-link"
        >\u200b</a></h2><div role="tabpanel" hidden><p>Run it.</p></div><pre><code><span
        class="token-line">if a:<br></span><span class="token-line">    b()<br></span></code></pre>
        <button>Copy</button><footer class="theme-doc-footer">Edit</footer></article></main>""",
    "hugo": f"""<title>Guide</title><main><aside>{MENU}</aside><h1>Guide</h1><nav
        id=TableOfContents>{MENU}</nav><h2 id=setup>Setup<a hidden class=anchor aria-hidden=true
        href=#setup>#</a></h2><p>Run it.<pre class=chroma><code><span class=ln>1</span>if a:\n<span
        class=ln>2</span>    b()</code></pre></main>""",
    "docbook": f"""<title>Guide</title><div class="navheader"><table><tr><th>Chapter 1, on a long
        subject<td>{MENU}</table></div><div class="toc"><dl><dt>{MENU}</dl></div><div class="sect2"
        id="setup"><div class="titlepage"><div><h3 class="title">Setup</h3></div></div><p>Run
        it.</p><pre class="programlisting">\nif a:\n    b()\n</pre></div>""",
    "by hand": """<TITLE>Guide</TITLE><center><a href=a.html>Alpha</a> | <a href=b.html>Beta</a>
        </center><table><tr><td><a name=setup></a><H2>Setup</H2>Run <B>it</B>.<!-- secret -->
        <script>track()</script><PRE>if a:\n    b()</PRE></table>""",
}


def pages_of(folder, files, exclude=()):
    for name, content in files.items():
        write_files(folder, {name: content.encode() if isinstance(content, str) else content})
    return {page.path: page for page in read_pages(folder, html_files(folder, exclude))}


def sections(folder, body):
    passages = pages_of(folder, {"p.html": html_page("Title", body)})["p.html"].passages
    return [(passage.anchor, passage.heading, passage.text) for passage in passages]


@pytest.mark.parametrize("generator", GENERATED)
def test_every_generator_gives_the_same_passage(tmp_path, generator):
    [passage] = pages_of(tmp_path, {"p.html": GENERATED[generator]})["p.html"].passages
    assert passage == ("p.html", "Guide", "setup", "Setup", "Run it.\n```\nif a:\n    b()\n```")


def test_a_table_keeps_its_rows(tmp_path):
    table = "<table><tr><th>Size<th>Price<tr><td><p>Small</p><p>cup</p><td>2<tr><td>Large<td>3"
    assert sections(tmp_path, table) == [("", "Title", "Size | Price\nSmall cup | 2\nLarge | 3")]


def test_an_api_entry_is_a_section_that_ends_with_its_list(tmp_path):
    body = '<h2 id="api">API</h2><dl><dt id="m.f">m.f(x)</dt><dd>Doubles.</dd></dl><p>Afterword.'
    assert sections(tmp_path, body) == [
        ("m.f", "m.f", "m.f(x)\nDoubles."),
        ("api", "API", "Afterword."),
    ]


def test_raised_numbers_do_not_join_their_neighbours(tmp_path):
    body = '<p>10<sup>3</sup> in 2<sup><a class="footnote-ref" href="#n">1</a></sup> days'
    assert sections(tmp_path, body) == [("", "Title", "10^3 in 2 days")]


def test_a_note_does_not_start_a_section(tmp_path):
    body = '<h2 id="a">A</h2><div class="note"><h3>Note</h3><p>Careful.</p></div>'
    assert sections(tmp_path, body) == [("a", "A", "Note\nCareful.")]


def test_content_with_a_name_like_navigation_stays(tmp_path):
    body = '<section id="menu"><h2>Menu</h2><p>Soup.</p></section><aside>Closed today.</aside>'
    assert sections(tmp_path, body) == [("menu", "Menu", "Soup.\nClosed today.")]


def test_a_teaser_is_not_taken_for_the_page(tmp_path):
    page = "<h1>Shop</h1><p>We sell hats.</p><article><h2>News</h2><p>A sale.</p></article>"
    passages = pages_of(tmp_path, {"p.html": page})["p.html"].passages
    assert [passage.text for passage in passages] == ["We sell hats.", "A sale."]


def test_what_opts_out_is_left_out(tmp_path):
    files = {
        "kept.html": "<p>Public.</p><div data-pagehand-ignore><main>Private.</main></div>",
        "noindex.html": '<meta name="ROBOTS" content="nofollow, NoIndex"><p>Text',
        "ignored.html": "<body data-pagehand-ignore><main>Text</main>",
        "moved.html": '<meta http-equiv="refresh" content="0; url=kept.html"><p>Moved',
        "spaced.html": '<meta http-equiv="refresh" content="0 url=kept.html"><p>Moved',
        "none.html": '<meta name="robots " content="max-snippet:0, none"><p>Text',
        "preview.html": '<meta name="robots" content="max-image-preview: none"><p>Photos.',
        "script.html": '<script>location="kept.html"</script>',
        "reloads.html": '<meta http-equiv="refresh" content="5"><p>Live scores.',
        **dict.fromkeys(["drafts/a.html", "x/old.html", "404.html", ".git/a.html"], "<p>Text"),
        "pagehand/a.html": "<p>Text",
    }
    pages = pages_of(tmp_path, files, exclude=["drafts/", "old.*"])
    assert {path: page.passages[0].text for path, page in pages.items()} == {
        "kept.html": "Public.",
        "preview.html": "Photos.",
        "reloads.html": "Live scores.",
    }


@pytest.mark.parametrize("mark", ["data-pagehand-ignore", "data-pagefind-ignore"])
def test_an_ignore_mark_holds_on_and_around_the_main_content(tmp_path, mark):
    files = {f"{tag}.html": f"<{tag} {mark}><main>Private." for tag in ("html", "body", "div")}
    assert pages_of(tmp_path, {**files, "main.html": f"<main {mark}>Private."}) == {}


@pytest.mark.parametrize(
    "page",
    [
        "<p>Public.</p><div hidden><article><h1>Draft</h1>",
        "<p>Public.</p><dialog><article><h1>Cookies</h1>",
        "<div hidden><main><p>Public.<p hidden>Draft",
    ],
)
def test_a_hidden_article_is_not_taken_for_the_page(tmp_path, page):
    [passage] = pages_of(tmp_path, {"p.html": page})["p.html"].passages
    assert passage.text == "Public."


def test_a_permalink_is_an_address_and_its_anchor_is_not(tmp_path):
    body = '<div id="é"><h2>Tea<a class="headerlink" href="#%C3%A9">¶</a></h2><p>Hot.</div>'
    assert sections(tmp_path, body) == [("é", "Tea", "Hot.")]


def test_a_page_in_an_undeclared_encoding_is_named(tmp_path, capsys):
    write_files(tmp_path, {"old.html": b"<p>Caf\xe9 au lait", "a.html": "<p>A \ufffd".encode()})
    build_index(tmp_path, tmp_path / "pagehand")
    assert "in 1 of the pages, such as 'old.html'" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match=r"caf.*html.*Rename"):
        pages_of(tmp_path, {os.fsdecode(b"caf\xe9.html"): "<p>Text"})


def test_the_template_is_indexed_once(tmp_path):
    files = {f"{n}.html": f"<title>Hat {n} | Shop</title><p>Hat {n}<p>Call us" for n in range(5)}
    pages = pages_of(tmp_path, files).values()
    assert [page.title for page in pages] == [f"Hat {n}" for n in range(5)]
    assert ["Call us" in page.passages[0].text for page in pages] == [True] + [False] * 4


@pytest.mark.parametrize(
    "saved",
    [
        "<p>Café\r\nau lait".encode("utf-8-sig"),
        "<p>Café au lait".encode("utf-16"),
        '<meta charset="windows-1252"><p>Café au lait'.encode("cp1252"),
        b"<p>Caf&eacute;&nbsp;au lait",
    ],
)
def test_encodings_read_alike(tmp_path, saved):
    assert pages_of(tmp_path, {"a b.HTM": saved})["a b.HTM"].passages[0].text == "Café au lait"


def test_only_the_start_of_a_list_of_links_is_indexed(tmp_path):
    links = "".join(f'<li><a href="{n}.html">entry{n}</a>' for n in range(151))
    page = pages_of(tmp_path, {"all.html": f"<ul>{links}</ul>"})["all.html"]
    assert page.is_listing
    assert page.passages[-1].text.endswith("entry149")


def test_a_books_index_in_a_table_is_a_listing(tmp_path):
    links = "".join(f'<li>term{n}, <a href="{n}.html">chapter{n}</a>' for n in range(500))
    page = pages_of(tmp_path, {"all.html": f"<table><tr><td><ul>{links}"})["all.html"]
    assert page.is_listing
    assert len(page.passages) < 4


def test_deep_nesting_is_read(tmp_path):
    assert sections(tmp_path, "<div>" * 3000 + "Bottom.") == [("", "Title", "Bottom.")]


def test_an_oversized_page_is_refused_by_name(tmp_path):
    with (tmp_path / "huge.html").open("wb") as file:
        file.truncate(_pages.LARGEST_PAGE + 1)
    with pytest.raises(UserError, match=r"huge\.html is larger than 50 MB.*--exclude"):
        pages_of(tmp_path, {})


@pytest.mark.parametrize("seed", range(25))
def test_any_markup_keeps_each_word_once_and_in_order(tmp_path, seed):
    rng = random.Random(seed)
    tags = ["div", "p", "pre", "ul", "li", "b", "dl", "dd", "blockquote", "br", "code"]
    words, markup = [], []
    for _ in range(60):
        run = [f"w{len(words) + n}" for n in range(rng.choice([1, 3, 300]))]
        words += run
        separator = rng.choice([" ", ". ", "\n", " ``` "])
        markup += [f"<{rng.choice(['', '/'])}{rng.choice(tags)}>", separator.join(run) + " "]
    texts = [text for *_, text in sections(tmp_path, "".join(markup))]
    assert re.findall(r"w\d+", " ".join(texts)) == words
    assert max(map(len, texts)) < 3 * PASSAGE_CHARS
    assert all(re.sub(r"\s", "", "".join(blocks_of(t))) == re.sub(r"\s", "", t) for t in texts)

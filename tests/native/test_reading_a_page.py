"""The Markdown that is made of what site generators and people write."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from pagehand._search import plain_text
from pagehand_native.index._passages import PASSAGE_CHARS
from tests.support.faithful import rendered
from tests.support.reading import as_markdown, markdown_by_path, page_with, read_site, sections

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


QUESTION, ANSWER = "Can I get a refund?", "Within 30 days."
ACCORDIONS = {
    "bootstrap": f"""<h2><button data-bs-target="#a">{QUESTION}</button></h2>
        <div id="a" class="collapse">{ANSWER}</div>""",
    "aria": f"""<h3><button aria-expanded="false" aria-controls="a">{QUESTION}</button></h3>
        <p id="a" hidden>{ANSWER}""",
    "button alone": f"""<button aria-expanded="false">{QUESTION}</button>
        <div hidden><p>{ANSWER}</div>""",
    "details": f"<details><summary>{QUESTION}</summary>{ANSWER}</details>",
    "definitions": f"<dl><dt><button>{QUESTION}</button><dd hidden>{ANSWER}</dl>",
    "checkbox": f"""<input type="checkbox" id="c"><label for="c">{QUESTION}</label>
        <div aria-hidden="true">{ANSWER}</div>""",
    "script": f"""<div onclick="show('a')">{QUESTION}</div><hr>
        <div id="a" style="display:none">{ANSWER}</div>""",
    "card": f"""<header><a href="#a" data-toggle="collapse">{QUESTION}</a></header>
        <div id="a" class="collapse">{ANSWER}</div>""",
    "find in page": f'<h2>{QUESTION}</h2><div hidden="until-found">{ANSWER}</div>',
    "dialog": f'<button commandfor="a">{QUESTION}</button><hr><dialog id="a">{ANSWER}</dialog>',
}
LINUX, WINDOWS = "<pre>apt install</pre>", "<pre>winget install</pre>"
TABS = {
    "material": f"""<div class="tabbed-set"><input id="a" type="radio"><input id="b" type="radio">
        <div class="tabbed-labels"><label for="a">Linux</label><label for="b">Windows</label></div>
        <div class="tabbed-content"><div class="tabbed-block">{LINUX}</div>
        <div class="tabbed-block">{WINDOWS}</div></div></div>""",
    "docusaurus": f"""<ul role="tablist"><li role="tab">Linux<li role="tab">Windows</ul><div>
        <div role="tabpanel">{LINUX}</div><div role="tabpanel" hidden>{WINDOWS}</div></div>""",
    "vitepress": f"""<div class="vp-code-group"><div class="tabs"><input type="radio"><label>Linux
        </label><input type="radio"><label>Windows</label></div><div class="blocks">
        <div>{LINUX}</div><div>{WINDOWS}</div></div></div>""",
    "bootstrap": f"""<ul class="nav nav-tabs"><li><a data-toggle="tab" href="#b">Windows</a>
        <li><a data-toggle="tab" href="#a">Linux</a></ul>
        <div id="a">{LINUX}</div><div id="b">{WINDOWS}</div>""",
    "pills": f"""<ul class="nav nav-pills"><li><a data-bs-toggle="pill" href="#a">Linux</a>
        <li><a data-bs-toggle="pill" href="#b">Windows</a></ul>
        <div id="a">{LINUX}</div><div id="b">{WINDOWS}</div>""",
    "alpine": f"""<div><button @click="tab = 1">Linux</button><button @click="tab = 2">Windows
        </button></div><div>{LINUX}</div><div>{WINDOWS}</div>""",
    "sphinx-design": f"""<div class="sd-tab-set"><input type="radio"><label>Linux</label>
        <div>{LINUX}</div><input type="radio"><label>Windows</label><div>{WINDOWS}</div></div>""",
}
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize("generator", GENERATED)
def test_every_generator_gives_the_same_passage(tmp_path, generator):
    pages, _ = read_site(tmp_path, {f"{name}.html": GENERATED[generator] for name in "abp"})
    [(passage, *_)] = pages["p.html"].cuts
    assert passage[:4] == ("p.html", "Guide", "setup", "Setup")
    assert passage.text.replace("**", "") == "Run it.\n\n```\nif a:\n    b()\n```"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<h2><a role="doc-backlink" href="#id1">How do I?</a></h2>So.', "## How do I?\n\nSo."),
        ("<ol start=3><li>Mix<ul><li>well</ul><li>Bake</ol>", "3. Mix\n   - well\n4. Bake"),
        ("<blockquote><p>One<p>Two</blockquote>", "> One\n>\n> Two"),
        ("Call <code>a_b(*c)</code> or <kbd>`</kbd>.", "Call `a_b(*c)` or `` ` ``."),
        ('<pre><code class="language-py">a = 1</code></pre>', "```py\na = 1\n```"),
        ('<div class="highlight-sh"><pre>```</pre></div>', "````sh\n```\n````"),
        ('<a href="x/../a b.html#c">Go</a>', "[Go](a%20b.html#c)"),
        ('<a href="javascript:go()">Go</a>', "Go"),
        ('<img src="k.png" alt="A kiln">', "![A kiln](k.png)"),
        ("<del>$99</del> <ins>$49</ins>", "~~$99~~ $49"),
        ('<span style="text-decoration: line-through">$99</span>$49', "~~$99~~ $49"),
        ('<style>.was{text-decoration:line-through}</style><i class="was">9</i> 4', "~~9~~ 4"),
        ("10<sup>3</sup> of H<sub>2</sub>O, 1<sup>st</sup>", "10^3 of H₂O, 1st"),
        ('In 2<sup><a href="#n">1</a></sup> days', "In 2\\[[1](p.html#n)\\] days"),
        ("in\u00adstal\u200bla<wbr>tion\u2060s", "installations"),
        ("<ruby>漢<rt>かん</rt>字<rt>じ</rt></ruby>", "漢字"),
        ('<div style="display:flex"><span>Tea</span><span>2</span></div>', "Tea 2"),
        ("<li><input type=checkbox disabled checked>Done", "- ☑ Done"),
        (
            '<section id="menu"><h2>Menu</h2>Soup.</section><aside>Shut.',
            "## Menu\n\nSoup.\n\nShut.",
        ),
        ("<code>2<sup>31</sup>-1</code>", "`2^31-1`"),
        ("<pre>x = <del>1</del><ins>2</ins></pre>", "```\nx = ~~1~~2\n```"),
        ('<a href="#op">==</a>', "[==](p.html#op)"),
        ('<p class="flex"><span>Tea</span><span class="line-through">2</span>', "Tea ~~2~~"),
        ("<style>h2 small{display:block}</style><h2>Tea<small>hot</small></h2>", "## Tea hot"),
        ('<div class="menu"><a href="#">Lobster bisque</a> $5</div>', "Lobster bisque $5"),
        ('<header><h2 id="r"><a href="#r">Refunds</a></h2></header>Yes.', "## Refunds\n\nYes."),
        ('<ul class="tab-list"><li>A<li>B</ul><p>C<p>D', "- A\n- B\n\nC\n\nD"),
        ('<p>Text.<p>Next: <a rel="next" href="b.html">Beta</a>', "Text."),
        ('<div class="toc"><a href="#a">1. Tea</a></div><h2 id="a">Tea</h2>Hot.', "## Tea\n\nHot."),
        ("<p>Public.</p><div hidden><article><h1>Draft</h1>", "Public."),
        ("<p>Public.</p><dialog><article><h1>Cookies</h1>", "Public."),
    ],
)
def test_markup_keeps_its_meaning(tmp_path, html, markdown):
    assert as_markdown(tmp_path, html) == markdown


@pytest.mark.parametrize(
    "html",
    [
        r"""<span class="katex"><span class="katex-mathml"><math><semantics><mfrac><mi>d</mi><mi>t
        </mi></mfrac><annotation encoding="application/x-tex">\frac{d}{t}</annotation></semantics>
        </math></span><span class="katex-html" aria-hidden="true">td</span></span>""",
        "<math><mfrac><mi>d</mi><mi>t</mi></mfrac></math>",
        "<mjx-container><svg></svg><math><mfrac><mi>d</mi><mi>t</mi></mfrac></math></mjx-container>",
        r'<script type="math/tex">\frac{d}{t}</script>',
        r'<span class="math">\(\frac{d}{t}\)</span>',
        r'<img class="math" alt="\frac{d}{t}" src="f.png">',
    ],
)
def test_a_formula_is_its_tex(tmp_path, html):
    assert as_markdown(tmp_path, f"<p>Speed is {html}.") == r"Speed is $`\frac{d}{t}`$."


@pytest.mark.parametrize(
    "html",
    [
        '<pre><span style="user-select:none">41</span>import kiln\n<span style="user-select: none">'
        "42</span>x = 7</pre>",
        "<style>.n{-webkit-user-select:none}</style><pre><b class=n>41</b>import kiln\n"
        "<b class=n>42</b>x = 7</pre>",
        "<table><tr><td class=gutter><pre>41\n42</pre><td><pre>import kiln\nx = 7</pre></table>",
        "<pre><div>import kiln</div><div>x = 7</div><button>Copy</button></pre>",
    ],
)
def test_code_is_what_a_reader_would_copy(tmp_path, html):
    assert as_markdown(tmp_path, html) == "```\nimport kiln\nx = 7\n```"


@pytest.mark.parametrize("kind", ACCORDIONS)
def test_a_folded_answer_comes_with_its_question(tmp_path, kind):
    [(_, heading, text)] = sections(tmp_path, ACCORDIONS[kind])
    assert f"{heading}\n\n{plain_text(text)}".endswith(f"{QUESTION}\n\n{ANSWER}")


@pytest.mark.parametrize("kind", TABS)
def test_each_tab_has_its_own_label(tmp_path, kind):
    lines = as_markdown(tmp_path, TABS[kind]).replace("**", "").replace("```", "").split("\n")
    assert list(filter(None, lines)) == ["Linux", "apt install", "Windows", "winget install"]


def test_a_long_tab_has_its_label_on_every_passage(tmp_path):
    body = TABS["material"].replace(WINDOWS, "<p>Press the next button. " * 100)
    texts = [text for *_, text in sections(tmp_path, body) if "Press" in text]
    assert len(texts) > 2
    assert all("**Windows**" in text.partition("Press")[0] for text in texts)


def cells_of(markdown):
    rows = []
    for token in PARSER.parse(markdown):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows:
            rows[-1].append(token.content)
    return rows


@pytest.mark.parametrize(
    ("html", "rows"),
    [
        ("<tr><td><th>S<th>L<tr><th>Tea<td>2<td>3", [["", "S", "L"], ["Tea", "2", "3"]]),
        ("<tr><th>A<th>B<th>C<tr><td>1<td><td>3", [["A", "B", "C"], ["1", "", "3"]]),
        (
            "<tr><th>A<th>B<th>C<tr><td rowspan=2>1<td colspan=2>2<tr><td>3<td>4",
            [["A", "B", "C"], ["1", "2", "2"], ["1", "3", "4"]],
        ),
        (
            "<tr><th rowspan=2>Size<th colspan=2>Price<tr><th>EU<th>US<tr><td>S<td>1<td>2",
            [["Size", "Price / EU", "Price / US"], ["S", "1", "2"]],
        ),
        (
            "<tr><th>A<th>B<tr><td><p>a|b<ul><li>c</ul><td><pre>x |\ny</pre>",
            [["A", "B"], ["a|b <br>- c", "`x |` <br>`y`"]],
        ),
        (
            "<tr><th>A<th>B<tr><td><table><tr><th>k<th>l<tr><td>1<td>2</table><td>3",
            [["A", "B"], ["k: 1, l: 2", "3"]],
        ),
        (
            '<tr><th>A<th>B<th>C<tr><td><svg><title>Yes</title></svg><td><i class="fa fa-check">'
            '</i><td><i class="x"></i> 3',
            [["A", "B", "C"], ["Yes", "✓", "3"]],
        ),
        ("<tr><td><td>2023<td>2024<tr><td>A<td>1<td>2", [["", "2023", "2024"], ["A", "1", "2"]]),
        (
            "<tr><td>A<td>B<td>$9<tr><td>C<td>D<td>$8",
            [[""] * 3, ["A", "B", "$9"], ["C", "D", "$8"]],
        ),
        ('<tr><th>A<th>B<tr><td><svg aria-label="Yes"></svg><td>3', [["A", "B"], ["Yes", "3"]]),
    ],
)
def test_every_value_is_under_its_own_header(tmp_path, html, rows):
    assert cells_of(as_markdown(tmp_path, f"<table>{html}</table>")) == rows


@pytest.mark.parametrize(
    "html",
    [
        """<div role=table><div role=row><i role=columnheader>A</i><i role=columnheader>B</i></div>
        <div><div role=row><i role=cell>1</i><i role=cell>2</i></div></div></div>""",
        """<div class=summary-table><div class=table-header>A</div><div class=table-header>B</div>
        <div>1</div><div>2</div></div>""",
    ],
)
def test_what_is_drawn_as_a_table_is_one(tmp_path, html):
    assert cells_of(as_markdown(tmp_path, html)) == [["A", "B"], ["1", "2"]]


@pytest.mark.parametrize(
    "part",
    [
        '<div id="m" role="dialog"><h3>Sizes</h3><p>Forty inches.</div>',
        "<section><h2>Sizes</h2><h3><button aria-controls=a>M?</button></h3><p id=a hidden>Forty",
        '<section><h2>Sizes</h2><ul><li><a href="m.html">Forty inches, which is M</a></ul>',
        "<section><h2>Sizes</h2><blockquote>Forty inches.<footer>Our tailor</footer></blockquote>",
        '<div>Sizes <a href="tel:40">Forty, forty, forty</a></div>',
    ],
)
def test_content_beside_the_main_part_stays(tmp_path, part):
    [markdown] = markdown_by_path(tmp_path, {"p.html": f"<main>Hats.</main>{part}"}).values()
    assert re.search(r"(?s)Hats.*Sizes.*Forty", markdown)


@pytest.mark.parametrize("seed", range(20))
def test_any_spans_give_the_grid_that_a_browser_draws(tmp_path, seed):
    rng = random.Random(seed)
    width, height = rng.randint(3, 6), rng.randint(1, 6)
    grid = [[f"h{x}" for x in range(width)], *([None] * width for _ in range(height))]
    html = "<table><tr>" + "".join(f"<th>{name}" for name in grid[0])
    for y in range(1, height + 1):
        html += "<tr>"
        for x in (x for x in range(width) if grid[y][x] is None):
            across = 2 if grid[y][x + 1 : x + 2] == [None] and x and rng.random() < 0.3 else 1
            down = rng.randint(1, height + 1 - y) if x > 1 or across > 1 else 1
            html += f"<td colspan={across} rowspan={down}>v{y}x{x}"
            for row in grid[y : y + down]:
                row[x : x + across] = [f"v{y}x{x}"] * across
    assert cells_of(as_markdown(tmp_path, html + "</table>")) == grid


def test_each_passage_of_a_long_table_has_its_header(tmp_path):
    rows = "".join(f"<tr><td>Part {n}<td>{n} grams" for n in range(200))
    texts = [text for *_, text in sections(tmp_path, f"<table><tr><th>Name<th>Weight{rows}")]
    assert len(texts) > 3
    assert all(cells_of(text)[0] == ["Name", "Weight"] for text in texts)
    assert sum(len(cells_of(text)) - 1 for text in texts) == 200


def test_spans_cannot_blow_a_page_up(tmp_path):
    rows = "<tr><td colspan=1000 rowspan=0>wide<td>x" * 300
    assert len(as_markdown(tmp_path, f"<table><tr><th>A<th>B{rows}</table>")) < 20_000


def test_an_api_entry_is_a_section_that_ends_with_its_list(tmp_path):
    body = '<h2 id="api">API</h2><dl><dt id="m.f">m.f(x)</dt><dd>Doubles.</dd></dl><p>Afterword.'
    assert sections(tmp_path, body) == [
        ("m.f", "m.f", "m.f(x)\n\nDoubles."),
        ("api", "API", "Afterword."),
    ]


def test_an_entry_with_no_definition_has_the_text_that_follows(tmp_path):
    body = '<dl><dt id="a.b.Pot.fire">Pot.fire(x)</dt><dd></dd></dl><p>Heats it.<p>Slowly.'
    assert sections(tmp_path, body) == [
        ("a.b.Pot.fire", "Pot.fire", "Pot.fire(x)\n\nHeats it.\n\nSlowly.")
    ]


def test_a_heading_that_is_a_long_signature_stays_whole_and_is_named_with_its_class(tmp_path):
    signature = f"get({', '.join(f'option{n}=None' for n in range(70))})"
    body = f'<h3 id="web.Client.get">{signature}</h3><p>Sends it.'
    assert as_markdown(tmp_path, body) == f"### {signature}\n\nSends it."
    assert {heading for _, heading, _ in sections(tmp_path, body)} == {"web.Client.get"}


def test_a_note_does_not_start_a_section(tmp_path):
    body = '<h2 id="a">A</h2><div class="note"><h3>Note</h3><p>Careful.</p></div>'
    assert sections(tmp_path, body) == [("a", "A", "### Note\n\nCareful.")]


def test_an_id_in_the_frame_is_not_a_headings_anchor(tmp_path):
    pages, _ = read_site(tmp_path, {"p.html": '<input id="search"><main><h1>Tea</h1>Hot.</main>'})
    assert pages["p.html"].cuts[0].passage.anchor == ""


def test_a_permalink_is_an_address_and_its_anchor_is_not(tmp_path):
    body = '<div id="é"><h2>Tea<a class="headerlink" href="#%C3%A9">¶</a></h2><p>Hot.</div>'
    assert sections(tmp_path, body) == [("é", "Tea", "Hot.")]


@pytest.mark.parametrize(
    "part",
    [
        '<h2 id="content">News</h2>A sale.',
        "<article><h2>News</h2><p>A sale.</p></article>",
        '<div id="main"><h2>News</h2>A sale.</div>',
    ],
)
def test_a_part_is_not_taken_for_the_page(tmp_path, part):
    page = f"<h1>Shop</h1><p>We sell hats.</p>{part}"
    assert markdown_by_path(tmp_path, {"p.html": page}) == {
        "p.html": "# Shop\n\nWe sell hats.\n\n## News\n\nA sale."
    }


@pytest.mark.parametrize(
    "saved",
    [
        "<p>Café\r\nd\u2019or €".encode("utf-8-sig"),
        "<p>Café d\u2019or €".encode("utf-16"),
        '<meta charset="iso-8859-1"><p>Café d\u2019or €'.encode("cp1252"),
        '<meta http-equiv=Content-Type content="text/html;charset=gb2312">Café d\u2019or €'.encode(
            "gb18030"
        ),
        "<p>Café d\u2019or €".encode(),
        b"<p>Caf&eacute;&nbsp;d&#146;or &euro;",
    ],
)
def test_encodings_read_alike(tmp_path, saved):
    assert markdown_by_path(tmp_path, {"a b.HTM": saved}) == {"a b.HTM": "Café d\u2019or €"}


def test_xhtml_is_read_as_xml(tmp_path):
    page = "<html><head><title/><script/></head><body><p>A <![CDATA[1 < 2]]></p></body></html>"
    assert markdown_by_path(tmp_path, {"p.xhtml": page}) == {"p.xhtml": "A 1 < 2"}


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<font size=1>"])
def test_tags_that_are_never_closed_lose_nothing(tmp_path, tag):
    markdown = as_markdown(tmp_path, "".join(f"{tag}w{n} " for n in range(3000)))
    assert re.findall(r"w\d+", markdown) == [f"w{n}" for n in range(3000)]
    assert len(markdown) < 100 * 3000


@pytest.mark.parametrize("seed", range(25))
def test_any_markup_keeps_each_word_once_and_in_order(tmp_path, seed):
    rng = random.Random(seed)
    tags = ["div", "p", "pre", "ul", "li", "b", "dl", "dd", "blockquote", "br", "code", "del"]
    words, markup = [], []
    for _ in range(60):
        run = [f"w{len(words) + n}" for n in range(rng.choice([1, 3, 300]))]
        words += run
        separator = rng.choice([" ", ". ", "\n", " ``` "])
        markup += [f"<{rng.choice(['', '/'])}{rng.choice(tags)}>", separator.join(run) + " "]
    html = "".join(markup)
    assert re.findall(r"w\d+", rendered(as_markdown(tmp_path, html))[0]) == words
    texts = [cut.passage.text for cut in page_with(tmp_path, html).cuts]
    assert re.findall(r"w\d+", " ".join(texts)) == words
    assert max(map(len, texts)) < 6 * PASSAGE_CHARS

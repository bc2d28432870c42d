"""Whatever a page says stays text in a search answer, as a Markdown parser reads it."""

import random

import pytest
from markdown_it import MarkdownIt

from pagehand.models._search_answers import quote
from pagehand.session import Source

PIECES = [
    *"\\`*_[]()<>!&|~#-+=.: \n",
    *["```", "\n```\n", "\n````\n", "1. ", "---", "    ", "&lt;", "word", "<img src=x>"],
    *["![a](http://x.org/a)", "[a]: http://x.org", "<http://x.org>", "\r", "\u2028"],
]
OURS = {"paragraph", "inline", "blockquote", "fence"}


@pytest.mark.parametrize("seed", range(4))
def test_page_text_never_becomes_markup(seed):
    rng = random.Random(seed)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for _ in range(150):
        title, text = ("".join(rng.choices(PIECES, k=k)) for k in (5, 25))
        source = Source(url="a b(1).html#x)", title=f"T{title}", excerpt=text)
        blocks = parser.parse(quote([source]))
        assert {block.type.removesuffix("_open").removesuffix("_close") for block in blocks} <= OURS
        link, *lines = [block.children for block in blocks if block.type == "inline"]
        [address] = [token.attrs["href"] for token in link if token.type == "link_open"]
        assert address == "a%20b%281%29.html#x%29"
        assert "".join(token.content for token in link).split() == source.title.split()
        assert all(token.type == "text" for line in lines for token in line)
        shown = "".join(
            block.content if block.type == "fence" else block.children[0].content
            for block in blocks[3:]
            if block.type in ("fence", "inline")
        )
        assert "".join(shown.replace("`", "").split()) == "".join(text.replace("`", "").split())


def test_code_stays_code_and_addresses_stay_text():
    excerpt = "See https://x.org or www.x.org:\n```\nif a:\n    *b\n```"
    assert quote([Source(url="a.html", title="A", excerpt=excerpt)]).split("\n")[2:] == [
        "> See https\\://x.org or www\\.x.org:",
        ">",
        *["> ```", "> if a:", ">     *b", "> ```"],
    ]

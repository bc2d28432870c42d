"""`--semantic` on CPython, with the real encoder."""

import json

import pytest

from pagehand._search import Site
from pagehand_native.errors import UserError
from pagehand_native.index import _build, _semantic, open_site
from tests.support.indexed import BY_MEANING, index_site
from tests.support.sites import PAGES, html_page


def semantic_entry(site):
    return json.loads((site / "pagehand/manifest.json").read_bytes())["semantic"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_semantic, "user_cache_path", lambda *_, **__: cache)
        yield index_site(tmp_path_factory.mktemp("site"), PAGES, semantic=True)


async def test_meaning_finds_what_words_do_not(built):
    assert await Site(built / "pagehand").search(BY_MEANING) == []
    site = open_site(built)
    assert (await site.search(BY_MEANING))[0].url == "index.html"
    assert (await site.search("7421"))[0].url == "guide/admin.html#dashboard"
    assert await site.search("Who won the football match?") == []
    assert await site.search("") == []


def test_every_file_fits_a_cdn(built):
    entry = semantic_entry(built)
    sizes = [(built / "pagehand" / file).stat().st_size for file in entry["files"]]
    assert max(sizes) < 20_000_000
    assert sum(sizes) == entry["bytes"]


def test_an_edit_embeds_only_what_changed_and_keeps_the_encoders_address(built, tmp_path, capsys):
    pages = {**PAGES, "new.html": html_page("News", "<p>Films can be shared too.</p>")}
    index_site(tmp_path, pages, semantic=True)
    assert "Embedding 1 new passages of 4." in capsys.readouterr().err
    assert semantic_entry(tmp_path)["worker"] == semantic_entry(built)["worker"]


def test_a_site_without_english_is_refused(tmp_path):
    with pytest.raises(UserError, match="reads only English"):
        index_site(tmp_path, {"a.html": '<html lang="de"><p>Hallo Welt'}, semantic=True)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(_build, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="`semantic` extra"):
        index_site(tmp_path, PAGES, semantic=True)

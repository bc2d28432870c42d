"""What a build writes for --offline and for `InBrowser` models."""

import json

import pytest

from pagehand_native.errors import UserError
from pagehand_native.site.local_models import MODEL_BYTES, pack_models
from pagehand_native.site.publish import files_in
from tests.support.local_model import COMMIT, NOISE, Hub, agent_with
from tests.support.sites import PAGES, make_site

ENGINE = ("wllama.wasm.gz", "wllama-compat.wasm.gz", "wllama-compat.js.gz")


def read(site, name="manifest.json"):
    return json.loads((site / "pagehand" / name).read_bytes())


@pytest.fixture
def pack(tmp_path):
    def pack(file):
        for name in ENGINE:
            (tmp_path / name).write_text(name)
        model = {"id": "browser:m", "name": "m", "file": file, "is_default": True}
        return pack_models([model], tmp_path, tmp_path)["models"][0]

    return pack


@pytest.fixture
def hub(monkeypatch):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        yield hub


def test_by_default_a_site_gets_no_service_worker_and_no_engine(tmp_path):
    site = make_site(tmp_path, offline=True)
    assert (site / "pagehand-sw.js").exists()
    make_site(tmp_path)
    assert not (site / "pagehand-sw.js").exists()
    assert "offline" not in read(site)
    files = read(site, "files.json")["files"]
    assert not [name for name in files if name.startswith(("models/", "engine-", "register-"))]


def test_a_file_of_the_owners_with_the_workers_name_is_left_alone(tmp_path):
    pages = PAGES | {"pagehand-sw.js": "mine"}
    with pytest.raises(UserError, match="another name"):
        make_site(tmp_path, pages=pages, offline=True)
    assert (make_site(tmp_path, pages=pages) / "pagehand-sw.js").read_text() == "mine"


def test_a_hosted_model_fits_a_cdn_and_all_but_it_is_kept_offline(tmp_path):
    agent = "from pathlib import Path\n" + agent_with(
        'InBrowser(Path(__file__).parent / "my models" / "noise.gguf")'
    )
    site = make_site(tmp_path, agent, files={"my models/noise.gguf": NOISE}, offline=True)
    folder, manifest = site / "pagehand", read(site)
    [model] = manifest["localModels"]["models"]
    assert b"".join((folder / piece["url"]).read_bytes() for piece in model["pieces"]) == NOISE
    assert max((folder / name).stat().st_size for name in files_in(folder)) < 10_000_000

    kept = read(site, manifest["offline"]["listing"])["files"]
    assert {name for name in files_in(folder) if name.startswith("runtime/")} < kept.keys()
    assert not [name for name in kept if name.startswith("models/")]


def test_a_hub_file_is_pinned_to_its_commit(pack, hub):
    pieces = pack("hf://owner/repo/noise.gguf")["pieces"]
    assert pieces[0]["url"] == f"{hub.origin}/owner/repo/resolve/{COMMIT}/noise.gguf"
    assert sum(piece["bytes"] for piece in pieces) == len(NOISE)


def test_the_size_limit(pack, hub):
    hub.size = MODEL_BYTES
    assert pack("hf://owner/repo/noise.gguf")["pieces"]
    hub.size += 1
    with pytest.raises(UserError, match="under 2 GiB"):
        pack("hf://owner/repo/noise.gguf")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("absent.gguf", "no such file"),
        ("pointer.gguf", "Git LFS pointer"),
        ("part-00001-of-00002.gguf", "join its parts"),
        ("hf://noise.gguf", "does not have the form"),
        ("hf://owner/repo/other.gguf", "status 404"),
    ],
)
def test_a_model_that_visitors_could_not_run_fails_the_build(pack, hub, tmp_path, file, cause):
    (tmp_path / "pointer.gguf").write_text("version https://git-lfs.github.com/spec/v1")
    (tmp_path / "part-00001-of-00002.gguf").write_text("GGUF")
    with pytest.raises(UserError, match=cause):
        pack(file)

"""The steps of a build, in order, and the manifest that tells the widget what they made."""

import json
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagehand_native.assets import asset
from pagehand_native.errors import UserError
from pagehand_native.index import build_index
from pagehand_native.reading import Omissions
from pagehand_native.site import keys
from pagehand_native.site.inject import inject_site
from pagehand_native.site.local_models import connect_sources, pack_models
from pagehand_native.site.offline import add_offline, check_worker_name, place_worker
from pagehand_native.site.provenance import remember_built
from pagehand_native.site.publish import (
    MANIFEST,
    content_hash,
    files_in,
    one_build_at_a_time,
    staging,
)
from pagehand_native.site.rehearsal import rehearse
from pagehand_native.site.requirements import fetch_requirements
from pagehand_native.site.sources import collect_sources

MANIFEST_VERSION = 1
_NOTICES = "licenses.txt"


@dataclass(frozen=True)
class Build:
    """What `build_site` made."""

    manifest: dict[str, Any]
    pages: int
    injected: int
    omissions: Omissions

    def summary(self, examples: int | None = 3) -> str:
        """With so many `examples` for each reason that something was left out, or None for all."""
        agent = self.manifest["agent"]
        answers = (
            f"The agent is {agent['module']}.py, whose source visitors can read."
            if agent
            else "With no agent file, visitors get search answers; `pagehand init` writes one."
        )
        indexed = f"Indexed {self.pages:,} page{'s' * (self.pages != 1)}. {answers}"
        return "\n".join([indexed, *self.omissions.report(examples)])

    def content_security_policy(self, files: str = "'self'") -> str:
        """The strictest policy that the widget runs under, with its files served from `files`."""
        local = self.manifest.get("localModels")
        for_models = connect_sources(local) if local else []
        connect = " ".join([files, *self.manifest["origins"], *for_models])
        return (
            f"default-src 'none'; script-src {files} 'wasm-unsafe-eval'; "
            f"worker-src blob: {files}; style-src {files}; connect-src {connect}"
        )


def build_site(
    site: Path,
    agent_file: Path | None = None,
    *,
    inject: bool = False,
    offline: bool = False,
    semantic: bool = False,
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
) -> Build:
    """Write SITE/pagehand/, whole or not at all, and only then change any page."""
    if not site.is_dir():
        raise UserError(f"{site} is not a folder. Name the folder that holds the site's HTML.")
    if offline:
        check_worker_name(site)
    with one_build_at_a_time(site):
        with staging(site) as out:
            runtime = _copy_part("runtime", out, "runtime.json")
            manifest = {"version": MANIFEST_VERSION, "runtime": runtime}
            manifest |= _pack_agent(agent_file, runtime, out)
            index = build_index(site, out, exclude=exclude, include=include, semantic=semantic)
            keys.check_index(out / index.index)
            manifest |= {"index": index.index, "semantic": index.semantic}
            manifest["entries"] = _copy_part("widget", out, "entries.json")
            _add_notices(asset("licenses"), out)
            if offline:
                manifest["offline"] = add_offline(out, manifest)
            manifest["build"] = content_hash(json.dumps([manifest, files_in(out)]).encode())
            (out / MANIFEST).write_text(json.dumps(manifest, separators=(",", ":")))
        place_worker(site, offline=offline)
        return Build(manifest, index.pages, inject_site(site) if inject else 0, index.omissions)


def read_manifest(site: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest: dict[str, Any] = json.loads((site / "pagehand" / MANIFEST).read_bytes())
        if manifest["version"] == MANIFEST_VERSION:
            return manifest
    raise UserError(
        f"{site} is not built yet, or not by this version of Pagehand. "
        f"Run `pagehand build {shlex.quote(str(site))} --inject` first."
    )


def _copy_part(name: str, out: Path, description: str) -> Any:
    """Copy a built part into the site, and return what its JSON file says about it."""
    part = asset(name)
    for file in files_in(part):
        if file not in (description, _NOTICES):
            _write(out / file, (part / file).read_bytes())
    _add_notices(part, out)
    return json.loads((part / description).read_bytes())


def _add_notices(part: Path, out: Path) -> None:
    if (part / _NOTICES).exists():
        with (part / _NOTICES).open("rb") as source, (out / _NOTICES).open("ab") as notices:
            shutil.copyfileobj(source, notices)


def _pack_agent(agent_file: Path | None, runtime: dict[str, Any], out: Path) -> dict[str, Any]:
    if agent_file is None:
        return {"agent": None, "requirements": [], "origins": [], "inference": []}
    sources = collect_sources(agent_file)
    for name, content in sources.files.items():
        keys.check_file(content, str(agent_file.parent / name))
    wheels = fetch_requirements(sources, runtime)
    for name, wheel in wheels.items():
        keys.check_wheel(wheel, name)
    facts = rehearse(sources)

    archive = sources.archive()
    archive_name = f"agent-{content_hash(archive)}.zip"
    _write(out / archive_name, archive)
    if facts.relayed:
        remember_built(archive)
    # micropip reads a wheel's tags from its file name, so the hash goes in the folder's.
    requirements = {f"wheels/{content_hash(wheel)}/{name}": wheel for name, wheel in wheels.items()}
    for path, wheel in requirements.items():
        _write(out / path, wheel)
    local = None
    if facts.local_models:
        script = _copy_part("local-model", out, "entries.json")["local-model"]
        local = {"script": script} | pack_models(facts.local_models, agent_file.parent, out)
    return {
        "agent": {
            "name": facts.name,
            "archive": archive_name,
            "module": agent_file.stem,
            "relayed": facts.relayed,
        },
        "requirements": list(requirements),
        "origins": facts.origins,
        "inference": facts.inference,
        "localModels": local,
    }


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)

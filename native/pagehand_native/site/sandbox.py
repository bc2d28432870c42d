"""What `python_tools` adds to a site: the sealed interpreter's files, and the owner's packages."""

import base64
import hashlib
import tempfile
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from pagehand_native.assets import asset
from pagehand_native.errors import UserError
from pagehand_native.site import keys
from pagehand_native.site.publish import content_hash
from pagehand_native.site.requirements import download_wheels, top_level_modules

FOLDER = "python/"
"""Fetched only when code first runs, and then kept by web/sandbox/index.js."""

# The frame's only script. A page's policy holds in the frame too, and admits this by its digest.
_OPENING = (
    "onmessage=({source,data,ports})=>{if(source==parent){"
    "new Worker(URL.createObjectURL(new Blob([data.script],{type:'text/javascript'})))"
    ".postMessage(data.parts,ports)}}"
)
SCRIPT_SOURCE = f"'sha256-{base64.b64encode(hashlib.sha256(_OPENING.encode()).digest()).decode()}'"


def pack_sandbox(
    packages: list[str], agent_folder: Path, runtime: dict[str, Any], out: Path
) -> dict[str, Any]:
    """The manifest's entry, apart from the script that the page imports."""

    def add(name: str, content: bytes, **more: int) -> dict[str, Any]:
        url = f"{FOLDER}{content_hash(content)}-{name}"
        (out / url).write_bytes(content)
        return {"url": url, "bytes": len(content), **more}

    (out / FOLDER).mkdir()
    library = asset("sealed-library")
    unpacked = int((library / "unpacked.txt").read_text())
    files = [
        add("worker.js", (asset("sealed-worker") / "worker.js").read_bytes()),
        {"url": runtime["decoder"], "bytes": (out / runtime["decoder"]).stat().st_size},
        runtime["interpreter"],
        add("library.bin", (library / "library.bin").read_bytes(), unpacked=unpacked),
    ]
    for local in (each for each in packages if each.endswith(".whl") and "://" not in each):
        if not (agent_folder / local).is_file():
            raise UserError(
                f"python_tools names {local}, which is not in {agent_folder.resolve()}."
            )
    modules = []
    with tempfile.TemporaryDirectory() as scratch:
        if packages:
            download_wheels(packages, {}, runtime, agent_folder, Path(scratch))
        for wheel in sorted(Path(scratch).glob("*.whl")):
            keys.check_wheel(content := wheel.read_bytes(), wheel.name)
            files.append(add(wheel.name, content))
            name = canonicalize_name(wheel.name.partition("-")[0]).replace("-", "_")
            modules += [name] if name in top_level_modules(wheel) else []
    return {"opening": _OPENING, "files": files, "modules": modules, "lock": runtime["lock"]}

"""The self-hosted Python runtime: Pyodide, and every Python module as bytecode in packs.

A pack is a line of JSON, {path: size}, and those files' bytes, compressed. The modules that
a chat imports form the start packs. Each other top-level package has a pack of its own, which
the worker fetches on first import.
"""

import base64
import hashlib
import json
import marshal
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from zstandard import ZstdCompressor

from scripts.cache import BUILT, ROOT, cached, files_under
from scripts.node import node_modules, run
from scripts.runtime.patches import LIBRARY_PATCHES, NOTICE, SCRIPT_PATCHES, patched
from scripts.wheels import browser_wheels

HERE = Path(__file__).parent
LIBRARY = "lib/python3.14"
PACKAGES = f"{LIBRARY}/site-packages"
PYDANTIC_CORE = f"{PACKAGES}/pydantic_core/_pydantic_core.cpython-314-wasm32-emscripten.so"
OWN_SOURCES = [ROOT / "core", ROOT / "web" / "runtime" / "python"]


def build_runtime() -> Path:
    """A folder with `runtime/`, to be served as it is, and `runtime.json`, which describes it."""
    library = _library()
    inputs: list[Path | str] = [library.name, HERE, ROOT / "package.json", *OWN_SOURCES]
    return cached("runtime", inputs, lambda out: _assemble(library, out))


def _library() -> Path:
    """The standard library and the pinned wheels, compiled. Slow, and rarely out of date."""
    stdlib, wheels = node_modules() / "pyodide" / "python_stdlib.zip", browser_wheels()

    def make(out: Path) -> None:
        shutil.unpack_archive(stdlib, out / LIBRARY)
        for wheel in wheels.glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(out / PACKAGES, [n for n in archive.namelist() if _is_read(n)])
        for metadata in (out / PACKAGES).glob("*.dist-info/METADATA"):
            headers, _, _description = metadata.read_bytes().partition(b"\n\n")
            metadata.write_bytes(headers + b"\n")
        for name, patches in LIBRARY_PATCHES.items():
            (out / PACKAGES / name).write_bytes(patched(out / PACKAGES / name, patches))
        _run_in_pyodide("bytecode.py", f"/tree={out}")

    tools: list[Path | str] = [HERE / "pyodide.mjs", HERE / "bytecode.py", repr(LIBRARY_PATCHES)]
    return cached("library", [stdlib, wheels, *tools], make)


def _run_in_pyodide(script: str, *mounts: str) -> None:
    run("node", HERE / "pyodide.mjs", HERE / script, *mounts)


def _is_read(name: str) -> bool:
    if ".dist-info/" in name:
        return name.endswith("/METADATA")
    is_test = "/tests/" in name or "/benchmarks/" in name
    return not is_test and not name.endswith((".pyi", "py.typed"))


def _assemble(library: Path, out: Path) -> None:
    own, imported = _compile_own_sources(library)
    start, rest = _split(_read(library), imported)
    # The browser compiles this library while it downloads. Python only needs to find its name.
    pydantic_core, start[PYDANTIC_CORE] = start[PYDANTIC_CORE], b""

    def publish(name: str, data: bytes) -> str:
        # The hash comes first because Jekyll drops files whose names begin with an underscore.
        url = f"runtime/{hashlib.sha256(data).hexdigest()[:12]}-{name}"
        (out / url).write_bytes(data)
        return url

    def part(name: str, data: bytes) -> dict[str, str | int]:
        packed = _compress(data)
        # Not `.zst`, which some hosts would declare as the transfer's encoding.
        return {"url": publish(f"{name}.bin", packed), "bytes": len(packed), "unpacked": len(data)}

    (out / "runtime").mkdir()
    packs = {name: part(name, _pack(files))["url"] for name, files in rest.items()}
    own["opt/pagehand_runtime/packs.json"] = json.dumps(packs).encode()
    pyodide = node_modules() / "pyodide"
    wheels = (wheel.name.split("-") for wheel in sorted(browser_wheels().glob("*.whl")))
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    description = {
        "scripts": [
            publish(f"{Path(name).stem}.js", NOTICE + patched(pyodide / name, patches))
            for name, patches in SCRIPT_PATCHES.items()
        ],
        "decoder": publish("zstd.wasm", _decoder()),
        "interpreter": part("interpreter", (pyodide / "pyodide.asm.wasm").read_bytes()),
        "pydanticCore": {"path": f"/{PYDANTIC_CORE}", **part("validator", pydantic_core)},
        "packs": [part("start", _pack(start)), part("pagehand", _pack(own))],
        "lock": lock,
        "python": lock["python"].rpartition(".")[0],
        "platform": f"pyemscripten_{lock['abi_version']}_{lock['arch']}",
        "provides": {name.replace("_", "-"): version for name, version, *_ in wheels},
    }
    (out / "runtime.json").write_text(json.dumps(description), "utf-8")


def _compile_own_sources(library: Path) -> tuple[dict[str, bytes], set[str]]:
    """Pagehand's own files as bytecode, and the paths of all that importing them imports."""
    with tempfile.TemporaryDirectory() as scratch:
        own, mounted_library = Path(scratch, "opt"), f"/{LIBRARY}={library / LIBRARY}"
        for source in OWN_SOURCES:
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source, own, ignore=ignore, dirs_exist_ok=True)
        _run_in_pyodide("bytecode.py", mounted_library, f"/tree={scratch}")
        (own / "start.marshal").write_bytes(marshal.dumps({}))
        _run_in_pyodide("rehearsal.py", mounted_library, f"/opt={own}")
        files = _read(Path(scratch))
        return files, {path[1:] for path in json.loads(files.pop("opt/imported.json")) if path}


def _split(
    files: Mapping[str, bytes], imported: set[str]
) -> tuple[dict[str, bytes], dict[str, dict[str, bytes]]]:
    """The files needed to start, and the others by the name of their top-level package."""
    start: dict[str, bytes] = {}
    rest: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for path, data in files.items():
        top = path.removeprefix(f"{PACKAGES}/").removeprefix(f"{LIBRARY}/").split("/")[0]
        if path in imported or top.endswith(".dist-info"):
            start[path] = data
        else:
            rest[top.removesuffix(".pyc")][path] = data
    return start, rest


def _read(tree: Path) -> dict[str, bytes]:
    return {file.relative_to(tree).as_posix(): file.read_bytes() for file in files_under(tree)}


def _pack(files: Mapping[str, bytes]) -> bytes:
    sizes = json.dumps({f"/{path}": len(data) for path, data in files.items()})
    return b"".join([sizes.encode(), b"\n", *files.values()])


def _compress(data: bytes) -> bytes:
    """Slow, so kept for the next build, in which most files are the same."""
    kept = BUILT / "zstd" / hashlib.sha256(data).hexdigest()
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        unfinished = kept.with_suffix(".part")
        unfinished.write_bytes(ZstdCompressor(level=19, write_checksum=True).compress(data))
        unfinished.replace(kept)
    return kept.read_bytes()


def _decoder() -> bytes:
    """zstddec's WebAssembly. Its own script fetches that as a data: URL, which a CSP forbids."""
    script = (node_modules() / "zstddec" / "dist" / "zstddec.mjs").read_text("utf-8")
    return base64.b64decode(script.partition('const wasm = "')[2].partition('"')[0])

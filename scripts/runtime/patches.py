"""Pagehand's changes to Pyodide and pydantic. A change that no longer applies fails the build."""

from pathlib import Path

NOTICE = b"/* Pyodide (MPL-2.0), changed by scripts/runtime/patches.py of Pagehand. */\n"

SCRIPT_PATCHES = {
    "pyodide.mjs": [
        # Stock Pyodide fetches these two by itself, and hangs if either fails. Here the caller
        # brings the compiled interpreter as `interpreter`, and the library through `fsInit`.
        ("function he(e){let t=j(e);", "function he(){let t=new Uint8Array;"),
        ("instantiateWasm:Ie(e.indexURL)", "instantiateWasm:Ie(e)"),
        ('let{binary:t,response:n}=_(e+"pyodide.asm.wasm"),i=K();', "let i=K();"),
        (
            "let l;n?l=await WebAssembly.instantiateStreaming(n,s):"
            "l=await WebAssembly.instantiate(await t,s);let{instance:d,module:u}=l;r(d,u)}"
            'catch(l){console.warn("wasm instantiation failed!"),console.warn(l)}',
            "let u=await e.interpreter;r(await WebAssembly.instantiate(u,s),u)"
            "}catch(l){e.onFailure(l)}",
        ),
        ("//# sourceMappingURL=pyodide.mjs.map", ""),
    ],
    "pyodide.asm.mjs": [
        # This reads every package's metadata for `loadPackage`, which has no packages to load.
        (",API.package_loader.init_loaded_packages()", ""),
        # Each of 10,000 exports got an entry in the offset table in case a library would want it.
        # Now it gets one when the first library names it.
        ("updateGOT(origExports);", "mainExports=origExports;Object.keys(GOT).forEach(adopt);"),
        (
            "var GOTHandler={get(weakImports,symName){",
            "var mainExports={},adopted=new Set,adopt=name=>{"
            "if(Object.hasOwn(mainExports,name)&&!adopted.has(name)){"
            "adopted.add(name);updateGOT({[name]:mainExports[name]})}};"
            "var GOTHandler={get(weakImports,symName){adopt(symName);",
        ),
        ("var existingEntry=GOT[symName]", "adopt(symName);var existingEntry=GOT[symName]"),
        # Linking wraps 260 JavaScript functions, and compiled a module for each. Few differ.
        (
            "var module=new WebAssembly.Module(bytes);",
            "var module=convertJsFunctionToWasm[sig]??=new WebAssembly.Module(bytes);",
        ),
    ],
}

LIBRARY_PATCHES = {
    # Plugins are looked for before the owner's packages are there, so the search, which imports
    # much, can find none.
    "pydantic/plugin/_loader.py": [
        ("from importlib.metadata import entry_points", "entry_points = lambda group: ()"),
    ],
}


def patched(file: Path, patches: list[tuple[str, str]]) -> bytes:
    source = file.read_text("utf-8")
    for old, new in patches:
        if source.count(old) != 1:
            raise SystemExit(f"{file} no longer holds {old!r} once. Update {__file__}.")
        source = source.replace(old, new)
    return source.encode()

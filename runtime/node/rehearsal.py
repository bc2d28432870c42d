"""Runs in Pyodide: starts as a browser would, and notes what that computes and imports."""

import json
import marshal
import sys
from importlib import import_module
from pathlib import Path

import pagehand_runtime
from sitecustomize import RESULTS_FILE

Path(RESULTS_FILE).write_bytes(marshal.dumps(pagehand_runtime.preload()))

# What any part of Pagehand imports is also fetched at the start, and not in the middle of a run.
for module in sorted(Path("/opt/pagehand").rglob("*.pyc")):
    name = ".".join(module.relative_to("/opt").with_suffix("").parts).removesuffix(".__init__")
    before = dict(sys.modules)
    try:
        import_module(name)
    except ImportError:  # It needs what a browser does not have, like httpx.
        for unneeded in sys.modules.keys() - before.keys():
            del sys.modules[unneeded]

# So is what pydantic imports when first used.
pydantic = import_module("pydantic")
order = pydantic.create_model("Order", count=(int, pydantic.Field(gt=0)))
order.model_json_schema()
pydantic.TypeAdapter(order).validate_json('{"count": 1}')

files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
Path("/opt/imported.json").write_text(json.dumps(files))

"""Runs pip so that it reads environment markers as Pyodide would: `python -m` this, then VERSION.

`--platform` and `--python-version` choose among a release's wheels, but pip still decides
which dependencies apply from the computer that it runs on, and has no option for that.
"""

import runpy
import sys

if __name__ == "__main__":
    from pip._vendor.packaging import markers

    from pagehand_native.site.requirements import pyodide_markers

    environment = {**markers.default_environment(), **pyodide_markers(sys.argv.pop(1))}
    vars(markers)["default_environment"] = environment.copy
    runpy.run_module("pip", run_name="__main__")

"""Puts the built web files and the Python runtime into the wheel, however it is being made."""

import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # A checkout makes them when they are first needed.
            return
        sys.path[:0] = [self.root, f"{self.root}/core"]
        from scripts.assets import ASSETS

        for name, make in ASSETS.items():
            build_data["force_include"][str(make())] = f"pagehand_native/built/{name}"

"""How Playwright should start Chromium for tests."""

import os
import shutil
from typing import Any

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    # This replaces Playwright's own list, so it repeats that. The WebUI features draw a toolbar
    # that nobody sees, at over a second of CPU for each new window.
    "--disable-features=AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,PaintHolding,"
    "ThirdPartyStoragePartitioning,AvoidCorsURLLoaderRestartOnRedirect,OptimizationHints,AimEnabled,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,InitialWebUI,PreloadTopChromeWebUI,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIReloadButton",
]


def installed_chromium() -> str | None:
    """The browser that PAGEHAND_CHROMIUM names, or one on the PATH."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("PAGEHAND_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch_options() -> dict[str, Any]:
    """For `playwright.chromium.launch`. With no browser installed, Playwright uses its own."""
    return {"executable_path": installed_chromium(), "args": list(_QUIET)}

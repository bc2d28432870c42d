"""Firefox and WebKit, through Selenium: Playwright drives only its own builds of them."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver

ENGINES = ("firefox", "webkit")
_CACHED_GECKODRIVER = Path(__file__).parents[2] / ".cache" / "geckodriver" / "bin"


@contextmanager
def open_engine(name):
    """A WebDriver with a new profile. Skips the test if that engine is not installed."""
    with {"firefox": _firefox, "webkit": _webkit}[name]() as driver:
        driver.set_script_timeout(180)
        driver.set_window_size(1200, 900)
        yield driver


def _program(name, remedy):
    path = os.pathsep.join([os.environ["PATH"], str(_CACHED_GECKODRIVER)])
    return shutil.which(name, path=path) or pytest.skip(f"needs {name}: install {remedy}")


def _firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or _program("firefox", "firefox-esr")
    options.add_argument("-headless")
    service = webdriver.FirefoxService(_program("geckodriver", "conda-forge's geckodriver"))
    return webdriver.Firefox(options, service)


@contextmanager
def _webkit():
    program = _program("WebKitWebDriver", "webkit2gtk-driver")
    # With no browser named, the driver starts its own MiniBrowser.
    options = webdriver.WebKitGTKOptions()
    with _screen() as display:
        environment = {**os.environ, "DISPLAY": display, "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        service = webdriver.WebKitGTKService(program, env=environment)
        with webdriver.WebKitGTK(options=options, service=service) as driver:
            yield driver


@contextmanager
def _screen():
    """WebKitGTK has no headless mode."""
    command = [_program("Xvfb", "xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()

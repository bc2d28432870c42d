"""The `pagehand_chat` fixture. Every pytest run loads this, so the rest is imported on use."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pagehand_native.preview.scripted_chat import ScriptedChat


@pytest.fixture
def pagehand_chat(request: pytest.FixtureRequest) -> Iterator[Callable[..., ScriptedChat]]:
    """`pagehand_chat(agent_file, replies, site=None)` opens that agent's widget in Chromium."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        pytest.fail("pagehand_chat needs Playwright. Install Pagehand with its `testing` extra.")
    from pagehand_native.chromium import launch_options
    from pagehand_native.preview.scripted_chat import open_chat

    with ExitStack() as cleanup:
        try:  # pytest-playwright's, if it is there: two cannot run at once.
            playwright = request.getfixturevalue("playwright")
        except pytest.FixtureLookupError:
            playwright = cleanup.enter_context(sync_playwright())
        browser = cleanup.enter_context(playwright.chromium.launch(**launch_options()))
        yield partial(open_chat, cleanup, browser)

"""A real Chromium for the tests in this folder."""

import pytest
from playwright.sync_api import expect, sync_playwright

from pagehand_native.chromium import launch_options
from tests.support.panel import Widget, puppet_site, widget_page
from tests.support.sites import make_site

PATIENCE_MS = 90_000  # Only a failing test waits this long.
expect.set_options(timeout=PATIENCE_MS)


# Playwright's sync API keeps an event loop running, and no async test can start beside it.
# Ending with this package keeps it away from the others.
@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def browser(playwright):
    with playwright.chromium.launch(**launch_options()) as browser:
        yield browser


@pytest.fixture
def context(browser):
    """A new visitor: no storage, no cache."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture(scope="session")
def search_site(tmp_path_factory):
    """The sample site, built with no agent file. Do not change it."""
    return make_site(tmp_path_factory.mktemp("search"))


@pytest.fixture
def puppet(page, serve):
    """`puppet(attributes, body)` loads a page whose widget shows the states a test gives it."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    host = serve(puppet_site())

    def load(attributes="", body=""):
        host.overrides["index.html"] = widget_page(attributes, body)
        page.goto(host.url)
        return Widget(page)

    yield load
    assert not errors

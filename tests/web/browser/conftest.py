import os
import shutil

import pytest

PATIENCE = 1000 * int(os.environ.get("TEXTLODE_PATIENCE", "120"))  # a first run compiles kernels


@pytest.fixture(scope="package")
def browser():
    """One for this folder. No longer, since Playwright keeps an event loop running in the tests' thread."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    names = os.environ.get("TEXTLODE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH, or its path in TEXTLODE_CHROMIUM")
    playwright.expect.set_options(timeout=PATIENCE)
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=[*flags, "--disable-sync", "--no-first-run"])


@pytest.fixture
def visit(browser):
    """Opens a tab on a client's server. No script may fail or be injected, and nothing be fetched from elsewhere."""
    pages, faults = [], []

    def open_tab(client):
        home = str(client.base_url).rstrip("/")
        pages.append(page := browser.new_page(base_url=home, viewport={"width": 1280, "height": 800}))
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: home not in request.url and faults.append(request.url))
        return page

    yield open_tab
    for page in pages:
        assert page.evaluate("window.ran") is None
        assert page.locator("body script, main img, dialog img, b, i, u").count() == 0
        page.close()
    assert faults == []


@pytest.fixture
def page(client, visit):
    """A tab on the fixture ``index``, which a test file may define anew."""
    return visit(client)

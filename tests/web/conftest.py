import json
import os
import shutil
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

import textlode as tl
from textlode.web.app import create_app
from textlode.web.guard import Access
from textlode.web.server import listen

ARTICLES = Path(__file__).parents[2] / "examples" / "articles.jsonl"
PATIENCE = 1000 * int(os.environ.get("TEXTLODE_PATIENCE", "120"))  # a first run compiles kernels
MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
HOSTILE = {
    "id": 'a/b?c#d&"<i>',
    "title": f"=1+1 {MARKUP}",
    "text": f"😀😀 zebra {MARKUP} </div><b>bold</b> telescope stars sky, for $5 on 3 May 2024. {{{{7*7}}}}",
    "category": "<u>markup</u>",
    "date": "2024-05-03",
    "url": "javascript:window.ran=1",
}


@pytest.fixture
def articles():
    return [json.loads(line) for line in ARTICLES.read_text("utf-8").splitlines()]


@pytest.fixture
def hostile():
    return HOSTILE


@pytest.fixture
def index(tmp_path):
    index = tl.Index.create(tmp_path / "articles.lode")
    index.sync(tl.read(ARTICLES))
    index.add([HOSTILE])
    return index


@contextmanager
def _serving(app):
    server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None, access_log=False))
    with listen("127.0.0.1", 0) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.005)
        try:
            with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Serve an index's folder on loopback, whatever address ``access`` names, and return a client."""
    with ExitStack() as stack:

        def start(index, access=None, extractors=None):
            app = create_app(tl.Index.open(index.path), access or Access(), extractors)
            return stack.enter_context(_serving(app))

        yield start


@pytest.fixture
def client(serve, index):
    return serve(index)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    names = os.environ.get("TEXTLODE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH, or its path in TEXTLODE_CHROMIUM")
    playwright.expect.set_options(timeout=PATIENCE)
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=[*flags, "--disable-sync", "--no-first-run"])


@pytest.fixture
def page(browser, client):
    """A page of the workbench. No script may fail or be injected, and nothing may be fetched from elsewhere."""
    home = str(client.base_url).rstrip("/")
    page = browser.new_page(base_url=home, viewport={"width": 1280, "height": 800})
    page.set_default_timeout(PATIENCE)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: home not in request.url and faults.append(request.url))
    yield page
    assert page.evaluate("window.ran") is None
    assert page.locator("body script, main img, dialog img, b, i, u").count() == 0
    assert faults == []
    page.close()

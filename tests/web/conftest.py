import json
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

import textlode as tl
from textlode.web.app import create_app
from textlode.web.server import listen

ARTICLES = Path(__file__).parents[2] / "examples" / "articles.jsonl"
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
def serve_app():
    """Serve ``create_app`` of some arguments on loopback, and return a client."""
    with ExitStack() as stack:
        yield lambda *given, **named: stack.enter_context(_serving(create_app(*given, **named)))


@pytest.fixture
def serve(serve_app):
    """Serve an index's folder on loopback, whatever address ``access`` names, and return a client."""
    return lambda index, access=None, extractors=None: serve_app(tl.Index.open(index.path), access, extractors)


@pytest.fixture
def client(serve, index):
    return serve(index)

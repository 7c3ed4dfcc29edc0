"""Runs the workbench on a port."""

import gc
import os
import secrets
import socket
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import uvicorn

from textlode.api import browsing
from textlode.api.exploring import theme_report, word_report
from textlode.api.index import Index
from textlode.api.indexer import Indexer
from textlode.api.jobs import Job
from textlode.api.selection import Selection
from textlode.api.teaching import Teacher
from textlode.core.errors import InputError
from textlode.extract.spans import Extractor
from textlode.models.extractors import load_extractor
from textlode.web.app import create_app
from textlode.web.guard import MAX_ADDRESS, Access, is_loopback

DEFAULT_PORT = 8765
_SWITCH_SECONDS = 0.0002  # a search gives up the GIL at every kernel, and waits this long to get it back from a job


def access_for(host: str, token: str | None = None) -> Access:
    """An address that other machines can reach gets a random token, unless one is given."""
    return Access(host, token or (None if is_loopback(host) else secrets.token_urlsafe(24)))


def named_extractors(files: list[Path]) -> dict[str, Extractor]:
    if len({file.name for file in files} - {"builtin"}) < len(files):
        raise InputError("Each extractor needs a file name of its own, other than builtin. Rename one.")
    return {file.name: load_extractor(file) for file in files}


def listen(host: str, port: int | None) -> socket.socket:
    """With no port, take the usual one or, if that is in use, any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    index: Index,
    access: Access,
    port: int | None,
    extractors: Mapping[str, Extractor],
    ready: Callable[[str], None],
    indexer: Indexer | None = None,
) -> None:
    """Serve until interrupted. ``ready`` is given the page's address, once requests will be answered."""
    with listen(access.host, port) as listener:
        app = create_app(index, access, extractors, indexer)
        browsing.result_page(Selection(index, "the first search").hits())
        browsing.result_page(Selection(index).hits())
        gc.freeze()  # a full collection would otherwise walk every imported module, in the middle of a search
        sys.setswitchinterval(_SWITCH_SECONDS)
        rehearsal = Job(_rehearse)
        name = socket.gethostname() if access.host in ("", "0.0.0.0", "::") else access.host
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        config = uvicorn.Config(
            app,
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
            h11_max_incomplete_event_size=2 * MAX_ADDRESS,
        )
        ready(f"{address}?token={access.token}" if access.token else address)
        try:
            uvicorn.Server(config).run([listener])
        finally:
            rehearsal.cancel()
            rehearsal.wait(3)


def _rehearse() -> None:
    """Run each page's work on a toy index, so that its kernels are loaded before anyone waits for them."""
    index = Index.create()
    subjects = ["rain wind cloud storm", "bread flour oven crust"]
    index.add([{"id": n, "text": f"{subjects[n % 2]} word{n} word{n // 2} word{n // 4}"} for n in range(60)])
    word_report(Selection(index, "rain"))
    for kind in ("topics", "map"):
        theme_report(Selection(index), kind)
    index.update(range(12), label=["weather", "baking"] * 6)
    Teacher(index).lesson()

"""The command that opens the workbench."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from textlode.cli.options import IndexPath, Ray
from textlode.cli.terminal import tell


def serve(
    path: IndexPath,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8765, or any that is free.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="TEXTLODE_TOKEN", help="A secret that every request must carry.")
    ] = None,
    extractor: Annotated[
        list[Path] | None, typer.Option(metavar="MODEL|RULES", help="Offer this under Extract. May be repeated.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
    ray: Ray = None,
) -> None:
    """Search, explore and teach a classifier in the browser."""
    import os
    import threading
    import webbrowser

    from textlode.api.index import Index
    from textlode.web import server

    def ready(address: str) -> None:
        print(address, flush=True)
        tell("The workbench is at that address. Press Ctrl-C to stop it.")
        has_screen = sys.platform in ("darwin", "win32") or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if browser and has_screen and sys.stdout.isatty() and "token=" not in address:  # others can see a command line
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    server.serve(
        Index.open(path, ray=ray), server.access_for(host, token), port, server.named_extractors(extractor or []), ready
    )

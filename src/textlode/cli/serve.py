"""The command that opens the workbench."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from textlode.cli.index import Poll
from textlode.cli.options import Ray
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell
from textlode.core.overwriting import is_index


@reads_files
def serve(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="[INDEX] [SOURCE]...", help="An index; or files, folders or tables to index; or both."),
    ],
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8765, or any that is free.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="TEXTLODE_TOKEN", help="A secret that every request must carry.")
    ] = None,
    extractor: Annotated[
        list[Path] | None, typer.Option(metavar="MODEL|RULES", help="Offer this under Extract. May be repeated.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
    watch: Annotated[bool, typer.Option("--watch", help="Keep an index up to date with all its sources.")] = False,
    poll: Poll = None,
    ray: Ray = None,
    *,
    reading: Reading,
) -> None:
    """Search, explore and teach a classifier in the browser.

    Sources are indexed meanwhile, and watched. With no INDEX, theirs is kept among your application data.
    """
    import os
    import threading
    import webbrowser

    from textlode.api.index import Index
    from textlode.api.indexer import Indexer, index_for, real_sources
    from textlode.cli.opening import open_or_create
    from textlode.reading.options import ReadOptions
    from textlode.web import server

    path, sources = (Path(paths[0]), paths[1:]) if _names_index(paths[0]) else (None, paths)
    if (reading or poll) and not (sources or watch):
        raise typer.BadParameter("Options for reading files need sources after the index, or --watch.")
    ReadOptions(**reading)  # Every mistake is refused before an index is made.
    real_sources(sources)
    access, extractors = server.access_for(host, token), server.named_extractors(extractor or [])
    index = index_for(sources, ray) if not path else open_or_create(path, ray) if sources else Index.open(path, ray=ray)

    def ready(address: str) -> None:
        print(address, flush=True)
        if not path:
            tell(f"Your files are only read. Their index, with your labels, is kept in {index.path}")
        tell("The workbench is at that address. Press Ctrl-C to stop it.")
        has_screen = sys.platform in ("darwin", "win32") or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if browser and has_screen and sys.stdout.isatty() and "token=" not in address:  # others can see a command line
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    indexer = Indexer(index, sources, poll, **reading) if sources or watch else None
    server.serve(index, access, port, extractors, ready, indexer)


def _names_index(path: str) -> bool:
    """One that is yet to be made, or that has lost its manifest, is known by the end of its name."""
    return is_index(path) or Path(path).suffix.lower() == ".lode"

"""The command that serves an index to an assistant."""

from typing import Annotated

import typer

from textlode.cli.options import IndexPath


def mcp(
    path: IndexPath,
    words_only: Annotated[
        bool, typer.Option("--words-only", help="Rank by BM25, and not by the best ranking that is ready.")
    ] = False,
) -> None:
    """Give an assistant read-only tools, by the Model Context Protocol on standard input and output."""
    import asyncio
    import os
    import signal

    from textlode.core.errors import import_extra

    import_extra("mcp", "mcp")
    from textlode.integrations.mcp_server import build_server, serve

    server = build_server(path, "bm25" if words_only else "best")
    # Nothing is being committed, so the process may end at any time. Python would wait for the threads that read
    # standard input, compile or embed.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    async def run() -> None:
        await serve(server)
        os._exit(0)

    asyncio.run(run())

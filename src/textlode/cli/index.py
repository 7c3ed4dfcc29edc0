"""The command that fills an index."""

from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textlode.cli.options import IndexPath, Json, Ray, Threads, assignments
from textlode.cli.output import say
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import NoticeHandler, tell

if TYPE_CHECKING:
    from textlode.api.index import Index
    from textlode.ingest.sync_run import SyncResult

Poll = Annotated[
    float | None, typer.Option(metavar="SECONDS", min=0.1, help="Look at every file this often, as on a network share.")
]


@reads_files
def index(
    path: IndexPath,
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help="Files, folders or tables. Default: all that it has.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="A new index's language. Default: each document's own.")] = None,
    stop_words: Annotated[Path | None, typer.Option(help="A file of stop words, in place of the language's.")] = None,
    synonyms: Annotated[Path | None, typer.Option(help="A file with a comma-separated group on each line.")] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="FIELD=TYPE", help="text, keyword, number, date or stored.")
    ] = None,
    weights: Annotated[
        list[str] | None, typer.Option("--weight", metavar="FIELD=N", help="Count a field N times. Default: title=2.")
    ] = None,
    codec: Annotated[str | None, typer.Option(help="How a new index stores gaps: packed or gamma.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite documents of other sources that have the same ids.")
    ] = False,
    reread: Annotated[bool, typer.Option("--reread", help="Read unchanged files too.")] = False,
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Drop the documents of a folder that is now empty or missing.")
    ] = False,
    reset_options: Annotated[
        bool, typer.Option("--reset-options", help="Forget the reading options that these sources were given before.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Go on keeping it up to date as the files change.")] = False,
    poll: Poll = None,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Add files to an index, or bring it up to date with them.

    The index is made if need be. Each source remembers its reading options.
    """
    from textlode.core.overwriting import is_index
    from textlode.reading.head_start import head_start
    from textlode.reading.options import ReadOptions
    from textlode.reading.walk import STANDARD_INPUT, list_files

    if not sources and not is_index(path):
        raise typer.BadParameter(f"{path} is no index yet. Name the index first, and then the files to add to it.")
    if sources and is_index(sources[-1]) and not is_index(path):
        raise typer.BadParameter(f"{sources[-1]} is an index. Name the index first, and then the files to add to it.")
    if poll is not None and not watch:
        raise typer.BadParameter("--poll goes with --watch.")
    if watch and STANDARD_INPUT in (sources or ()):
        raise typer.BadParameter("Standard input cannot be watched. Name files or folders.")
    options = ReadOptions(**reading)
    listing = list_files(sources or [], options.include, options.exclude)
    # Which files to read is known in advance only for a new index.
    with head_start([] if ray or is_index(path) else listing.files, options, threads) as pool:
        from textlode.cli.opening import open_or_create
        from textlode.reading.list_files import read_stop_words, read_synonyms
        from textlode.reading.reader import Documents

        documents = Documents(sources or [], options, reading, listing, pool)
        opened = open_or_create(
            path,
            ray,
            language=language,
            stop_words=stop_words and read_stop_words(stop_words),
            synonyms=synonyms and read_synonyms(synonyms),
            weights=assignments(weights, int),
            codec=codec,
        )
        if pool and pool.keeps_waiting:  # as for a large workbook
            opened.create().add(["This loads the kernels meanwhile."])
        how: dict[str, Any] = {"types": assignments(types, str), "replace": replace, "reread": reread}
        how |= {"allow_empty": allow_empty, "reset_options": reset_options, "threads": threads}
        if watch:
            _watch(opened.watch(documents, poll=poll, **how), opened, path, json)
        else:
            _show(opened.sync(documents, **how), opened, path, json)


def _watch(results: "Generator[SyncResult, None, None]", index: "Index", path: Path, json: bool) -> None:
    """Once the first sync is done, being stopped is the usual end, and no failure."""
    import signal
    import sys

    from textlode.core.progress import logger

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(results):
        result = next(results)
        with suppress(KeyboardInterrupt):
            tell("Watching for changes. Press Ctrl-C to stop.")
            while True:
                _show(result, index, path, json)
                sys.stdout.flush()
                for handler in logger.handlers:
                    if isinstance(handler, NoticeHandler):
                        handler.told.clear()  # What happens again is news again.
                result = next(results)


def _show(result: "SyncResult", index: "Index", path: Path, json: bool) -> None:
    from textlode.reading.report import format_of

    skipped = [{"path": each.path, "format": format_of(each.path), "reason": each.reason} for each in result.skipped]
    files = f"Files: {result.read:,} read, {result.unchanged:,} unchanged, {result.gone:,} gone."
    changes = f"Documents: {result.added:,} added, {result.replaced:,} replaced, {result.deleted:,} deleted."
    record = vars(result) | {"skipped": skipped, "documents": len(index)}
    say(f"{files} {changes} {path} has {len(index):,}.", record, json)

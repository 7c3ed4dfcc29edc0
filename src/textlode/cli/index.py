"""The command that fills an index."""

from pathlib import Path
from typing import Annotated

import typer

from textlode.cli.options import IndexPath, Json, Sources, Threads, assignments
from textlode.cli.output import show


def index(
    path: IndexPath,
    sources: Sources,
    language: Annotated[str | None, typer.Option(help="A new index's language. Default: english.")] = None,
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
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Add documents to an index, which is made if need be."""
    from textlode.api.settings import open_or_create, read_word_groups
    from textlode.reading.reader import read

    documents = read(*sources)
    opened = open_or_create(
        path,
        language=language,
        stop_words=stop_words and [word for group in read_word_groups(stop_words) for word in group],
        synonyms=synonyms and read_word_groups(synonyms),
        weights=assignments(weights, int),
        codec=codec,
    )
    changes = opened.add(documents, types=assignments(types, str), replace=replace, threads=threads)
    if json:
        show([{"added": changes.added, "replaced": changes.replaced, "documents": len(opened)}], json)
    else:
        show(
            [],
            title=f"Added {changes.added:,} and replaced {changes.replaced:,}. {path} has {len(opened):,} documents.",
        )

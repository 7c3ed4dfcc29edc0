"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

import typer

from textlode.cli import themes
from textlode.cli.embeddings import Embeddings, EncoderName
from textlode.cli.options import Sources, Where, assignments
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell


@reads_files
def report(
    sources: Sources,
    output: Annotated[Path, typer.Option("-o", "--output", help="The .html file to write.")] = Path("report.html"),
    where: Where = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Compare the groups of this field. May be repeated.")
    ] = None,
    trend: Annotated[str | None, typer.Option(metavar="FIELD", help="The field of dates or years.")] = None,
    title: Annotated[str | None, typer.Option(help="The page's heading. Default: the source's name.")] = None,
    k: Annotated[int | None, typer.Option("-k", min=1, help="How many themes. Default: chosen.")] = None,
    clusters: Annotated[bool, typer.Option("--clusters", help="Find clusters in place of topics.")] = False,
    embeddings: Embeddings = False,
    encoder: EncoderName = None,
    ignore: themes.Ignore = None,
    rename: themes.Rename = None,
    merge: themes.Merge = None,
    *,
    reading: Reading,
) -> None:
    """Write one web page on what some documents hold: themes, trends, distinctive words and labels."""
    from textlode.api.index import Index
    from textlode.api.report import write_report
    from textlode.core.overwriting import is_index, writing_to
    from textlode.reading.reader import read

    if any(map(is_index, sources)) and (len(sources) > 1 or reading):
        raise typer.BadParameter("A report is of files, or of one index as it is, with no options for reading.")
    with writing_to(output):
        write_report(
            Index.open(sources[0]) if is_index(sources[0]) else read(*sources, **reading),
            output,
            where,
            title=title,
            by=by,
            trend=trend,
            themes=k,
            kind="clusters" if clusters else "topics",
            embeddings=encoder or embeddings,
            ignore=ignore or (),
            rename=assignments(rename, str),
            merge=[group.split(",") for group in merge or ()],
        )
    tell(f"Wrote {output}. It quotes from the documents, so read it before you pass it on.")

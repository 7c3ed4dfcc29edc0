"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

IndexPath = Annotated[Path, typer.Argument(metavar="INDEX", help="The index's folder.")]
Sources = Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, tables or an index.")]
Where = Annotated[str | None, typer.Option("--where", metavar="QUERY", help="Only the documents that match.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines in place of a table.")]
Output = Annotated[Path | None, typer.Option("-o", "--output", help="Write a .csv, .tsv, .xlsx, .jsonl or .parquet.")]
Language = Annotated[str, typer.Option(help="The language of the text, for stemming and stop words.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use. Default: one a core.")]

"""Arguments and options that several commands share, and their checks."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from textlode.cli.writing import OutputFile
from textlode.documents.export import check_folder, format_of
from textlode.evaluate.plots import plot_format

if TYPE_CHECKING:
    from textlode.api.index import Index


def _check_model_path(path: Path) -> None:
    from textlode.models.paths import check_model_path

    check_model_path(path)


MODEL = OutputFile(_check_model_path, own_kind_only=True)
RUN = OutputFile(check_folder)
FOR_MORE = "Raise -k for more; -o with no -k writes all."

IndexPath = Annotated[Path, typer.Argument(metavar="INDEX", help="The index's folder.")]
Sources = Annotated[list[str], typer.Argument(metavar="SOURCE", help="Files, folders, tables or an index.")]
Where = Annotated[str | None, typer.Option("--where", metavar="QUERY", help="Only the documents that match.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines in place of a table.")]
Output = Annotated[
    Path | None,
    typer.Option("-o", "--output", help="Write a .csv, .tsv, .xlsx, .jsonl or .parquet."),
    OutputFile(format_of),
]
Language = Annotated[str | None, typer.Option(help="The language of the text. Default: the index's, or auto.")]
TextFields = Annotated[
    list[str] | None, typer.Option("--field", metavar="NAME", help="A field to read. Default: title and text.")
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the curves in a .png, .svg or .pdf."), OutputFile(plot_format)
]
Rerank = Annotated[bool, typer.Option("--rerank", help="Have a cross-encoder read the best 30 hits again.")]
Reranker = Annotated[str | None, typer.Option(metavar="NAME|FOLDER", help="Rerank with this cross-encoder.")]
EmbeddingModel = Annotated[str | None, typer.Option(metavar="NAME|FOLDER", help="The model that embeds texts.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Ray cluster; local starts one on this machine.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="Threads to use. Default: one a core.")]


def known_id(index: "Index", id: str) -> str:
    """An id as the index has it. A file's id is its real path, which tables show from the working folder."""
    from textlode.search.query.paths import real_path

    return real if id not in index and (real := real_path(id)) in index else id


def known_ids(index: "Index", ids: list[str] | None) -> list[str] | None:
    return ids and [known_id(index, id) for id in ids]


def assignments(pairs: list[str] | None, convert: Callable[[str], Any]) -> dict[str, Any] | None:
    """Read a repeated FIELD=VALUE option."""
    try:
        return {name: convert(value) for name, value in (pair.split("=", 1) for pair in pairs)} if pairs else None
    except ValueError:
        raise typer.BadParameter(f"Write each as FIELD=VALUE, not as in: {' '.join(pairs or [])}") from None


def own_cells(output: Path | None) -> Literal["written", "typed"] | None:
    """What to ask of the reader so that ``-o`` can give a table back: cells as written, unless the format has types."""
    return None if output is None else "written" if output.suffix.lower() in (".csv", ".tsv") else "typed"


def layout_for(json: bool, output: Path | None) -> Literal["sheet", "records", "brief"]:
    """The ``layout`` of ``predict_labels`` that suits where the rows go."""
    return "sheet" if output else "records" if json else "brief"

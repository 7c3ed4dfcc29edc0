"""The command that chooses documents to label."""

from typing import Annotated

import typer

from textlode.cli.options import Json, Language, Output, Where, check_outputs
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.reports import Label


@reads_files
def suggest(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="[MODEL] SOURCE", help="A trained model, if you have one; then files or an index."),
    ],
    label: Label = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many documents to list.")] = 10,
    where: Where = None,
    language: Language = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A field to read. Default: title and text.")
    ] = None,
    separator: Annotated[str | None, typer.Option(help="What parts several labels in one cell.")] = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """List the unlabelled documents that are most worth labelling next."""
    from textlode.api.sources import load_documents, source_language
    from textlode.api.suggesting import leading_model, suggest_records

    check_outputs(output, None, sources)
    model, rest = leading_model(sources)
    records = suggest_records(
        load_documents(rest, where, **reading),
        label,
        k,
        model=model,
        text=reading.get("text", ()),
        separator=separator,
        layout="sheet" if output else "records" if json else "brief",
        language=language or source_language(rest),
        fields=field or None,
    )
    show(records, json, output)

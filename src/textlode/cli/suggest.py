"""The command that chooses documents to label."""

from typing import Annotated

import typer

from textlode.cli.classifying import Label, Separator
from textlode.cli.embeddings import Embeddings, EncoderName
from textlode.cli.options import Json, Language, Output, TextFields, Where, layout_for
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files


@reads_files
def suggest(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="[MODEL] SOURCE", help="A trained model, if you have one; then files or an index."),
    ],
    label: Label = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many documents to list.")] = 10,
    where: Where = None,
    embeddings: Embeddings = False,
    encoder: EncoderName = None,
    language: Language = None,
    field: TextFields = None,
    separator: Separator = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """List the unlabelled documents that are most worth labelling next."""
    from textlode.api.sources import load_documents, source_language
    from textlode.api.suggesting import suggest_records
    from textlode.models.paths import leading_model

    model, rest = leading_model(sources)
    records = suggest_records(
        load_documents(rest, where, **reading),
        label,
        k,
        model=model,
        text=reading.get("text", ()),
        separator=separator,
        layout=layout_for(json, output),
        language=language or source_language(rest),
        fields=field or None,
        embeddings=encoder or embeddings,
    )
    show(records, json, output)

"""The command that extracts fields."""

from functools import partial
from typing import Annotated, Any

import typer

from textlode.cli.options import Json, Output, Ray, Sources, Threads, Where
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell


@reads_files
def extract(
    name: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|RULES",
            help="A tagger, a rule file, entities, builtin, or some of email,url,phone,date,money.",
        ),
    ],
    sources: Sources,
    where: Where = None,
    field: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Give only this field. May be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Copy this field of each document into its rows.")
    ] = None,
    min_confidence: Annotated[float, typer.Option(min=0, max=1, help="Leave out what a tagger is less sure of.")] = 0,
    by_document: Annotated[bool, typer.Option("--by-document", help="A row a document, a column a field.")] = False,
    write: Annotated[bool, typer.Option("--write", help="Store the fields in the index, to filter on.")] = False,
    prefix: Annotated[str, typer.Option(help="What --write puts before each field's name.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Let --write replace a field's values.")] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="For entities: another pretrained model.")
    ] = None,
    languages: Annotated[
        str | None, typer.Option(metavar="en,de", help="For entities: tag only documents in these languages.")
    ] = None,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Find fields in documents, by rules or with a tagger. Names need no training: extract entities."""
    from textlode.api.extraction import extract_table, write_and_tabulate
    from textlode.api.sources import map_documents, spool_documents
    from textlode.core.overwriting import is_index
    from textlode.documents.batches import stack
    from textlode.models.extractors import load_extractor

    if write and (len(sources) > 1 or not is_index(sources[0])):
        raise typer.BadParameter("--write needs one index as the source. Make it with textlode index.")
    if not (model or languages):
        extractor = load_extractor(name)
    elif name == "entities":
        from textlode.models.tagger import Tagger

        extractor = Tagger.pretrained(model or name, languages=languages)
    else:
        raise typer.BadParameter("--model and --languages are for: textlode extract entities SOURCE")
    docs = spool_documents(sources, where, ray=ray, **reading)
    options: dict[str, Any] = {"fields": field or (), "min_confidence": min_confidence, "threads": threads}
    options |= {name: reading.get(name) for name in ("dates", "decimal")}
    if write:
        from textlode.api.index import Index

        stored, *tables = write_and_tabulate(
            Index.open(sources[0]),
            extractor,
            docs if ray else stack(docs),
            prefix=prefix,
            overwrite=overwrite,
            layouts=[(by_document, keep or None)] if json or output else [],
            **options,
        )
        tell(f"Stored {', '.join(stored.column_names[1:])} for {len(stored):,} documents.")
        if not tables:
            return
        table: Any = tables[0]
    else:
        tabulate = partial(extract_table, extractor, by_document=by_document, keep=keep or None, **options)
        table = map_documents(docs, tabulate)
    if not len(table):
        tell(f"Found nothing in {len(docs):,} documents.")
    show(table, json, output)

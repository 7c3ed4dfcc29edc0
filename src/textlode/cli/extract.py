"""The commands that extract fields and build a knowledge base, and what train and evaluate do for taggers."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textlode.cli.options import Json, Output, Ray, Sources, Threads, Where
from textlode.cli.output import show, show_sections
from textlode.cli.reading import Reading, reads_files
from textlode.cli.reports import check_outputs
from textlode.cli.terminal import tell

if TYPE_CHECKING:
    from textlode.evaluate.tagging import TaggingScores

Paths = list[Path] | None
WordLists = Annotated[Paths, typer.Option(metavar="FILE", help="Tagger: known names, one a line. May be repeated.")]
PlainText = Annotated[Paths, typer.Option(metavar="SOURCE", help="Tagger: untagged documents, for --method hmm.")]


@reads_files
def extract(
    name: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|RULES", help="A tagger, a rule file, builtin, or some of email,url,phone,date,money."
        ),
    ],
    sources: Sources,
    where: Where = None,
    field: Annotated[list[str] | None, typer.Option(help="Give only this field. May be repeated.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Copy this field of each document into its rows.")
    ] = None,
    min_confidence: Annotated[float, typer.Option(min=0, max=1, help="Leave out what a tagger is less sure of.")] = 0,
    by_document: Annotated[bool, typer.Option("--by-document", help="A row a document, a column a field.")] = False,
    write: Annotated[bool, typer.Option("--write", help="Store the fields in the index, to filter on.")] = False,
    prefix: Annotated[str, typer.Option(help="What --write puts before each field's name.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Let --write replace a field's values.")] = False,
    threads: Threads = None,
    ray: Ray = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Find fields in documents, by rules or with a trained tagger."""
    from textlode.api.extraction import extract_table, load_extractor, write_extractions
    from textlode.api.sources import is_index, map_documents, spool_documents
    from textlode.reading.batches import stack

    check_outputs(output, None, sources)
    if write and (len(sources) > 1 or not is_index(sources[0])):
        raise typer.BadParameter("--write needs one index as the source. Make it with textlode index.")
    extractor, docs = load_extractor(name), spool_documents(sources, where, ray=ray, **reading)
    options: dict[str, Any] = {"fields": field or (), "min_confidence": min_confidence, "threads": threads}
    if write:
        from textlode.api.index import Index

        stored = write_extractions(
            Index.open(sources[0]),
            extractor,
            docs if ray else stack(docs),
            prefix=prefix,
            overwrite=overwrite,
            **options,
        )
        tell(f"Stored {', '.join(stored.column_names[1:])} for {len(stored):,} documents.")
        if not (json or output):
            return
    table = map_documents(
        docs, partial(extract_table, extractor, by_document=by_document, keep=keep or None, **options)
    )
    if not len(table):
        tell(f"Found nothing in {len(docs):,} documents.")
    show(table, json, output)


@reads_files
def kb(
    database: Annotated[Path, typer.Argument(metavar="DATABASE", help="The SQLite file to write.")],
    ontology: Annotated[Path, typer.Argument(metavar="ONTOLOGY", help="A TOML file of classes and relations.")],
    sources: Sources,
    where: Where = None,
    json: Json = False,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Fill a database with the entities and relations of a site's pages.

    -o also writes a table with a row for each entity.
    """
    from textlode.api.sources import load_documents
    from textlode.knowledge import Ontology, build_knowledge_base, check_database_path, entity_table

    check_database_path(database)
    check_outputs(output, None, [*sources, str(database)])
    summary = build_knowledge_base(database, Ontology.read(ontology), load_documents(sources, where, **reading))
    tell(f"Wrote {database}.")
    if output:
        show(entity_table(database), output=output)
    show(summary, json)


def train_on_tags(
    path: Path,
    sources: list[str],
    method: str,
    word_lists: Paths,
    plain: Paths,
    json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    from textlode.api.tagging import read_examples, read_texts, read_word_list, train_tagger

    examples, lists = read_examples(*sources), {str(file): read_word_list(file) for file in word_lists or ()}
    method, unlabeled = "crf" if method == "auto" else method, read_texts(plain) if plain else None
    model, scores = train_tagger(examples, unlabeled=unlabeled, method=method, word_lists=lists, **options)
    model.save(path)
    tell(f"Saved {path}: a tagger of {len(model.field_names())} fields, learnt from {len(examples.inputs):,} examples.")
    if scores:
        show_tagging(scores, "held-out tokens", json, output)


def show_tagging(scores: "TaggingScores", what: str, json: bool, output: Path | None) -> None:
    """``-o`` writes the scores of each field; ``--json`` prints everything as one object."""
    if output:
        show(scores.fields, output=output)
    if json:
        show([asdict(scores)], json=True)
    else:
        show_sections(scores.sections(what))

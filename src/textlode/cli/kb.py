"""The command that builds a knowledge base."""

from pathlib import Path
from typing import Annotated

import typer

from textlode.cli.options import Json, Output, Sources, Where
from textlode.cli.output import show
from textlode.cli.reading import Reading, reads_files
from textlode.cli.terminal import tell
from textlode.cli.writing import OutputFile


def _check_database_path(path: Path) -> None:
    from textlode.knowledge import check_database_path

    check_database_path(path)


_DATABASE = OutputFile(_check_database_path, own_kind_only=True)


@reads_files
def kb(
    database: Annotated[Path, typer.Argument(metavar="DATABASE", help="The SQLite file to write."), _DATABASE],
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
    from textlode.knowledge import Ontology, build_knowledge_base, entity_table

    summary = build_knowledge_base(database, Ontology.read(ontology), load_documents(sources, where, **reading))
    tell(f"Wrote {database}.")
    if output:
        show(entity_table(database), output=output)
    show(summary, json)

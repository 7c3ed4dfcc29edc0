"""The commands that change or inspect an index."""

from pathlib import Path
from typing import Annotated

import typer

from textlode.cli.options import IndexPath, Json, Output, Ray, Where, assignments, known_ids
from textlode.cli.output import say, show, show_sections
from textlode.cli.terminal import tell
from textlode.core.display import Shown, counted

Ids = Annotated[list[str] | None, typer.Argument(metavar="ID", help="Documents' ids.")]


def delete(
    path: IndexPath,
    ids: Ids = None,
    where: Where = None,
    compact: Annotated[bool, typer.Option("--compact", help="Also erase deleted documents' text from disk.")] = False,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Delete documents by id, or those that match --where."""
    from textlode.api.index import Index

    index = Index.open(path, ray=ray)
    deleted = index.delete(known_ids(index, ids) or None, where=where) if ids or where or not compact else 0
    if compact:
        index.compact()
    if ids and deleted < len(set(ids)):
        tell(f"{len(set(ids)) - deleted:,} of the ids were not in the index.")
    summary = f"Deleted {deleted:,}. {path} has {len(index):,} documents."
    say(summary, {"deleted": deleted, "documents": len(index)}, json)


def update(
    path: IndexPath,
    values: Annotated[list[str], typer.Option("--set", metavar="FIELD=VALUE", help="A field to set. May be repeated.")],
    ids: Ids = None,
    where: Where = None,
) -> None:
    """Set fields on documents, by id or by --where, without touching their text."""
    from textlode.api.index import Index
    from textlode.ingest.updating import typed_value

    if bool(ids) == bool(where):
        raise typer.BadParameter("Give either ids or --where.")
    index = Index.open(path)
    chosen = known_ids(index, ids) or index.select(where, ["id"])["id"].to_pylist()
    given = assignments(values, str) or {}
    index.update(chosen, **{name: typed_value(name, text, index.fields) for name, text in given.items()})
    print(f"Updated {len(chosen):,}.")


def orphans(
    path: IndexPath,
    clear: Annotated[bool, typer.Option("--clear", help="Then discard them.")] = False,
    json: Json = False,
    output: Output = None,
) -> None:
    """List or export the labels and other set values whose documents are gone."""
    from textlode.api.index import Index

    index = Index.open(path)
    show(table := index.orphans(), json, output)
    if not len(table):
        tell("Every value that was set has its document.")
    elif clear:
        tell(f"Discarded those of {counted(index.clear_orphans(), 'document')}.")


def info(
    path: Annotated[Path, typer.Argument(metavar="INDEX|MODEL", help="An index's folder, or a model's file.")],
    json: Json = False,
) -> None:
    """Show an index's size, settings and fields, or what a model has learnt."""
    from textlode.api.index import Index
    from textlode.models.model_file import load

    if path.expanduser().is_file():
        model = load(path)
        sections = list(model.sections()) if isinstance(model, Shown) else [(repr(model), [])]
        records = [{"title": title, "rows": rows} for title, rows in sections]
    else:
        index = Index.open(path)
        sections, records = list(index.sections()), [index.info()]
    show(records, json) if json else show_sections(sections)


def check(path: IndexPath, json: Json = False) -> None:
    """Read all of an index and report any damage."""
    from textlode.api.index import Index

    index = Index.open(path)
    index.check()
    say(f"{path} is whole: {len(index):,} documents.", {"ok": True, "documents": len(index)}, json)

"""The commands that change or inspect an index."""

from typing import Annotated

import typer

from textlode.cli.options import IndexPath, Json, Where, assignments
from textlode.cli.output import show
from textlode.cli.terminal import tell

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Documents' ids.")]


def delete(
    path: IndexPath,
    ids: Ids = None,
    where: Where = None,
    compact: Annotated[bool, typer.Option("--compact", help="Also erase deleted documents' text from disk.")] = False,
    json: Json = False,
) -> None:
    """Delete documents by id, or those that match --where."""
    from textlode.api.index import Index

    index = Index.open(path)
    deleted = index.delete(ids or None, where=where) if ids or where or not compact else 0
    if compact:
        index.compact()
    if ids and deleted < len(set(ids)):
        tell(f"{len(set(ids)) - deleted:,} of the ids were not in the index.")
    summary = f"Deleted {deleted:,}. {path} has {len(index):,} documents."
    show([{"deleted": deleted, "documents": len(index)}] if json else [], json, title=summary)


def update(
    path: IndexPath,
    values: Annotated[list[str], typer.Option("--set", metavar="FIELD=VALUE", help="A field to set. May be repeated.")],
    ids: Ids = None,
    where: Where = None,
) -> None:
    """Set fields on documents, by id or by --where, without touching their text."""
    from textlode.api.index import Index
    from textlode.api.updating import typed_value

    if bool(ids) == bool(where):
        raise typer.BadParameter("Give either ids or --where.")
    index = Index.open(path)
    chosen = ids or index.select(where, ["id"])["id"].to_pylist()
    given = assignments(values, str) or {}
    index.update(chosen, **{name: typed_value(text, index.fields.get(name)) for name, text in given.items()})
    show([], title=f"Updated {len(chosen):,}.")


def info(path: IndexPath, json: Json = False) -> None:
    """Show an index's size, settings and fields."""
    from textlode.api.index import Index

    facts = Index.open(path).info()
    if json:
        show([facts], json)
        return
    fields, weights = facts.pop("fields"), facts.pop("weights")
    show([facts])
    print()
    show([{"field": name, "type": kind, "weight": weights.get(name)} for name, kind in fields.items()])


def check(path: IndexPath, json: Json = False) -> None:
    """Read all of an index and report any damage."""
    from textlode.api.index import Index

    index = Index.open(path)
    index.check()
    show(
        [{"ok": True, "documents": len(index)}] if json else [],
        json,
        title=f"{path} is whole: {len(index):,} documents.",
    )

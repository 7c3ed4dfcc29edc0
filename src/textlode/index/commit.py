"""Publishing a change: the one step that replaces the manifest."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from textlode.index import fields
from textlode.index.array_file import Contents
from textlode.index.columns import Column
from textlode.index.directory import COMMIT, Directory
from textlode.index.manifest import KINDS
from textlode.index.side_columns import SideColumn
from textlode.index.snapshot import Snapshot
from textlode.kernels.strings import Strings


@dataclass
class Change:
    """What a commit does. Only the holder of the writer's lock may give a ``draft``; anyone may do the rest."""

    draft: Snapshot | None = None  # its segments, fields and fingerprint become the index's
    values: list[tuple[str, Strings, Strings]] = field(default_factory=list)  # side columns: field, ids, cells
    types: dict[str, str] = field(default_factory=dict)  # of the fields in ``values`` that may be new
    forgotten: list[Strings] = field(default_factory=list)  # ids whose side values go
    reverted: dict[str, Strings] = field(default_factory=dict)  # for a field, ids that get their own values back
    attachments: dict[str, Contents | None] = field(default_factory=dict)  # None removes one


def commit(
    directory: Directory, change: Change, previous: Snapshot, revise: Callable[[Snapshot, Change], None] | None = None
) -> Snapshot:
    """Apply a change on top of the newest commit. A crash at any point leaves that commit or the new one.

    ``revise`` is given that newest commit first, while no other can be made, and may alter the change or raise.
    """
    with directory.lock(COMMIT):
        current = Snapshot.latest(directory, previous)
        if revise:
            revise(current, change)
        base = (change.draft or current).manifest
        types = dict(current.fields) | dict(base.fields)
        types |= {name: kind for name, kind in change.types.items() if name not in types}
        try:
            side = altered_side_columns(current, change, types, types)
            side_files = {name: directory.write("side", column.contents()).reference for name, column in side.items()}
            attachments = dict(current.manifest.attachments)
            for name, contents in change.attachments.items():
                attachments.pop(name, None)
                if contents:
                    attachments[name] = directory.write("attachment", contents).reference
            manifest = replace(
                base,
                fields=types,
                generation=current.manifest.generation + 1,
                side_columns=current.manifest.side_columns | side_files,
                attachments=attachments,
            )
            directory.write_manifest(manifest)
        finally:
            _sweep(directory, KINDS if change.draft else ["side", "attachment"])
        return Snapshot(directory, manifest, current, change.draft)


def clean_up(directory: Directory) -> list[str]:
    """Remove every file that the manifest does not name, and return those that stay. Needs the writer's lock."""
    with directory.lock(COMMIT):
        stuck, directory.is_swept = _sweep(directory, KINDS), True
    return stuck


def _sweep(directory: Directory, kinds: Sequence[str]) -> list[str]:
    """Remove the files that the manifest does not name: old ones, and a failed writer's. Needs the commit lock."""
    return directory.sweep({file.name for file in directory.read_manifest().files()}, kinds)


def altered_side_columns(
    current: Snapshot, change: Change, types: Mapping[str, str], names: Collection[str]
) -> dict[str, SideColumn]:
    """Those of the named side columns that a change alters, as it leaves them."""
    altered: dict[str, SideColumn] = {}
    for name, file in current.side.items():
        if name not in names:
            continue
        if types.get(name) != current.fields.get(name):
            side = file.content
            altered[name] = SideColumn(side.ids, Column.of(side.column.cells(slice(None)), types[name]))
        for ids in [*change.forgotten, *([change.reverted[name]] if name in change.reverted else [])]:
            if (kept := altered.get(name, file.content).without(ids)) is not file.content:
                altered[name] = kept
    for name, ids, values in change.values:
        if name in names:
            before = altered.get(name) or (current.side[name].content if name in current.side else SideColumn.empty())
            altered[name] = before.updated(ids, Column.of(values, types.get(name, fields.KEYWORD)))
    return altered

"""Brings an index of format 1 to the present format. Its manifest is replaced last, so a kill leaves the old index."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from textlode.analysis import Analyzer
from textlode.core.errors import DamagedFileError, LockedError, StorageError
from textlode.core.progress import notice, progress
from textlode.index import cells, content
from textlode.index.array_file import Contents, FileRef
from textlode.index.builder import SegmentBuilder
from textlode.index.columns import Column
from textlode.index.directory import COMMIT, WRITER, Directory, Memory
from textlode.index.fields import CONTENT, ID, SOURCE
from textlode.index.manifest import FILE_NAME, FORMAT_VERSION, KINDS, Manifest, SegmentRef
from textlode.index.rows import Rows
from textlode.index.segment import Segment, SegmentReader
from textlode.index.side_columns import SideColumn
from textlode.index.snapshot import Snapshot
from textlode.ingest import format_1, ledger, orphans
from textlode.ingest.orphans import Orphans
from textlode.ingest.versions import Version
from textlode.kernels.strings import Strings


class ReadOnlyCopy(Memory):
    """Stands in for a folder that could not be migrated. It takes no change, since that would be lost."""

    def __init__(self, folder: Directory, manifest: Manifest, cause: StorageError) -> None:
        super().__init__(manifest)
        self.path, self._cause = folder.path, cause

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        raise StorageError(f"{self._cause} The index cannot be changed until it has been migrated.")
        yield


def migrated(folder: Directory, may_copy: bool) -> Directory:
    """The folder, with its index in the present format or, if it cannot be written, a copy of that in memory."""
    notice(
        f"{folder.path} was written by an earlier textlode, and is being migrated to format {FORMAT_VERSION}. This "
        "happens once, and earlier versions will not open it afterwards."
    )
    try:
        while folder.read_manifest().version < FORMAT_VERSION:
            with suppress(LockedError), folder.lock(WRITER), folder.lock(COMMIT):  # Another process may be at it.
                _migrate_in_place(folder)
        return folder
    except StorageError as error:
        if isinstance(error, DamagedFileError) or not may_copy:
            raise
        notice(f"{error} Searching a copy in memory for now.")
        copy = ReadOnlyCopy(folder, old := folder.read_manifest(), error)
        copy.write_manifest(_convert(folder, old, copy))
        return copy


def _migrate_in_place(folder: Directory) -> None:
    def sweep() -> None:
        folder.sweep({file.name for file in folder.read_manifest().files()}, KINDS)

    if (old := folder.read_manifest()).version < FORMAT_VERSION:
        sweep()
        try:
            folder.write_manifest(_convert(folder, old, folder))
        finally:
            sweep()
        folder.drop_staging()


def _convert(folder: Directory, old: Manifest, target: Directory) -> Manifest:
    """Write the files of the new index, and return its manifest. Each document keeps its segment and its number."""
    new = replace(old, version=FORMAT_VERSION, segments=[], side_columns={}, attachments={})
    analyzer = Snapshot(target, new).analyzer
    new = replace(new, fingerprint=analyzer.fingerprint)
    with progress("Migrating", len(old.segments)) as advance:
        for entry in old.segments:
            new.segments.append(_segment(folder, entry, new, analyzer, target))
            advance(1)
    snapshot, lost = Snapshot(target, new), []
    for name, reference in old.side_columns.items():
        file = folder.open(reference)
        ids, values = file.strings("ids"), format_1.column_cells(file, "column")
        file.require(len(ids) == len(values))
        is_held = snapshot.find(ids) >= 0
        held, others = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        side = SideColumn.empty().updated(ids.take(held), Column.of(values.take(held), old.fields[name]))
        new.side_columns[name] = target.write("side", side.contents()).reference
        lost.append((name, ids.take(others), values.take(others)))
    attachments = dict(_attachments(folder, old, new))
    attachments[orphans.ATTACHMENT] = Orphans.without_documents(lost).contents()
    for name, contents in attachments.items():
        if contents:
            new.attachments[name] = target.write("attachment", contents).reference
    return new


def _segment(folder: Directory, old: SegmentRef, new: Manifest, analyzer: Analyzer, target: Directory) -> SegmentRef:
    rows = format_1.segment_rows(folder.open(old.file))
    if rows[SOURCE].offsets[-1]:
        rows = Rows(rows.columns | {CONTENT: _content_hashes(rows)})
    file = target.write("segment", SegmentBuilder([rows], new, analyzer, None, len(new.segments)).build())
    deletions: FileRef | None = None
    if old.deleted:
        docs = format_1.deleted_docs(folder.open(old.deleted), file.info["count"])
        deletions = target.write("deleted", SegmentReader(Segment(file)).deleting(docs)).reference
    return SegmentRef(file.reference, deletions)


def _content_hashes(rows: Rows) -> Strings:
    """What kind of document each is must be told from its id."""
    kinds: dict[tuple[bool, bool, bool], list[int]] = {}
    filetypes, has_path = cells.split(rows["filetype"]), rows["path"].equals(rows[SOURCE]).tolist()
    for doc, (id, source) in enumerate(zip(rows[ID].tolist(), rows[SOURCE].tolist(), strict=True)):
        if source:
            version = Version(doc, id, source, 0)
            is_row = not version.is_file and filetypes[doc] != b"eml"
            kinds.setdefault((is_row, version.is_passage, has_path[doc]), []).append(doc)
    hashes = np.zeros(len(rows), np.int64)
    for (is_row, is_passage, _), docs in kinds.items():
        hashed = content.with_content(rows.take(np.array(docs)), content.place_fields(is_row, is_passage))
        hashes[docs] = content.from_cells(hashed[CONTENT])
    return content.as_cells(hashes)


def _attachments(folder: Directory, old: Manifest, new: Manifest) -> Iterator[tuple[str, Contents | None]]:
    """Vectors are stored under their segments' names, and a latent space lists those that it was fitted on."""
    names = {before.file.name: after.file.name for before, after in zip(old.segments, new.segments, strict=True)}
    for name, reference in old.attachments.items():
        file = folder.open(reference)
        if name == ledger.ATTACHMENT:
            yield name, format_1.ledger(file, os.path.realpath(folder.path or ""))
        else:
            info = json.loads(_renamed(json.dumps(file.info), names))
            yield _renamed(name, names), replace(file.contents(), info=info)


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return re.sub(FILE_NAME, lambda found: names.get(found[0], found[0]), text)

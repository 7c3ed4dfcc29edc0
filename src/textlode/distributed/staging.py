"""The task that reads a share and builds its segments. Its work is kept in a side folder until the driver commits."""

import json
from collections import Counter
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import xxhash

from textlode.core.files import replacing
from textlode.distributed.shards import Shard
from textlode.distributed.shares import Share
from textlode.documents.batches import Batch
from textlode.documents.sparse import field_names
from textlode.index import fields
from textlode.index.array_file import FileRef
from textlode.index.directory import STAGING, Folder
from textlode.index.rows import Rows
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Writer
from textlode.reading.formats import READERS_VERSION
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents
from textlode.reading.tables.ranges import InferredSchema, TableRange
from textlode.reading.walk import Skipped


@dataclass
class Staged:
    """What a task made of its share. It is stored beside the segments, so that a later run need not make it again."""

    segments: list[FileRef] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # of the fields, as the segments were built
    ordered: dict[str, str] = field(default_factory=dict)  # as ``Batch.ordered``
    counts: dict[str, int] = field(default_factory=dict)  # of documents, by source
    skipped: dict[str, list[Skipped]] = field(default_factory=dict)  # likewise
    tables: list[tuple[list[str], list[str]]] = field(default_factory=list)  # each batch of rows: sources, columns
    unfitted: list[str] = field(default_factory=list)  # fields beyond the limit, whose rows are staged as bare ids
    notes: list[str] = field(default_factory=list)
    span: TableRange | None = None  # as the reader left it

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """What was staged under this name, if all of it is still there."""
        try:
            stored = json.loads(path.read_bytes())
            staged = cls(**stored)
        except (OSError, ValueError, TypeError):
            return None
        staged.segments = [FileRef(**file) for file in stored["segments"]]
        staged.skipped = {name: [Skipped(*each) for each in own] for name, own in stored["skipped"].items()}
        staged.span = (span := stored["span"]) and TableRange(**span | {"schema": InferredSchema(**span["schema"])})
        return staged if all((path.parent / file.name).is_file() for file in staged.segments) else None


def record_path(share: Share, blank: Shard, options: ReadOptions) -> Path:
    """A name that changes with anything that would change the share's segments."""
    files = [(file.path, file.size, file.modified_ns, file.changed_ns, file.folder) for file in share.files]
    settings = replace(blank.manifest, generation=0), replace(options, include=(), exclude=()), READERS_VERSION
    return blank.path / STAGING / f"{xxhash.xxh3_128_hexdigest(ascii((files, share.span, settings)).encode())}.json"


def first_habits(share: Share, options: ReadOptions) -> tuple[InferredSchema, list[str]]:
    """What the first batch of a table settles for all its spans, and the notes on that. ``share`` holds the batch."""
    assert share.span
    documents = Documents([], options)
    with closing(documents.read_files(share.files, table_range=share.span)) as batches:
        next(batches)
    return share.span.schema, documents.report.notes


def stage(job: tuple[Share, Path, int], blank: Shard, options: ReadOptions) -> Staged:
    """``job`` has the share, where its record goes, and about how many segments will come before its own."""
    share, record, place = job
    writer, documents = SegmentWriter(Folder(record.parent), blank.open(), place), Documents([], options)
    staged, counts = Staged(span=share.span), Counter[str]()
    for batch, _ in documents.read_files(share.files, table_range=share.span):
        if len(batch.table):
            given = {own["values"]: own["counts"] for own in batch.table[fields.SOURCE].value_counts().to_pylist()}
            counts.update(given)
            names = field_names(batch.table)
            if batch.is_table:
                staged.tables.append((list(given), names))
            staged.ordered |= batch.ordered
            if not fields.fit(writer.draft.fields.keys() | names):
                staged.unfitted += names
                batch = Batch(batch.table.select([fields.ID, fields.SOURCE]))
            writer.add_batch(batch)
    if not (share.span and share.span.is_refused):
        staged.segments, staged.types = writer.finish(), writer.draft.fields
        staged.counts, staged.skipped = dict(counts), documents.report.by_file
        staged.notes = [*documents.report.notes, *writer.changes.notes]
    with replacing(record) as file:
        file.write(json.dumps(asdict(staged)).encode())
    return staged


class SegmentWriter(Writer):
    """Builds segments and no more. Whether their ids are distinct is settled later, over all tasks."""

    def __init__(self, directory: Folder, snapshot: Snapshot, place: int) -> None:
        super().__init__(directory, snapshot)
        self._place, self._files = place, list[FileRef]()

    def _older_segments(self) -> int:
        return self._place + len(self._files)

    def _store(self, pieces: list[Rows]) -> list[str]:
        self._announce(pieces)
        task, misfits = self._build(pieces)
        self._files.append(task.result().file)
        return misfits

    def finish(self) -> list[FileRef]:
        self.flush()
        return self._files

    def rebuilt(self, pieces: list[Rows]) -> FileRef:
        return self._build(pieces)[0].result().file

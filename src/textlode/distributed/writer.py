"""A writer that takes in the segments of tasks, and has tasks do its merges."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from textlode.core.progress import progress
from textlode.distributed.cluster import Cluster
from textlode.distributed.shards import Shard
from textlode.distributed.staging import SegmentWriter
from textlode.index import fields
from textlode.index.array_file import FileRef
from textlode.index.directory import Directory, Folder
from textlode.index.manifest import SegmentRef
from textlode.index.merge_policy import Run
from textlode.index.rows import Rows
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Writer
from textlode.kernels.strings import Strings

_SMALL_BYTES = 4 << 20  # of segments: a task would cost more than merging them here

Edits = Mapping[str, Strings]  # new cells for each live document of a segment


class ClusterWriter(Writer):
    def __init__(self, cluster: Cluster, directory: Directory, snapshot: Snapshot, threads: int | None) -> None:
        super().__init__(directory, snapshot, threads)
        self.cluster = cluster

    def shard(self, segments: Sequence[SegmentRef] = ()) -> Shard:
        """Some segments, with what a task needs to build more like them."""
        manifest, path = self.draft.manifest, self.directory.path
        assert path
        own = {"side_columns": {}, "attachments": {}, "fingerprint": self.draft.analyzer.fingerprint}
        return Shard(path, replace(manifest, segments=list(segments), **own))  # type: ignore[arg-type]

    def remove_at(self, segments: np.ndarray, docs: np.ndarray) -> None:
        """Delete documents, given by their segments' places and their numbers there."""
        self.remove(np.array(self.draft.bases, np.int64)[segments] + docs)

    def adopt(self, built: Sequence[tuple[FileRef, Mapping[str, str]]], dropped: Sequence[np.ndarray]) -> None:
        """Append segments, each with the types that it was built under and the documents of it to leave out.

        A field has the type that the first segment gave it. One that was built otherwise is built again.
        """
        types = dict(self.draft.fields)
        for _, own in built:
            types |= {name: kind for name, kind in own.items() if name not in types}
        fields.check_count(types)
        self._revise(fields=types)
        entries, stale = [], []
        for (file, own), gone in zip(built, dropped, strict=True):
            entry = SegmentRef(file)
            if len(gone):
                reader = self.shard([entry]).open().segments[0]
                if len(gone) == reader.live_count:
                    continue
                entry = SegmentRef(file, self.directory.write("deleted", reader.deleting(gone)).reference)
            stale.append(any(types[name] != kind for name, kind in own.items()))
            entries.append(entry)
        edits, first = self._follow(entries), len(self.draft.segments)
        again = [number for number, entry in enumerate(entries) if stale[number] or edits[number] or entry.deleted]
        jobs = [(self.shard([entries[number]]), first + number, edits[number]) for number in again]
        for number, entry in zip(again, self._rebuilt(jobs), strict=True):
            entries[number] = entry
        self._revise(segments=[*self.draft.manifest.segments, *entries])

    def _follow(self, entries: Sequence[SegmentRef]) -> list[Edits]:
        """Show the hooks the fields that they read, and return the cells that they have changed in each segment."""
        if not (entries and (names := [name for hook in self.hooks for name in hook.reads()])):
            return [{}] * len(entries)
        given = list(self.cluster.map(_cells, (self.shard([entry]) for entry in entries), [fields.ID, *names]))
        pieces = [Rows(dict(own)) for own in given]
        for hook in self.hooks:  # Not ``_announce``: languages cannot be told from these few fields.
            hook.arriving(pieces)
        for piece in pieces:
            self._meet_fields(piece, {})
        edits: list[Edits] = []
        for piece, own in zip(pieces, given, strict=True):
            edits.append({name: piece[name] for name in piece.columns if not piece[name].equals(own[name]).all()})
        return edits

    def _merged(self, runs: Sequence[Run]) -> Iterator[SegmentRef]:
        merged = [self.draft.manifest.segments[start:stop] for start, stop in runs]
        if sum(entry.file.size for run in merged for entry in run) < _SMALL_BYTES:
            return super()._merged(runs)
        return self._rebuilt([(self.shard(run), start, {}) for run, (start, _) in zip(merged, runs, strict=True)])

    def _rebuilt(self, jobs: Sequence[tuple[Shard, int, Edits]]) -> Iterator[SegmentRef]:
        with progress("Rebuilding on the cluster", len(jobs)) as advance:
            for file in self.cluster.map(_rebuild, jobs, ahead=len(jobs)):
                advance(1)
                yield SegmentRef(file)


def _cells(shard: Shard, names: list[str]) -> dict[str, Strings]:
    (reader,) = shard.open().segments
    return reader.segment.cells(np.flatnonzero(reader.live), names)


def _rebuild(job: tuple[Shard, int, Edits]) -> FileRef:
    shard, place, edits = job
    snapshot = shard.open()
    pieces = [reader.segment.rows(np.flatnonzero(reader.live)) for reader in snapshot.segments]
    pieces[0].columns.update(edits)
    return SegmentWriter(Folder(shard.path), snapshot, place).rebuilt(pieces)

"""Indexes files on a cluster, with the result that one machine would give.

Tasks stage their shares without knowing of each other. The driver then looks for what one reader would have done
differently, and has those shares staged again with that knowledge. Most builds need no second round.
"""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from copy import deepcopy
from itertools import groupby
from pathlib import Path

import numpy as np

from textlode.core.errors import InputError
from textlode.core.files import sync_folder, write_errors
from textlode.core.progress import notice, progress
from textlode.distributed.collisions import Candidates, Collisions, find_collisions
from textlode.distributed.messages import LINE, messages
from textlode.distributed.shares import Share, divide, first_batch_end
from textlode.distributed.staging import Staged, first_habits, record_path, stage
from textlode.distributed.writer import ClusterWriter
from textlode.index import fields
from textlode.index.directory import STAGING
from textlode.index.manifest import SegmentRef
from textlode.kernels.strings import Strings
from textlode.reading.options import ReadOptions
from textlode.reading.tables.ranges import InferredSchema, TableRange
from textlode.reading.walk import File, Skipped

_PATHS_CHECKED = 20


class Build:
    """``settle`` stages the files and finds the ids that are held twice. ``finish`` puts them in the writer's draft."""

    def __init__(
        self, writer: ClusterWriter, options: ReadOptions, files: Sequence[File], is_restart: bool = False
    ) -> None:
        """``is_restart`` says that staged work is likely to be from this same command, which is no news."""
        if any(file.is_stream for file in files):
            raise InputError("A cluster cannot read a pipe. Save it as a file that every node can see.")
        self.writer, self.options, self.cluster = writer, options, writer.cluster
        self.blank = writer.shard()
        self.cluster.require_shared([file.path for file in files[:: len(files) // _PATHS_CHECKED + 1]])
        self.shares = divide(self.cluster, files, options)
        self.staged: list[Staged] = []
        self._done: dict[Path, Staged] = {}
        self._is_restart = is_restart
        self._first_notes = self._start_alike()

    @property
    def counts(self) -> Counter[str]:
        """The documents that each file has given."""
        counts: Counter[str] = Counter()
        for staged in self.staged:
            counts.update(staged.counts)
        return counts

    @property
    def columns(self) -> dict[str, list[list[str]]]:
        """For each file that has given rows of tables, the columns of each batch of them."""
        columns: dict[str, list[list[str]]] = {}
        for staged in self.staged:
            for sources, names in staged.tables:
                for source in sources:
                    columns.setdefault(source, []).append(names)
        return columns

    def settle(self, outdated: Collection[str] = ()) -> Collisions:
        """The ``outdated`` files are being read again. An id that one of them merely has again is no collision."""
        while True:
            self._stage()
            if not self._mend_readings():
                self.collisions = self._collide(outdated)
                if not self._mend_repeats(self.collisions):
                    return self.collisions

    def contested_ids(self) -> dict[str, Strings]:
        """For each file of this build, its ids among the collisions, in the order of its documents."""
        found = self.collisions
        places = np.lexsort((found.docs, found.segments))
        places = places[found.segments[places] >= len(self.writer.draft.segments)]
        by_source: dict[str, list[int]] = {}
        for place, source in zip(places.tolist(), found.sources.take(places).tolist(), strict=True):
            by_source.setdefault(source, []).append(place)
        return {source: found.ids.take(np.array(own)) for source, own in by_source.items()}

    def leave_out(self, sources: Collection[str]) -> None:
        """Do without these files from the next ``settle`` on."""
        shares = (Share([file for file in own.files if file.name not in sources], own.span) for own in self.shares)
        self.shares = [share for share in shares if share.files]

    def report(self) -> tuple[dict[str, list[Skipped]], list[str]]:
        """What the tasks have skipped, by file, and their notes."""
        skipped, notes = dict[str, list[Skipped]](), list(self._first_notes)
        for own in self._by_file():
            its_skipped, its_notes = messages(self.cluster, own[0][0].files[0], [staged for _, staged in own])
            skipped |= its_skipped
            notes += its_notes
        return skipped, list(dict.fromkeys(notes))

    def finish(self) -> None:
        """Of the documents that still share an id, the last is kept. The caller deletes those of outdated files."""
        writer, found, old = self.writer, self.collisions, len(self.writer.draft.segments)
        for staged in self.staged:
            fields.check_count(staged.types.keys() | staged.unfitted)
        segments, docs = found.segments[found.later - 1], found.docs[found.later - 1]
        writer.remove_at(segments[segments < old], docs[segments < old])
        built = [(file, staged.types) for staged in self.staged for file in staged.segments]
        order = np.lexsort((docs, segments))
        dropped = np.split(docs[order], np.searchsorted(segments[order], np.arange(old, old + len(built))))[1:]
        sync_folder(self.blank.path)
        writer.adopt(built, dropped)
        writer.changes.added += self.counts.total() - len(docs)
        writer.changes.replaced += len(docs)

    def _start_alike(self) -> list[str]:
        """Give the spans of each table what one reader settles in its first batch. Returns the notes on that."""
        spans = (share for share in self.shares if share.span)
        tables = [list(own) for _, own in groupby(spans, lambda share: share.files)]
        heads = [
            Share(own[0].files, TableRange(0, first_batch_end([share.span for share in own if share.span])))
            for own in tables
        ]
        notes = []
        for own, (schema, said) in zip(
            tables, self.cluster.map(first_habits, heads, self.options, quiet=True), strict=True
        ):
            notes += [note for note in said if not LINE.search(note)]  # The spans count their own lines.
            for share in own:
                assert share.span
                share.span.schema = deepcopy(schema)
        return notes

    def _stage(self) -> None:
        """Stage the shares that this run or an interrupted one has not, and give the index their files."""
        folder, options, first = self.blank.path / STAGING, self.options, len(self.writer.draft.segments)
        records = [record_path(share, self.blank, options) for share in self.shares]
        found = {path: staged for path in records if path not in self._done and (staged := Staged.read(path))}
        if found and not self._is_restart:
            notice(f"Going on with an interrupted build, which had finished {len(found):,} of {len(records):,} parts.")
        places = range(first, first + len(records))
        done = self._done.keys() | found.keys()
        jobs = [job for job in zip(self.shares, records, places, strict=True) if job[1] not in done]
        with write_errors(folder):
            folder.mkdir(exist_ok=True)
        with progress("Indexing on the cluster", len(jobs)) as advance:
            results = self.cluster.map(stage, jobs, self.blank, options, ahead=len(jobs), quiet=True)
            for (_, path, _), staged in zip(jobs, results, strict=True):
                found[path] = staged
                advance(1)
        with write_errors(self.blank.path):
            for file in (file for staged in found.values() for file in staged.segments):
                _link(folder / file.name, self.blank.path / file.name)
        self._done |= found
        self.staged = [self._done[path] for path in records]

    def _by_file(self) -> list[list[tuple[Share, Staged]]]:
        """The spans of each table that is read in spans. Every other share stands alone."""
        pairs = zip(self.shares, self.staged, strict=True)
        return [list(own) for _, own in groupby(pairs, lambda pair: pair[0].files[0].path)]

    def _mend_readings(self) -> bool:
        """Have a span read as those before it were, or its file read whole. Returns whether any share changed."""
        shares = []
        for own in self._by_file():
            if any(staged.span and staged.span.is_refused for _, staged in own):
                shares.append(_whole(own[0][0]))
                continue
            schema = InferredSchema()
            for share, staged in own:
                shares.append(share := deepcopy(share) if share.span else share)
                if share.span and staged.span:
                    if staged.span.schema.fits(schema, share.span.schema):
                        schema = staged.span.schema.after(schema)
                    else:
                        share.span.schema = schema
        changed, self.shares = shares != self.shares, shares
        return changed

    def _collide(self, outdated: Collection[str]) -> Collisions:
        writer, draft = self.writer, self.writer.draft
        old = zip(draft.manifest.segments, draft.segments, strict=True) if self.counts else ()
        segments = [Candidates(writer.shard([entry]), reader.live_count, True) for entry, reader in old]
        for staged in self.staged:
            each = sum(staged.counts.values()) // (len(staged.segments) or 1)
            segments += [Candidates(writer.shard([SegmentRef(file)]), each, False) for file in staged.segments]
        rows = "parent" if self.options.passages else fields.ID
        return find_collisions(self.cluster, segments, outdated, rows)

    def _mend_repeats(self, found: Collisions) -> bool:
        """Tell spans of the earlier rows of their file that have their ids, so that they number on from those.

        Where the ids that this makes could be the table's own, as ``7#2`` may, one task reads all of the table.
        """
        owners = [-1] * len(self.writer.draft.segments)
        owners += [number for number, staged in enumerate(self.staged) for _ in staged.segments]
        numbers = np.array(owners, int)[found.segments]
        spans = [staged.span for staged in self.staged]
        places = np.flatnonzero(np.array([*map(bool, spans), False])[numbers])
        holders: dict[tuple[str, str], dict[int, None]] = {}
        keys = zip(found.sources.take(places).tolist(), found.rows.take(places).tolist(), strict=True)
        for key, number in zip(keys, numbers[places].tolist(), strict=True):
            holders.setdefault(key, {})[number] = None
        repeating = {source for (source, _), own in holders.items() if len(own) > 1}
        if self._join_numbered(repeating):
            return True
        changed = False
        for (_, id), own in holders.items():
            before = 0
            for number in own:
                given, read = self.shares[number].span, spans[number]
                assert given and read
                if before and id not in given.earlier:
                    given.earlier[id], changed = before, True
                before += 1 + read.repeats.get(id, 0)
        return changed

    def _join_numbered(self, repeating: Collection[str]) -> bool:
        """Make one share of each table whose ids repeat, within spans or among them, and look numbered."""
        shares = []
        for own in self._by_file():
            first, spans = own[0][0], [staged.span for _, staged in own if staged.span]
            repeats = first.files[0].name in repeating or any(span.repeats for span in spans)
            is_joined = repeats and any(span.has_numbered_ids for span in spans)
            shares += [_whole(first)] if is_joined else [share for share, _ in own]
        changed, self.shares = shares != self.shares, shares
        return changed


def _whole(share: Share) -> Share:
    notice(f"{share.files[0].name} cannot be read in parts, so one task reads all of it.")
    return Share(share.files)


def _link(staged: Path, target: Path) -> None:
    """A second name lets the staged file outlive a failed commit. Where there can be none, it is moved."""
    try:
        os.link(staged, target)
    except OSError:
        staged.replace(target)

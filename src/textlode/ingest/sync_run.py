"""One run of ``sync``: reads the files that have changed, puts their documents in place of the old, and commits.

A checkpoint is postponed while a document with values has gone and its successor may still be unread. A table that
proves not to fit after some of its rows were indexed makes the run start again without it.
"""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from textlode.core.errors import InputError
from textlode.core.progress import progress
from textlode.documents.batches import Batch, digest_of, joined
from textlode.documents.columns import repeated, with_column
from textlode.documents.sparse import field_names
from textlode.index import fields
from textlode.index.snapshot import Snapshot
from textlode.index.writer import Writer
from textlode.ingest import kept_report
from textlode.ingest.admission import Admission, Refused
from textlode.ingest.ledger import Ledger
from textlode.ingest.link_fields import LINKS
from textlode.ingest.moved_sources import turned_up
from textlode.ingest.plan import SyncPlan
from textlode.ingest.replacing import Replacement
from textlode.kernels.strings import Strings
from textlode.reading.formats.detection import format_by_name
from textlode.reading.options import ReadOptions
from textlode.reading.reader import Documents
from textlode.reading.report import Report
from textlode.reading.sites import in_new_sites
from textlode.reading.walk import File, Skipped

# The first commit comes soon, so that a run that is stopped early has something to resume from.
FIRST_COMMIT_SECONDS, LONGEST_COMMIT_SECONDS = 3.0, 60.0
_NEARER_FOR_PAGES = 10
_WAITING_BYTES = 4 << 20  # Small batches wait to be joined.
_BATCH_OVERHEAD = 4096  # about the bytes that a batch takes besides its values
_LARGE_FILE_BYTES = 1 << 20


@dataclass
class SyncResult:
    """Counts of documents, then of files. A changed file's documents count as replaced.

    ``orphaned`` counts the documents that went while they had values from ``update``. See ``Index.orphans``.
    ``notes`` has the notices on how the files were read.
    ``problems`` says what ``Index.watch`` is waiting to see mended, such as a missing folder. ``sync`` raises those.
    """

    added: int = 0
    replaced: int = 0
    deleted: int = 0
    read: int = 0
    unchanged: int = 0
    gone: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    orphaned: int = 0
    notes: list[str] = field(default_factory=list, compare=False)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SyncOptions:
    """The arguments of ``Index.sync``. ``refused`` has the files to leave out, with the reasons.

    The rest are a watcher's. It goes on past a disk that is away, and has files ``protected`` by the ``ValueCarrier``.
    """

    types: Mapping[str, str]
    replace: bool
    reread: bool
    allow_empty: bool
    reset_options: bool
    refused: dict[str, str] = field(default_factory=dict)
    is_watching: bool = False
    protected: frozenset[str] = frozenset()


class Run:
    """A source, here, is a file's name, or "" for standard input."""

    def __init__(self, writer: Writer, documents: Documents, options: SyncOptions) -> None:
        self.writer, self.documents, self.options = writer, documents, options
        self.ledger = Ledger(writer.draft)
        self.plan = SyncPlan(self.ledger, writer.directory.path, documents, options.allow_empty, options.reset_options)
        if self.plan.unmounted and not options.is_watching:
            raise InputError(
                f"{next(iter(self.plan.unmounted.values())).cause}, so nothing was changed. If its files were removed "
                "on purpose, use --allow-empty (allow_empty=True) to drop their documents."
            )
        self.result = SyncResult()
        self.counts: Counter[str] = Counter()  # the documents that each source has given
        self.replacement = Replacement(writer)
        self._started_ns = time.time_ns()
        self._waiting: list[Batch] = []
        self._waiting_bytes = 0
        self._dropped: set[str] = set()
        self._digests: dict[str, list[str]] = {}  # of the batches of each large file
        self._settled: dict[str, str] = {}  # the types of columns that options have settled
        writer.take_over = True  # Clashes are found here, where they cost one file and not the run.
        documents.report = Report(list(self.plan.listing.skipped))

    def run(self) -> None:
        before = self.writer.draft
        self._drop(self.plan.gone)
        changed, unchanged = self._sort_out()
        self._digests = {file.name: [] for file, _ in changed if file.size >= _LARGE_FILE_BYTES}
        self.admission = Admission(self.writer, self.ledger, [file for file, _ in changed], self.options.replace)
        for options, group in groupby(changed, lambda pair: pair[1]):
            self._read([file for file, _ in group], options)
        self._stage()
        self._drop_moved(before)
        self._stage()
        self.writer.set_types(self._settled)
        self.result.unchanged = len(unchanged)
        report, entries = self.documents.report, self.ledger.entries
        report.extend({name: entries[name].skipped for name in unchanged if entries[name].skipped}, ())
        self.result.skipped = report.skipped
        kept_report.update(self.writer, self.plan.listing, report.by_file, self._dropped)

    def has_documents(self) -> bool:
        return bool(self.result.read) or any(self.ledger.held.get(file.name) for file in self.plan.files)

    def _sort_out(self) -> tuple[list[tuple[File, str]], list[str]]:
        """The files to read, with their options, and the names of those that have not changed."""
        changed, unchanged = [], []
        for file in self.plan.files:
            name, options = file.name, self.plan.options_for(file)
            if reason := self.options.refused.get("" if file.is_stream else name):
                self.documents.report.skip(file, name, reason, retry=True)
            elif self.options.reread or file.is_stream or not self.ledger.is_current(file, options):
                changed.append((file, options))
            else:
                unchanged.append(name)
        if unchanged and any(format_by_name(file.path) == "html" for file, _ in changed):
            again = in_new_sites(self.plan.files, lambda file: file.name in self.ledger.entries).intersection(unchanged)
            changed += [(file, self.plan.options_for(file)) for file in self.plan.files if file.name in again]
            unchanged = [name for name in unchanged if name not in again]
        # Files that have documents go first, so that they keep their ids against new files.
        changed.sort(key=itemgetter(1))
        if self.ledger.held:
            changed.sort(key=lambda pair: not self.ledger.held.get(pair[0].name))
        return changed, unchanged

    def _drop(self, names: Collection[str]) -> None:
        self.result.gone += sum(name in self.ledger.entries or name in self.ledger.held for name in names)
        self.result.deleted += sum(self.ledger.held.get(name, 0) for name in names)
        self.writer.delete_sources(names)
        self._dropped.update(names)
        for name in names:
            self.ledger.forget(name)

    def _drop_moved(self, before: Snapshot) -> None:
        """Drop the sources outside this run that have turned up in it."""
        self.writer.flush()
        borrowed = self.admission.borrowed
        missing = self.plan.vanished | {holder: [holder] for holder in borrowed}
        moved = turned_up(before, self.writer.draft, missing, self.counts.keys() - {""})
        gone = {name for source in moved for name in [source, *missing[source]]}
        if refused := [reasons for holder, reasons in borrowed.items() if holder not in gone]:
            raise Refused({source: reason for reasons in refused for source, reason in reasons.items()})
        self._drop(gone - self.counts.keys())

    def _read(self, files: list[File], options: str) -> None:
        interval, reading = FIRST_COMMIT_SECONDS, ReadOptions.from_json(options)
        start = committed = time.monotonic()
        done, total = 0, sum(file.size for file in files)
        batches = self.documents.read_files(files, self.writer.threads, options=reading)
        with progress("Documents") as advance, closing(batches):
            for batch, finished in batches:
                advance(len(batch.table))
                if len(batch.table):
                    self._take(batch)
                    self._settle(batch.ordered, reading)
                for file in finished:
                    self._finish(file, options)
                    done += file.size
                now = time.monotonic()
                # Near the end, one commit is quicker. More so for linked pages, which later links index again.
                near = FIRST_COMMIT_SECONDS * (_NEARER_FOR_PAGES if LINKS in self.writer.draft.fields else 1)
                nearly_done = (now - start) * (total - done) < near * done
                if finished and now - committed >= interval and not nearly_done:
                    self._checkpoint()
                    committed, interval = time.monotonic(), min(2 * interval, LONGEST_COMMIT_SECONDS)

    def _checkpoint(self) -> None:
        """Commit, unless a source seems to have moved: its old documents must go in the commit that adds the new."""
        if not (self.plan.expects_moves or self.admission.is_provisional or self._settled):
            self._stage()
            self.writer.checkpoint()
            self.replacement = Replacement(self.writer)

    def _take(self, batch: Batch) -> None:
        column = batch.table["_source"].combine_chunks()
        if batch.is_table and len(column.dictionary) == 1:
            if not self._takes_rows(batch, source := column.dictionary[0].as_py()):
                return
            self.counts[source] += len(column)
        else:
            sources, names = column.cast("string").to_pylist(), field_names(batch.table)
            if batch.is_table and not self.admission.admits_together(Strings.of(batch.table["id"]), names, sources):
                for rows in np.split(np.arange(len(sources)), np.flatnonzero(np.diff(column.indices.to_numpy())) + 1):
                    table = batch.table.slice(rows[0], len(rows))
                    self._take(
                        replace(batch, table=with_column(table, "_source", repeated(sources[rows[0]], len(rows))))
                    )
                return
            self.counts.update(sources)
        self._waiting.append(batch)
        self._waiting_bytes += batch.table.get_total_buffer_size() + _BATCH_OVERHEAD
        if self._waiting_bytes > _WAITING_BYTES:
            self._add_waiting()

    def _takes_rows(self, batch: Batch, source: str) -> bool:
        """Whether some rows of one file are to be indexed: they fit into the index, and are not there already."""
        if source in self.options.refused:
            return False
        ids = Strings.of(batch.table["id"])
        if reason := self.admission.refusal(ids, field_names(batch.table), source):
            if self.counts[source]:
                raise Refused({source: reason})
            self.options.refused[source] = reason
            self.documents.report.skip(File(source, is_stream=not source), source, reason, retry=True)
            return False
        if (digests := self._digests.get(source)) is None:
            return True
        digests.append(digest_of(batch.table))
        if self.options.reread or self.options.replace or digests != self.ledger.intact_batches(source)[: len(digests)]:
            return True
        self.replacement.keep(ids)  # A large file begins as it did, so these rows stay.
        self.counts[source] += len(ids)
        return False

    def _finish(self, file: File, options: str) -> None:
        if file.is_stream:
            self.result.read += 1
            self.result.added += self.counts.pop("", 0)
            return
        name = file.name
        old, new = self.ledger.held.get(name, 0), self.counts[name]
        skipped = self.documents.report.by_file.get(name, [])
        keeps_old = bool(skipped and not new)
        if not keeps_old:
            if old:
                self.replacement.outdate(name)
                if parts := [each.path for each in skipped if not each.is_partial]:
                    new += self.replacement.salvage(name, parts, self._add_waiting)
            self.ledger.held[name] = new
            self.result.read += 1
            replaced = min(new, old)
            self.result.added += new - replaced
            self.result.replaced += replaced
            self.result.deleted += old - replaced
        self.ledger.record(file, options, skipped, self._digests.pop(name, []), self._started_ns)
        self.admission.finish(name, keeps_old)

    def _add_waiting(self) -> None:
        for batch in joined(self._waiting):
            self.writer.add_batch(batch)
        self._waiting, self._waiting_bytes = [], 0

    def _settle(self, ordered: Mapping[str, str], options: ReadOptions) -> None:
        """A column that was read as text because it was ambiguous takes its type when the user settles it."""
        is_settled, known = {fields.DATE: options.dates, fields.NUMBER: options.decimal}, self.writer.draft.fields
        for name, kind in ordered.items():
            if is_settled[kind] and known.get(name) == fields.TEXT and name not in self.options.types:
                self._settled[name] = kind

    def _stage(self) -> None:
        self._add_waiting()
        self.replacement.apply()
        self.admission.record_losses()
        if self.ledger.altered:
            for name, contents in self.ledger.attachments().items():
                self.writer.attach(name, contents)

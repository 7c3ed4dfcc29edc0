"""One run of ``sync``: which files to read, which of their rows to admit, and when to commit."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from textlode.api.indexing.gone_files import gone_files
from textlode.api.indexing.id_claims import Claims, holders_in_index
from textlode.api.indexing.ledger import ATTACHMENT, Ledger
from textlode.api.indexing.moved_values import values_wait
from textlode.core.strings import Strings
from textlode.index import fields
from textlode.index.writer import Writer
from textlode.reading.batches import Batch, digest_of, joined
from textlode.reading.columns import repeated, with_column
from textlode.reading.reader import Documents
from textlode.reading.walk import File, Skipped

# The first commit comes soon, so that a run that is stopped early has something to resume from.
FIRST_COMMIT_SECONDS, LONGEST_COMMIT_SECONDS = 3.0, 60.0
_WAITING_BYTES, _SMALL_BYTES = 64 << 20, 4 << 20
_BATCH_OVERHEAD = 4096  # about the bytes that a batch takes besides its values
_MOST_FIELDS = fields.MAX_FIELDS - 100  # The rest are kept for documents and for ``update``.
_LARGE_FILE_BYTES = 1 << 20


@dataclass
class SyncResult:
    """Counts of documents, then of files. A changed file's documents count as replaced."""

    added: int = 0
    replaced: int = 0
    deleted: int = 0
    read: int = 0
    unchanged: int = 0
    gone: int = 0
    skipped: list[Skipped] = field(default_factory=list)


class Run:
    """One call of ``sync``. A source is a file's name, or "" for standard input."""

    def __init__(self, writer: Writer, documents: Documents, replace: bool, reread: bool, declared: set[str]) -> None:
        self.writer, self.documents = writer, documents
        self.replace, self.reread, self.declared = replace, reread, declared
        self.before = writer.draft
        self.ledger = Ledger(writer.draft, documents.options)
        self.listed = self.ledger.place(documents.listing)
        self.gone: set[str] = set()
        self.result = SyncResult()
        self.clashes: list[str] = []
        self.files: dict[str, File] = {}  # those to read
        self.counts: Counter[str] = Counter()  # the documents that each has given
        self.refused: set[str] = set()
        self.waiting: list[Batch] = []
        self.waiting_bytes = 0
        self.outdated: set[str] = set()  # sources whose old documents go before the waiting ones are added
        self.names = set(writer.draft.fields)
        self.digests: dict[str, list[str]] = {}  # of the batches of large tables
        self.kept: dict[str, list[Strings]] = {}  # the ids of each one's first batches, which have not changed
        self.replacing: set[str] = set()  # sources that have given a batch to be indexed
        writer.take_over = True  # Clashes are found here, where they cost one file and not the run.

    def drop_gone(self, allow_empty: bool) -> None:
        self.gone = gone_files(self.ledger, self.documents.listing, allow_empty)
        self.result.gone = len(self.gone)
        self.result.deleted = sum(self.ledger.held.get(name, 0) for name in self.gone)
        self.writer.delete_sources(self.gone)
        for name in self.gone:
            self.ledger.forget(name)

    def read(self) -> None:
        # Files that have documents go first, so that they keep their ids against new files.
        listed = sorted(self.listed, key=lambda file: file.is_stream or not self.ledger.held.get(file.name))
        files = [file for file in listed if self.reread or file.is_stream or not self.ledger.is_current(file)]
        self.files = {file.name: file for file in files if not file.is_stream}
        unchanged = [file.name for file in listed if not file.is_stream and file.name not in self.files]
        self.result.unchanged = len(unchanged)
        self._read(files)
        self._stage()
        self.documents.report.skipped += [each for name in unchanged for each in self.ledger.entries[name].skipped]
        self.result.skipped = self.documents.skipped

    def _read(self, files: list[File]) -> None:
        interval = FIRST_COMMIT_SECONDS
        start = committed = time.monotonic()
        done, total = 0, sum(file.size for file in files)
        with closing(self.documents.read_files(files, self.writer.threads)) as batches:
            for batch, finished in batches:
                if len(batch.table):
                    self._take(batch)
                for file in finished:
                    self._finish(file)
                    done += file.size
                now = time.monotonic()
                # Near the end, one commit is quicker.
                nearly_done = (now - start) * (total - done) < FIRST_COMMIT_SECONDS * done
                if finished and now - committed >= interval and not nearly_done:
                    self._stage()
                    if not values_wait(self.writer, self.before):
                        self.writer.commit()
                    committed, interval = time.monotonic(), min(2 * interval, LONGEST_COMMIT_SECONDS)

    def has_documents(self) -> bool:
        return bool(self.result.read) or any(self.ledger.held.get(file.name) for file in self.documents.listing.files)

    def _take(self, batch: Batch) -> None:
        column = batch.table["_source"].combine_chunks()
        is_table = pa.types.is_dictionary(column.type)
        if is_table and len(column.dictionary) > 1 and not self._admit_together(batch.table):
            sources = column.indices.to_numpy()
            for rows in np.split(np.arange(len(sources)), np.flatnonzero(np.diff(sources)) + 1):
                table, source = batch.table.slice(rows[0], len(rows)), column[rows[0]].as_py()
                self._take(Batch(with_column(table, "_source", repeated(source, len(rows))), batch.types))
            return
        if is_table and len(column.dictionary) == 1:
            source = column.dictionary[0].as_py()
            if source in self.refused or not self._admit(batch.table, source):
                return
            counts = Counter({source: len(column)})
            if self._is_unchanged(batch.table, source):
                self.counts.update(counts)
                return
        else:
            counts = Counter(column.cast(pa.string()).to_pylist())
        self.outdated |= {source for source in counts if source not in self.replacing and source in self.ledger.held}
        self.replacing.update(counts)
        self.counts.update(counts)
        self.waiting.append(batch)
        self.waiting_bytes += batch.table.get_total_buffer_size() + _BATCH_OVERHEAD
        # Deleting ends a segment, so batches wait to share one deletion. Small ones wait to be joined.
        if self.waiting_bytes > (_WAITING_BYTES if self.outdated else _SMALL_BYTES):
            self._add_waiting()

    def _is_unchanged(self, table: pa.Table, source: str) -> bool:
        """Whether a large file still begins with these rows, as when others were appended, so that they can stay."""
        if source not in self.files or self.files[source].size < _LARGE_FILE_BYTES:
            return False
        digests, before = self.digests.setdefault(source, []), self.ledger.intact_batches(source)
        digests.append(digest_of(table))
        if self.reread or self.replace or source in self.replacing or digests != before[: len(digests)]:
            return False
        self.kept.setdefault(source, []).append(Strings.of(table["id"]))
        return True

    def _admit(self, table: pa.Table, source: str) -> bool:
        """Whether a table's fields and ids fit into the index. If not, the rest of its file is skipped."""
        names = self.names.union(table.column_names)
        if len(names) > _MOST_FIELDS:
            reason = f"its columns would take the index over the limit of {fields.MAX_FIELDS:,} fields"
        elif (taken := self._taken(Strings.of(table["id"]), source)) is not None:
            reason = self._clash(source, *taken)
        else:
            self.names = names
            return True
        self.refused.add(source)
        self.documents.report.skip(self.files.get(source, File("-", is_stream=True)), source, reason, retry=True)
        return False

    def _admit_together(self, table: pa.Table) -> bool:
        """Whether the rows of several files all fit into the index. If not, each file must be admitted by itself."""
        ids, sources = Strings.of(table["id"]), table["_source"].cast(pa.string()).to_pylist()
        names = self.names.union(table.column_names)
        holders = holders_in_index(self.writer.draft, ids, self._gives_up_ids) | self._claims.holders(ids)
        if len(names) > _MOST_FIELDS or any(holder != sources[row] for row, holder in holders.items()):
            return False
        self.names = names
        self._claims.add(ids, sources)
        return True

    def _clash(self, source: str, id: str, holder: str) -> str:
        """Note that a source is left out for one of its ids, and return the reason to give."""
        reason = f"its id {id!r} belongs to a document from {holder or 'Python or standard input'}"
        self.clashes.append(f"{source or 'Standard input'} was left out: {reason}")
        return reason

    def _taken(self, ids: Strings, source: str) -> tuple[str, str] | None:
        """An id that another source holds, and that source. With ``replace``, they are taken from it."""
        holders = holders_in_index(self.writer.draft, ids, self._gives_up_ids)
        has_rivals = len(self.documents.listing.files) > 1
        if has_rivals:
            holders |= self._claims.holders(ids)
        holders = {row: holder for row, holder in holders.items() if holder != source}
        if holders and not self.replace:
            return ids[min(holders)], holders[min(holders)]
        for holder, count in Counter(holders.values()).items():
            self.ledger.lose(holder, count)
        if has_rivals:
            self._claims.add(ids, [source] * len(ids))
        return None

    @cached_property
    def _claims(self) -> Claims:
        return Claims([] if self.replace else list(self.files))

    def _gives_up_ids(self, source: str) -> bool:
        """A file that is read again does, unless that has failed and it keeps its documents."""
        return source in self.files and (source in self.counts or source not in self.documents.report.by_file)

    def _finish(self, file: File) -> None:
        if file.is_stream:
            self.result.read += 1
            self.result.added += self.counts.pop("", 0)
            return
        name = file.name
        old, new = self.ledger.held.get(name, 0), self.counts[name]
        skipped, digests = self.documents.report.by_file.get(name, []), self.digests.pop(name, [])
        if skipped and not new:  # What was read from it before stays.
            self.ledger.record(file, old, skipped, [])
            del self.files[name]
            return
        if old > new and name not in self.replacing:
            self.outdated.add(name)
        self.ledger.record(file, new, skipped, digests)
        self.result.read += 1
        self.result.added += max(new - old, 0)
        self.result.replaced += min(new, old)
        self.result.deleted += max(old - new, 0)

    def _add_waiting(self) -> None:
        kept = Strings.concatenate(ids for source in self.outdated for ids in self.kept.pop(source, ()))
        self.writer.delete_sources(self.outdated - {""}, but=kept)
        self.outdated.clear()
        for batch in joined(self.waiting):
            self._retype(batch.ordered)
            self.writer.add_batch(batch)
        self.waiting, self.waiting_bytes = [], 0

    def _retype(self, ordered: Mapping[str, str]) -> None:
        """A column that was read as text because it was ambiguous takes its type when the user settles it."""
        options, known = self.documents.options, self.writer.draft.fields
        settled = {fields.DATE: options.dates, fields.NUMBER: options.decimal}
        texts = {name: kind for name, kind in ordered.items() if known.get(name) == fields.TEXT}
        self.writer.set_types(
            {name: kind for name, kind in texts.items() if settled[kind] and name not in self.declared}
        )

    def _stage(self) -> None:
        self._add_waiting()
        if self.ledger.altered:
            self.writer.attach(ATTACHMENT, self.ledger.contents())
            self.ledger.altered = False

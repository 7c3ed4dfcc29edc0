"""The one writer of an index: adds and deletes documents, merges segments, and commits.

A full segment is written while the next is read. No more of its build is overlapped: a reader of Python objects holds
the GIL, for which each of a build's many calls would wait.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from textlode.core.errors import InputError, StorageError, check_choice
from textlode.core.progress import notice, progress
from textlode.core.threads import Task, thread_count
from textlode.index import content, fields, merge_policy
from textlode.index.array_file import Contents
from textlode.index.builder import SegmentBuilder
from textlode.index.commit import Change, altered_side_columns, clean_up, commit
from textlode.index.directory import WRITER, Directory
from textlode.index.document_languages import decides_terms, forget_guesses, holds_languages, name_languages
from textlode.index.joined_text import JOINED, mark_joined
from textlode.index.lexicon import MAX_DOCS
from textlode.index.manifest import SegmentRef
from textlode.index.marked_up import mark_markup
from textlode.index.rows import Rows, joined
from textlode.index.segment import SegmentReader
from textlode.index.snapshot import Snapshot
from textlode.index.vector_store.store import commit_vectors, has_cached_embeddings
from textlode.kernels.strings import Strings, StringTable

if TYPE_CHECKING:
    from textlode.documents.batches import Batch

MAX_DOCUMENT_BYTES = 256 << 20
_MISFITS_TOLD = 3
_NO_FILE = "Python or standard input"


@dataclass
class Changes:
    """What a job did to an index."""

    added: int = 0
    replaced: int = 0
    deleted: int = 0
    notes: list[str] = field(default_factory=list)


class WriterHook:
    """Is called at each step of a writer's work. A subclass overrides the steps that concern it."""

    def reads(self) -> list[str]:
        """The fields, besides the id, that ``arriving`` looks at or sets. Empty if it has nothing to do."""
        return []

    def arriving(self, pieces: list[Rows]) -> None:
        """May set fields on documents, with distinct ids, that are about to be indexed."""

    def updating(self, name: str, ids: Strings, values: Strings) -> None:
        """Called when ``set_values`` gives these documents new cells for a field."""

    def committing(self, is_checkpoint: bool) -> None:
        """May change the draft, after all else that the commit holds and before segments are merged."""

    def publishing(self, current: Snapshot, change: Change) -> None:
        """May add to the change. Called under the commit lock, so ``current`` has every value set until then."""


class Postponed(Exception):
    """Raised by a hook to call off a checkpoint."""


@contextmanager
def writing(
    directory: Directory,
    previous: Snapshot | None = None,
    threads: int | None = None,
    kind: Callable[[Directory, Snapshot, int | None], "Writer"] | None = None,
) -> Iterator["Writer"]:
    """Hold the writer's lock. What the block did is committed if it ends without an error, and dropped if not."""
    with directory.lock(WRITER):
        writer = (kind or Writer)(directory, Snapshot.latest(directory, previous), threads)
        try:
            if not directory.is_swept:  # what a killed writer left may be filling the disk
                clean_up(directory)
            if writer.draft.manifest.fingerprint != writer.draft.analyzer.fingerprint:
                writer.rebuild()
            yield writer
            writer.commit()
            directory.drop_staging()
            writer.committed = commit_vectors(directory, writer.committed)
        except BaseException:
            writer.abandon()
            with suppress(StorageError):
                clean_up(directory)
            raise


def belongs_to(holder: str) -> str:
    """The words of every message on an id that another source holds."""
    return f"belongs to a document from {holder or _NO_FILE}"


def rows_of(batch: "Batch") -> Iterator[Rows]:
    """What a reader gives, with the hidden fields that an index needs."""
    left_out = content.place_fields(batch.is_table, "parent" in batch.types)
    for records in filter(len, batch.table.to_batches()):
        rows = Rows.from_arrow(records)
        if batch.is_table or JOINED in rows.columns or not rows[fields.SOURCE][0]:
            mark_joined(rows)
            mark_markup(rows)
        # A record is known by its id, but a passage's id says only where it stands.
        yield content.with_content(rows, left_out) if rows[fields.SOURCE][0] or "parent" in batch.types else rows


Writing: TypeAlias = Callable[[], AbstractContextManager["Writer"]]  # opens a job, as ``writing`` does


class Writer:
    """Works on a draft, a snapshot whose files are written but which no reader sees before ``commit``."""

    def __init__(self, directory: Directory, snapshot: Snapshot, threads: int | None = None) -> None:
        self.directory, self.threads = directory, threads
        self.committed = self.draft = snapshot
        self.changes = Changes()
        self.take_over = False  # whether a document may replace one that another source gave the same id
        self.hooks: list[WriterHook] = []
        self._change = Change()
        self._pending: list[Rows] = []
        self._pending_size = self._pending_count = 0
        # A segment that is still being written, and the ids that it replaces. Its documents count as pending.
        self._unfinished: tuple[Task[SegmentRef], Strings] | None = None

    def _revise(self, **changes: Any) -> None:
        self.draft = Snapshot(self.directory, replace(self.draft.manifest, **changes), self.draft)

    def note(self, message: str) -> None:
        self.changes.notes.append(message)
        notice(message)

    def set_types(self, types: Mapping[str, str]) -> None:
        """Declare fields' types. Changing the type of a field that has values rebuilds the segments."""
        if not types:
            return
        fields.check_types(types)
        self.flush()
        stale = [name for name, kind in types.items() if self.draft.fields.get(name, kind) != kind]
        self._revise(fields=self.draft.fields | dict(types))
        if stale:
            self.rebuild()
        for name in stale:
            if name in self.draft.side and types[name] == fields.TEXT:
                self.index_text_values(self.draft.side[name].content.ids.strings)

    def add(self, rows: Rows, suggested: Mapping[str, str] | None = None) -> None:
        """Add or replace documents. ``suggested`` gives types for fields that the index has not met."""
        sizes = np.diff(rows.ends)
        if len(rows) and sizes.max() > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"Document {rows[fields.ID][int(sizes.argmax())]!r} is over {MAX_DOCUMENT_BYTES >> 20} MB. "
                "Split it into parts."
            )
        self._meet_fields(rows, suggested or {})
        for piece in rows.pieces(merge_policy.SEGMENT_BYTES // 16, MAX_DOCS // 16):
            count = self._pending_count + len(piece)
            if self._pending_size + piece.size > merge_policy.SEGMENT_BYTES or count > MAX_DOCS:
                self._start_segment()
                if self._unfinished and thread_count(self.threads) > 1:
                    self._unfinished[0].start()  # beside the reading of the next
            self._pending.append(piece)
            self._pending_size += piece.size
            self._pending_count += len(piece)

    def add_batch(self, batch: "Batch") -> None:
        """``add``, for what a reader gives."""
        for rows in rows_of(batch):
            self.add(rows, batch.types)

    def _meet_fields(self, rows: Rows, suggested: Mapping[str, str]) -> None:
        new = {}
        for name in rows.columns.keys() - self.draft.fields.keys():
            if not name.startswith("_") and (kind := fields.infer_type(name, rows.filled(name).cells)):
                is_ours = holds_languages(self.draft.manifest, name, rows)
                new[name] = fields.KEYWORD if is_ours else suggested.get(name, kind)
                check_choice("field type", new[name], fields.TYPES)
        fields.check_count(self.draft.fields.keys() | rows.columns.keys())
        if new:
            self._revise(fields=self.draft.fields | {name: new[name] for name in rows.columns if name in new})

    def delete(self, ids: Strings) -> None:
        """Delete documents, and the values that ``update`` gave them. Unknown ids are passed over."""
        self.flush()
        docs = self.draft.find(ids)
        self.changes.deleted += self.remove(docs[docs >= 0])
        if np.any(docs >= 0):
            self._change.forgotten.append(ids)

    def delete_sources(self, sources: Collection[str]) -> None:
        """Delete these sources' documents. What becomes of their values from ``update`` is left to a hook."""
        if sources:
            self.flush()
            self.changes.deleted += self.remove(self.draft.docs_from(sources))

    def set_values(self, change: Change) -> None:
        """Write side columns, and index again the documents whose text fields they change."""
        self.flush()
        self._change.values += change.values
        self._change.forgotten += change.forgotten
        self._revise(fields=self.draft.fields | {k: v for k, v in change.types.items() if k not in self.draft.fields})
        texts = [ids for name, ids, _ in change.values if decides_terms(self.draft.manifest, name)]
        self.index_text_values(Strings.concatenate(texts))
        for hook in self.hooks:
            for name, ids, values in change.values:
                hook.updating(name, ids, values)

    def index_text_values(self, ids: Strings) -> None:
        """Index documents again with the values that ``update`` gave to their text fields."""

        def edit(rows: Rows, _: np.ndarray) -> None:
            forget_guesses(rows, self.draft.manifest, self._usual_language(), self.threads)
            self._apply_text_values(rows)

        self.rewrite(np.unique(self.draft.find(ids)), edit)

    def rewrite(self, docs: np.ndarray, edit: Callable[[Rows, np.ndarray], None]) -> None:
        """Index documents again after ``edit``, which gets some of them and their places in ``docs``."""
        hooks, self.hooks = self.hooks, []
        replaced = self.changes.replaced
        for segment, own, places in self.draft.by_segment(docs):
            rows = segment.rows(own)
            edit(rows, places)
            self.add(rows)
        self.flush()
        self.hooks, self.changes.replaced = hooks, replaced

    def attach(self, name: str, contents: Contents | None) -> None:
        """Store derived data with the next commit; readers find it in ``Snapshot.attachments``."""
        self._change.attachments[name] = contents

    def remove(self, docs: np.ndarray) -> int:
        """Mark live documents as deleted, and return how many they were."""
        if not len(docs):
            return 0
        before, entries = self.draft.count, []
        gone = {segment: own for segment, own, _ in self.draft.by_segment(np.unique(docs))}
        for entry, reader in zip(self.draft.manifest.segments, self.draft.segments, strict=True):
            if reader.segment not in gone:
                entries.append(entry)
            elif len(gone[reader.segment]) < reader.live_count:
                file = self.directory.write("deleted", reader.deleting(gone[reader.segment]))
                entries.append(SegmentRef(entry.file, file.reference))
        self._revise(segments=entries)
        return before - self.draft.count

    def flush(self) -> None:
        """Build a segment from the pending documents, and delete those that they replace."""
        self._start_segment()
        self._finish_segment()

    def abandon(self) -> None:
        """Wait for any file that is still being written, so that it can be removed."""
        if self._unfinished:
            self._unfinished[0].abandon()

    def _finish_segment(self) -> None:
        if not self._unfinished:
            return
        entry, replaced = self._unfinished[0].result(), self._unfinished[1]
        self._unfinished = None
        if len(replaced):
            docs = self.draft.find(replaced)
            self.remove(docs[docs >= 0])
        self._revise(segments=[*self.draft.manifest.segments, entry])

    def _start_segment(self) -> None:
        self._finish_segment()
        if not self._pending:
            return
        pieces, self._pending = self._pending, []
        self._pending_size = self._pending_count = 0
        misfits = self._store(pieces)
        for message in misfits[:_MISFITS_TOLD]:
            self.note(message)
        if len(misfits) > _MISFITS_TOLD:
            self.note(f"So it is with {len(misfits) - _MISFITS_TOLD:,} more fields.")

    def _store(self, pieces: list[Rows]) -> list[str]:
        """Returns notes on the values that do not fit their fields."""
        ids, sources = joined(pieces, fields.ID), joined(pieces, fields.SOURCE)
        numbers = StringTable().add(ids)
        if numbers.max() + 1 < len(numbers):
            pieces = self._without_repeats(pieces, ids, sources, numbers)
            ids, sources = joined(pieces, fields.ID), joined(pieces, fields.SOURCE)
        old = self.draft.find(ids) if self.draft.count else np.full(len(ids), -1)
        known = np.flatnonzero(old >= 0)
        if len(known):
            held = self.draft.cells(old[known], [fields.SOURCE])[fields.SOURCE]
            self.check_sources(ids.take(known), held, sources.take(known))
        self._announce(pieces)
        task, misfits = self._build(pieces)
        self._unfinished = task, ids.take(known)
        self.changes.added += len(ids) - len(known)
        self.changes.replaced += len(known)
        return misfits

    def _announce(self, pieces: list[Rows]) -> None:
        """Let the hooks set fields on documents that are about to be indexed."""
        for hook in self.hooks:
            hook.arriving(pieces)
        name_languages(pieces, self.draft.manifest, self._usual_language(), self.threads)
        for piece in pieces:
            self._meet_fields(piece, {})

    def _usual_language(self) -> int:
        return self.draft.languages[0]

    def _without_repeats(self, pieces: list[Rows], ids: Strings, sources: Strings, numbers: np.ndarray) -> list[Rows]:
        """Keep the last document of each id, as if they had been added one by one."""
        last = np.zeros(numbers.max() + 1, np.int64)
        last[numbers] = np.arange(len(numbers))
        kept = last[numbers] == np.arange(len(numbers))
        dropped = np.flatnonzero(~kept)
        self.check_sources(ids.take(dropped), sources.take(dropped), sources.take(last[numbers[dropped]]))
        self.changes.replaced += len(dropped)
        self.note(
            f"{len(dropped):,} documents were replaced by later ones with the same id, such as {ids[dropped[0]]!r}. "
            "To keep them all, give each its own id, or none."
        )
        masks = np.split(kept, np.cumsum([len(piece) for piece in pieces])[:-1])
        return [piece.take(np.flatnonzero(mask)) for piece, mask in zip(pieces, masks, strict=True) if mask.any()]

    def check_sources(self, ids: Strings, held: Strings, given: Strings) -> None:
        """Refuse ids that are ``held`` by one source and ``given`` by another, unless the writer may take them over."""
        clashes = np.flatnonzero(~held.equals(given))
        if len(clashes) and not self.take_over:
            first = int(clashes[0])
            raise InputError(
                f"The id {ids[first]!r} from {given[first] or _NO_FILE} {belongs_to(held[first])} "
                f"({len(clashes):,} ids clash). "
                "To keep both, read with prefix_ids=True (--prefix-ids), or give one source other ids. "
                "To overwrite the older documents, use replace=True (--replace)."
            )

    def _build(self, pieces: list[Rows]) -> tuple[Task[SegmentRef], list[str]]:
        """Build a segment. Returns what writes its file, and the notes of ``_store``."""
        builder = SegmentBuilder(pieces, self.draft.manifest, self.draft.analyzer, self.threads, self._older_segments())
        contents, directory = builder.build(), self.directory
        return Task(lambda: SegmentRef(directory.write("segment", contents).reference)), builder.notes

    def _older_segments(self) -> int:
        return len(self.draft.segments)

    def _apply_text_values(self, piece: Rows) -> None:
        """Put the values that ``update`` gave to text fields in place of the documents' own, to be indexed."""
        names = [name for name in self.draft.fields if decides_terms(self.draft.manifest, name)]
        altered = altered_side_columns(self.draft, self._change, self.draft.fields, names)
        layers = {name: side.content for name, side in self.draft.side.items() if name in names} | altered
        for name, layer in layers.items():
            piece.columns[name] = layer.apply(Strings.concatenate([piece[fields.ID]]), piece[name])

    def _measures(self, reader: SegmentReader) -> tuple[int, int, int]:
        return reader.segment.file.info["size"], reader.segment.count, reader.live_count

    def _merge(self, runs: Sequence[merge_policy.Run]) -> None:
        entries, shift = list(self.draft.manifest.segments), 0
        for (start, stop), merged in zip(runs, self._merged(runs), strict=True):
            entries[start - shift : stop - shift] = [merged]
            shift += stop - start - 1
        self._revise(segments=entries)

    def _merged(self, runs: Sequence[merge_policy.Run]) -> Iterator[SegmentRef]:
        """A segment of the live documents of each run."""
        readers = self.draft.segments
        with progress("Rebuilding", len(runs)) as advance:
            for start, stop in runs:
                pieces = [reader.segment.rows(np.flatnonzero(reader.live)) for reader in readers[start:stop]]
                yield self._build(pieces)[0].result()
                advance(1)

    def rebuild(self, only_with_deletions: bool = False) -> None:
        """Build the segments again from their stored fields: all of them, or those that hold deleted documents."""
        self.flush()
        self._merge(
            [(n, n + 1) for n, reader in enumerate(self.draft.segments) if reader.deletions or not only_with_deletions]
        )
        self._revise(fingerprint=self.draft.analyzer.fingerprint)

    def checkpoint(self) -> None:
        """Commit in the middle of a job, unless a hook says that this is no state to leave the index in."""
        with suppress(Postponed):
            self.commit(is_checkpoint=True)

    def commit(self, is_checkpoint: bool = False) -> None:
        """Make everything done so far durable and visible, all at once. The writer can go on afterwards."""
        self.flush()
        if has_cached_embeddings(self.directory):  # the hooks move only committed ones
            commit_vectors(self.directory, self.committed)
        for hook in self.hooks:
            hook.committing(is_checkpoint)
        older = {entry.file for entry in self.committed.manifest.segments}
        is_growing = any(entry.file not in older for entry in self.draft.manifest.segments)
        while runs := merge_policy.next_merges(list(map(self._measures, self.draft.segments)), is_growing):
            self._merge(runs)
        if self.draft.manifest != self.committed.manifest or self._change != Change():
            self._change.draft = self.draft
            self.committed = self.draft = commit(self.directory, self._change, self.committed, self._publishing)
            self._change = Change()

    def _publishing(self, current: Snapshot, change: Change) -> None:
        for hook in self.hooks:
            hook.publishing(current, change)

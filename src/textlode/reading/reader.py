"""``read``: files, folders and standard input as documents."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import fields, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from textlode.core.display import counted
from textlode.core.errors import InputError, check_choice
from textlode.core.progress import notice, progress
from textlode.reading.batches import BATCH_BYTES, Batch, BatchSource, to_table
from textlode.reading.columns import repeated, to_records
from textlode.reading.formats import explain
from textlode.reading.formats.items import DOCUMENT, TABLE, Job, Piece, Table
from textlode.reading.ids import DistinctIds
from textlode.reading.options import ReadOptions
from textlode.reading.pages import from_documents
from textlode.reading.pool import Pool
from textlode.reading.report import Report
from textlode.reading.tables.spans import Span
from textlode.reading.walk import STANDARD_INPUT, File, Skipped, list_files

Source = str | os.PathLike[str]
_BATCH_SECONDS = 1.0  # so that slow files, too, reach the consumer as they are read
_TYPES = {"sender_domain": "keyword", "attachments": "text"}


def read(*sources: Source | Iterable[Source], **options: Any) -> "Documents":
    """The documents in files, folders, wildcards or "-" (standard input). Nothing is parsed until they are used.

    id, text: a table's id column, and its text column or columns. Both are found if not given.
    sheet: the name or number (from 1) of the one sheet to read from workbooks. Default: all.
    format: the format of every file, such as "csv", when names and contents do not tell.
    dates, decimal: "dmy" or "mdy", and "point" or "comma", for columns in which no cell settles it.
    prefix_ids: put each table's path before its ids, for tables that use the same ones.
    passages: split documents into passages of at most this many words. True means 200.
    include, exclude: wildcards, such as "*.pdf", that choose among the files in folders.
    own_cells: also copy each column of a CSV file or sheet to ``_own_NAME``, to write the table out again: as it was
        "written", or "typed" as numbers and dates.
    limits: a ``textlode.reading.limits.Limits``.
    """
    for name in options:
        check_choice("option", name, [option.name for option in fields(ReadOptions)])
    paths = [path for source in sources for path in (source if _is_many(source) else [source])]  # type: ignore[union-attr]
    if not sources or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("read takes the paths of files or folders. Strings, dicts and tables need no reading.")
    return Documents([os.fspath(path) for path in paths], ReadOptions(**options))  # type: ignore[arg-type]


def _is_many(source: object) -> bool:
    return isinstance(source, Iterable) and not isinstance(source, str | bytes) and not hasattr(source, "read")


class Documents(BatchSource):
    """Iterating gives dicts, and reads the files again each time. Afterwards ``skipped`` says what was left out."""

    def __init__(self, sources: Sequence[str], options: ReadOptions) -> None:
        self.options = options
        self.listing = list_files(sources, options.include, options.exclude)
        self.report = Report()
        self._streams: dict[str, str] = {}
        self._spool: tempfile.TemporaryDirectory[str] | None = None

    @property
    def skipped(self) -> list[Skipped]:
        """The path and reason of each file, or part of one, that could not be read."""
        return self.report.skipped

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.batches():
            for record in to_records(batch.table):
                record.setdefault("text", "")
                yield record

    def to_arrow(self) -> pa.Table:
        """All the documents in one table, which reads the files once."""
        return to_table(self)

    def __repr__(self) -> str:
        return f"<Documents of {counted(len(self.listing.files), 'file')}>"

    def batches(self) -> Iterator[Batch]:
        found = False
        with closing(self.read_files(self.listing.files)) as batches:
            for batch, _ in batches:
                if len(batch.table):
                    found = True
                    yield batch
        self.conclude(found)

    def conclude(self, found: bool) -> None:
        """Sum up what was skipped. If only files were named, and none gave a document, that is an error."""
        failed = not found and self.skipped and not self.listing.folders
        if failed and len(self.skipped) == 1:
            raise InputError(f"Cannot read {self.skipped[0].path}: {self.skipped[0].reason}.")
        if summary := self.report.summary():
            if failed:
                raise InputError(f"No document could be read. {summary}")
            notice(summary)

    def read_files(
        self, files: Sequence[File], threads: int | None = None, span: Span | None = None
    ) -> Generator[tuple[Batch, list[File]], None, None]:
        """Batches, which may be empty. Those that end between two files come with the files newly finished.

        With a ``span``, there is one file, a table, and only that part of it is read.
        """
        self.report = Report(list(self.listing.skipped))
        requests = [
            (self._copy_of(file), _name(file), "")
            if file.is_stream
            else (file.path, file.name, file.path.rpartition(os.sep)[2])
            for file in files
        ]
        with (
            tempfile.TemporaryDirectory(prefix="textlode-") as scratch,
            closing(Pool(self.options, scratch, threads).read(requests, [file.size for file in files])) as pieces,
            progress("Reading files", len(files)) as advance,
        ):
            gathering = _Gathering(self.options, self.report, Job(self.options.limits, scratch), span)
            for file in files:
                yield from gathering.take(file, iter(pieces.__next__, None))
                advance(1)
            yield gathering.flush(), gathering.finished

    def _copy_of(self, stream: File) -> str:
        """A pipe can be read only once, and parsers need to seek."""
        if stream.path not in self._streams:
            self._spool = self._spool or tempfile.TemporaryDirectory(prefix="textlode-")
            path = Path(self._spool.name, str(len(self._streams)))
            opened = nullcontext(sys.stdin.buffer) if stream.path == STANDARD_INPUT else Path(stream.path).open("rb")  # noqa: SIM115
            with opened as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            self._streams[stream.path] = str(path)
        return self._streams[stream.path]


def _name(file: File) -> str:
    """What a file's documents are named after. Each stream gets a fresh name, as a string gets a fresh id."""
    return f"stdin-{os.urandom(6).hex()}" if file.is_stream else file.name


class _Gathering:
    """Gathers the pieces of files into batches."""

    def __init__(self, options: ReadOptions, report: Report, job: Job, span: Span | None) -> None:
        self.options, self.report, self.job, self.span = options, report, job, span
        self.documents: list[dict[str, Any]] = []
        self.size = 0
        self.finished: list[File] = []
        self.due = time.monotonic() + _BATCH_SECONDS

    def take(self, file: File, pieces: Iterable[Piece]) -> Iterator[tuple[Batch, list[File]]]:
        ids: DistinctIds | None = None
        names: dict[str, int] = {}
        for kind, name, content in pieces:
            if kind == DOCUMENT:
                names[name] = names.get(name, 0) + 1
                content["id"] += f"#{names[name]}" if names[name] > 1 else ""  # as when a mailbox holds a message twice
                self.documents.append(_with_origin(content, file))
                self.size += len(content["text"]) + len(content.get("links", "")) + 200
                if self.size >= 2 * BATCH_BYTES:
                    yield self.flush(), []
            elif kind == TABLE:
                ids = ids or DistinctIds(self.span.earlier if self.span else {})
                if self.documents:
                    yield self.flush(), []
                yield from ((batch, []) for batch in self._rows(file, name, ids, Table(*content)))
            else:
                self.report.skip(file, name, *content)
        if ids and ids.repeats:
            first = next(iter(ids.repeats))
            self.report.note(
                f"{file.name}: {ids.repeats.total():,} rows have the id of an earlier row. All are kept: the second "
                f"{first!r} is now {first + '#2'!r}. Name another id column with --id."
            )
        self.finished.append(file)
        if self.size >= BATCH_BYTES or time.monotonic() >= self.due:
            finished, self.finished = self.finished, []
            yield self.flush(), finished
            self.due = time.monotonic() + _BATCH_SECONDS

    def _rows(self, file: File, name: str, ids: DistinctIds, source: Table) -> Iterator[Batch]:
        from textlode.reading.tables.rows import TableReader

        shown = "standard input" if file.is_stream else name

        placed = self.span.placed if self.span else str

        def note(message: str) -> None:
            self.report.note(f"{shown}: {placed(message)}")

        def skip(reason: str) -> None:
            self.report.skip(file, name, placed(reason))

        reader = TableReader(name, self.options, self.job, ids, note, skip, self.span)
        # A table that was named is read as it stands; one among many says where it is.
        is_named = file.folder is None
        origin = {} if is_named else {"path": file.name, "folder": file.folder, "filetype": source.filetype}
        try:
            if source.is_notes and is_named:
                note(f"it looks like notes on the other sheets, and was left out. --sheet {source.sheet!r} reads it.")
                return
            for table in reader.read(source.format, source.path, source.sheet):
                for field, value in origin.items():
                    if value and field not in table.column_names:
                        table = table.append_column(field, repeated(value, len(table)).cast(pa.string()))
                table = table.append_column("_source", repeated(source_of(file), len(table)))
                batch = self._batch(table, {"sheet": "keyword"} if source.sheet else reader.types)
                yield batch if self.options.passages else replace(batch, metadata=reader.metadata)
        except Exception as error:  # One damaged table does not lose the other files.
            self.report.skip(file, name, *explain(error))
        finally:
            if source.path.startswith(self.job.scratch):
                Path(source.path).unlink(missing_ok=True)

    def flush(self) -> Batch:
        documents, self.documents, self.size = self.documents, [], 0
        return self._batch(from_documents(documents), _TYPES)

    def _batch(self, table: pa.Table, types: dict[str, str]) -> Batch:
        types = {"folder": "keyword", "filetype": "keyword"} | types
        if self.options.passages and len(table):
            from textlode.reading.passages import split_passages

            table, types = split_passages(table, self.options.passages), types | {"parent": "keyword"}
        return Batch(table, {name: kind for name, kind in types.items() if name in table.schema.names})


def source_of(file: File) -> str:
    return "" if file.is_stream else file.name


def _with_origin(document: dict[str, Any], file: File) -> dict[str, Any]:
    document["_source"] = source = source_of(file)
    if source:
        document["path"] = source
        if file.folder:
            document["folder"] = file.folder
        if "date" not in document and 0 < file.modified_ns < 1e19:
            document["date"] = _as_date(file.modified_ns // 10**9)
    return document


@lru_cache(1)
def _as_date(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()

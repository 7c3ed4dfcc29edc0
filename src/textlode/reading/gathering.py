"""From the pieces that the format readers yield to batches of documents."""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from textlode.documents.batches import BATCH_BYTES, JOINED, PART, Batch
from textlode.documents.columns import constant, repeated, with_column
from textlode.documents.ids import DistinctIds
from textlode.documents.names import FILE_NAME, MAIL_KEYWORDS, SHEET_TEXT, TABLE_NAME
from textlode.documents.outline import MENUS
from textlode.documents.pages import from_documents
from textlode.documents.sparse import field_names
from textlode.documents.threads import THREAD, THREAD_KEYS, Threads
from textlode.reading.formats import explain
from textlode.reading.formats.items import DOCUMENT, ELEMENTS, NOTE, TABLE, FileReading, Piece, Table, file_type
from textlode.reading.formats.json_text import OBJECT
from textlode.reading.options import ReadOptions
from textlode.reading.report import Report
from textlode.reading.tables.json_records import completed, is_one_record
from textlode.reading.tables.ranges import TableRange
from textlode.reading.walk import File, root_of

if TYPE_CHECKING:
    from textlode.reading.sites import Sites
    from textlode.reading.tables.json_folders import JsonFolder
    from textlode.reading.tables.record_files import RecordFiles

_BATCH_SECONDS = 1.0  # so that slow files, too, reach the consumer as they are read
_MOST_ELEMENT_NAMES = 300
_MESSAGE_OR_SHEET = re.compile(r"^#.*|(\.\w{1,8})#.*", re.DOTALL)  # the end of a name, after a file's or a member's
_TYPES = dict.fromkeys([THREAD, *MAIL_KEYWORDS], "keyword") | {"attachments": "text"}
_SHEET_TYPES = {"sheet": "keyword", SHEET_TEXT: "text"}


class Gathering:
    def __init__(
        self, options: ReadOptions, report: Report, reading: FileReading, table_range: TableRange | None
    ) -> None:
        self.options, self.report, self.reading, self.table_range = options, report, reading, table_range
        self.documents: list[dict[str, Any]] = []
        self.records: RecordFiles | None = None
        self.folders: dict[str, JsonFolder] = {}
        self.threads = Threads()
        self.element_names: set[str] = set()
        self.pages: list[tuple[File, dict[str, Any]]] = []  # those of the documents that are web pages
        self.sites: Sites | None = None
        self.size = 0
        self.finished: list[File] = []
        self.due = time.monotonic() + _BATCH_SECONDS

    def take(self, file: File, pieces: Iterable[Piece]) -> Iterator[tuple[Batch, list[File]]]:
        ids: DistinctIds | None = None
        names: dict[str, int] = {}
        for kind, name, content in pieces:
            if kind == OBJECT:
                kind, (content, record, notes) = TABLE, content
                if record := self._lone_record(file, record):
                    for message in notes:
                        self.report.note(f"{name}: {message}")
                    yield from self._take_record(file, record)
                    deque(pieces)  # It has no more, but their end must be read.
                    return
            if self.records:
                yield from self.flush_records()
            if kind == DOCUMENT:
                names[name] = names.get(name, 0) + 1
                content["id"] += f"#{names[name]}" if names[name] > 1 else ""  # as when a mailbox holds a message twice
                if ELEMENTS in content:
                    self._add_elements(content)
                self.documents.append(_with_origin(content, file))
                if MENUS in content:
                    self.pages.append((file, content))
                self.size += len(content["text"]) + len(content.get("links", "")) + 200
                if self.size >= 2 * BATCH_BYTES:
                    yield self.flush(), []
            elif kind == TABLE:
                ids = ids or DistinctIds(self.table_range.earlier if self.table_range else {})
                if self.documents:
                    yield self.flush(), []
                yield from ((batch, []) for batch in self._rows(file, name, ids, Table(*content)))
            elif kind == NOTE:
                self.report.note(f"{'standard input' if file.is_stream else name}: {content}")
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

    def _add_elements(self, document: dict[str, Any]) -> None:
        """Files of many kinds would bring more fields than an index can hold, so late names are left out."""
        for name, value in document.pop(ELEMENTS).items():
            if name in self.element_names or len(self.element_names) < _MOST_ELEMENT_NAMES:
                self.element_names.add(name)
                document.setdefault(name, value)
        document[JOINED] = "yes"

    def _lone_record(self, file: File, found: dict[str, Any]) -> dict[str, Any] | None:
        """The one document of a small JSON file that was found in a folder, unless an option sets its id."""
        if file.folder is None or self.options.id is not None or self.options.prefix_ids:
            return None
        try:
            return completed(found) if is_one_record(found) else None
        except RecursionError:
            return None

    def _take_record(self, file: File, record: dict[str, Any]) -> Iterator[tuple[Batch, list[File]]]:
        if self.documents:
            yield self.flush(), []
        if not (self.records and self.records.take(file, record)):
            from textlode.reading.tables.json_folders import JsonFolder
            from textlode.reading.tables.record_files import RecordFiles

            yield from self.flush_records()
            if (root := root_of(file)) not in self.folders:
                self.folders[root] = JsonFolder(root, self.options, self.reading, self.report.note)
            self.records = RecordFiles(self.folders[root])
            self.records.take(file, record)

    def flush_records(self) -> Iterator[tuple[Batch, list[File]]]:
        if not (records := self.records):
            return
        self.records = None
        try:
            batch = self._batch(*records.read(self.options, self.reading, self.report.note))
        except Exception:  # Each by itself, so that the fault is laid on its own file.
            for file in records.files:
                rows = self._rows(file, file.name, DistinctIds({}), Table("json", file.path, file_type(file.name)))
                yield from ((batch, []) for batch in rows)
            batch = self.flush()
        finished, self.finished = [*self.finished, *records.files], []
        yield batch, finished

    def _rows(self, file: File, name: str, ids: DistinctIds, source: Table) -> Iterator[Batch]:
        from textlode.reading.tables.rows import TableReader
        from textlode.reading.tables.sheet_fields import sheet_rows

        shown = "standard input" if file.is_stream else name

        def note(message: str) -> None:
            self.report.note(f"{shown}: {message}")

        def skip(reason: str) -> None:
            self.report.skip(file, name, reason)

        reader = TableReader(name, self.options, self.reading, ids, note, skip, self.table_range, source.typed or {})
        reader.is_among_others = file.folder is not None or name != file.name
        # A table that was named is read as it stands; one among many says where it is.
        is_named = file.folder is None
        origin = {} if is_named else {"path": file.name, "folder": file.folder, "filetype": source.filetype}
        try:
            if source.sheet is None:
                tables = reader.read(source.format, source.path, None)
            else:
                tables = sheet_rows(reader, source, source.date or _date_of(file))
            for table in tables:
                for field, value in origin.items():
                    if value and field not in table.column_names:
                        table = table.append_column(field, constant(value, len(table)))
                if not is_named:
                    table = with_column(table, TABLE_NAME, constant(_shown_name(file, name), len(table)))
                if name != file.name and not file.is_stream and "made" not in reader.metadata.get("id", ()):
                    table = table.append_column(PART, repeated(name, len(table)))
                table = table.append_column("_source", repeated(_source_of(file), len(table)))
                batch = self._batch(table, _SHEET_TYPES if source.sheet else reader.types)
                yield batch if self.options.passages else replace(batch, metadata=reader.metadata)
        except Exception as error:  # One damaged table does not lose the other files.
            reason, retry = explain(error)
            self.report.skip(file, name, reason, retry)
            if (
                self.table_range and not retry
            ):  # One reader would stop here or, knowing the earlier rows, find no fault.
                self.table_range.refuse()
        finally:
            if source.path.startswith(self.reading.scratch):
                Path(source.path).unlink(missing_ok=True)

    def flush(self) -> Batch:
        if self.pages:
            from textlode.reading.sites import Sites

            self.sites = self.sites or Sites(self.options, self.reading.scratch)
            self.sites.clean(self.pages)
            self.pages = []
        documents, self.documents, self.size = self.documents, [], 0
        messages = [document for document in documents if THREAD_KEYS in document]
        for message, name in zip(messages, self.threads.names([each[THREAD_KEYS] for each in messages]), strict=True):
            message[THREAD] = name
        return self._batch(from_documents(documents), _TYPES)

    def _batch(self, table: pa.Table, types: dict[str, str]) -> Batch:
        types = {"folder": "keyword", "filetype": "keyword"} | types
        if self.options.passages and len(table):
            from textlode.documents.passages import PASSAGE_TYPES, split_passages

            table, types = split_passages(table, self.options.passages, self.options.overlap), types | PASSAGE_TYPES
        names = set(field_names(table))
        return Batch(table, {name: kind for name, kind in types.items() if name in names})


def _source_of(file: File) -> str:
    return "" if file.is_stream else file.name


def _shown_name(file: File, name: str) -> str:
    """What a person would call the file, or the member of an archive, that ``name`` is or lies in."""
    if name == file.path:
        return file.relative_name
    inner = name[len(file.name) :] if name.startswith(file.name) else ""
    return file.relative_name + (inner and _MESSAGE_OR_SHEET.sub(r"\1", inner))


def _with_origin(document: dict[str, Any], file: File) -> dict[str, Any]:
    document["_source"] = source = _source_of(file)
    if source:
        document["path"] = source
        document[FILE_NAME] = _shown_name(file, document["id"])
        if file.folder:
            document["folder"] = file.folder
        if "date" not in document and (date := _date_of(file)):
            document["date"] = date
    if "_folder" in document:  # the one that a mail program shows it in
        document["folder"] = document.pop("_folder")
    return document


def _date_of(file: File) -> str:
    """When the file was last changed, if that is known."""
    return _as_date(file.modified_ns // 10**9) if not file.is_stream and 0 < file.modified_ns < 1e19 else ""


@lru_cache(1 << 10)
def _as_date(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()

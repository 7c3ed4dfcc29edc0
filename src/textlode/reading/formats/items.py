"""What a format's reader is given, and what it yields.

This package runs in parser processes too, which start in a few milliseconds: it imports no Arrow, and Numba only
for HTML.
"""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import Any, BinaryIO, NamedTuple

from textlode.core.errors import NOT_SUPPORTED, REST_WAS_READ, UnreadableError
from textlode.reading.limits import Limits

# A piece is (kind, name, content), of built-in types only, so that it can pass between processes.
Piece = tuple[str, str, Any]
Pieces = Iterator[Piece]
DOCUMENT = "document"  # a dict of fields
TABLE = "table"  # the values of a Table
SKIPPED = "skipped"  # (reason, whether to try again next time)
NOTE = "note"  # a message for the user
RISKY = "risky"  # None: the file is not what its name says, and must go to a parser process

ELEMENTS = "_elements"  # in a document: fields that the file itself names, whose words are all in its text too
WHOLE = (0, 1 << 62)
NO_TEXT = "no text in it"
_HOUSEKEEPING = {"CVS", "_darcs", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN", "lost+found"}
_HOUSEKEEPING |= {"_SUCCESS", "_metadata", "_common_metadata", "_temporary", "_delta_log", "_spark_metadata"}
_HOUSEKEEPING_STARTS = (".", "~$", "_committed_", "_started_")
_EDITORS_ENDS = ("~", "___jb_tmp___", "___jb_old___")


# For a sheet's columns, by place: the values of some typed cells, by their text. A date is in ISO 8601.
TypedCells = dict[int, dict[str, float | str]]


class Table(NamedTuple):
    """A file that holds a table."""

    format: str
    path: str
    filetype: str
    sheet: str | None = None
    typed: TypedCells | None = None
    date: str = ""  # of a workbook
    beside: str = ""  # what a sheet shows outside its cells


def too_large(limit: int) -> UnreadableError:
    return UnreadableError(f"larger than the limit of {limit / 2**20:,.4g} MB for one document")


def not_supported(format_name: str) -> UnreadableError:
    """The error for a format that is known and has no reader, such as "Apple Pages"."""
    return UnreadableError(f"{NOT_SUPPORTED}: {format_name}")


class ExpansionError(Exception):
    """An archive that unpacks to too much. It ends the outermost file, not only the member."""


class FileReading:
    """The state of reading one file on disk, with all that is nested in it."""

    def __init__(
        self,
        limits: Limits,
        scratch: str,
        sheet: str | int | None = None,
        encoding: str | None = None,
        watch: Callable[[float], None] | None = None,
    ) -> None:
        """A parser process has a ``watch``, which ends it after so many seconds unless called again, or with zero."""
        self.limits, self.scratch, self.sheet = limits, scratch, sheet
        self.encoding = encoding
        self.notes: dict[str, str] = {}  # the first for each member or message of the file
        self.is_isolated, self.watch = watch is not None, watch or (lambda seconds: None)
        self.may_unpack = limits.free_bytes
        self.byte_range = WHOLE  # of a mailbox on disk: only messages that start within these bytes are read
        self.opens: Callable[[Item, str], bool] | None = None  # is asked of each item, with its format

    def note(self, name: str, message: str) -> None:
        self.notes.setdefault(name, message)

    def alive(self) -> None:
        """Start the time limit afresh, after each step of long work."""
        self.watch(self.limits.seconds)

    @contextmanager
    def untimed(self) -> Iterator[None]:
        self.watch(0)
        try:
            yield
        finally:
            self.alive()

    def unpacked(self, size: int) -> None:
        self.may_unpack -= size
        if self.may_unpack < 0:
            raise ExpansionError(f"it unpacks to over {self.limits.expansion} times its size; unpack it yourself")

    def scratch_path(self) -> str:
        return f"{self.scratch}{os.sep}{os.urandom(8).hex()}"


class Item(NamedTuple):
    """A file, or a member or attachment of one. ``name`` is its id, and ``file_name`` hints at its format."""

    name: str
    file_name: str
    stream: BinaryIO
    reading: FileReading
    url: str = ""
    depth: int = 0
    charset: str | None = None

    def content(self, is_text: bool = False) -> bytes:
        """All its bytes, if they are within the limit for one document."""
        limit = self.reading.limits.text_bytes if is_text else self.reading.limits.document_bytes
        if self.stream.seek(0, os.SEEK_END) > limit:
            raise too_large(limit)
        self.stream.seek(0)
        return self.stream.read()

    def inner(
        self, name: str, file_name: str, source: bytes | BinaryIO, url: str = "", charset: str | None = None
    ) -> "Item":
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        return Item(name, file_name, stream, self.reading, url, self.depth + 1, charset)

    def document(self, text: str, **fields: Any) -> Piece:
        if len(text) > self.reading.limits.text_bytes:
            raise too_large(self.reading.limits.text_bytes)
        fields = {"filetype": file_type(self.file_name)} | fields
        return DOCUMENT, self.name, {"id": self.name, "text": text} | dict(filter(itemgetter(1), fields.items()))

    def read_in_part(self, problem: str, retry: bool = False) -> Piece:
        """Reports that something was left out of the item's documents, as in "page 3 is damaged"."""
        return SKIPPED, self.name, (f"{problem}; {REST_WAS_READ}", retry)

    def table(self, format: str, path: str, sheet: str | None = None, typed: TypedCells | None = None) -> Piece:
        name = self.name if sheet is None else f"{self.name}#{sheet}"
        return TABLE, name, tuple(Table(format, path, file_type(self.file_name), sheet, typed))


def file_type(file_name: str) -> str:
    """A file's extension in lower case, or "" if it has none."""
    _, dot, suffix = file_name.rpartition(".")
    return suffix.lower() if dot and len(suffix) <= 8 and suffix.isalnum() and not suffix.isdecimal() else ""


def is_hidden(name: str) -> bool:
    """Whether a file or folder is housekeeping: hidden, version control's, Spark's, or an editor's lock or backup."""
    is_editors = name.endswith(_EDITORS_ENDS) or (name.endswith("#") and name.startswith("#"))
    return is_editors or name.startswith(_HOUSEKEEPING_STARTS) or name in _HOUSEKEEPING

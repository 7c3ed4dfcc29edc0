"""Hands a file to the module that reads its format. Archives and mail hand their members back to ``read_item``."""

import errno
import io
import os
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Literal

from textlode.core.errors import MissingDependencyError, UnreadableError
from textlode.reading.formats.detection import HEAD, detect, signature_of
from textlode.reading.formats.items import NOTE, RISKY, SKIPPED, ExpansionError, FileReading, Item, Pieces

READERS_VERSION = 4  # Raise it when files would give other documents, so that indexes read them again.
TABLES = ("csv", "tsv", "json", "jsonl", "parquet")
HARMLESS = ("text", "markdown", "html", "asset", *TABLES)  # Their readers cannot crash or hang, so need no process.
Format = Literal[
    "text", "markdown", "html", "pdf", "postscript", "image", "office", "excel", "mail", "mbox", "warc", "zip", "tar",
    "compressed", "csv", "tsv", "json", "jsonl", "parquet", "xml", "subtitles", "notebook", "calendar", "msg", "pst",
    "tnef", "7z",
]  # fmt: skip
READERS = {
    "text": "text.read_text",
    "markdown": "text.read_markdown",
    "html": "html.read_html",
    "pdf": "pdf.read_pdf",
    "postscript": "postscript.read_postscript",
    "image": "ocr.read_image",
    "office": "office.dispatch.read_office",
    "excel": "office.workbooks.read_workbook",
    "xml": "xml.read_xml",
    "subtitles": "subtitles.read_subtitles",
    "notebook": "notebooks.read_notebook",
    "calendar": "calendars.read_calendar",
    "mail": "mail.internet.read_message",
    "mbox": "mail.mbox.read_mbox",
    "msg": "mail.msg.read_msg",
    "pst": "mail.pst.read_pst",
    "tnef": "mail.tnef.read_tnef",
    "warc": "warc.read_warc",
    "zip": "archives.read_zip",
    "tar": "archives.read_tar",
    "7z": "seven_zip.read_7z",
    "compressed": "archives.read_compressed",
} | dict.fromkeys(TABLES, "archives.hand_over_table")
READERS["json"] = "json_text.read_json_file"
_SMALL = 1 << 18
READ_ONLY = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_PLAIN_PATH = re.compile(r"/[\w./~-]*", re.ASCII)


def read_item(item: Item, format: str | None = None) -> Pieces:
    """The pieces of a file or member. A failure becomes the last piece."""
    try:
        if item.depth > item.reading.limits.depth:
            raise UnreadableError(f"nested in over {item.reading.limits.depth} archives or attachments")
        item.stream.seek(0)
        head = item.stream.read(HEAD)
        item.stream.seek(0)
        detected = format if format and signature_of(head) != "compressed" else detect(head, item.file_name)
        if item.reading.opens and not item.reading.opens(item, detected):
            return
        if item.reading.is_isolated or detected in HARMLESS:
            extra = (detected,) if detected in TABLES else (format,) if detected == "compressed" else ()
            yield from _reader(detected)(item, *extra)
        else:
            yield RISKY, item.name, None
    except Exception as error:  # Whatever a parser raises, the other files are still read.
        if isinstance(error, ExpansionError) and item.depth:
            raise
        yield SKIPPED, item.name, explain(error)


@cache
def _reader(format: str) -> Callable[..., Pieces]:
    module, function = READERS[format].rsplit(".", 1)
    return getattr(import_module(f"{__name__}.{module}"), function)


def explain(error: Exception) -> tuple[str, bool]:
    """The reason to give for an error, and whether another try might go better."""
    if isinstance(error, UnreadableError | ExpansionError):
        return str(error), getattr(error, "retry", False)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "no space is left to unpack it in the temporary folder; free some, or set TMPDIR", True
    if isinstance(error, OSError) and error.strerror:
        return error.strerror, True
    if isinstance(error, MissingDependencyError):
        return str(error), True
    if isinstance(error, ImportError):
        return f"a package is missing ({error}); install textlode again", True
    if isinstance(error, MemoryError | RecursionError):
        return "too large or too deeply nested to parse", False
    return f"damaged: {' '.join(str(error).split())[:200] or type(error).__name__}", False


class _SmallFile(io.BytesIO):
    name: str


def _opened(path: str) -> tuple[BinaryIO, int]:
    """A file and its size. A small one is read at once, with the fewest calls to the system."""
    descriptor = os.open(path, READ_ONLY)
    try:
        size = os.fstat(descriptor).st_size
        content = os.read(descriptor, size + 1) if size <= _SMALL else b""
    finally:
        os.close(descriptor)
    if len(content) != size:
        return Path(path).open("rb"), size
    stream = _SmallFile(content)
    stream.name = path
    return stream, size


def _url(path: str) -> str:
    """``Path.as_uri`` takes as long as reading a small file."""
    return f"file://{path}" if _PLAIN_PATH.fullmatch(path) else Path(path).as_uri()


def read_file(path: str, name: str, file_name: str, format: str | None, reading: FileReading) -> Pieces:
    """The pieces of a file on disk."""
    try:
        stream, size = _opened(path)
        with stream:
            reading.may_unpack = reading.limits.free_bytes + reading.limits.expansion * size
            yield from read_item(Item(name, file_name, stream, reading, _url(path) if file_name else ""), format)
    except OSError as error:
        yield SKIPPED, name, explain(error)
    if reading.notes:
        (where, message), *others = reading.notes.items()
        reading.notes.clear()
        yield NOTE, where, message + (f" The like holds for {len(others):,} more in the same file." if others else "")

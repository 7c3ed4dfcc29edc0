"""Which format a file has, and the module that reads it."""

import io
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from textlode.reading.formats.items import (
    NOT_A_DOCUMENT,
    RISKY,
    SKIPPED,
    ExpansionError,
    Item,
    Job,
    Pieces,
    UnreadableError,
)

READERS_VERSION = 1  # Raise it when files would give other documents, so that indexes read them again.
TABLES = ("csv", "tsv", "json", "jsonl", "parquet")
HARMLESS = ("text", "markdown", "html", "asset", *TABLES)  # Their readers cannot crash or hang, so need no process.
READERS = {
    "text": "text.read_text",
    "markdown": "text.read_markdown",
    "html": "html.read_html",
    "pdf": "pdf.read_pdf",
    "postscript": "postscript.read_postscript",
    "image": "ocr.read_image",
    "office": "office.read_office",
    "excel": "excel.read_workbook",
    "mail": "mail.read_message",
    "mbox": "mail.read_mbox",
    "warc": "warc.read_warc",
    "zip": "archives.read_zip",
    "tar": "archives.read_tar",
    "compressed": "archives.read_compressed",
} | dict.fromkeys(TABLES, "archives.hand_over_table")
_SUFFIX_LISTS = {
    "text": "txt text rst log tex",
    "markdown": "md markdown mdx",
    "html": "html htm xhtml shtml",
    "pdf": "pdf",
    "postscript": "ps eps",
    "image": "png jpg jpeg tif tiff bmp gif webp",
    "office": "doc docx docm dotx odt ott rtf epub ppt pptx pptm pps ppsx odp",
    "excel": "xls xlsx xlsm xlsb ods",
    "mail": "eml mht mhtml",
    "mbox": "mbox mbx",
    "warc": "warc wet",
    "zip": "zip",
    "csv": "csv",
    "tsv": "tsv tab",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "parquet": "parquet pq",
    "asset": "css js map svg",
}
SUFFIXES = {suffix: name for name, suffixes in _SUFFIX_LISTS.items() for suffix in suffixes.split()}
_HEAD, _SMALL = 8192, 1 << 18
_PLAIN_PATH = re.compile(r"/[\w./~-]*", re.ASCII)
# What a file starts with outranks its name.
_SIGNATURES = re.compile(
    rb"(?P<pdf>%PDF-\d)|(?P<postscript>\x04?%!PS|\xc5\xd0\xd3\xc6)|(?P<office>\{\\rtf|\xd0\xcf\x11\xe0)"
    rb"|(?P<zip>PK\x03\x04)|(?P<compressed>\x1f\x8b|BZh\d1AY|\xfd7zXZ)|(?P<warc>WARC/\d)|(?P<parquet>PAR1\x15)"
    rb"|(?P<image>\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|BM....\0\0\0\0|RIFF....WEBP|GIF8[79]a.{0,6}[\0-\x08])"
    rb"|(?P<tar>.{257}ustar[\0 ])",
    re.DOTALL,
)
_CLUES = (
    rb"(?P<html>(?i:(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html|head|body|title)\b))"
    rb"|(?P<mbox>From \S+ .*\r?\n[\w-]+:)|(?P<postscript>%!)"
    rb"|(?P<mail>([\w-]+:.*\n([ \t].*\n)*)*?(?i:received|message-id|mime-version|return-path):)"
)
_STREAM_CLUES = rb'(?P<json>(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{"]))'


def format_by_name(file_name: str) -> str | None:
    _, dot, suffix = file_name.rpartition(".")
    return SUFFIXES.get(suffix.lower()) if dot else None


def signature_of(head: bytes) -> str | None:
    signature = _SIGNATURES.match(head)
    return signature.lastgroup if signature else None


def detect(head: bytes, file_name: str) -> str:
    """A file's format, from its first bytes and its name. Standard input has no name."""
    named = format_by_name(file_name)
    if found := signature_of(head):
        return named if named in ("office", "excel") and found in ("zip", "office") else found
    if named == "asset" or named == "image":
        raise UnreadableError(NOT_A_DOCUMENT if named == "asset" else "damaged: it does not start as an image does")
    if named not in (None, "office", "excel"):
        return str(named)
    if clue := re.match(_CLUES, head) or (not file_name and re.match(_STREAM_CLUES, head)):
        return str(clue.lastgroup)  # Word and Excel open web pages that are named as their own files.
    if named:
        return named
    from textlode.reading.formats.text import is_text, looks_delimited

    if not is_text(head):
        raise UnreadableError(NOT_A_DOCUMENT)
    return "csv" if not file_name and looks_delimited(head) else "text"


def is_mailbox(path: str, file_name: str) -> bool:
    with suppress(OSError, UnreadableError), Path(path).open("rb") as stream:
        return detect(stream.read(_HEAD), file_name) == "mbox"
    return False


def read_item(item: Item, format: str | None = None) -> Pieces:
    """The pieces of a file or member. A failure becomes the last piece."""
    try:
        if item.depth > item.job.limits.depth:
            raise UnreadableError(f"nested in over {item.job.limits.depth} archives or attachments")
        item.stream.seek(0)
        head = item.stream.read(_HEAD)
        item.stream.seek(0)
        detected = format if format and signature_of(head) != "compressed" else detect(head, item.file_name)
        if item.job.is_isolated or detected in HARMLESS:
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
    module, function = READERS[format].split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)


def explain(error: Exception) -> tuple[str, bool]:
    """The reason to give for an error, and whether another try might go better."""
    if isinstance(error, UnreadableError | ExpansionError):
        return str(error), getattr(error, "retry", False)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror, True
    if isinstance(error, ImportError):
        return f"a package is missing ({error}); install textlode again", True
    if isinstance(error, MemoryError | RecursionError):
        return "too large or too deeply nested to parse", False
    return f"damaged: {' '.join(str(error).split())[:200] or type(error).__name__}", False


class _SmallFile(io.BytesIO):
    def __init__(self, content: bytes, name: str) -> None:
        super().__init__(content)
        self.name = name


def _url(path: str) -> str:
    """``Path.as_uri`` takes as long as reading a small file."""
    return f"file://{path}" if _PLAIN_PATH.fullmatch(path) else Path(path).as_uri()


def read_file(path: str, name: str, file_name: str, format: str | None, job: Job) -> Pieces:
    """The pieces of a file on disk."""
    try:
        with open(path, "rb", buffering=0) as raw:  # noqa: PTH123
            size = os.fstat(raw.fileno()).st_size
            job.may_unpack = job.limits.free_bytes + job.limits.expansion * size
            # Each call to the system hands the GIL round, so a small file is read in one.
            stream = _SmallFile(raw.read(size), path) if 0 < size <= _SMALL else io.BufferedReader(raw)
            yield from read_item(Item(name, file_name, stream, job, _url(path) if file_name else ""), format)
    except OSError as error:
        yield SKIPPED, name, explain(error)

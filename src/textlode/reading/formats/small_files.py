"""Runs of files that need no time limit. The commonest, short texts and JSON objects in UTF-8, take a shorter way."""

import os
from functools import lru_cache

from textlode.core.decoding import may_be_utf8
from textlode.reading.formats import READ_ONLY, read_file
from textlode.reading.formats.detection import format_by_name, signature_of
from textlode.reading.formats.items import DOCUMENT, FileReading, Piece, Table, file_type
from textlode.reading.formats.json_text import DECODER, OBJECT
from textlode.reading.formats.text import unix_lines

Request = tuple[str, str, str]  # the path to open, the name to give, the file name that hints at the format
_SHORT = 1 << 13


def read_harmless(requests: list[Request], format: str | None, reading: FileReading) -> list[list[Piece]]:
    """The pieces of each file. They are few, and ``RISKY`` if it needs a time limit after all."""
    is_usual = not format and not reading.encoding and reading.limits.text_bytes >= _SHORT
    return [(is_usual and _usual(*own)) or list(read_file(*own, format, reading)) for own in requests]


@lru_cache(256)
def _kind(suffix: str) -> tuple[str | None, str, tuple[object, ...]]:
    """A suffix's format, its file type, and what follows the path in a ``Table``."""
    named, filetype = format_by_name(f".{suffix}"), file_type(f".{suffix}")
    return named, filetype, tuple(Table("json", "", filetype))[2:]


def _usual(path: str, name: str, file_name: str) -> list[Piece] | None:
    """What ``read_file`` gives, in half the time, or None if anything about the file is out of the ordinary."""
    _, dot, suffix = file_name.rpartition(".")
    named, filetype, table = _kind(suffix if dot else "")
    if named not in ("text", "json"):
        return None
    try:
        descriptor = os.open(path, READ_ONLY)
        try:
            data = os.read(descriptor, _SHORT)
            if len(data) == _SHORT or os.read(descriptor, 1):
                return None
        finally:
            os.close(descriptor)
        if signature_of(data) or not may_be_utf8(data) or (text := data.decode()).startswith("\ufeff"):
            return None
        if named == "text":
            return [(DOCUMENT, name, {"id": name, "text": unix_lines(text), "filetype": filetype})]
        found = DECODER.decode(text)
    except (OSError, ValueError, RecursionError):
        return None
    return [(OBJECT, name, (("json", path, *table), found, []))] if found and type(found) is dict else None

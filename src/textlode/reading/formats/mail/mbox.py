"""Mailboxes. The ``mailbox`` module needs a path, and splits at any line that starts with ``From``."""

import os
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import BinaryIO

import xxhash

from textlode.reading.formats import explain, read_item
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import SKIPPED, WHOLE, Item, Pieces, too_large
from textlode.reading.formats.unpacking import spooled

_HEADER_LINE = rb"[!-9;-~]++:"
_DATE_WORD = (
    rb"(?:[\d:+/.,-]++|[A-Z]{2,5}|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec),?)"
)
# A line with a time and a year needs only some header after it. One with less, and no prose, needs a header of mail.
_ENVELOPE = re.compile(
    rb"\nFrom "
    rb"(?:(?=[^\n]{1,300}? \d\d?:\d\d(?::\d\d)? (?:\S+ ){0,2}\d{4}\b)[^\n]{1,400}+\n(?=" + _HEADER_LINE + rb"|>From )"
    rb"|\S*+(?:(?> ++" + _DATE_WORD + rb"){2,}+| \d+:[\d:]+)?[ \r]*+\n"
    rb"(?=(?:(?:" + _HEADER_LINE + rb"|[ \t])[^\n]*+\n){0,50}?"
    rb"(?i:from|to|subject|date|message-id|received|return-path|delivered-to|mime-version|content-type|x-[\w-]++):))"
)
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+From [^\n]*+\n?")
_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")
_MESSAGE_ID = re.compile(rb"(?:[^\r\n][^\n]*+\n)*?(?i:message-id):\s*<?([!-;=?-~]{1,200})")
_CHUNK, _OVERLAP = 1 << 18, 1 << 14


def read_mbox(item: Item) -> Pieces:
    """A message's id ends with its Message-ID, so that it stays when other messages are removed."""
    start, stop = WHOLE if item.depth else item.reading.byte_range
    head = item.stream.read(_OVERLAP)
    if b"\n" in head or b"\r" not in head:
        yield from _read_range(item, start, stop)
    elif not start:  # The lines end as on an old Mac.
        chunks = chain([head], iter(lambda: item.stream.read(_CHUNK), b""))
        with spooled((chunk.replace(b"\r", b"\n") for chunk in chunks), item.reading) as stream:
            yield from _read_range(item._replace(stream=stream), *WHOLE)


def _read_range(item: Item, start: int, stop: int) -> Pieces:
    size, limit = item.stream.seek(0, os.SEEK_END), item.reading.limits.document_bytes
    for first, end in pairwise(chain([] if start else [0], _envelopes(item.stream, max(start, 1), size), [size])):
        if first >= stop:
            return
        if end - first > limit:
            yield SKIPPED, f"{item.name}#{first}", explain(too_large(limit))
            continue
        item.stream.seek(first)
        data = item.stream.read(end - first)
        data = _QUOTED_FROM.sub(b"\n", data[envelope.end() :] if (envelope := _FIRST_LINE.match(data)) else data)
        if end - first == size and format_by_name(item.file_name) != "mbox":  # One message, saved with its envelope.
            yield from read_item(item.inner(item.name, "", data), "mail")
        elif data and not data.isspace():
            header = _MESSAGE_ID.match(data)
            key = header[1].decode() if header else xxhash.xxh3_64_hexdigest(data.rstrip())
            yield from read_item(item.inner(f"{item.name}#{key}", "", data), "mail")


def _envelopes(stream: BinaryIO, start: int, size: int) -> Iterator[int]:
    """Where each line starts that opens a message."""
    for offset in range(start, size, _CHUNK):
        stream.seek(offset - 1)
        found = _ENVELOPE.finditer(stream.read(_CHUNK + _OVERLAP))
        yield from [offset + each.start() for each in found if each.start() < _CHUNK]

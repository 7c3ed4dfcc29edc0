"""Web archives: one document for each page or file that was fetched, under its URL.

Libraries give up at a record whose length or encoding is wrong. Here the next one is looked for.
"""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import BinaryIO
from urllib.parse import urlsplit

from textlode.core.errors import NOT_A_DOCUMENT
from textlode.reading.formats import explain, read_item
from textlode.reading.formats.detection import format_by_name
from textlode.reading.formats.items import DOCUMENT, SKIPPED, Item, Pieces, too_large
from textlode.reading.formats.unpacking import find

_SUFFIXES = {"text/html": "html", "application/xhtml+xml": "html", "text/plain": "txt", "application/pdf": "pdf"}
_SUFFIXES |= dict.fromkeys(("text/csv", "text/tab-separated-values", "text/markdown"), "txt") | {"text/rtf": "rtf"}
_DOCUMENT_TYPES = re.compile(
    r"application/(msword|rtf|epub|postscript|vnd\.(ms-powerpoint|ms-excel|openxml|oasis\.opendoc))"
)
_KINDS = ("response", "resource", "conversion")
_RECORD = re.compile(rb"WARC/[01]\.\d\d?\r?\n(?=(?i:warc|content)-)")
_RECORD_END = re.compile(rb"\s*+(WARC/|W?A?R?C?\Z)")
_HEADER = re.compile(rb"([^\n]*+)\n((?>(?!WARC/)[^\r\n][^\n]*+\n){0,500}+)\r?\n")
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,12})[ \t]*(?:;[^\n]*)?\r?\n")
_HEADER_BYTES, _STEP = 1 << 16, 1 << 12


def read_warc(item: Item) -> Pieces:
    for fields, start, stop, is_whole in _records(item.stream):
        item.reading.alive()
        url = fields.get("warc-target-uri", "").strip("<>")
        is_wanted = fields.get("warc-type", "").lower() in _KINDS and url.startswith(("http", "ftp", "file"))
        record = item._replace(name=f"{item.name}#{url}") if url else item
        if is_wanted:
            yield from _read_record(record, url, fields, start, stop)
        if not is_whole:
            yield record.read_in_part("a record is damaged or cut short")


def _header(data: bytes) -> tuple[bytes, dict[str, str], int]:
    """The first line, the fields and the length of a WARC or HTTP header."""
    if not (header := _HEADER.match(data)):
        return b"", {}, 0
    lines = (line.partition(":") for line in header[2].decode(errors="replace").split("\n"))
    return header[1], {name.strip().lower(): value.strip() for name, _, value in lines}, header.end()


def _records(stream: BinaryIO) -> Iterator[tuple[dict[str, str], int, int, bool]]:
    """Each record's fields, where its block starts and stops, and whether that is as its header says."""
    size, at = stream.seek(0, os.SEEK_END), 0
    while at < size:
        stream.seek(at)
        first, fields, length = _header(stream.read(_STEP))
        if not first:
            stream.seek(at)
            first, fields, length = _header(stream.read(_HEADER_BYTES))
        start, declared = at + max(length, 1), fields.get("content-length", "")
        stop = start + int(declared) if re.fullmatch("[0-9]{1,18}", declared) else size + 1
        stream.seek(min(stop, size))
        if stop <= size and (end := _RECORD_END.match(stream.read(_STEP))):
            yield fields, start, stop, True
            at = stop + end.start(1) if end[1] else size
        else:
            at = find(stream, _RECORD, start)
            yield fields, start, at, abs(at - stop) <= 8 and at < size  # Some writers miscount the line ends.


def _read_record(item: Item, url: str, fields: dict[str, str], start: int, stop: int) -> Pieces:
    item.stream.seek(start)
    status, http, length = _header(item.stream.read(min(stop - start, _HEADER_BYTES)))
    if fields.get("warc-type", "").lower() != "response" or not status.startswith(b"HTTP/"):
        http, length = {"content-type": fields.get("content-type", "")}, 0
    elif status.split()[1:2] != [b"200"]:
        return
    content_type = http.get("content-type", "").lower()
    media_type = content_type.partition(";")[0].strip()
    try:
        file_name = f"page.{_SUFFIXES[media_type]}" if media_type in _SUFFIXES else urlsplit(url).path
        is_named = format_by_name(file_name) in ("html", "pdf", "postscript", "office", "excel")
        if media_type and media_type not in _SUFFIXES and not is_named and not _DOCUMENT_TYPES.match(media_type):
            return
        if stop - start > item.reading.limits.document_bytes:
            raise too_large(item.reading.limits.document_bytes)
    except Exception as error:  # One bad record does not lose the others.
        yield SKIPPED, item.name, explain(error)
        return
    item.stream.seek(start + length)
    content = item.stream.read(stop - start - length)
    content = _joined_chunks(content) if "chunked" in http.get("transfer-encoding", "").lower() else content
    is_whole = True
    for coding in reversed(re.findall(r"gzip|deflate|br\b|zstd", http.get("content-encoding", "").lower())):
        content, is_decoded = _decompressed(item, content, coding)
        is_whole &= is_decoded
    charset = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type)
    for piece in read_item(item.inner(item.name, file_name, content, url, charset and charset[1])):
        if piece[0] == DOCUMENT:
            piece[2]["url"] = url
            with suppress(ValueError):
                piece[2].setdefault("date", datetime.fromisoformat(fields.get("warc-date", "")).isoformat())
        if piece[0] != SKIPPED or piece[2][0] != NOT_A_DOCUMENT or media_type in _SUFFIXES:
            yield piece
    if not is_whole:
        yield item.read_in_part("its compressed body is damaged or cut short")


def _joined_chunks(body: bytes) -> bytes:
    """Some crawlers join the chunks themselves, and keep the header that says otherwise."""
    chunks, at = [], 0
    while (line := _CHUNK_SIZE.match(body, at)) and (size := int(line[1], 16)):
        at = line.end() + size
        chunks.append(body[line.end() : at])
    return b"".join(chunks) + (b"" if line else body[at:])


def _decompressed(item: Item, body: bytes, coding: str) -> tuple[bytes, bool]:
    """As much as can be decoded, and whether that is all. A body may have been stored decoded already."""
    is_text = not re.search(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]", body[:1024]) and (len(body) > 200 or body.isascii())
    if is_text or body.startswith((b"%PDF", b"PK\3\4", b"\xff\xfe", b"\xef\xbb\xbf", b"<!", b"<h")):
        return body, True
    chunks, is_whole = [], False
    for chunk, is_whole in _decoded_chunks(body, coding):  # noqa: B007
        item.reading.unpacked(len(chunk))
        chunks.append(chunk)
    return (b"".join(chunks), is_whole) if is_whole or any(chunks) else (body, True)


def _decoded_chunks(body: bytes, coding: str) -> Iterator[tuple[bytes, bool]]:
    """Each with whether the stream has ended. They are small, so that a bomb is noticed in time."""
    if coding == "br":
        import brotli

        with suppress(brotli.error):
            reader = brotli.Decompressor()
            while chunk := reader.process(body, output_buffer_limit=1 << 20):
                yield chunk, False
                body = b""
            yield b"", reader.is_finished()
        return
    import zstandard

    is_wrapped = body.startswith(b"\x1f\x8b") or (body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0)
    decoder = (
        zstandard.ZstdDecompressor().decompressobj()
        if coding == "zstd"
        else zlib.decompressobj(47 if is_wrapped else -15)
    )
    with suppress(zlib.error, zstandard.ZstdError):
        for at in range(0, len(body), 1 << 10):
            yield decoder.decompress(body[at : at + (1 << 10)]), decoder.eof
            if decoder.eof:
                return

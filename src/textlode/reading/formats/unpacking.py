"""Gets at the bytes inside compressed files, as far as damage allows."""

import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from textlode.reading.formats.items import FileReading

_IN_MEMORY = 4 << 20
_STEP = 1 << 14  # of deflated bytes, which may grow a thousandfold
_OVERLAP = 64
_GZIP_MEMBER = re.compile(rb"\x1f\x8b\x08[\0-\x1f]")
GZIP, RAW = 31, -15  # zlib's numbers for them


@contextmanager
def spooled(chunks: Iterable[bytes], reading: FileReading) -> Iterator[BinaryIO]:
    """A copy that can seek: in memory if it is small."""
    memory, path = io.BytesIO(), None
    copy: BinaryIO = memory
    try:
        for chunk in chunks:
            reading.unpacked(len(chunk))
            copy.write(chunk)
            if path:
                reading.alive()
            elif memory.tell() >= _IN_MEMORY:
                path = Path(reading.scratch_path())
                copy = path.open("w+b")
                copy.write(memory.getbuffer())
        copy.seek(0)
        yield copy
    finally:
        if path:
            copy.close()
            path.unlink(missing_ok=True)


def find(stream: BinaryIO, pattern: re.Pattern[bytes], start: int) -> int:
    """Where a short pattern next occurs, or else the size of the stream."""
    size = stream.seek(0, os.SEEK_END)
    for offset in range(start, size, _STEP):
        stream.seek(offset)
        if found := pattern.search(stream.read(_STEP + _OVERLAP)):
            return offset + found.start()
    return size


def inflated(stream: BinaryIO, kind: int) -> Iterator[bytes]:
    """One deflated stream, after which ``stream`` is left. Damage raises, once all that is before it has come."""
    decoder = zlib.decompressobj(kind)
    while not decoder.eof:
        if not (data := stream.read(_STEP)):
            raise EOFError("it is cut short")
        before: Any = decoder.copy()
        try:
            chunk = decoder.decompress(data)
        except zlib.error:  # which drops what the call had decoded
            with suppress(zlib.error):
                for place in range(len(data)):
                    yield before.decompress(data[place : place + 1])
            raise
        yield chunk
    stream.seek(-len(decoder.unused_data), os.SEEK_CUR)


def decompressed(stream: BinaryIO, damage: list[Exception]) -> Iterator[bytes]:
    """What gzip, bzip2 or xz holds. Errors go to ``damage``, and gzip goes on with its next member."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    first = stream.read(1)
    stream.seek(0)
    if first != b"\x1f":
        import bz2
        import lzma

        with (bz2.BZ2File if first == b"B" else lzma.LZMAFile)(stream) as source:
            try:
                yield from iter(lambda: source.read1(_STEP), b"")
            except (OSError, EOFError, lzma.LZMAError) as error:
                damage.append(error)
        return
    start = 0
    while start < size:
        stream.seek(start)
        try:
            yield from inflated(stream, GZIP)
            end = stream.tell()
        except (zlib.error, EOFError) as error:
            damage[:] = damage or [error]
            end = start + 1
        start = find(stream, _GZIP_MEMBER, end)
        if end < start < size and not damage:
            stream.seek(end)
            if stream.read(min(start - end, _STEP)).strip(b"\0"):
                damage.append(ValueError("a member has lost its start"))

"""A table's file as UTF-8, which is what Arrow parses.

The encoding is told from the first blocks that are not ASCII, so that all ranges of a file agree with one reader.
"""

import codecs
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from textlode.core.decoding import (
    OTHER_ENCODING,
    REPLACEMENT,
    codec_named,
    decode,
    describe_loss,
    encoding_of,
    may_be_utf8,
)
from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import FileReading
from textlode.reading.tables.ranges import TableRange

_BLOCK, _HEAD = 1 << 20, 1 << 16


def line_blocks(stream: BinaryIO, size: int, limit: int) -> Iterator[bytes | memoryview]:
    """Runs of whole lines, of about ``size`` bytes."""
    while block := stream.read(size):
        end = block.rfind(b"\n") + 1
        if end and len(block) == size:
            stream.seek(end - size, 1)
            yield memoryview(block)[:end]
            continue
        rest = stream.readline(limit)
        if len(rest) == limit:
            raise UnreadableError(f"a line is longer than the limit of {limit / 2**20:,.0f} MB")
        yield block + rest


def _is_utf8(block: bytes | memoryview) -> bool:
    offsets = pa.py_buffer(np.array([0, len(block)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(block)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def mended(data: bytes) -> bytes:
    """The bytes of a range as valid UTF-8, just as ``as_utf8`` would have copied them."""
    return data if _is_utf8(data) else data.decode(errors="replace").encode()


def as_utf8(
    path: str,
    reading: FileReading,
    chosen: str | None,
    note: Callable[[str], None],
    table_range: TableRange | None = None,
) -> str:
    """The path itself, or that of a recoded copy. ``chosen`` is the encoding that the user named.

    Of a file that is read in ranges, the one range is checked and nothing is copied. Only UTF-8 can be read so.
    """
    with Path(path).open("rb") as stream:

        def blocks() -> Iterator[bytes | memoryview]:
            stream.seek(0)
            return line_blocks(stream, _BLOCK, reading.limits.document_bytes)

        is_likely = codec_named(chosen) == "utf-8" if chosen else may_be_utf8(stream.read(_HEAD))
        if is_likely and all(map(_is_utf8, [table_range.read(path)] if table_range else blocks())):
            return path
        telling = (block for block in map(bytes, blocks()) if not (block.isascii() and may_be_utf8(block)))
        encoding = encoding_of(b"".join(islice(telling, 4)), chosen=chosen)  # The same for every range.
    if table_range and encoding != "utf-8":
        raise table_range.refuse()
    if table_range:
        decode(table_range.read(path), chosen=encoding, note=note)
        return path
    if not chosen and not encoding.startswith("utf"):
        note(f"it is not UTF-8, and was read as {encoding}. {OTHER_ENCODING}")
    return _recoded(path, encoding, reading.scratch_path(), note)


def _recoded(path: str, encoding: str, copy: str, note: Callable[[str], None]) -> str:
    lost = lines_before = 0
    with Path(path).open(encoding=encoding, errors="replace", newline="") as source, Path(copy).open("wb") as target:
        for text in iter(partial(source.read, _BLOCK), ""):
            if not lost:
                lines_before += text.partition(REPLACEMENT)[0].count("\n")
            lost += text.count(REPLACEMENT)
            target.write(text.encode(errors="replace"))
    if lost:
        note(describe_loss(lost, encoding, lines_before + 1))
    return copy


def skip_mark(stream: BinaryIO) -> None:
    """Go to the start of a file, past its byte-order mark."""
    stream.seek(0)
    stream.seek(3 if stream.read(3) == codecs.BOM_UTF8 else 0)

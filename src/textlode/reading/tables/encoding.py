"""A table's file as UTF-8, which is what Arrow parses."""

import codecs
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from textlode.reading.formats.items import NOT_A_DOCUMENT, Job, UnreadableError
from textlode.reading.formats.text import encoding_of
from textlode.reading.tables.spans import Span

_BLOCK = 1 << 20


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


def as_utf8(path: str, job: Job, span: Span | None = None) -> str:
    """The path itself, or that of a recoded copy. The encoding is told from the first block that is not UTF-8.

    Of a file that is read in spans, the one span is checked. Such a file cannot be recoded.
    """
    with Path(path).open("rb") as stream:
        head = stream.read(4096)
        stream.seek(0)
        blocks = [span.read(path)] if span else line_blocks(stream, _BLOCK, job.limits.document_bytes)
        foreign = head if b"\0" in head else next((bytes(block) for block in blocks if not _is_utf8(block)), None)
    if foreign is None:
        return path
    if span:
        raise span.refuse()
    if (encoding := encoding_of(foreign)) is None:
        raise UnreadableError(NOT_A_DOCUMENT)
    copy = job.scratch_path()
    with (
        Path(path).open(encoding=encoding, errors="replace", newline="") as source,
        Path(copy).open("w", encoding="utf-8", newline="") as target,
    ):
        shutil.copyfileobj(source, target)
    return copy


def skip_mark(stream: BinaryIO) -> None:
    """Go to the start of a file, past its byte-order mark."""
    stream.seek(0)
    stream.seek(3 if stream.read(3) == codecs.BOM_UTF8 else 0)

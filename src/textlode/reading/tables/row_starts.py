"""Where the rows of a CSV file start, found a chunk at a time. A line break inside quotation marks starts none."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textlode.core.jit import kernel

_FIELD_START, _BARE, _QUOTED, _AFTER_QUOTE = range(4)
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'


class Chunk(NamedTuple):
    """Some whole lines, under the assumption that they start inside a quoted cell, or that they do not."""

    first_row: int  # its offset in the file, or -1 if no row starts here
    ends_quoted: bool


def both_readings(lines: bytes, offset: int, separator: str) -> tuple[Chunk, Chunk]:
    """If the lines start a row, and if they start inside a cell."""
    data = np.frombuffer(lines, np.uint8)
    outside, inside = (_scan(data, ord(separator), state) for state in (_FIELD_START, _QUOTED))
    return Chunk(offset, outside[1]), Chunk(offset + inside[0] if inside[0] else -1, inside[1])


def first_rows(chunks: Iterable[tuple[Chunk, Chunk]]) -> list[int]:
    """The first row of each of a file's chunks that has one."""
    starts, quoted = [], False
    for readings in chunks:
        start, quoted = readings[quoted]
        starts += [start] if start >= 0 else []
    return starts


@kernel
def _scan(data: np.ndarray, separator: int, state: int) -> tuple[int, bool]:
    """The end of the first row or 0, and whether the data end inside a quoted cell."""
    first = 0
    for i in range(len(data)):
        byte = data[i]
        if state == _QUOTED:
            state = _AFTER_QUOTE if byte == _QUOTE else _QUOTED
        elif byte == _QUOTE and state != _BARE:
            state = _QUOTED
        elif byte == separator or byte == _NEWLINE or byte == _RETURN:  # noqa: SIM109
            state = _FIELD_START
            first = i + 1 if byte == _NEWLINE and not first else first
        else:
            state = _BARE
    return first, state == _QUOTED

"""Where the rows of a CSV file start, found a chunk at a time. A line break inside quotation marks starts none."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textlode.kernels.jit import kernel

_FIELD_START, _BARE, _QUOTED, _AFTER_QUOTE, _STRAY = range(5)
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


def quotes_pair_up(blocks: Iterable[bytes], separator: str) -> bool:
    """Whether, in these runs of whole lines, every quoted cell is closed by a mark at its very end."""
    state = _FIELD_START
    for block in blocks:
        state = _follow_quotes(np.frombuffer(block, np.uint8), ord(separator), state)
        if state == _STRAY:
            break
    return state == _FIELD_START


@kernel
def _follow_quotes(data: np.ndarray, separator: int, state: int) -> int:
    """The state after some whole lines: outside a quoted cell, inside one, or past a stray mark."""
    closed = -2
    for i in range(len(data)):
        if data[i] != _QUOTE:
            continue
        if state == _QUOTED:
            after = data[i + 1] if i + 1 < len(data) else _NEWLINE
            if after != _QUOTE and after != separator and after != _NEWLINE and after != _RETURN:
                return _STRAY
            state = _FIELD_START
            closed = i
        elif i == 0 or i == closed + 1 or data[i - 1] == separator or data[i - 1] == _NEWLINE or data[i - 1] == _RETURN:
            state = _QUOTED
    return state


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

"""Reading a long column of numbers or dates a pattern at a time, not a cell at a time.

Numbers that differ only in their digits are read alike, and so are dates that differ only in their times. One cell of
each such *pattern* is read as any cell is, and the values of the others follow from it.
"""

import math
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlode.documents.columns import kinds_and_texts
from textlode.documents.spellings import read_date
from textlode.documents.written import float_texts

_MOST_DIGITS = 15  # that a float holds exactly
_ZERO = ord("0")
_PARTS = r"^(?P<day>[^:]*[tT ])(?P<clock>\d\d?:.*)$"


class Patterned(NamedTuple):
    """Cells without nulls. ``spread`` takes the examples' values, and gives each cell's value as ``CELLS`` holds it."""

    examples: list[str]  # the first cell of each pattern
    patterns: np.ndarray  # each cell's place among those
    spread: Callable[[list[Any]], pa.Array]


def string_bytes(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of some strings, end to end, and the offsets that part them."""
    _, offsets, data = cells.buffers()
    width = np.dtype(np.int64 if cells.type in (pa.large_string(), pa.large_binary()) else np.int32)
    ends = np.frombuffer(offsets, width, len(cells) + 1, cells.offset * width.itemsize)
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0] if ends[0] else ends


def _strings(data: np.ndarray, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _firsts(cells: pa.Array, keys: pa.Array) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The first cell with each key, the rows of those, and each cell's place among them."""
    codes = keys.dictionary_encode().indices.to_numpy()
    rows = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return cells.take(rows).to_pylist(), rows, codes


def numbers(cells: pa.Array) -> Patterned | None:
    """None if some have an exponent, too many digits, or digits of another script."""
    data, offsets = string_bytes(cells)
    is_digit = data - _ZERO < 10
    edges = np.cumulative_sum(is_digit, dtype=np.int32, include_initial=True)[offsets]
    counts = np.diff(edges)
    if counts.max() > _MOST_DIGITS:
        return None
    digits = pc.if_else(counts > 0, _strings(data[is_digit], edges), "0").cast(pa.int64()).to_numpy()
    shapes = _strings(np.where(is_digit, np.uint8(_ZERO), data), offsets).dictionary_encode().indices.to_numpy()
    starts_with_zero = digits < 10 ** np.maximum(counts.astype(np.int64) - 1, 0)
    examples, rows, patterns = _firsts(cells, pa.array(3 * shapes + starts_with_zero + (digits == 0)))
    if any(re.search(r"[eE][-+]", cell) or any(map(str.isnumeric, re.sub("[0-9]", "", cell))) for cell in examples):
        return None

    def spread(values: list[Any]) -> pa.Array:
        pairs = zip(values, digits[rows].tolist(), strict=True)
        divisors = np.array([_divisor(value, whole) for value, whole in pairs])[patterns]
        found = digits / divisors
        kinds = np.array([type(value) is float for value in values])[patterns]
        texts = float_texts(pa.array(found))
        if not kinds.all():
            texts = pc.if_else(kinds, texts, pa.array(found.astype(np.int64)).cast(pa.string()))
        is_number = np.array([type(value) in (int, float) for value in values])[patterns]
        return pc.if_else(is_number, texts, kinds_and_texts(values)[1].take(patterns))

    return Patterned(examples, patterns, spread)


def _divisor(value: Any, digits: int) -> float:
    """The power of ten, with a sign, that turns a cell's digits into its value."""
    if type(value) not in (int, float):
        return 1.0
    return math.copysign(10.0 ** round(math.log10(digits / abs(value))) if value else 1.0, value)


def dates(cells: pa.Array) -> Patterned | None:
    """None if some have a time that is not one."""
    parts = pc.extract_regex(cells, _PARTS)
    days, clocks = (pc.struct_field(parts, name) for name in ("day", "clock"))
    coded = clocks.dictionary_encode()
    moments = [read_date(f"2000-01-01 {clock}")[0] for clock in coded.dictionary.to_pylist()]
    if not all(isinstance(moment, datetime) for moment in moments) or pc.max(pc.utf8_length(cells)).as_py() >= 64:
        return None
    times = pa.array([moment.isoformat()[10:] for moment in moments if moment], pa.string()).take(coded.indices)
    examples, _, patterns = _firsts(cells, pc.coalesce(pc.binary_join_element_wise(days, ":", ""), cells))

    def spread(values: list[Any]) -> pa.Array:
        own_days = pa.array([value.isoformat()[:10] if isinstance(value, date) else None for value in values], "string")
        timed = pc.binary_join_element_wise(own_days.take(patterns), times, "")
        return pc.coalesce(timed, kinds_and_texts(values)[1].take(patterns))

    return Patterned(examples, patterns, spread)

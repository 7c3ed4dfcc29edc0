"""Counts how often each feature occurs in each document."""

import threading
from typing import NamedTuple

import numpy as np

from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, int64, pointer
from textlode.vectors.features import Occurrences


class Counts(NamedTuple):
    """Consecutive documents in compressed sparse rows. ``lengths`` also counts features that have no column."""

    indptr: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    lengths: np.ndarray


class _Scratch(threading.local):
    """Zeros, one a column. They are kept because clearing them costs more than counting a short text."""

    totals = np.zeros(0, np.float32)


_scratch = _Scratch()


def count(found: Occurrences, columns: np.ndarray, width: int, weights: np.ndarray, rows: tuple[int, int]) -> Counts:
    """Count some documents. ``columns`` has each key's column, or -1; ``weights`` has one value a field."""
    if len(_scratch.totals) <= width:
        _scratch.totals = np.zeros(width + 1, np.float32)
    return Counts(*_count(found.starts, found.units, found.spans, columns, weights, *rows, _scratch.totals))


@helper(forceinline=True)
def _add(column: int, weight: float, totals: Pointer, seen: Pointer, size: int) -> int:
    seen[size] = column
    size += totals[column + 1] == 0
    totals[column + 1] += weight
    return size


@kernel
def _count(
    starts: np.ndarray,
    units: np.ndarray,
    spans: np.ndarray,
    key_columns: np.ndarray,
    weights: np.ndarray,
    first: int,
    last: int,
    scratch: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    documents, room = (len(starts) - 1) // len(weights), 1
    for field in range(len(weights)):
        for p in range(starts[field * documents + first], starts[field * documents + last]):
            room += spans[units[p] + 1] - spans[units[p]] if len(spans) else 1
    indptr, lengths = np.empty(last - first + 1, np.int64), np.empty(last - first, np.float32)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    totals, seen, column_of = pointer(scratch, np.float32), pointer(columns, np.int32), pointer(key_columns, np.int32)
    size = indptr[0] = 0
    for row in range(last - first):
        end = size
        for field in range(len(weights)):
            text, weight = field * documents + first + row, weights[field]
            for p in range(starts[text], starts[text + 1]):
                unit = int64(pointer(units, np.int32)[p]) if len(units) else p
                if len(spans):
                    for key in range(spans[unit], spans[unit + 1]):
                        end = _add(int64(column_of[key]), weight, totals, seen, end)
                else:
                    end = _add(int64(column_of[unit]), weight, totals, seen, end)
        length = 0.0
        for i in range(size, end):
            column = seen[i]
            seen[size], values[size] = column, totals[column + 1]
            length += totals[column + 1]
            totals[column + 1] = 0
            size += column >= 0
        indptr[row + 1], lengths[row] = size, length
    return indptr, columns[:size], values[:size], lengths


@kernel
def add_frequencies(columns: np.ndarray, frequencies: np.ndarray) -> None:
    for column in columns:
        frequencies[column] += 1


@kernel
def renumber(indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, new_columns: np.ndarray) -> None:
    """Give counts new columns in place, dropping those whose new column is -1."""
    size = start = 0
    for row in range(1, len(indptr)):
        for i in range(start, indptr[row]):
            columns[size], values[size] = new_columns[columns[i]], values[i]
            size += columns[size] >= 0
        start, indptr[row] = indptr[row], size

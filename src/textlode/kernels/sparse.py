"""A sparse matrix in the one form that kernels take, and its products with dense ones. Needs no scipy.

Each row of a result is computed by one thread, so results are the same at any thread count.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.core.threads import chunks, parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.simd import LANES, WIDE, load, load_wide, padded, padded_zeros, spread, spread_wide, store

_ENTRIES_PER_SPAN = 1 << 17
_DENSE_ROWS_PER_CHUNK = 1 << 14


@dataclass(eq=False)
class SparseRows:
    """Compressed rows: row ``i`` has ``data[indptr[i]:indptr[i + 1]]`` in the columns ``indices[...]``."""

    indptr: np.ndarray  # int64
    indices: np.ndarray  # int32, distinct within a row
    data: np.ndarray  # float32
    n_columns: int

    @classmethod
    def of(cls, matrix: Any, columns: int | None = None, non_negative: bool = False) -> "SparseRows":
        """Check and convert a scipy matrix or a dense one. ``columns`` is the width that it must have."""
        rows = matrix if isinstance(matrix, SparseRows) else cls._convert(matrix)
        if columns is not None and rows.n_columns != columns:
            raise InputError(f"The matrix has {rows.n_columns} columns, but the model was fitted on {columns}.")
        if non_negative and rows.data.min(initial=0) < 0:
            raise InputError("Negative values in data: this method needs counts or weights of zero and above.")
        return rows

    @classmethod
    def _convert(cls, matrix: Any) -> "SparseRows":
        if hasattr(matrix, "tocsr") and matrix.ndim == 2:
            matrix = matrix.tocsr()
            parts = matrix.indptr, matrix.indices, matrix.data
            if matrix.nnz and not 0 <= matrix.indices.min() <= matrix.indices.max() < matrix.shape[1]:
                raise InputError("The sparse matrix has column numbers outside its own shape.")
        else:
            matrix = np.asarray(matrix)
            if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
                raise InputError("Expected a matrix of numbers, a row for each document. Vectorizer makes one of text.")
            filled = matrix != 0
            columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.int32), matrix.shape)
            parts = np.append(0, filled.sum(axis=1).cumsum()), columns[filled], matrix[filled]
        kinds = np.int64, np.int32, np.float32
        indptr, indices, data = (np.require(part, kind, ["C", "W"]) for part, kind in zip(parts, kinds, strict=True))
        if not np.isfinite(data).all():
            raise InputError("The matrix holds NaN or infinity. Replace those values first.")
        if _has_repeats(indptr, indices, matrix.shape[1]):
            matrix = matrix.copy()
            matrix.sum_duplicates()
            return cls._convert(matrix)
        return cls(indptr, indices, data, int(matrix.shape[1]))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_columns

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What a kernel takes: indptr, indices, data."""
        return self.indptr, self.indices, self.data

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def filled(self) -> np.ndarray:
        """Whether each row has a value other than zero."""
        return (self if self.data.all() else self.keep(self.data != 0)).lengths > 0

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Fixed (start, stop) ranges of rows that hold about equal work, to spread over threads."""
        work = self.indptr + np.arange(len(self.indptr))
        cuts = np.searchsorted(work, np.arange(0, work[-1], _ENTRIES_PER_SPAN))
        return list(pairwise(sorted({*cuts.tolist(), len(self)})))

    @cached_property
    def transposed(self) -> "SparseRows":
        """The columns as rows, each in ascending order."""
        indptr = np.zeros(self.n_columns + 1, np.int64)
        result = SparseRows(indptr, np.empty_like(self.indices), np.empty_like(self.data), len(self))
        _transpose(*self.arrays, *result.arrays)
        return result

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_matrix

        return csr_matrix((self.data, self.indices, self.indptr), self.shape, copy=True)

    def with_data(self, data: np.ndarray) -> "SparseRows":
        """The same entries with other values."""
        return SparseRows(self.indptr, self.indices, np.asarray(data, np.float32), self.n_columns)

    def keep(self, wanted: np.ndarray) -> "SparseRows":
        """Only the entries where ``wanted``, one bool an entry, is true."""
        kept = np.flatnonzero(wanted)
        return SparseRows(np.searchsorted(kept, self.indptr), self.indices[kept], self.data[kept], self.n_columns)

    def strongest(self, count: int) -> "SparseRows":
        """Only the ``count`` entries of each row that are furthest from zero, and any that tie with them."""
        sizes = np.abs(self.data)
        return self.keep(sizes >= np.repeat(_nth_largest(self.indptr, sizes, count), self.lengths))

    def slice(self, start: int, stop: int) -> "SparseRows":
        """Rows ``start`` to ``stop``, sharing this one's memory."""
        indptr, entries = self.indptr[start : stop + 1], np.s_[self.indptr[start] : self.indptr[stop]]
        return SparseRows(indptr - indptr[0], self.indices[entries], self.data[entries], self.n_columns)

    def take(self, rows: np.ndarray) -> "SparseRows":
        """The rows with these numbers, in this order."""
        starts = self.indptr[:-1][rows]
        indptr = np.append(0, (self.indptr[1:][rows] - starts).cumsum())
        taken = SparseRows(indptr, np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32), self.n_columns)
        _copy_rows(starts, self.indices, self.data, *taken.arrays)
        return taken

    def row_sums(self) -> np.ndarray:
        sums, filled = np.zeros(len(self)), self.lengths > 0
        sums[filled] = np.add.reduceat(self.data, self.indptr[:-1][filled], dtype=np.float64)
        return sums

    def column_sums(self) -> np.ndarray:
        return np.bincount(self.indices, self.data, self.n_columns)

    def scale_rows(self, factors: np.ndarray) -> "SparseRows":
        return self.with_data(self.data * np.repeat(factors.astype(np.float32), self.lengths))

    def unit_rows(self) -> "SparseRows":
        """Each row scaled to length one. Rows of zeros stay so."""
        return self.scale_rows(inverse(np.sqrt(self.with_data(np.square(self.data)).row_sums())))

    def dot(self, dense: np.ndarray, threads: int | None = None) -> np.ndarray:
        """``self @ dense`` in float32. It is fastest when ``dense`` comes from ``lanes.padded``."""
        if len(dense) != self.n_columns:
            raise ValueError(f"Cannot multiply shapes {self.shape} and {dense.shape}.")
        right, result = padded(dense), padded_zeros(len(self), dense.shape[1])
        parallel_map(lambda span: multiply_rows(*self.arrays, right, result, *span), self.spans, threads)
        return result[:, : dense.shape[1]]

    def best_columns(self, dense: np.ndarray, count: int, threads: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Where each row of ``self @ dense`` is greatest among its first ``count`` columns, and its value there."""
        right, columns, values = padded(dense), np.empty(len(self), np.int64), np.empty(len(self), np.float32)

        def find(span: tuple[int, int]) -> None:
            products = self.slice(*span).dot(right, 1)[:, :count]
            columns[span[0] : span[1]] = best = products.argmax(axis=1)
            values[span[0] : span[1]] = products[np.arange(len(best)), best]

        parallel_map(find, self.spans, threads)
        return columns, values

    def group_sums(self, groups: np.ndarray, count: int) -> np.ndarray:
        """The sum of the rows of each group, as a padded columns × groups matrix. Group -1 is left out."""
        if len(groups) != len(self) or groups.max(initial=-1) >= count:
            raise ValueError(f"Expected {len(self)} group numbers below {count}.")
        sums = padded_zeros(self.n_columns, count)
        move_rows(*self.arrays, np.full(len(self), -1, np.int64), groups.astype(np.int64), sums)
        return sums


def inverse(values: np.ndarray) -> np.ndarray:
    """1 / values, with 0 in place of 1 / 0."""
    return np.divide(1, values, out=np.zeros(np.shape(values), np.result_type(values, np.float32)), where=values != 0)


def column_totals(dense: np.ndarray, squared: bool = False, threads: int | None = None) -> np.ndarray:
    """The float64 sums down a padded matrix, of its values or of their squares."""
    spans = chunks(len(dense), _DENSE_ROWS_PER_CHUNK)
    return sum(parallel_map(lambda span: _totals(dense, squared, *span), spans, threads), np.zeros(dense.shape[1]))


def scale_columns(dense: np.ndarray, add: float, factors: np.ndarray, out: np.ndarray, threads: int | None) -> None:
    """``out = (dense + add) * factors`` for padded matrices of one shape, with a factor for each column."""
    scale, spans = factors.astype(np.float32), chunks(len(dense), _DENSE_ROWS_PER_CHUNK)
    parallel_map(lambda span: _scale(dense, float(add), scale, out, *span), spans, threads)


@kernel
def move_rows(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, old: np.ndarray, new: np.ndarray, sums: np.ndarray
) -> None:
    """Bring ``group_sums`` up to date for the rows whose group has changed from ``old`` to ``new``."""
    for row in range(len(old)):
        if old[row] != new[row]:
            for entry in range(indptr[row], indptr[row + 1]):
                if old[row] >= 0:
                    sums[indices[entry], old[row]] -= data[entry]
                if new[row] >= 0:
                    sums[indices[entry], new[row]] += data[entry]


@kernel
def multiply_rows(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, right: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    width = right.shape[1]
    for row in range(start, stop):
        for first in range(0, width - WIDE + 1, WIDE):
            wide = spread_wide(0)
            for entry in range(indptr[row], indptr[row + 1]):
                wide += data[entry] * load_wide(right, indices[entry] * width + first)
            store(out, row * width + first, wide)
        if width % WIDE:  # up to three lanes are left; one that is not there repeats the one before
            first, last = width - width % WIDE, width - LANES
            middle = min(first + LANES, last)
            a = b = c = spread(0)
            for entry in range(indptr[row], indptr[row + 1]):
                at = indices[entry] * width
                a += data[entry] * load(right, at + first)
                b += data[entry] * load(right, at + middle)
                c += data[entry] * load(right, at + last)
            store(out, row * width + first, a)
            store(out, row * width + middle, b)
            store(out, row * width + last, c)


@kernel
def _transpose(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, starts: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> None:
    for entry in range(indptr[-1]):
        starts[indices[entry]] += 1
    for column in range(1, len(starts)):
        starts[column] += starts[column - 1]
    for row in range(len(indptr) - 2, -1, -1):
        for entry in range(indptr[row], indptr[row + 1]):
            place = starts[indices[entry]] - 1
            starts[indices[entry]], rows[place], values[place] = place, row, data[entry]


@kernel
def _copy_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
) -> None:
    for row in range(len(starts)):
        for entry in range(indptr[row], indptr[row + 1]):
            source = starts[row] + entry - indptr[row]
            indices[entry], data[entry] = columns[source], values[source]


@kernel
def _has_repeats(indptr: np.ndarray, indices: np.ndarray, columns: int) -> bool:
    last_row = np.zeros(columns, np.int32)
    for row in range(1, len(indptr)):
        for entry in range(indptr[row - 1], indptr[row]):
            if last_row[indices[entry]] == row:
                return True
            last_row[indices[entry]] = row
    return False


@kernel
def _nth_largest(indptr: np.ndarray, data: np.ndarray, count: int) -> np.ndarray:
    result, best = np.zeros(len(indptr) - 1, np.float32), np.zeros(count, np.float32)
    for row in range(len(result)):
        best[:] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            value = data[entry]
            if value > best[count - 1]:
                for place in range(count):
                    best[place], value = max(best[place], value), min(best[place], value)
        result[row] = best[count - 1]
    return result


@kernel
def _totals(dense: np.ndarray, squared: bool, start: int, stop: int) -> np.ndarray:
    width = dense.shape[1]
    totals, part = np.zeros(width), np.zeros(width, np.float32)
    for block in range(start, stop, 64):  # short float32 sums keep their precision
        for first in range(0, width, LANES):
            lanes = spread(0)
            for row in range(block, min(block + 64, stop)):
                values = load(dense, row * width + first)
                lanes += values * values if squared else values
            store(part, first, lanes)
        for column in range(width):
            totals[column] += part[column]
    return totals


@kernel
def _scale(dense: np.ndarray, add: float, factors: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    width = dense.shape[1]
    for row in range(start, stop):
        for first in range(0, width, LANES):
            store(out, row * width + first, (load(dense, row * width + first) + add) * load(factors, first))

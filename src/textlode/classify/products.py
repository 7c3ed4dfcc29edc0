"""Dot products of new rows with stored ones: the work behind nearest neighbours, kernel machines and sparse weights."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from textlode.core.saveable import Saveable, require_array
from textlode.core.threads import chunks, parallel_map
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import int64, pointer
from textlode.kernels.simd import LANES, load, padded_zeros, store
from textlode.kernels.sparse import SparseRows

_COMMON = 1 / 8  # a feature in this share of the stored rows is faster to add as a dense row
_VALUES_PER_CHUNK = 1 << 18
_NO_DENSE_ROWS = np.empty(0, np.int64), np.empty((0, LANES), np.float32)


class Products(Saveable):
    """Stored rows, inverted: each feature has a list of the rows that hold it, or a dense row if it is common."""

    def __init__(self, rows: SparseRows) -> None:
        self.matrix, self.squares = rows.to_scipy(), squared_lengths(rows)

    def __len__(self) -> int:
        return len(self.squares)

    @cached_property
    def _inverted(self) -> tuple[np.ndarray, ...]:
        lists = SparseRows.of(self.matrix).transposed
        common = np.flatnonzero(lists.lengths > _COMMON * len(self))
        dense_row, dense = np.full(len(lists), -1, np.int64), padded_zeros(len(common), len(self))
        dense_row[common], dense[:, : len(self)] = np.arange(len(common)), lists.take(common).to_scipy().toarray()
        return *lists.arrays, dense_row, dense

    def each_chunk(self, rows: SparseRows, use: Callable[[slice, np.ndarray], object]) -> None:
        """On all cores, hand ``use`` some of the rows, as a slice, and their products with all stored rows."""
        inverted = self._inverted

        def multiply(span: tuple[int, int]) -> None:
            out = padded_zeros(span[1] - span[0], len(self))
            _multiply(*rows.arrays, span[0], *inverted, out)
            use(slice(*span), out[:, : len(self)])

        parallel_map(multiply, chunks(len(rows), 1 + _VALUES_PER_CHUNK // max(len(self), 1)))

    def __getstate__(self) -> dict:
        return self._state()

    def _verify(self) -> None:
        require_array(self.squares, np.float32, self.matrix.shape[0])


def squared_lengths(rows: SparseRows) -> np.ndarray:
    return _sum_squares(rows.indptr, rows.data)


def dense_product(left: SparseRows, right: SparseRows) -> np.ndarray:
    """``left @ right`` as an array, computed on all cores."""
    if left.n_columns != len(right):
        raise ValueError(f"Cannot multiply shapes {left.shape} and {right.shape}.")
    out = np.zeros((len(left), right.n_columns), np.float32)

    def multiply(span: tuple[int, int]) -> None:
        _multiply(*left.arrays, span[0], *right.arrays, *_NO_DENSE_ROWS, out[span[0] : span[1]])

    parallel_map(multiply, chunks(len(left), 1 + _VALUES_PER_CHUNK // max(right.n_columns, 1)))
    return out


@kernel
def _sum_squares(indptr: np.ndarray, data: np.ndarray) -> np.ndarray:
    sums = np.empty(len(indptr) - 1, np.float32)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            total += data[entry] * data[entry]
        sums[row] = total
    return sums


@kernel
def _multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    first: int,
    starts: np.ndarray,
    holders: np.ndarray,
    values: np.ndarray,
    dense_row: np.ndarray,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    width, rows = out.shape[1], pointer(holders, np.int32)
    for row in range(len(out)):
        sums = pointer(out[row], np.float32)
        for entry in range(indptr[first + row], indptr[first + row + 1]):
            feature, value = indices[entry], data[entry]
            if len(dense_row) and dense_row[feature] >= 0:
                source = dense_row[feature] * width
                for i in range(0, width, LANES):
                    store(out, row * width + i, load(out, row * width + i) + value * load(dense, source + i))
            else:
                for i in range(starts[feature], starts[feature + 1]):
                    sums[int64(rows[i])] += value * pointer(values, np.float32)[i]

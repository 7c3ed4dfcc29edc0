"""Sparse matrices put together, and cut apart."""

import numpy as np

from textlode.kernels.sparse import SparseRows


def beside(left: SparseRows, right: SparseRows) -> SparseRows:
    """The columns of one, then those of the other."""
    on_right = np.repeat(np.tile([False, True], len(left)), np.column_stack([left.lengths, right.lengths]).ravel())
    indices, data = np.empty(len(on_right), np.int32), np.empty(len(on_right), np.float32)
    indices[on_right], data[on_right] = right.indices + left.n_columns, right.data
    indices[~on_right], data[~on_right] = left.indices, left.data
    return SparseRows(left.indptr + right.indptr, indices, data, left.n_columns + right.n_columns)


def columns(rows: SparseRows, wanted: np.ndarray) -> SparseRows:
    """The columns that a mask marks."""
    kept, numbers = rows.keep(wanted[rows.indices]), wanted.cumsum(dtype=np.int32) - 1
    return SparseRows(kept.indptr, numbers[kept.indices], kept.data, int(wanted.sum()))

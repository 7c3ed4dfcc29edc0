"""Collects a linear model's weights while its classes are trained. A large model keeps only the heavy ones."""

from typing import Any

import numpy as np

from textlode.documents.row_partitions import stacked
from textlode.kernels.jit import kernel
from textlode.kernels.simd import padded_zeros
from textlode.kernels.sparse import SparseRows

MAX_DENSE_WEIGHTS = 1 << 26  # a larger model is sparse
MAX_SPARSE_WEIGHTS = 1 << 25
_DROPPED_SHARE = 0.01  # of a class's ‖w‖². Its lightest weights, most of all that it has, add up to no more


class WeightTable:
    """A features × classes matrix, and intercepts. Threads may fill different columns at once."""

    def __init__(self, features: int, classes: int) -> None:
        self.features = features
        self.intercept = np.zeros(classes, np.float32)
        self.filled = np.zeros(classes, bool)
        self._dense = padded_zeros(features, classes) if features * classes <= MAX_DENSE_WEIGHTS else None
        self._sparse: dict[int, SparseRows] = {}

    def set_block(self, columns: np.ndarray, weights: np.ndarray, intercept: np.ndarray) -> None:
        """Fill some columns from the first ones of ``weights``."""
        if self._dense is None:
            for place, column in enumerate(columns.tolist()):
                own = weights[:, place].copy()
                features = np.flatnonzero(own != 0)
                self.set_column(column, features, own[features], intercept[place])
            return
        _set_columns(self._dense, columns, np.ascontiguousarray(weights, np.float32))
        self.intercept[columns] = intercept[: len(columns)]
        self.filled[columns] = True

    def set_column(self, column: int, features: np.ndarray, weights: np.ndarray, intercept: float) -> None:
        """Fill one column, in which only these features have weights."""
        if self._dense is None:
            kept = _heaviest(weights, MAX_SPARSE_WEIGHTS // len(self.intercept))
            entries = features[kept].astype(np.int32), weights[kept].astype(np.float32)
            self._sparse[column] = SparseRows(np.array([0, len(kept)]), *entries, self.features)
        else:
            self._dense[features, column] = weights
        self.intercept[column] = intercept
        self.filled[column] = True

    def finish(self) -> Any:
        """The weights, as a padded array or a scipy CSR matrix. The table cannot be used afterwards."""
        if self._dense is not None:
            return self._dense
        from scipy.sparse import csr_matrix

        rows = stacked(*map(self._sparse.pop, range(len(self.intercept)))).transposed
        return csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)


def _heaviest(weights: np.ndarray, most: int) -> np.ndarray:
    """The places of the weights to keep."""
    sizes = np.abs(weights)
    rising = np.sort(sizes)
    squares = np.square(rising, dtype=float).cumsum()
    dropped = max(np.searchsorted(squares, _DROPPED_SHARE * squares[-1:].sum(), "right"), len(sizes) - most)
    if dropped == len(sizes):
        return np.empty(0, np.int64)
    heavier = np.flatnonzero(sizes > rising[dropped])
    return np.append(heavier, np.flatnonzero(sizes == rising[dropped])[: most - len(heavier)])


@kernel
def _set_columns(matrix: np.ndarray, columns: np.ndarray, part: np.ndarray) -> None:
    for row in range(len(matrix)):
        for k in range(len(columns)):
            matrix[row, columns[k]] = part[row, k]

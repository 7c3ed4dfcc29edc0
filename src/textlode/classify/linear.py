"""Linear models: their weights, and the two steps on which they spend their training time.

Weights are a features × classes matrix. Training takes the classes in blocks of up to sixteen, so that one
feature's weights fill one cache line and one pass over a document serves the whole block.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from textlode.classify.base import MatrixClassifier
from textlode.core.progress import progress
from textlode.core.saveable import require, require_array
from textlode.core.threads import chunks, parallel_map
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, int64, pointer
from textlode.kernels.simd import LANES, load, padded, padded_zeros, spread, store
from textlode.kernels.sparse import SparseRows, multiply_rows
from textlode.vectors.estimator import Matrix
from textlode.vectors.targets import Targets

BLOCK = 2 * LANES
MAX_DENSE_WEIGHTS = 1 << 26  # a larger model keeps only each class's heaviest weights, in sparse form
MAX_SPARSE_WEIGHTS = 1 << 25
_DENSE_SHARE = 1 << 12

TrainBlock = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class LinearClassifier(MatrixClassifier):
    """Scores are ``X @ weights_ + intercept_``. ``coef_`` is the classes × features view that scikit-learn has."""

    weights_: Any
    intercept_: np.ndarray

    @property
    def coef_(self) -> Any:
        return self.weights_[:, : len(self.intercept_)].T

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of ``X`` and their labels. A row counts ``sample_weight`` times."""
        return self._fit_weighted(X, y, sample_weight)

    def scores(self, rows: SparseRows) -> np.ndarray:
        rows = self.inputs(rows)
        if not isinstance(self.weights_, np.ndarray):
            return (rows.to_scipy() @ self.weights_).toarray() + self.intercept_
        if len(rows) == 1 and rows.n_columns == len(self.weights_):  # sharing out the work would take longer than it
            products = np.empty((1, self.weights_.shape[1]), np.float32)
            multiply_rows(rows.indptr, rows.indices, rows.data, self.weights_, products, 0, 1)
        else:
            products = rows.dot(self.weights_)
        return products[:, : len(self.intercept_)] + self.intercept_

    def inputs(self, rows: SparseRows) -> SparseRows:
        """The values that the weights multiply."""
        return rows

    def _set_weights(self, weights: np.ndarray, intercept: np.ndarray) -> None:
        self.weights_, self.intercept_ = padded(weights), intercept.astype(np.float32)

    def _fit_blocks(self, features: int, targets: Targets, train: TrainBlock) -> None:
        """Train blocks of classes on all cores. ``train`` takes class numbers and gives weights and intercepts."""
        problems = targets.problems
        count = -(-len(problems) // BLOCK)
        count += count % 2 if len(problems) > LANES else 0  # fixed, so that results do not depend on the threads
        # Rare classes go together, because their blocks can soon skip most documents.
        by_size = np.argsort(-targets.sizes[problems], kind="stable")
        blocks = np.array_split(by_size, count)
        sparse = features * len(problems) > MAX_DENSE_WEIGHTS
        self.intercept_ = np.zeros(len(problems), np.float32)

        with progress("Training", len(blocks)) as advance:

            def fit_block(columns: np.ndarray) -> Any:
                weights, intercept = train(problems[columns])
                self.intercept_[columns] = intercept[: len(columns)]
                advance(1)
                if sparse:
                    return _heaviest(weights[:, : len(columns)], MAX_SPARSE_WEIGHTS // len(problems))
                return np.ascontiguousarray(weights, np.float32)

            parts = parallel_map(fit_block, blocks)
        if sparse:
            from scipy.sparse import hstack

            self.weights_ = hstack(parts, "csc")[:, np.argsort(by_size)].tocsr()
            return
        self.weights_ = padded_zeros(features, len(problems))

        def gather(span: tuple[int, int]) -> None:
            for columns, part in zip(blocks, parts, strict=True):
                _set_columns(self.weights_, columns, part, *span)

        parallel_map(gather, chunks(features, _DENSE_SHARE))

    def _verify(self) -> None:
        require_array(self.intercept_, np.floating, None)
        if isinstance(self.weights_, np.ndarray):
            require_array(self.weights_, np.float32, self.n_features_in_, None)
            require(self.weights_.shape[1] % LANES == 0 and self.weights_.shape[1] >= len(self.intercept_))


def _heaviest(weights: np.ndarray, count: int) -> Any:
    from scipy.sparse import csc_matrix, hstack

    columns = []
    for column in weights.T:
        column = column.copy()
        kept = np.flatnonzero(column).astype(np.int32)
        if len(kept) > count:
            kept = np.sort(kept[np.argpartition(-np.abs(column[kept]), count)[:count]])
        columns.append(csc_matrix((column[kept], kept, [0, len(kept)]), (len(column), 1)))
    return hstack(columns, "csc")


@kernel
def _set_columns(matrix: np.ndarray, columns: np.ndarray, part: np.ndarray, start: int, stop: int) -> None:
    for row in range(start, stop):
        for k in range(len(columns)):
            matrix[row, columns[k]] = part[row, k]


def block_zeros(rows: int, classes: int) -> np.ndarray:
    """Zeros with 1, 8 or 16 columns, the widths that the steps below take."""
    return np.zeros((rows, 1), np.float32) if classes == 1 else padded_zeros(rows, classes)


def block_signs(targets: Targets, classes: np.ndarray) -> np.ndarray:
    """+1 for a member of each class and −1 for the rest, times the row's weight, with zeros in the spare columns."""
    signs = block_zeros(len(targets), len(classes))
    signs[:, : len(classes)] = np.where(targets.indicators(classes), 1, -1)
    if targets.weights is not None:
        signs *= targets.weights[:, None]
    return signs


@helper(fastmath={"reassoc", "contract"})
def row_products(indices: Pointer, data: Pointer, start: int, stop: int, weights: np.ndarray, out: np.ndarray) -> None:
    """``out = x @ weights`` for the row x whose entries are ``start`` to ``stop``."""
    width = weights.shape[1]
    if width == 1:
        flat, total = pointer(weights, np.float32), np.float32(0)
        for entry in range(start, stop):
            total += data[entry] * flat[int64(indices[entry])]
        out[0] = total
        return
    last = width - LANES  # with eight columns, the second half repeats the first
    low = high = spread(0)
    for entry in range(start, stop):
        at = int64(indices[entry]) * width
        low += data[entry] * load(weights, at)
        high += data[entry] * load(weights, at + last)
    store(out, 0, low)
    store(out, last, high)


@helper(fastmath={"contract"})
def add_row(
    indices: Pointer, data: Pointer, start: int, stop: int, steps: np.ndarray, scales: np.ndarray, weights: np.ndarray
) -> None:
    """``weights += outer(x, steps) * scales``. An empty ``scales`` stands for ones."""
    width, scaled = weights.shape[1], len(scales) > 0
    if width == 1:
        flat, factors, step = pointer(weights, np.float32), pointer(scales, np.float32), steps[0]
        for entry in range(start, stop):
            at = int64(indices[entry])
            flat[at] += data[entry] * (step * factors[at] if scaled else step)
        return
    last = width - LANES
    low_steps, high_steps = load(steps, 0), load(steps, last)
    for entry in range(start, stop):
        at, low, high = int64(indices[entry]) * width, low_steps, high_steps
        if scaled:
            low, high = low * load(scales, at), high * load(scales, at + last)
        low, high = load(weights, at) + data[entry] * low, load(weights, at + last) + data[entry] * high
        store(weights, at, low)
        store(weights, at + last, high)


@helper
def shuffle(order: np.ndarray, count: int, state: int) -> int:
    """Shuffle the first ``count`` values with a linear congruential generator, and return its new state."""
    for i in range(count - 1, 0, -1):
        state = state * 6364136223846793005 + 1442695040888963407
        j = (((state >> 32) & 0x7FFFFFFF) * (i + 1)) >> 31
        order[i], order[j] = order[j], order[i]
    return state

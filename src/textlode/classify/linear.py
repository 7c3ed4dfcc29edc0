"""Linear models: their weights, and the two steps on which they spend their training time.

Weights are a features × classes matrix. Training takes the classes in blocks of up to sixteen, so that one
feature's weights fill one cache line and one pass over a document serves the whole block.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from textlode.classify.base import MatrixClassifier
from textlode.classify.products import dense_product
from textlode.classify.weight_table import WeightTable
from textlode.core.progress import progress
from textlode.core.saveable import require, require_array
from textlode.core.threads import parallel_map
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, int64, pointer
from textlode.kernels.simd import LANES, load, padded, padded_zeros, spread, store
from textlode.kernels.sparse import SparseRows, multiply_rows
from textlode.vectors.estimator import Matrix
from textlode.vectors.targets import Targets

BLOCK = 2 * LANES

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
            matrix = self.weights_
            products = dense_product(rows, SparseRows(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1]))
            return np.add(products, self.intercept_, out=products)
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

    def _fit_blocks(self, features: int, targets: Targets, train: TrainBlock, table: WeightTable | None = None) -> None:
        """Train blocks of classes on all cores. ``train`` takes class numbers and gives weights and intercepts.

        Classes that ``table`` has already are left as they are.
        """
        problems = targets.problems
        table = table or WeightTable(features, len(problems))
        # Rare classes go together, because their blocks can soon skip most documents.
        by_size = np.argsort(-targets.sizes[problems], kind="stable")
        left = by_size[~table.filled[by_size]]
        count = -(-len(left) // BLOCK)
        count += count % 2 if len(left) > LANES else 0  # fixed, so that results do not depend on the threads

        with progress("Training", count) as advance:

            def fit_block(columns: np.ndarray) -> None:
                table.set_block(columns, *train(problems[columns]))
                advance(1)

            parallel_map(fit_block, np.array_split(left, count) if count else [])
        self.weights_, self.intercept_ = table.finish(), table.intercept

    def _verify(self) -> None:
        require_array(self.intercept_, np.floating, None)
        if isinstance(self.weights_, np.ndarray):
            require_array(self.weights_, np.float32, self.n_features_in_, None)
            require(self.weights_.shape[1] % LANES == 0 and self.weights_.shape[1] >= len(self.intercept_))
        else:
            require(self.weights_.format == "csr")
            require(self.weights_.shape == (self.n_features_in_, len(self.intercept_)))
            require_array(self.weights_.indices, np.int32, None)
            require_array(self.weights_.data, np.float32, None)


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

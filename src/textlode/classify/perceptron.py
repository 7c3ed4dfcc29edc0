"""The perceptron (Rosenblatt 1958), with the averaging of Freund and Schapire (1999)."""

import numpy as np

from textlode.classify.dual_descent import NO_SCALES
from textlode.classify.linear import LinearClassifier, add_row, block_signs, block_zeros, row_products, shuffle
from textlode.core.errors import check_number
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import random_state
from textlode.vectors.targets import Targets


class Perceptron(LinearClassifier):
    """For each class against the rest: whenever y (w·x + b) ≤ 0, add y x to w and y to b, times the row's weight.

    It stops after a pass without a mistake, or after ``max_iter`` passes. With ``average`` the model is the mean of
    the weights over all the steps of ``max_iter`` passes, which generalises better than the last ones.
    """

    def __init__(self, max_iter: int = 20, *, average: bool = True, random_state: int | None = 0) -> None:
        self.max_iter, self.average, self.random_state = max_iter, average, random_state

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        check_number("max_iter", self.max_iter, whole=True)
        seed, passes = random_state(self.random_state).randint(1 << 30), []

        def train(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            # The last row of each is the intercept.
            weights, mean = (block_zeros(rows.n_columns + 1, len(classes)) for _ in range(2))
            signs, order = block_signs(targets, classes), np.arange(len(rows))
            passes.append(_train(*rows.arrays, signs, NO_SCALES, order, int(self.max_iter), seed, weights, mean))
            result = mean if self.average else weights
            return result[:-1], result[-1]

        self._fit_blocks(rows.n_columns, targets, train)
        self.n_iter_ = max(passes)


@kernel
def _train(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    scales: np.ndarray,
    order: np.ndarray,
    passes: int,
    state: int,
    weights: np.ndarray,
    mean: np.ndarray,
) -> int:
    indices, data, width = pointer(columns, np.int32), pointer(values, np.float32), weights.shape[1]
    products, steps, shares = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    left = total = passes * len(order)
    for done in range(passes):
        state, mistakes = shuffle(order, len(order), state), 0
        for i in order:
            row_products(indices, data, indptr[i], indptr[i + 1], weights, products)
            wrong = False
            for k in range(width):
                steps[k] = signs[i, k] if signs[i, k] * (products[k] + weights[-1, k]) <= 0 else 0
                shares[k] = steps[k] * left / total  # an update stays for all the steps that are left
                weights[-1, k] += steps[k]
                mean[-1, k] += shares[k]
                wrong |= steps[k] != 0
            if wrong:
                add_row(indices, data, indptr[i], indptr[i + 1], steps, scales, weights)
                add_row(indices, data, indptr[i], indptr[i + 1], shares, scales, mean)
            mistakes, left = mistakes + wrong, left - 1
        if not mistakes:
            return done + 1
    return passes

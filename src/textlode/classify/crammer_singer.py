"""The multi-class SVM of Crammer and Singer (2001), by the sequential dual method of Keerthi et al. (2008).

    min ½ Σₖ ‖wₖ‖² + C Σᵢ maxₖ ([k ≠ yᵢ] + wₖ·xᵢ − w_yᵢ·xᵢ),    wₖ = Σᵢ αᵢₖ xᵢ,  Σₖ αᵢₖ = 0,  αᵢₖ ≤ C [k = yᵢ]

The intercept is the weight of a last feature of 1.
"""

import numpy as np

from textlode.classify.linear import shuffle
from textlode.kernels.jit import kernel
from textlode.kernels.simd import LANES, load, padded_zeros, spread, store
from textlode.kernels.sparse import SparseRows
from textlode.vectors.targets import Targets


def solve(
    rows: SparseRows, targets: Targets, cost: float, tol: float, max_sweeps: int, seed: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The weights and intercepts of all classes, and the number of sweeps."""
    weights, intercept = padded_zeros(rows.n_columns, targets.count), np.zeros(targets.count)
    alpha, order = np.zeros((len(rows), targets.count)), np.arange(len(rows))
    costs = np.full(len(rows), float(cost)) * (1 if targets.weights is None else targets.weights)
    settings = costs, float(tol), int(max_sweeps), int(seed)
    sweeps = _descend(*rows.arrays, targets.members.indices, order, *settings, alpha, weights, intercept)
    return weights[:, : targets.count], intercept, sweeps


@kernel
def _descend(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    costs: np.ndarray,
    tol: float,
    max_sweeps: int,
    state: int,
    alpha: np.ndarray,
    weights: np.ndarray,
    intercept: np.ndarray,
) -> int:
    classes, width = len(intercept), weights.shape[1]
    products, room = np.empty(width, np.float32), np.empty(classes)
    for sweep in range(max_sweeps):
        state, gap, objective = shuffle(order, len(order), state), 0.0, 0.0
        for i in order:
            norm, label, cost = 1.0, labels[i], costs[i]
            for entry in range(indptr[i], indptr[i + 1]):
                norm += data[entry] * data[entry]
            for first in range(0, width, LANES):
                lanes = spread(0)
                for entry in range(indptr[i], indptr[i + 1]):
                    lanes += data[entry] * load(weights, indices[entry] * width + first)
                store(products, first, lanes)
            worst, level = -np.inf, -cost
            for k in range(classes):
                gradient = products[k] + intercept[k] + (k != label)
                below = cost * (k == label) - alpha[i, k]
                worst, room[k] = max(worst, gradient), below + gradient / norm
                gap -= below * gradient
                level += room[k]
            gap += cost * worst
            # The distances of α below its bounds are the projection of ``room`` on a simplex (Michelot 1986).
            level, inside = level / classes, classes
            while True:
                total, count = -cost, 0
                for k in range(classes):
                    total += room[k] * (room[k] > level)
                    count += room[k] > level
                if count >= inside or count == 0:
                    break
                level, inside = total / count, count
            for k in range(classes):
                step = cost * (k == label) - max(room[k] - level, 0) - alpha[i, k]
                if abs(step) > 1e-9 * cost:
                    alpha[i, k] += step
                    intercept[k] += step
                    for entry in range(indptr[i], indptr[i + 1]):
                        weights[indices[entry], k] += step * data[entry]
            objective += 0.5 * alpha[i, label]
        if gap <= tol * objective:
            return sweep + 1
    return max_sweeps

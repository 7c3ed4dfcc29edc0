"""Dual coordinate descent for linear SVMs (Hsieh et al. 2008), for a block of classes in one sweep.

For each class, with z = x scaled by √s and a last feature of 1 for the intercept:

    primal  min ½‖w‖² + Σᵢ Cᵢ max(0, 1 − yᵢ w·zᵢ)ᵖ                  p = 1 (hinge) or 2 (squared hinge)
    dual    max Σᵢ αᵢ − ½‖Σᵢ αᵢ yᵢ zᵢ‖² − ½ Σᵢ Dᵢ αᵢ²,  0 ≤ αᵢ ≤ Uᵢ   D = 0, U = C or D = 1 / 2C, U = ∞

The weights that are kept are √s ⊙ w, which apply to x as it is.

A feature of 1 in every row makes all the steps short. So a step moves the intercept b only ρ of its way, and after
each sweep b goes ρ of the way to Σ αᵢ yᵢ. This proximal-point method has the same optimum, in about half the sweeps.
"""

from typing import NamedTuple

import numpy as np

from textlode.classify.linear import add_row, block_zeros, row_products, shuffle
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, pointer, prefetch
from textlode.kernels.sparse import SparseRows

NO_SCALES = np.empty((0, 1), np.float32)
_PULL = 0.1  # ρ
_SETTLED = 0.15  # a row that is this far beyond the margin for every class is left out until the last sweep


class Settings(NamedTuple):
    """The arguments of ``solve`` that all the classes of a model share."""

    squared: bool
    tol: float
    max_sweeps: int
    seed: int


class Solution(NamedTuple):
    weights: np.ndarray
    intercept: np.ndarray
    alpha: np.ndarray
    sweeps: int


def solve(
    rows: SparseRows,
    costs: np.ndarray,
    squared: bool = True,
    tol: float = 1e-3,
    max_sweeps: int = 1000,
    seed: int = 0,
    scales: np.ndarray = NO_SCALES,
    start: np.ndarray | None = None,
) -> Solution:
    """Train one block. It stops when each class's duality gap is below ``tol`` times its objective.

    ``costs`` is yᵢCᵢ for each row and class, in a matrix from ``block_zeros``; zero leaves a row out.
    ``scales`` is s for each feature and class, and ``start`` the ``alpha`` of a like problem.
    """
    weights, intercept = block_zeros(rows.n_columns, costs.shape[1]), np.zeros(costs.shape[1], np.float32)
    alpha = np.zeros_like(costs)
    if start is not None:
        np.clip(start, 0, np.where(costs, np.inf, 0) if squared else np.abs(costs), out=alpha)
    order = np.flatnonzero(costs.any(axis=1))
    settings = bool(squared), float(tol), int(max_sweeps), int(seed)
    sweeps = _descend(*rows.arrays, costs, scales, order, *settings, alpha, weights, intercept)
    return Solution(weights, intercept, alpha, sweeps)


@helper(fastmath={"reassoc", "contract"})
def _squared_lengths(
    columns: np.ndarray, values: np.ndarray, scales: np.ndarray, squares: np.ndarray, out: np.ndarray
) -> None:
    """Σ s x² of one row, for each class."""
    total = np.float32(0)
    for entry in range(len(columns)):
        squares[entry] = values[entry] * values[entry]
        total += squares[entry]
    for k in range(len(out)):
        out[k] = total
    if len(scales):
        row_products(pointer(columns, np.int32), pointer(squares, np.float32), 0, len(columns), scales, out)


@kernel(fastmath={"reassoc", "contract", "arcp", "nsz"})
def _descend(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    costs: np.ndarray,
    scales: np.ndarray,
    order: np.ndarray,
    squared: bool,
    tol: float,
    max_sweeps: int,
    state: int,
    alpha: np.ndarray,
    weights: np.ndarray,
    intercept: np.ndarray,
) -> int:
    indices, data, width = pointer(columns, np.int32), pointer(values, np.float32), weights.shape[1]
    products, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    norms, squares = np.empty(costs.shape, np.float32), np.empty(len(weights), np.float32)
    dual, gap, signed = np.zeros(width), np.zeros(width), np.zeros(width)
    for i in order:
        moved = False
        for k in range(width):
            steps[k] = alpha[i, k] if costs[i, k] > 0 else -alpha[i, k]
            intercept[k] += steps[k]
            signed[k] += steps[k]
            moved |= steps[k] != 0
        if moved:
            add_row(indices, data, indptr[i], indptr[i + 1], steps, scales, weights)

    active = len(order)
    for sweep in range(max_sweeps):
        state, complete, kept = shuffle(order, active, state), active == len(order), 0
        for k in range(width):
            dual[k] = gap[k] = 0
        for place in range(active):
            i, ahead = order[place], order[min(place + 1, active - 1)]
            for line in range(0, min(4 * (indptr[ahead + 1] - indptr[ahead]), 512), 64):
                prefetch(address(columns) + 4 * indptr[ahead] + line)
                prefetch(address(values) + 4 * indptr[ahead] + line)
            prefetch(address(costs) + 4 * width * ahead)
            prefetch(address(alpha) + 4 * width * ahead)
            prefetch(address(norms) + 4 * width * ahead)
            if sweep == 0:  # here, so that the row's scales are still in the cache for its update
                _squared_lengths(columns[indptr[i] : indptr[i + 1]], values[indptr[i] :], scales, squares, norms[i])
            row_products(indices, data, indptr[i], indptr[i + 1], weights, products)
            moved = unsettled = False
            for k in range(width):
                cost, sign, old = abs(costs[i, k]), np.float32(1 if costs[i, k] > 0 else -1), alpha[i, k]
                slack, steps[k] = 1 - sign * (products[k] + intercept[k]), 0
                if cost == 0 or (old == 0 and slack < -_SETTLED):
                    continue
                loss, diagonal = max(slack, 0), 0.5 / cost if squared else 0
                new = max(old + (slack - diagonal * old) / (norms[i, k] + _PULL + diagonal), 0)
                new = new if squared else min(new, cost)
                gap[k] += cost * (loss * loss if squared else loss) - old * slack + 0.5 * diagonal * old * old
                dual[k] += 0.5 * new  # at the optimum of the squared hinge, ½ Σα; for the hinge, a lower bound
                alpha[i, k], steps[k] = new, sign * (new - old)
                intercept[k] += _PULL * steps[k]
                signed[k] += steps[k]
                moved, unsettled = moved | (new != old), True
            if moved:
                add_row(indices, data, indptr[i], indptr[i + 1], steps, scales, weights)
            if unsettled:
                order[place], order[kept] = order[kept], i
                kept += 1
        converged = True
        for k in range(width):
            converged &= gap[k] + 0.5 * (signed[k] - intercept[k]) ** 2 <= tol * dual[k]
        if converged and complete:
            return sweep + 1
        for k in range(width):
            intercept[k] += _PULL * (signed[k] - intercept[k])
        active = len(order) if converged or not kept else kept
    return max_sweeps

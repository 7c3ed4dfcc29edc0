"""How much each feature says about the classes. All three measures look only at whether a feature occurs."""

from collections.abc import Callable

import numpy as np

from textlode.core.errors import InputError
from textlode.core.probabilities import x_log_y
from textlode.core.threads import chunks
from textlode.kernels.sparse import SparseRows, inverse
from textlode.vectors.targets import Targets

MAX_BLANKET_FEATURES = 5000
_CLASSES_PER_STEP = 16

Cell = Callable[[np.ndarray, np.ndarray], np.ndarray]


def information_gain(rows: SparseRows, targets: Targets) -> np.ndarray:
    """The mutual information of each feature with the class, in bits. With several labels, the sum over them."""
    gain = _sum_cells(rows, targets, lambda seen, expected: x_log_y(seen, seen * inverse(expected)))
    return gain / (len(rows) * np.log(2))


def chi_square(rows: SparseRows, targets: Targets) -> np.ndarray:
    """Pearson's χ² of each feature's table against the class. With several labels, the sum over them."""
    return _sum_cells(rows, targets, lambda seen, expected: (seen - expected) ** 2 * inverse(expected))


def _sum_cells(rows: SparseRows, targets: Targets, cell: Cell) -> np.ndarray:
    """Sum a function of the observed and expected counts over each feature's contingency table."""
    present = rows.with_data(rows.data != 0)
    holders, total = present.column_sums()[:, None], np.zeros(rows.n_columns)
    for first, last in chunks(targets.count, _CLASSES_PER_STEP):
        seen, sizes = targets.sums(present, np.arange(first, last)).astype(float), targets.sizes[first:last]
        for both, size in [(seen, sizes), (holders - seen, len(rows) - sizes)][: 1 + targets.multilabel]:
            expected = holders * size / len(rows)
            total += (cell(both, expected) + cell(size - both, size - expected)).sum(axis=1)
    return total


def markov_blanket(rows: SparseRows, targets: Targets, fewest: int, most: int, size: int = 2) -> np.ndarray:
    """Features from best to worst, by the backward elimination of Koller and Sahami (1996).

    It starts from the features of highest information gain: twice ``most``. A feature's blanket is the ``size``
    remaining features that correlate with it most strongly. Each step drops the feature that tells least about the
    class beyond its blanket, until ``fewest`` remain.
    """
    if min(most, rows.n_columns) > MAX_BLANKET_FEATURES:
        raise InputError(f"The Markov blanket keeps at most {MAX_BLANKET_FEATURES:,} features. Ask for fewer.")
    pool = np.argsort(-information_gain(rows, targets), kind="stable")[: 2 * most]
    present = (rows.to_scipy()[:, pool] != 0).astype(np.float32).tocsc()
    holders = np.split(present.indices, present.indptr[1:-1])
    shares = (np.diff(present.indptr) / len(rows)).astype(np.float32)
    scale = inverse(np.sqrt(shares * (1 - shares)))
    strength = np.abs((present.T @ present).toarray() / len(rows) - np.outer(shares, shares)) * np.outer(scale, scale)
    np.fill_diagonal(strength, -1)
    blankets, gains = np.full((len(pool), size), -1), np.zeros(len(pool))
    dropped: list[int] = []
    owners = np.repeat(np.arange(len(rows)), targets.members.lengths)

    def assess(feature: int) -> None:
        nearest = np.argsort(-strength[feature], kind="stable")[:size]
        nearest = nearest[strength[feature, nearest] >= 0]
        blankets[feature] = np.pad(nearest, (0, size - len(nearest)), constant_values=-1)
        states = np.zeros(len(rows), np.int64)
        for bit, member in enumerate([feature, *nearest]):
            states[holders[member]] += 1 << bit
        cells = np.bincount(states[owners] * targets.count + targets.members.indices, None, targets.count * 2 << size)
        table, totals = cells.reshape(-1, 2, targets.count), np.bincount(states, None, 2 << size).reshape(-1, 2, 1)
        gains[feature] = sum(
            _log_likelihood(part, totals) - _log_likelihood(part.sum(axis=1), totals.sum(axis=1))
            for part in [table, totals - table][: 1 + targets.multilabel]
        )

    stale = np.arange(len(pool))
    while len(pool) - len(dropped) > fewest:
        for feature in stale.tolist():
            assess(feature)
        worst = len(pool) - 1 - int(np.argmin(gains[::-1]))
        dropped.append(worst)
        gains[worst], strength[:, worst], blankets[worst] = np.inf, -1, -1
        stale = np.flatnonzero((blankets == worst).any(axis=1))
    return pool[[*np.flatnonzero(gains < np.inf), *reversed(dropped)]]


def _log_likelihood(counts: np.ndarray, totals: np.ndarray) -> float:
    return float(x_log_y(counts, counts * inverse(totals)).sum())

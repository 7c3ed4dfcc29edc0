"""Scales for features, from their Naive Bayes log-count ratios (after Wang and Manning 2012).

A scale is 0.2 + |ln (p / q)|, for the rates p and q of the feature among a class's members and among the rest. Each
side is smoothed in proportion to its size, so a feature that is rarely seen has a ratio near 1.
"""

import numpy as np

from textlode.classify.linear import block_zeros
from textlode.kernels.jit import kernel
from textlode.kernels.simd import LANES, at_least, load, log, store
from textlode.kernels.sparse import SparseRows
from textlode.vectors.targets import Targets

_LEAST_SCALE = 0.2


class CountRatios:
    """The scales for the classes of ``targets``. The rows must hold no negative value."""

    def __init__(self, rows: SparseRows, targets: Targets, smoothing: float) -> None:
        self.rows = SparseRows.of(rows, non_negative=True)
        self.targets = targets
        self.smoothing = np.float32(smoothing)
        self.totals = targets.pooled().sums(rows)
        self.total = self.totals.sum()

    def of_block(self, classes: np.ndarray) -> np.ndarray:
        """A features × classes matrix, as wide as one from ``block_zeros``."""
        sums = self.targets.add_rows(self.rows, classes, block_zeros(self.rows.n_columns, len(classes)))
        inside = np.einsum("fk->k", sums)
        if len(classes) == 1:  # too narrow for lanes
            return self.of_features(np.arange(len(sums)), sums, inside)
        _to_scales(sums, self.totals, *self._odds_and_smoothing(inside))
        return sums

    def of_features(self, features: np.ndarray, sums: np.ndarray | float, inside: np.ndarray) -> np.ndarray:
        """One class's column. Its members have ``sums`` of these features, and ``inside`` of all features together."""
        odds, smoothing = self._odds_and_smoothing(inside)
        ratios = (sums + smoothing) / (np.maximum(self.totals.take(features, axis=0) - sums, 0) * odds + smoothing)
        return np.abs(np.log(ratios)) + np.float32(_LEAST_SCALE)

    def _odds_and_smoothing(self, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        odds = np.clip(inside / np.maximum(self.total - inside, 1e-9), 1e-9, 1e9)
        return odds, np.sqrt(odds) * self.smoothing


@kernel
def _to_scales(sums: np.ndarray, totals: np.ndarray, odds: np.ndarray, smoothing: np.ndarray) -> None:
    width = sums.shape[1]
    for feature in range(len(sums)):
        for k in range(0, width, LANES):
            inside = load(sums, feature * width + k)
            expected = at_least(totals[feature, 0] - inside, 0) * load(odds, k)
            ratio = log((inside + load(smoothing, k)) / (expected + load(smoothing, k)))
            store(sums, feature * width + k, at_least(ratio, 0 - ratio) + _LEAST_SCALE)

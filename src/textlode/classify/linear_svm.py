"""The linear support vector machine."""

import numpy as np

from textlode.classify import crammer_singer
from textlode.classify.base import contrast
from textlode.classify.dual_descent import NO_SCALES, solve
from textlode.classify.linear import LinearClassifier, block_signs, block_zeros
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.progress import notice
from textlode.kernels.jit import kernel
from textlode.kernels.simd import LANES, at_least, load, log, store
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import random_state
from textlode.vectors.targets import Targets

LOSSES = ("squared_hinge", "hinge", "crammer_singer")
_LEAST_RATIO = 0.2


class LinearSVM(LinearClassifier):
    """Minimises ½‖w‖² + ½b² + C Σ loss(y (w·x + b)) for each class against the rest, as LIBLINEAR does.

    Args:
        C: the cost of an error.
        loss: ``squared_hinge``, ``hinge``, or ``crammer_singer``, which trains all classes jointly.
        balance: a class's members cost (non-members / members) to this power times more.
        ratio_smoothing: if set, each class scales each feature by the root of 0.2 plus its absolute Naive Bayes
            log-count ratio (after Wang and Manning 2012), smoothed by this much. It needs features from zero up.
        tol: training stops when the duality gap is below this share of the objective.
        max_iter: the most sweeps over the data.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        loss: str = "squared_hinge",
        balance: float = 0.0,
        ratio_smoothing: float | None = None,
        tol: float = 1e-3,
        max_iter: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.C, self.loss, self.balance, self.ratio_smoothing = C, loss, balance, ratio_smoothing
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        check_choice("loss", self.loss, LOSSES)
        check_number("C", self.C)
        check_number("tol", self.tol)
        check_number("balance", self.balance, zero=True)
        check_number("max_iter", self.max_iter, whole=True)
        seed = random_state(self.random_state).randint(1 << 30)
        if self.loss == "crammer_singer":
            if targets.multilabel or self.balance or self.ratio_smoothing is not None:
                raise InputError("Crammer-Singer needs one label a document, no balance and no ratio_smoothing.")
            weights, bias, self.n_iter_ = crammer_singer.solve(rows, targets, self.C, self.tol, self.max_iter, seed)
            self._set_weights(contrast(weights, False), contrast(bias, False))
        else:
            self.n_iter_ = self._fit_each_class(rows, targets, seed)
        if self.n_iter_ == self.max_iter:
            notice(f"The SVM had not converged after {self.max_iter} sweeps. Scale the rows, or lower C.")

    def _fit_each_class(self, rows: SparseRows, targets: Targets, seed: int) -> int:
        sweeps, totals = [], None
        if self.ratio_smoothing is not None:
            check_number("ratio_smoothing", self.ratio_smoothing)
            totals = targets.pooled().sums(SparseRows.of(rows, non_negative=True))

        def train(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            costs, sizes = block_signs(targets, classes), targets.weighted_sizes[classes]
            sizes, total = np.where(sizes, sizes, 1), targets.total_weight
            extra = np.maximum((total - sizes) / sizes, 1 / max(total, len(rows))) ** self.balance
            own = costs[:, : len(classes)]
            own *= self.C * np.where(own > 0, extra, 1)
            scales = NO_SCALES if totals is None else self._log_count_ratios(rows, targets, classes, totals)
            solution = solve(rows, costs, self.loss == "squared_hinge", self.tol, self.max_iter, seed, scales)
            sweeps.append(solution.sweeps)
            return solution.weights, solution.intercept

        self._fit_blocks(rows.n_columns, targets, train)
        return max(sweeps)

    def _log_count_ratios(
        self, rows: SparseRows, targets: Targets, classes: np.ndarray, totals: np.ndarray
    ) -> np.ndarray:
        """|ln (p / q)|, for the rates p and q of each feature among members and among the rest.

        Each side is smoothed in proportion to its size, so a feature that is rarely seen has a ratio near 1.
        """
        sums = targets.add_rows(rows, classes, block_zeros(rows.n_columns, len(classes)))
        inside = np.einsum("fk->k", sums)
        odds = np.clip(inside / np.maximum(totals.sum() - inside, 1e-9), 1e-9, 1e9)
        smoothing = np.sqrt(odds) * np.float32(self.ratio_smoothing)
        if len(classes) == 1:  # too narrow for lanes
            ratios = (sums + smoothing) / (np.maximum(totals - sums, 0) * odds + smoothing)
            return np.abs(np.log(ratios)) + np.float32(_LEAST_RATIO)
        _to_ratios(sums, totals, odds, smoothing)
        return sums


@kernel
def _to_ratios(sums: np.ndarray, totals: np.ndarray, odds: np.ndarray, smoothing: np.ndarray) -> None:
    width = sums.shape[1]
    for feature in range(len(sums)):
        for k in range(0, width, LANES):
            inside = load(sums, feature * width + k)
            expected = at_least(totals[feature, 0] - inside, 0) * load(odds, k)
            ratio = log((inside + load(smoothing, k)) / (expected + load(smoothing, k)))
            store(sums, feature * width + k, at_least(ratio, 0 - ratio) + _LEAST_RATIO)

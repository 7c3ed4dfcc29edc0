"""The linear support vector machine."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from textlode.classify import crammer_singer
from textlode.classify.base import contrast
from textlode.classify.count_ratios import CountRatios
from textlode.classify.dual_descent import NO_SCALES, Settings, solve
from textlode.classify.linear import BLOCK, LinearClassifier, block_signs
from textlode.classify.weight_table import WeightTable
from textlode.classify.working_sets import InvertedRows, WorkingSetSolver, are_rare
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.progress import notice, progress
from textlode.core.threads import parallel_map
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import clone, random_state
from textlode.vectors.targets import Targets

LOSSES = ("squared_hinge", "hinge", "crammer_singer")
_TRIAL_CLASSES = 8


class LinearSVM(LinearClassifier):
    """Minimises ½‖w‖² + ½b² + C Σ loss(y (w·x + b)) for each class against the rest, as LIBLINEAR does.

    Args:
        C: the cost of an error.
        loss: ``squared_hinge``, ``hinge``, or ``crammer_singer``, which trains all classes jointly.
        balance: a class's members cost (non-members / members) to this power times more.
        ratio_smoothing: if set, each class scales each feature by the root of 0.2 plus its absolute Naive Bayes
            log-count ratio (after Wang and Manning 2012), smoothed by this much. It needs features from zero up.
            With the squared hinge, many rare classes are then each trained on only the rows that come near it.
        tol: training stops when the duality gap is below this share of the objective.
        max_iter: the most sweeps over the data.
    """

    _support: Mapping[int, np.ndarray] = {}  # the support vectors of each rare class, as row numbers
    _first_rows: Mapping[int, np.ndarray] = {}  # where its working set starts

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

    def fit_fold(self, rows: RowPartitions, targets: Targets, train: np.ndarray) -> Self:
        """The other rows get no weight, which spares a copy. Working sets start from this model's support vectors."""
        if self.loss == "crammer_singer":
            return super().fit_fold(rows, targets, train)
        fold = clone(self)
        fold._first_rows = self._support
        return fold.fit(rows, targets.only(train))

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
        settings = Settings(self.loss == "squared_hinge", self.tol, self.max_iter, seed)
        table = WeightTable(rows.n_columns, len(targets.problems))
        ratios, sweeps = None, []
        if self.ratio_smoothing is not None:
            check_number("ratio_smoothing", self.ratio_smoothing)
            ratios = CountRatios(rows, targets, self.ratio_smoothing)
            if settings.squared:
                sweeps = self._fit_rare_classes(rows, targets, ratios, settings, table)

        def train(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scales = NO_SCALES if ratios is None else ratios.of_block(classes)
            solution = solve(rows, self._costs(targets, classes), *settings, scales)
            sweeps.append(solution.sweeps)
            return solution.weights, solution.intercept

        self._fit_blocks(rows.n_columns, targets, train, table)
        return max(sweeps)

    def _fit_rare_classes(
        self, rows: SparseRows, targets: Targets, ratios: CountRatios, settings: Settings, table: WeightTable
    ) -> list[int]:
        """Fill the table's columns for the classes that working sets suit. Returns the sweeps that each took."""
        rare = np.flatnonzero(are_rare(rows, targets.sizes[targets.problems]))
        sweeps: list[int] = []
        support: dict[int, np.ndarray] = {}
        first_rows, self._first_rows, self._support = self._first_rows, {}, support
        if len(rare) < BLOCK:  # too few to pay for inverting the rows
            return sweeps
        solver = WorkingSetSolver(InvertedRows(rows), ratios, settings)

        with progress("Training rare classes", len(rare)) as advance:

            def train(column: int) -> None:
                costs = self._costs(targets, targets.problems[[column]])[:, 0]
                if found := solver.solve(costs, first_rows.get(column)):
                    table.set_column(column, found.features, found.weights, found.intercept)
                    support[column] = found.support
                    sweeps.append(found.sweeps)
                advance(1)

            trial = rare[:: len(rare) // _TRIAL_CLASSES]
            parallel_map(train, trial.tolist())
            if table.filled[trial].mean() > 0.5:  # or else, as with a low C, the margins hold too many rows
                parallel_map(train, np.setdiff1d(rare, trial).tolist())
        return sweeps

    def _costs(self, targets: Targets, classes: np.ndarray) -> np.ndarray:
        """yᵢCᵢ for each row and each of these classes."""
        costs, sizes = block_signs(targets, classes), targets.weighted_sizes[classes]
        sizes, total = np.where(sizes, sizes, 1), targets.total_weight
        extra = np.maximum((total - sizes) / sizes, 1 / max(total, len(targets))) ** self.balance
        own = costs[:, : len(classes)]
        own *= self.C * np.where(own > 0, extra, 1)
        return costs

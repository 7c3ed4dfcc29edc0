"""A classifier on the best features only, with their number given or chosen by cross-validation."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.base import MatrixClassifier
from textlode.classify.learners import fit_copy
from textlode.classify.linear_svm import LinearSVM
from textlode.core.errors import check_choice, check_number
from textlode.core.saveable import require_array
from textlode.evaluate.splitting import assign_folds, duplicate_groups
from textlode.kernels.sparse import SparseRows
from textlode.vectors.selection import MAX_BLANKET_FEATURES, chi_square, information_gain, markov_blanket
from textlode.vectors.targets import Targets

MEASURES = ("information-gain", "chi-square", "markov-blanket")
_FOLDS = 3


class FeatureSelection(MatrixClassifier):
    """Trains ``estimator``, by default a ``LinearSVM``, on the columns ``selected_``, which are listed best first.

    ``n_features`` is how many to keep, a list of numbers to try, or None to try 10, 30, 100, 300... and all.
    ``curve_`` then maps each number to its cross-validated micro-F1, which is the accuracy for one label a row.
    Features are ranked anew in each fold. To select for each label apart, put this inside ``OneAgainstAll``.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        measure: str = "information-gain",
        n_features: int | Sequence[int] | None = None,
        random_state: int = 0,
    ) -> None:
        self.estimator, self.measure, self.n_features, self.random_state = estimator, measure, n_features, random_state

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        check_choice("feature selection", self.measure, MEASURES)
        sizes = self._sizes(rows.n_columns)
        self.curve_ = self._cross_validate(rows, targets, sizes) if len(sizes) > 1 else {}
        best = max(sizes, key=lambda size: self.curve_.get(size, 0))
        self.selected_ = self._rank(rows, targets, [best])[:best]
        self.estimator_ = self._train(rows, targets, self.selected_)

    def scores(self, rows: SparseRows) -> np.ndarray:
        return scores_of(self.estimator_, columns_of(rows, self.selected_), len(self.classes_), self.multilabel_)

    def _sizes(self, width: int) -> list[int]:
        sizes: Any = [self.n_features] if isinstance(self.n_features, Integral) else self.n_features
        if sizes is None:
            sizes = [step * 10**power for power in range(1, 9) for step in (1, 3)]
            sizes = [size for size in sizes if self.measure != "markov-blanket" or 2 * size < MAX_BLANKET_FEATURES]
        for size in sizes:
            check_number("n_features", size, whole=True)
        return sorted({min(int(size), width) for size in sizes})

    def _rank(self, rows: SparseRows, targets: Targets, sizes: list[int]) -> np.ndarray:
        if self.measure == "markov-blanket":
            return markov_blanket(rows, targets, sizes[0], sizes[-1])
        measure = information_gain if self.measure == "information-gain" else chi_square
        return np.argsort(-measure(rows, targets), kind="stable")

    def _train(self, rows: SparseRows, targets: Targets, columns: np.ndarray) -> Any:
        return fit_copy(LinearSVM() if self.estimator is None else self.estimator, columns_of(rows, columns), targets)

    def _cross_validate(self, rows: SparseRows, targets: Targets, sizes: list[int]) -> dict[int, float]:
        folds = assign_folds(targets.members, _FOLDS, self.random_state, duplicate_groups(rows))
        right, chosen = np.zeros(len(sizes)), np.zeros(len(sizes))
        for fold in range(folds.max() + 1 if folds.any() else 0):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            known, held_out, truth = (rows.take(train), targets.take(train)), rows.take(test), targets.take(test)
            ranking = self._rank(*known, sizes)
            for place, size in enumerate(sizes):
                fitted = self._train(*known, ranking[:size])
                scores = scores_of(fitted, columns_of(held_out, ranking[:size]), targets.count, targets.multilabel)
                if targets.multilabel:
                    guesses = scores > 0
                else:
                    best = scores[:, 0] > 0 if targets.binary else scores.argmax(axis=1)
                    guesses = best[:, None] == np.arange(targets.count)
                right[place] += (guesses & truth.indicators()).sum()
                chosen[place] += guesses.sum()
        return dict(zip(sizes, (2 * right / np.maximum(chosen + targets.sizes.sum(), 1)).tolist(), strict=True))

    def _verify(self) -> None:
        require_array(self.selected_, np.integer, None, within=range(self.n_features_in_))


def columns_of(rows: SparseRows, columns: np.ndarray) -> SparseRows:
    """The matrix of these columns only, in this order."""
    new = np.full(rows.n_columns, -1, np.int32)
    new[columns] = np.arange(len(columns))
    indices = new.take(rows.indices)
    return SparseRows(rows.indptr, indices, rows.data, len(columns)).keep(indices >= 0)

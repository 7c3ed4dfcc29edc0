"""What the classifiers that also learn from unlabelled rows share."""

from typing import Any, Self

import numpy as np

from textlode.classify.base import MatrixClassifier
from textlode.documents.row_partitions import RowPartitions, stacked
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import Matrix
from textlode.vectors.targets import Targets


class SemiSupervised(MatrixClassifier):
    """A subclass supplies ``_learn`` and ``scores``."""

    def fit(self, X: Matrix, y: Any, unlabeled: Matrix | None = None) -> Self:
        """``unlabeled`` is more rows with the same columns."""
        self._unlabeled = unlabeled
        try:
            return super().fit(X, y)
        finally:
            del self._unlabeled

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        given = self._unlabeled
        if not isinstance(given, RowPartitions):
            given = RowPartitions.of(rows.slice(0, 0) if given is None else SparseRows.of(given, rows.n_columns))
        self._learn_partitioned(rows, targets, given.take(np.flatnonzero(given.filled)).keep())

    def _learn_partitioned(self, rows: SparseRows, targets: Targets, rest: RowPartitions) -> None:
        self._learn(rows, targets, rest.whole())

    def _learn(self, rows: SparseRows, targets: Targets, rest: SparseRows) -> None:
        """``rest`` holds the unlabelled rows that are not empty. There may be none."""
        raise NotImplementedError


def memberships(targets: Targets) -> np.ndarray:
    """Each row as shares of classes that exclude each other. With several labels, one more class stands for none."""
    members = targets.indicators().astype(np.float32)
    if targets.multilabel:
        members = np.column_stack([members, ~members.any(axis=1)]).astype(np.float32)
    return members / members.sum(axis=1, keepdims=True)


def for_each_class(scores: np.ndarray, multilabel: bool = False) -> np.ndarray:
    """Scores with a column for each class of ``memberships``: the reverse of ``contrast``."""
    if multilabel:
        return np.column_stack([scores, np.zeros(len(scores), np.float32)])
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def with_guesses(targets: Targets, guesses: np.ndarray) -> Targets:
    """The known labels, then one class of ``memberships`` for each of some more rows."""
    guessed = Targets.of(guesses, targets.count + 1).members
    return Targets(stacked(targets.members, guessed.keep(guessed.indices < targets.count)), targets.multilabel)

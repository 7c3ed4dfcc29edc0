"""LSI of all the rows, labelled or not, as more features (after Zelikovitz and Hirsh 2001)."""

from typing import Any

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.learners import fit_copy
from textlode.classify.linear_svm import LinearSVM
from textlode.classify.semi_supervised import SemiSupervised
from textlode.classify.stacking import beside
from textlode.core.errors import check_number
from textlode.core.saveable import require_array
from textlode.documents.row_partitions import stacked
from textlode.kernels.sparse import SparseRows
from textlode.topics.svd import truncated_svd
from textlode.vectors.targets import Targets


class LatentFeatures(SemiSupervised):
    """Trains ``estimator``, by default a linear SVM, on each row with its unit vector in LSI space beside it."""

    def __init__(self, estimator: Any = None, *, n_components: int = 100, random_state: int | None = 0) -> None:
        self.estimator, self.n_components, self.random_state = estimator, n_components, random_state

    def _learn(self, rows: SparseRows, targets: Targets, rest: SparseRows) -> None:
        check_number("n_components", self.n_components, whole=True)
        _, self.term_vectors_ = truncated_svd(stacked(rows, rest), self.n_components, 2, self.random_state)
        estimator = LinearSVM(0.5, balance=0.5, tol=0.01) if self.estimator is None else self.estimator
        self.estimator_ = fit_copy(estimator, self._widened(rows), targets)

    def scores(self, rows: SparseRows) -> np.ndarray:
        return scores_of(self.estimator_, self._widened(rows), len(self.classes_), self.multilabel_)

    def _widened(self, rows: SparseRows) -> SparseRows:
        return beside(rows, SparseRows.of(rows.dot(self.term_vectors_)).unit_rows())

    def _verify(self) -> None:
        require_array(self.term_vectors_, np.floating, self.n_features_in_, None)

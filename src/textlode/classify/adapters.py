"""Trains and scores a single model through one interface, be it ours or a user's own estimator."""

from typing import Any

import numpy as np

from textlode.classify.base import MatrixClassifier, contrast
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import Matrix, clone
from textlode.vectors.targets import Targets

_TINY = 1e-9


def fit_single(estimator: Any, rows: Matrix, targets: Targets) -> Any:
    """A fitted copy. A foreign estimator gets a scipy matrix and class numbers, so it needs one label a row."""
    if isinstance(estimator, MatrixClassifier):
        return clone(estimator).fit(rows, targets)
    weights = {} if targets.weights is None else {"sample_weight": targets.weights}
    return clone(estimator).fit(RowPartitions.of(rows).whole().to_scipy(), targets.members.indices, **weights)


def scores_of(fitted: Any, rows: SparseRows, classes: int, multilabel: bool) -> np.ndarray:
    """Scores in the form of ``MatrixClassifier.scores``, from what ``fit_copy`` gave."""
    if isinstance(fitted, MatrixClassifier):
        return fitted.scores(SparseRows.of(rows, fitted.n_features_in_))
    if not len(rows):
        return contrast(np.zeros((0, classes)), multilabel)
    matrix = rows.to_scipy()
    if hasattr(fitted, "decision_function"):
        known = fitted.decision_function(matrix)
        known = np.column_stack([-known, known]) / 2 if known.ndim == 1 else known
    elif hasattr(fitted, "predict_proba"):
        known = np.log(np.maximum(fitted.predict_proba(matrix), _TINY))
    else:
        known = (fitted.predict(matrix)[:, None] == fitted.classes_).astype(float)
    scores = np.repeat(known.min(axis=1, keepdims=True) - 1, classes, axis=1)  # for classes that it never saw
    scores[:, fitted.classes_] = known
    return contrast(scores, multilabel)

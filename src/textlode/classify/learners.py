"""One way to train any estimator, ours or a user's own."""

import inspect
from typing import Any

import numpy as np

from textlode.classify.adapters import fit_single
from textlode.classify.base import MatrixClassifier
from textlode.classify.output_codes import OneAgainstAll
from textlode.documents.row_partitions import RowPartitions
from textlode.vectors.estimator import Matrix
from textlode.vectors.targets import Targets


def fit_copy(estimator: Any, rows: Matrix, targets: Targets) -> Any:
    """A fitted copy. With several labels a row, a foreign estimator is copied for each class."""
    if targets.multilabel and not isinstance(estimator, MatrixClassifier):
        return OneAgainstAll(estimator).fit(rows, targets)
    return fit_single(estimator, rows, targets)


def fit_fold(estimator: Any, rows: RowPartitions, targets: Targets, train: np.ndarray) -> Any:
    """``MatrixClassifier.fit_fold``, for any estimator."""
    if isinstance(estimator, MatrixClassifier):
        return estimator.fit_fold(rows, targets, train)
    return fit_copy(estimator, rows.take(train), targets.take(train))


def takes_weights(estimator: Any, targets: Targets) -> bool:
    """Whether ``fit_copy`` heeds the weights of such targets."""
    direct = isinstance(estimator, MatrixClassifier) or not targets.multilabel
    return direct and "sample_weight" in inspect.signature(estimator.fit).parameters

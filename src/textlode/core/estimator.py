"""The base of estimators. Importing it imports scikit-learn, so nothing on the path of a search may."""

import math
from numbers import Integral, Real
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from textlode.core.errors import InputError
from textlode.core.model_file import Saveable
from textlode.core.sparse import SparseRows

Matrix = Any  # scipy sparse, numpy or ``SparseRows``


class UnfittedError(InputError, NotFittedError):
    """A model that is used before ``fit``."""


class Estimator(Saveable, BaseEstimator):
    """A scikit-learn estimator that can be saved. What ``fit`` learns ends in an underscore."""

    def _check_fitted(self, attribute: str) -> None:
        if attribute not in vars(self):
            raise UnfittedError(f"This {type(self).__name__} has not been trained. Call fit first.")


class MatrixEstimator(Estimator):
    """An estimator that learns from a documents × features matrix alone."""

    needs_counts = False  # whether negative values are refused

    def _training_rows(self, X: Matrix) -> SparseRows:
        rows = SparseRows.of(self._validated(X, reset=True), non_negative=self.needs_counts)
        if not rows.data.any():
            raise InputError(f"There is nothing to learn from: the {len(rows)} × {rows.n_columns} matrix is empty.")
        self.n_features_in_ = rows.n_columns
        return rows

    def _rows(self, X: Matrix) -> SparseRows:
        self._check_fitted("n_features_in_")
        return SparseRows.of(self._validated(X, reset=False), self.n_features_in_, self.needs_counts)

    def _validated(self, X: Matrix, reset: bool) -> Matrix:
        if isinstance(X, SparseRows):
            return X
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_min_samples=int(reset))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, self.needs_counts
        return tags


def check_number(name: str, value: Any, zero: bool = False, whole: bool = False, most: float = math.inf) -> None:
    """Refuse a setting that is not a finite number above zero, or from zero up, or that is above ``most``."""
    number = isinstance(value, Integral if whole else Real) and math.isfinite(value)
    if not (number and (value >= 0 if zero else value > 0) and value <= most):
        kind, limit = "a whole number" if whole else "a number", f" and at most {most:,}" if most < math.inf else ""
        raise InputError(f"{name} must be {kind} {'from zero up' if zero else 'above zero'}{limit}, not {value!r}.")

"""What the classifiers of matrices share: checking input, and turning scores into answers."""

from typing import Any, Self

import numpy as np

from textlode.core.errors import InputError
from textlode.core.saveable import require, require_array
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import Estimator, Matrix, clone
from textlode.vectors.targets import Targets, read_weights


class MatrixClassifier(Estimator):
    """A subclass supplies ``_fit`` and ``scores``."""

    _kind = "classifier"
    by_partition = False  # whether ``_fit`` takes ``RowPartitions`` too

    def fit(self, X: Matrix, y: Any) -> Self:
        return self._fit_weighted(X, y, None)

    def _fit_weighted(self, X: Matrix, y: Any, sample_weight: Any) -> Self:
        self._check_seed()
        X = X.whole() if isinstance(X, RowPartitions) and not self.by_partition else X
        rows: Matrix = X if isinstance(X, SparseRows | RowPartitions) else self._rows(X, reset=True)
        if isinstance(y, Targets):
            classes, targets = np.arange(y.count), y
        else:
            classes, targets = self._targets(y)
        if len(rows) != len(targets):
            raise InputError(f"There are {len(rows)} rows but {len(targets)} labels. Give one label for each row.")
        if sample_weight is not None:
            weights = read_weights(sample_weight, len(rows))
            kept, present, targets = targets.with_weights(weights)
            rows, classes = rows if len(kept) == len(rows) else rows.take(kept), classes[present]
        self._describe(rows.n_columns, classes, targets.multilabel)
        self._fit(rows, targets)
        return self

    def fit_fold(self, rows: RowPartitions, targets: Targets, train: np.ndarray) -> Self:
        """A copy that is fitted to the rows with these numbers. If this one is fitted, it must be to all the rows."""
        return clone(self).fit(rows.take(train).keep(), targets.take(train))

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        raise NotImplementedError

    def scores(self, rows: SparseRows) -> np.ndarray:
        """A column for each class, or only for the second of two. With several labels, above zero means yes."""
        raise NotImplementedError

    def decision_function(self, X: Matrix) -> np.ndarray:
        return self._decisions(X)

    def _decisions(self, X: Matrix) -> np.ndarray:
        self._check_fitted("classes_")
        scores = self.scores(self._rows(X)).astype(np.float64)
        return scores[:, 0] if scores.shape[1] == 1 and not self.multilabel_ else scores

    def predict(self, X: Matrix) -> np.ndarray:
        scores = self._decisions(X)
        if self.multilabel_:
            return (scores > 0).astype(int)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def score(self, X: Matrix, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose labels are predicted exactly."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def _describe(self, features: int, classes: np.ndarray, multilabel: bool) -> None:
        self.n_features_in_, self.classes_, self.multilabel_ = features, classes, multilabel

    def _rows(self, X: Matrix, reset: bool = False) -> SparseRows:
        if not isinstance(X, SparseRows):
            from sklearn.utils.validation import validate_data

            X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=(np.float32, np.float64))
        return SparseRows.of(X, None if reset else self.n_features_in_)

    def _targets(self, y: Any) -> tuple[np.ndarray, Targets]:
        from scipy.sparse import issparse
        from sklearn.utils.multiclass import check_classification_targets
        from sklearn.utils.validation import check_array, column_or_1d

        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = check_array(y, accept_sparse="csr", ensure_2d=False, dtype=None, input_name="y")
        if y.ndim == 2 and (y.shape[1] > 1 or issparse(y)):
            targets = Targets.of_matrix(y)
            if (targets.members.data != 1).any():
                raise InputError("Unknown label type: a matrix of labels holds only 0 and 1, a column for each class.")
            return np.arange(targets.count), targets
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        classes, numbers = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"The labels hold one class, {classes[0]}. Add examples of another to tell it from.")
        return classes, Targets.of(numbers, len(classes))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags

    def _try_out(self) -> None:
        require_array(self.classes_, np.generic, None)
        scores = self.scores(SparseRows.of(np.ones((1, self.n_features_in_))))
        require(scores.shape == contrast(np.zeros((1, len(self.classes_))), self.multilabel_).shape)


def contrast(scores: np.ndarray, multilabel: bool) -> np.ndarray:
    """Columns for every class in the form of ``scores``: two classes that exclude each other become one difference."""
    return scores[..., 1:] - scores[..., :1] if scores.shape[-1] == 2 and not multilabel else scores

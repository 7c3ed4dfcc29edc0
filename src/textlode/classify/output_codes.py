"""Many classes from a classifier of two, through a code matrix (Allwein, Schapire and Singer 2000).

Each column of the code is one two-class problem: it gives each class +1, −1, or 0 to leave it out.
"""

from itertools import combinations
from typing import Any

import numpy as np

from textlode.classify.adapters import fit_single, scores_of
from textlode.classify.base import MatrixClassifier, contrast
from textlode.classify.linear import LinearClassifier
from textlode.classify.linear_svm import LinearSVM
from textlode.classify.weight_table import MAX_DENSE_WEIGHTS, MAX_SPARSE_WEIGHTS
from textlode.core.errors import InputError, check_number
from textlode.core.threads import chunks, parallel_map
from textlode.kernels.simd import LANES
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import random_state
from textlode.vectors.targets import Targets

MOST_PAIRED, _MOST_BITS = 200, 10_000  # there is a model for each pair of classes, or for each bit
_OUTPUTS_AT_ONCE = 1 << 22


class _Coded(MatrixClassifier):
    estimator: Any

    def _code(self, classes: int) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        if targets.multilabel:
            raise InputError(f"{type(self).__name__} needs one label a document. Use one-against-all for several.")
        self.code_ = np.array([[-1], [1]]) if targets.binary else self._code(targets.count)
        self.estimators_ = self._fit_columns(rows, targets.members.indices)

    def _fit_columns(self, rows: SparseRows, classes: np.ndarray) -> list[Any]:
        return parallel_map(lambda code: self._fit_signs(rows, code[classes]), self.code_.T)

    def _fit_signs(self, rows: SparseRows, signs: np.ndarray) -> Any:
        """A fitted copy of the estimator, or the constant score of a problem that has only one side."""
        used = np.flatnonzero(signs)
        if len(np.unique(signs[used])) < 2:
            return float(np.sign(signs.sum()))
        estimator = LinearSVM() if self.estimator is None else self.estimator
        return fit_single(estimator, rows if signs.all() else rows.take(used), Targets.of(signs[used] > 0, 2))

    def _outputs(self, rows: SparseRows) -> np.ndarray:
        return np.column_stack(
            [
                np.full(len(rows), each) if isinstance(each, float) else scores_of(each, rows, 2, False)
                for each in self.estimators_
            ]
        ).astype(float)

    def scores(self, rows: SparseRows) -> np.ndarray:
        """The mean hinge loss of the outputs against each class's code, negated."""
        from scipy.sparse import csr_matrix

        positive, negative = csr_matrix(self.code_ > 0), csr_matrix(self.code_ < 0)
        losses = np.zeros((len(rows), len(self.code_)))
        for start, stop in chunks(len(rows), 1 + _OUTPUTS_AT_ONCE // self.code_.shape[1]):
            outputs = self._outputs(rows.take(np.arange(start, stop))).T
            losses[start:stop] = (positive @ np.maximum(1 - outputs, 0) + negative @ np.maximum(1 + outputs, 0)).T
        return contrast(-losses / np.maximum(np.count_nonzero(self.code_, axis=1), 1), False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = isinstance(self, OneAgainstAll)
        return tags


class OneAgainstAll(_Coded):
    """A copy of ``estimator``, by default a ``LinearSVM``, for each class. It also takes several labels a row."""

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        columns = targets.indicators(targets.problems).T
        self.estimators_ = parallel_map(lambda members: self._fit_signs(rows, np.where(members, 1, -1)), columns)

    def scores(self, rows: SparseRows) -> np.ndarray:
        return self._outputs(rows)


class AllPairs(_Coded):
    """A copy of ``estimator`` for each pair of classes.

    Where linear SVMs would take too much memory, ``estimators_`` holds one sparse model with a column for each pair.
    """

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def _code(self, classes: int) -> np.ndarray:
        if classes > MOST_PAIRED:
            raise InputError(f"All pairs takes up to {MOST_PAIRED} classes, not {classes:,}. Use the default method.")
        one = np.eye(classes, dtype=np.int8)
        return np.column_stack([one[second] - one[first] for first, second in combinations(range(classes), 2)])

    def _fit_columns(self, rows: SparseRows, classes: np.ndarray) -> list[Any]:
        pairs = self.code_.shape[1]
        if not isinstance(self.estimator, LinearSVM | None) or pairs * rows.n_columns * LANES <= MAX_DENSE_WEIGHTS:
            return super()._fit_columns(rows, classes)
        from scipy.sparse import csc_matrix

        most = MAX_SPARSE_WEIGHTS // pairs
        fitted = parallel_map(lambda code: self._fit_sparse(rows, code[classes], most), self.code_.T)
        features, weights, intercepts = zip(*fitted, strict=True)
        columns = np.concatenate(weights), np.concatenate(features), np.cumsum([0, *map(len, features)])
        joint = LinearSVM()
        joint._describe(rows.n_columns, np.arange(pairs), multilabel=True)
        joint.weights_ = csc_matrix(columns, (rows.n_columns, pairs)).tocsr()
        joint.intercept_ = np.array(intercepts, np.float32)
        return [joint]

    def _fit_sparse(self, rows: SparseRows, signs: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, float]:
        """Train one pair on the features that its rows have. Returns its heaviest features, their weights, its bias."""
        used = np.flatnonzero(signs)
        own = rows.take(used)
        features, places = np.unique(own.indices, return_inverse=True)
        narrow = SparseRows(own.indptr, places.astype(np.int32), own.data, max(len(features), 1))
        fitted: LinearClassifier | float = self._fit_signs(narrow, signs[used])
        if isinstance(fitted, float):
            return features[:0], np.zeros(0, np.float32), fitted
        weights = fitted.coef_[0, : len(features)]
        kept = np.argpartition(-np.abs(weights), most)[:most] if len(weights) > most else np.flatnonzero(weights)
        return features[kept], weights[kept], float(fitted.intercept_[0])


class OutputCodes(_Coded):
    """Error-correcting output codes (Dietterich and Bakiri 1995): ``bits`` random splits of the classes in two.

    The default is 10 log₂ of the number of classes. Of a hundred random codes, it takes the one whose two closest
    classes are farthest apart.
    """

    def __init__(self, estimator: Any = None, *, bits: int | None = None, random_state: int | None = 0) -> None:
        self.estimator, self.bits, self.random_state = estimator, bits, random_state

    def _code(self, classes: int) -> np.ndarray:
        bits = int(np.ceil(10 * np.log2(classes))) if self.bits is None else self.bits
        check_number("bits", bits, whole=True, most=_MOST_BITS)
        random = random_state(self.random_state)
        codes = (np.where(random.rand(classes, bits).argsort(axis=0) % 2, 1.0, -1.0) for _ in range(100))
        return min(codes, key=lambda code: (code @ code.T)[np.triu_indices(classes, 1)].max()).astype(np.int8)

"""SVMs with polynomial and RBF kernels: our sparse kernel matrix, handed to LIBSVM through scikit-learn."""

import numpy as np
import sklearn
from sklearn.svm import SVC

from textlode.classify.base import MatrixClassifier
from textlode.classify.products import Products, squared_lengths
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.saveable import require
from textlode.core.threads import parallel_map
from textlode.kernels.sparse import SparseRows
from textlode.vectors.targets import Targets

MAX_ROWS = 25_000  # the kernel matrix then takes 5 GB


class KernelSVM(MatrixClassifier):
    """A hinge-loss SVM for each class against the rest.

    ``kernel`` is ``rbf``, exp(−gamma ‖x − z‖²), or ``polynomial``, (x·z + 1) to the power ``degree``.
    """

    def __init__(self, kernel: str = "rbf", *, C: float = 10.0, gamma: float = 0.8, degree: int = 2) -> None:
        self.kernel, self.C, self.gamma, self.degree = kernel, C, gamma, degree

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        check_choice("kernel", self.kernel, ("rbf", "polynomial"))
        check_number("C", self.C)
        check_number("gamma", self.gamma)
        check_number("degree", self.degree, whole=True)
        if len(rows) > MAX_ROWS:
            raise InputError(f"A kernel SVM trains on at most {MAX_ROWS:,} documents. Use the linear SVM for more.")
        stored, gram = Products(rows), np.empty((len(rows), len(rows)))

        def fill(chunk: slice, products: np.ndarray) -> None:
            gram[chunk] = self._kernel(products, stored.squares[chunk], stored.squares)

        def train(number: int) -> tuple[np.ndarray, float]:
            members, dual = targets.indicators(np.array([number]))[:, 0], np.zeros(len(rows), np.float32)
            if members.all() or not members.any():
                return dual, 1 if members[0] else -1
            with sklearn.config_context(assume_finite=True):
                machine = SVC(C=self.C, kernel="precomputed").fit(gram, members)
            dual[machine.support_] = machine.dual_coef_[0]
            return dual, machine.intercept_[0]

        stored.each_chunk(rows, fill)
        duals, intercepts = zip(*parallel_map(train, targets.problems), strict=True)
        dual = np.column_stack(duals)
        support = np.flatnonzero(dual.any(axis=1))
        self.support_vectors_ = Products(rows.take(support))
        self.dual_coef_, self.intercept_ = dual[support].T.copy(), np.array(intercepts, float)

    def scores(self, rows: SparseRows) -> np.ndarray:
        scores, squares = np.empty((len(rows), len(self.intercept_))), squared_lengths(rows)
        dual = self.dual_coef_.T.astype(float)

        def score(chunk: slice, products: np.ndarray) -> None:
            scores[chunk] = self._kernel(products, squares[chunk], self.support_vectors_.squares) @ dual

        self.support_vectors_.each_chunk(rows, score)
        return scores + self.intercept_

    def _kernel(self, products: np.ndarray, squares: np.ndarray, stored_squares: np.ndarray) -> np.ndarray:
        if self.kernel == "polynomial":
            return (products.astype(float) + 1) ** self.degree
        return np.exp(np.float32(self.gamma) * np.minimum(2 * products - squares[:, None] - stored_squares, 0))

    def _verify(self) -> None:
        require(self.support_vectors_.matrix.shape[1] == self.n_features_in_)

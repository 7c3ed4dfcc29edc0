"""Latent semantic indexing (Deerwester, Dumais, Furnas, Landauer and Harshman 1990)."""

from typing import Any, Self

import numpy as np

from textlode.core.errors import check_number
from textlode.topics.base import LatentSpace
from textlode.topics.svd import truncated_svd
from textlode.vectors.estimator import Matrix

MOST_COMPONENTS = 5000


class LSI(LatentSpace):
    """The best approximation of rank ``n_components`` to a documents × terms matrix, X ≈ U Σ Vᵀ.

    ``transform`` folds documents or queries in as xV, which for the rows of X is UΣ.

    Args:
        n_components: the rank. It is lowered to the number of documents or terms if there are fewer.
        n_iter: rounds of subspace iteration. More make the last singular values more exact.

    Attributes:
        singular_values_: the diagonal of Σ, largest first.
        term_vectors_: V, terms × components. ``components_`` is its transpose.
    """

    def __init__(
        self, n_components: int = 100, *, n_iter: int = 5, random_state: int | None = 0, threads: int | None = None
    ) -> None:
        self.n_components, self.n_iter, self.random_state, self.threads = n_components, n_iter, random_state, threads

    def fit(self, X: Matrix, y: Any = None) -> Self:
        check_number("n_components", self.n_components, whole=True, most=MOST_COMPONENTS)
        check_number("n_iter", self.n_iter, whole=True)
        settings = self.n_components, self.n_iter, self.random_state, self.threads
        self.singular_values_, self.term_vectors_ = truncated_svd(self._training_rows(X), *settings)
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        return self._as_output(self._rows(X).dot(self.term_vectors_, self.threads), X)

    def inverse_transform(self, X: np.ndarray) -> np.ndarray:
        """Points of the latent space as weights of terms. For the documents of ``fit``, that is U Σ Vᵀ."""
        return np.asarray(X) @ self.components_

"""What the latent spaces share."""

from typing import Any, Self

import numpy as np

from textlode.core.saveable import require, require_array
from textlode.kernels.simd import TAGS, padded_zeros
from textlode.kernels.sparse import column_totals, inverse, scale_columns
from textlode.topics.mixtures import fold_in
from textlode.vectors.estimator import Matrix, MatrixEstimator
from textlode.vectors.transformer import Transformer

MOST_TOPICS = TAGS


class LatentSpace(MatrixEstimator, Transformer):
    """A model that gives each term a vector."""

    term_vectors_: np.ndarray  # float32, terms × components

    @property
    def components_(self) -> np.ndarray:
        self._check_fitted("term_vectors_")
        return self.term_vectors_.T

    def transform(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Matrix, y: Any = None) -> Self:
        raise NotImplementedError

    def fit_transform(self, X: Matrix, y: Any = None) -> np.ndarray:
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each component, such as ``lda0``."""
        from sklearn.base import ClassNamePrefixFeaturesOutMixin

        self._check_fitted("term_vectors_")
        return ClassNamePrefixFeaturesOutMixin.get_feature_names_out(self, input_features)

    @property
    def _n_features_out(self) -> int:
        return self.term_vectors_.shape[1]

    def _verify(self) -> None:
        require_array(self.term_vectors_, np.float32, self.n_features_in_, None)
        require(self.term_vectors_.size)


class MixedMembership(LatentSpace):
    """A model in which each document is a mixture of topics."""

    needs_counts = True
    n_components: int
    threads: int | None
    prior_: float | np.ndarray = 0.0
    beta_ = 1.0

    def transform(self, X: Matrix) -> np.ndarray:
        """p(topic | document), found by EM with the topics held fixed. Each row sums to one."""
        return self._as_output(fold_in(self._rows(X), self.term_vectors_, self.prior_, self.beta_, self.threads), X)

    def _set_topics(self, term_counts: np.ndarray, smoothing: float) -> None:
        """Turn a padded terms × topics matrix of counts into p(term | topic)."""
        factors = inverse(column_totals(term_counts, threads=self.threads) + smoothing * len(term_counts))
        factors[self.n_components :] = 0
        self._padded = padded_zeros(*term_counts.shape)
        scale_columns(term_counts, smoothing, factors, self._padded, self.threads)
        self.term_vectors_ = self._padded[:, : self.n_components]

"""A mixture of multinomials, fitted by EM: naive Bayes without labels."""

import numpy as np

from textlode.cluster.base import MatrixClusterer
from textlode.core.errors import check_number
from textlode.core.probabilities import softmax
from textlode.core.progress import progress
from textlode.documents.row_partitions import RowPartitions, total
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows, column_totals, inverse, scale_columns
from textlode.topics.start import MOST_DOCUMENTS, spectral_groups
from textlode.vectors.estimator import Matrix


class MultinomialMixture(MatrixClusterer):
    """p(d) = Σₖ π[k] Πᵥ p(w | k)^n(d, w), for a matrix of counts. It starts from groups found in LSI space.

    Args:
        smoothing: the count added to each term in each cluster.
        tol: stop once the log-likelihood gains less than this for each word.
        canopies: learn from canopies in place of single rows, which is faster for many rows.

    Attributes:
        centres_: ln p(term | cluster), terms × clusters, with padding columns at the end.
        weights_: π.
    """

    needs_counts = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        smoothing: float = 0.1,
        max_iter: int = 100,
        tol: float = 1e-4,
        canopies: bool = False,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.smoothing, self.max_iter, self.tol = n_clusters, smoothing, max_iter, tol
        self.canopies, self.random_state, self.threads = canopies, random_state, threads

    def predict_proba(self, X: Matrix) -> np.ndarray:
        """p(cluster | document)."""
        return softmax(self._affinities(self._rows(X)))

    def start(self, rows: SparseRows, count: int) -> None:
        """Choose the first clusters from some or all of the documents."""
        groups = spectral_groups(rows, count, self.random_state, self.threads)
        self.n_features_in_, self.n_clusters_ = rows.n_columns, count
        self.update(rows.group_sums(groups, count), np.bincount(groups, minlength=count))

    def accumulate(self, rows: SparseRows) -> tuple[np.ndarray, np.ndarray, float]:
        """Expected terms × clusters counts, expected documents in each cluster, and the log-likelihood.

        Those of several shards add up.
        """
        scores = self._affinities(rows)
        top = scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(scores - top, -50))
        totals = odds.sum(axis=1, keepdims=True)
        posteriors = padded(odds / totals)
        sizes = column_totals(posteriors, threads=self.threads)[: self.n_clusters_]
        return rows.transposed.dot(posteriors, self.threads), sizes, float((top + np.log(totals)).sum(dtype=float))

    def update(self, term_counts: np.ndarray, sizes: np.ndarray) -> None:
        """Set the clusters from the sums of what ``accumulate`` gave."""
        totals = column_totals(term_counts, threads=self.threads) + self.smoothing * len(term_counts)
        self.centres_ = np.empty_like(term_counts)
        scale_columns(term_counts, self.smoothing, inverse(totals), self.centres_, self.threads)
        np.log(self.centres_, out=self.centres_)
        self.weights_ = (sizes + 1) / (sizes + 1).sum()

    def _weigh(self, rows: SparseRows) -> SparseRows:
        return rows

    def _fit(self, rows: RowPartitions, count: int) -> None:
        check_number("smoothing", self.smoothing)
        check_number("max_iter", self.max_iter, whole=True)
        check_number("tol", self.tol, zero=True)
        self.start(rows.sample(MOST_DOCUMENTS, self.random_state), count)
        words = rows.sum(total)
        self.log_likelihood_, self.n_iter_, gain = -np.inf, 0, np.inf
        with progress("Clustering") as advance:
            while self.n_iter_ < self.max_iter and gain > self.tol * words:
                term_counts, sizes, likelihood = rows.sum(self.accumulate)
                self.update(term_counts, sizes)
                gain, self.log_likelihood_ = abs(likelihood - self.log_likelihood_), likelihood
                self.n_iter_ += 1
                advance(1)

    def _affinities(self, rows: SparseRows) -> np.ndarray:
        return super()._affinities(rows)[:, : self.n_clusters_] + np.log(self.weights_).astype(np.float32)

    def _keep(self, clusters: np.ndarray) -> None:
        super()._keep(clusters)
        self.weights_ = self.weights_[clusters] / self.weights_[clusters].sum()

"""What the clusterers of matrices share: awkward input, canopies, and numbering the clusters."""

from typing import Any, Self

import numpy as np

from textlode.cluster.canopies import find_canopies
from textlode.core.errors import InputError, check_number
from textlode.core.progress import notice
from textlode.core.saveable import require, require_array
from textlode.core.threads import chunks
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import Matrix, MatrixEstimator

MOST_CLUSTERS = 5000
MOST_CELLS = 1 << 28  # terms × clusters: 1 GB
CANOPIES = 5000
_CANOPY_COSINE = 0.4
_CANOPY_TERMS = 8
_LEAST_ROW = 24
_CELLS_PER_BATCH = 1 << 24


class MatrixClusterer(MatrixEstimator):
    """A subclass supplies ``_weigh``, ``_fit`` and ``_affinities``, and keeps its clusters in ``centres_``.

    Clusters are numbered from the largest down. A row of zeros is in none, and gets -1.
    """

    _kind = "clusterer"
    n_clusters: int
    canopies: bool
    random_state: int | None
    threads: int | None
    centres_: np.ndarray  # padded, features × clusters
    n_clusters_: int

    def fit(self, X: Matrix, y: Any = None) -> Self:
        rows = self._training_partitions(X).map(self._weigh).keep()
        count, filled = self._possible_count(rows), rows.filled
        training = rows.take(np.flatnonzero(filled)).keep()
        if self.canopies and len(training) > (most := max(CANOPIES, 4 * count)):
            training = RowPartitions.of(summarize(training.whole(), most, self.random_state)[0])
        self._fit(training, min(count, len(training)))
        self._number(rows.joined(self._nearest))
        if self.n_clusters_ < count:
            notice(
                f"The documents fell into {self.n_clusters_} clusters; the other {count - self.n_clusters_} were empty."
            )
        return self

    def fit_predict(self, X: Matrix, y: Any = None, **options: Any) -> np.ndarray:
        return self.fit(X, **options).labels_

    def predict(self, X: Matrix) -> np.ndarray:
        """The cluster that each row fits best."""
        return self._nearest(self._weigh(self._rows(X)))

    def _weigh(self, rows: SparseRows) -> SparseRows:
        """The rows in the form in which adding them up makes a cluster."""
        raise NotImplementedError

    def _fit(self, rows: RowPartitions, count: int) -> None:
        raise NotImplementedError

    def _affinities(self, rows: SparseRows) -> np.ndarray:
        """Rows × clusters, higher for a better fit. Columns past ``n_clusters_`` are ignored."""
        return rows.dot(self.centres_, self.threads)

    def _keep(self, clusters: np.ndarray) -> None:
        """Keep these clusters only, in this order."""
        self.centres_, self.n_clusters_ = padded(self.centres_[:, clusters]), len(clusters)

    def _nearest(self, rows: SparseRows) -> np.ndarray:
        labels = np.empty(len(rows), np.int64)
        for start, stop in chunks(len(rows), _CELLS_PER_BATCH // self.centres_.shape[1]):
            labels[start:stop] = self._affinities(rows.slice(start, stop))[:, : self.n_clusters_].argmax(axis=1)
        return np.where(rows.filled, labels, -1)

    def _number(self, labels: np.ndarray) -> None:
        self.labels_, clusters = by_size(labels)
        self._keep(clusters)

    def _possible_count(self, rows: RowPartitions) -> int:
        check_number("n_clusters", self.n_clusters, whole=True)
        count = min(self.n_clusters, len(rows))
        if count > MOST_CLUSTERS or count * rows.n_columns > MOST_CELLS:
            most = min(MOST_CLUSTERS, MOST_CELLS // rows.n_columns)
            raise InputError(f"With {rows.n_columns:,} terms, the most clusters that fit in memory is {most:,}.")
        count = min(count, len(np.unique(rows.joined(self._distinct, count))))
        if count < self.n_clusters:
            notice(f"Only {count} of the documents differ, so there cannot be {self.n_clusters} clusters.")
        return count

    def _distinct(self, rows: SparseRows, most: int) -> np.ndarray:
        """A number for each of up to ``most`` rows that differ, told by two random projections."""
        points = rows.dot(np.random.default_rng(0).random((rows.n_columns, 2), np.float32), self.threads)
        return np.unique(np.ascontiguousarray(points[rows.filled]).view(np.int64))[:most]

    def _verify(self) -> None:
        require_array(self.centres_, np.floating, self.n_features_in_, None)
        require(0 < self.n_clusters_ <= self.centres_.shape[1])


def by_size(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels renumbered from the largest cluster down, and the old number of each new cluster. -1 stays."""
    old, first, sizes = np.unique(labels[labels >= 0], return_index=True, return_counts=True)
    old = old[np.lexsort((first, -sizes))]
    new = np.full(labels.max(initial=0) + 2, -1)
    new[old] = np.arange(len(old))
    return new[labels], old


def effort(entries: int, rows: int) -> int:
    """The work of a pass over some rows, for each cluster. A short row costs more than its entries do."""
    return max(entries, _LEAST_ROW * rows)


def restarts(asked: int | None, work: float, budget: float, least: int = 1) -> int:
    """The number of starts: as asked, else as many up to ten as the budget allows, evenly for two cores."""
    if asked is not None:
        check_number("n_init", asked, whole=True)
    return asked or max(least, min(10, 2 * int(budget / work / 2)))


def summarize(rows: SparseRows, most: int, seed: int | None) -> tuple[SparseRows, np.ndarray]:
    """At most so many canopies, each as the sum of its rows, and each row's canopy (-1 for none).

    The cheap measure is the cosine over each row's few strongest features, among those common enough to group it.
    """
    frequencies = np.bincount(rows.indices, minlength=rows.n_columns)
    worth = np.log1p(len(rows) / np.maximum(frequencies, 1)) * np.minimum(frequencies * most / len(rows) / 4, 1)
    sketch = rows.with_data(rows.data * worth.astype(np.float32)[rows.indices]).strongest(_CANOPY_TERMS)
    order = np.random.default_rng(seed).permutation(len(rows))
    canopies = find_canopies(sketch, _CANOPY_COSINE, order=order, most=most)
    members = canopies.members.with_data(np.ones_like(canopies.members.data)).to_scipy()
    return SparseRows.of(members @ rows.to_scipy()), canopies.nearest()[0]

"""Spherical k-means (Dhillon and Modha 2001)."""

from dataclasses import dataclass

import numpy as np

from textlode.cluster.base import MatrixClusterer, effort, restarts
from textlode.core.errors import check_number
from textlode.core.progress import Advance, progress
from textlode.documents.partitions import ByRow, Partitions
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.simd import LANES, padded_zeros
from textlode.kernels.sparse import SparseRows, column_totals, inverse, move_rows, scale_columns

_SEEDING_SAMPLE = 1000
_WORK_FOR_RESTARTS = 4e7


@dataclass
class KMeansShard:
    """Some rows of unit length, each one's cluster and cosine to it, and each cluster's sum (padded)."""

    rows: SparseRows
    labels: np.ndarray
    cosines: np.ndarray
    sums: np.ndarray


class SphericalKMeans(MatrixClusterer):
    """Maximises the sum of each row's cosine to its cluster's centre. Centres start by greedy k-means++.

    Args:
        n_init: starts, of which the best is kept. Default: ten for a small matrix, down to one for a large one.
        tol: stop once no more than this share of the rows change cluster.
        canopies: learn the centres from canopies in place of single rows, which is faster for many rows.

    Attributes:
        cluster_centers_: clusters × features, of unit length.
        objective_: the sum of the cosines.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int | None = None,
        max_iter: int = 100,
        tol: float = 1e-3,
        canopies: bool = False,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.n_init, self.max_iter, self.tol = n_clusters, n_init, max_iter, tol
        self.canopies, self.random_state, self.threads = canopies, random_state, threads

    @property
    def cluster_centers_(self) -> np.ndarray:
        return self.centres_[:, : self.n_clusters_].T

    def start(self, rows: SparseRows | RowPartitions, count: int, random: np.random.Generator) -> None:
        """Choose first centres among a sample of the rows: each the best of several, drawn far from those before."""
        drawn = random.permutation(len(rows))[: max(_SEEDING_SAMPLE, 4 * count)]
        sample = RowPartitions.of(rows).gathered(drawn).unit_rows()
        seeds, nearest = np.full(len(sample), -1), np.zeros(len(sample))
        for cluster in range(count):
            odds = np.where(seeds < 0, np.maximum(1 - nearest, 1e-9), 0)
            drawn = np.unique(random.choice(len(sample), LANES, p=odds / odds.sum()))
            candidates = sample.take(drawn).group_sums(np.arange(len(drawn)), len(drawn))
            cosines = np.maximum(sample.dot(candidates, self.threads)[:, : len(drawn)], nearest[:, None])
            best = cosines.sum(axis=0).argmax()
            seeds[drawn[best]], nearest = cluster, cosines[:, best]
        self.n_features_in_, self.n_clusters_, self.centres_ = rows.n_columns, count, sample.group_sums(seeds, count)

    def shard(self, rows: SparseRows) -> KMeansShard:
        return KMeansShard(rows, np.full(len(rows), -1), np.zeros(len(rows)), padded_zeros(*self.centres_.shape))

    def accumulate(self, shard: KMeansShard) -> tuple[np.ndarray, int, np.ndarray]:
        """Reassign the shard's rows. Returns its clusters' sums, how many rows moved, and its clusters' sizes.

        Those of shards add up.
        """
        labels, shard.cosines = shard.rows.best_columns(self.centres_, self.n_clusters_, self.threads)
        return *_relabel(shard, labels), np.bincount(labels, minlength=self.n_clusters_)

    def update(self, sums: np.ndarray) -> None:
        """Set the centres from the sum of what ``accumulate`` gave."""
        lengths = np.sqrt(column_totals(sums, squared=True, threads=self.threads))
        scale_columns(sums, 0, inverse(lengths), self.centres_, self.threads)
        self.objective_ = float(lengths.sum())

    def _weigh(self, rows: SparseRows) -> SparseRows:
        return rows.unit_rows()

    def _fit(self, rows: RowPartitions, count: int) -> None:
        check_number("max_iter", self.max_iter, whole=True)
        check_number("tol", self.tol, zero=True, most=1)
        random = np.random.default_rng(self.random_state)
        starts = restarts(self.n_init, effort(sum(rows.entries), len(rows)) * max(count, LANES), _WORK_FOR_RESTARTS)
        with progress("Clustering") as advance:
            runs = (self._run(rows, count, random, advance) for _ in range(starts))
            self.objective_, self.centres_, self.n_iter_ = max(runs, key=lambda run: run[0])

    def _run(
        self, rows: RowPartitions, count: int, random: np.random.Generator, advance: Advance
    ) -> tuple[float, np.ndarray, int]:
        self.start(rows, count, random)
        shards, steps, moved = rows.map(self.shard).keep(), 0, np.inf
        while steps < self.max_iter and moved > self.tol * len(rows):
            sums, moved, sizes = shards.sum(self.accumulate)
            if not sizes.all():
                sums, refilled = _fill_empty(shards, np.flatnonzero(sizes == 0))
                moved += refilled
            self.update(sums)
            steps += 1
            advance(1)
        return self.objective_, self.centres_, steps


def _relabel(shard: KMeansShard, labels: np.ndarray) -> tuple[np.ndarray, int]:
    move_rows(*shard.rows.arrays, shard.labels, labels, shard.sums)
    moved, shard.labels = np.count_nonzero(shard.labels != labels), labels
    return shard.sums, int(moved)


def _fill_empty(shards: Partitions, empty: np.ndarray) -> tuple[np.ndarray, int]:
    """Give each empty cluster one of the rows that fit their own worst."""
    labels = shards.joined(getattr, "labels").copy()
    labels[np.argsort(shards.joined(getattr, "cosines"), kind="stable")[: len(empty)]] = empty
    return shards.sum(_relabel, ByRow(labels))

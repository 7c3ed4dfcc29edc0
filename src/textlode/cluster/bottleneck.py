"""The sequential information bottleneck (Slonim, Friedman and Tishby 2002), and the number of clusters."""

import numpy as np

from textlode.cluster.base import MatrixClusterer, effort, restarts
from textlode.cluster.hierarchy import merge_groups
from textlode.cluster.information import information_lost, join_costs, sweep
from textlode.core.errors import check_number
from textlode.core.progress import progress
from textlode.core.threads import chunks, parallel_map
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows, column_totals, inverse

_WORK_FOR_RESTARTS = 3e8
_ROWS_FOR_RESTARTS = 70_000  # in all the starts together. The more rows there are, the less the starts differ.
_SPARE = 24, 50  # the least and most groups that a start has beyond those wanted
_ROUGH = 8, 0.03  # most sweeps, and the share of rows that may still move, for groups that will be merged
_ROWS_PER_CALL = 1 << 15
_SAMPLE = 20_000
_FINEST = 64


class InformationBottleneck(MatrixClusterer):
    """Finds the clusters that keep the most information about the words, for a matrix of counts.

    Each start sorts the documents into 24 to 50 more groups than are wanted, merges the closest, and sorts again.
    A count n becomes ln(1 + n), and a document weighs as the square root of its total.

    Args:
        imbalance: from 0, which favours clusters of equal size, to 0.5. The objective is
            I(cluster; word) − imbalance · H(cluster).
        n_init: starts, of which the best is kept. Default: ten for a small matrix, down to two for a large one.
        max_iter: the most sweeps over the documents after merging.
        tol: stop once a sweep moves no more than this share of the documents.
        canopies: learn from canopies in place of single rows, which is faster for many rows.
    """

    needs_counts = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        imbalance: float = 0.1,
        n_init: int | None = None,
        max_iter: int = 15,
        tol: float = 0.01,
        canopies: bool = False,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.imbalance, self.n_init = n_clusters, imbalance, n_init
        self.max_iter, self.tol, self.canopies = max_iter, tol, canopies
        self.random_state, self.threads = random_state, threads

    def _weigh(self, rows: SparseRows) -> SparseRows:
        return masses(rows)

    def _fit(self, partitions: RowPartitions, count: int) -> None:
        rows = partitions.whole()
        check_number("imbalance", self.imbalance, zero=True, most=0.5)
        check_number("max_iter", self.max_iter, whole=True)
        check_number("tol", self.tol, zero=True)
        finer, imbalance = min(count + int(np.clip(count, *_SPARE)), len(rows)), float(self.imbalance)
        starts = restarts(self.n_init, effort(len(rows.data), len(rows)) * finer, _WORK_FOR_RESTARTS, least=2)
        if not self.n_init:
            starts = min(starts, max(2, 2 * (_ROWS_FOR_RESTARTS // len(rows) // 2)))

        def run(seed: int) -> tuple[float, np.ndarray]:
            random = np.random.default_rng(seed)
            labels = random.permutation(len(rows)) % finer
            labels = merge_groups(_sort(rows, labels, random, 0.0, *_ROUGH), finer, imbalance).cut(count)[labels]
            lost = information_lost(_sort(rows, labels, random, imbalance, self.max_iter, self.tol), imbalance)
            advance(1)
            return lost, labels

        with progress("Clustering", starts) as advance:
            runs = parallel_map(
                run, np.random.default_rng(self.random_state).integers(1 << 62, size=starts), self.threads
            )
        self.n_clusters_, self.centres_ = count, rows.group_sums(min(runs, key=lambda run: run[0])[1], count)

    def _affinities(self, rows: SparseRows) -> np.ndarray:
        return -join_costs(rows, self.centres_, column_totals(self.centres_, threads=self.threads), 0.0, self.threads)


def masses(counts: SparseRows) -> SparseRows:
    """Counts as the bottleneck weighs them."""
    damped = counts.with_data(np.log1p(counts.data))
    return damped.scale_rows(inverse(np.sqrt(damped.row_sums())))


def natural_count(counts: SparseRows | RowPartitions, seed: int | None = 0) -> int:
    """How many groups a matrix of counts falls into.

    A sample is sorted into many small groups, which are merged. If the last merges each lose three times as much
    information as any before them (twice, if they hold 40% of it), they separate the true groups. Otherwise the count
    is at the knee of the curve: the last point where one more group adds more information than the average does.
    """
    random = np.random.default_rng(seed)
    rows = masses(RowPartitions.of(counts).gathered(random.permutation(np.flatnonzero(counts.filled))[:_SAMPLE]))
    finest = min(len(rows), int(np.clip(2 * np.sqrt(len(rows)), 8, _FINEST)))
    if finest < 3:
        return 1
    sums = _sort(rows, random.permutation(len(rows)) % finest, random, 0.0, *_ROUGH)
    kept = np.diff(merge_groups(sums, finest).linkage[:, 2], prepend=0)[::-1]  # by the second group, the third...
    if kept.max() < 1e-4:
        return 1
    knee = int(np.cumsum(kept - kept.mean())[:-1].argmax()) + 1
    gaps = (np.minimum.accumulate(kept)[:-1] / (np.maximum.accumulate(kept[::-1])[::-1][1:] + 1e-4))[:knee]
    clear = gaps >= np.where(kept.cumsum()[:knee] > 0.4 * kept.sum(), 2, 3)
    return int((gaps * clear).argmax()) + 2 if clear.any() else knee + 1


def _sort(
    rows: SparseRows, labels: np.ndarray, random: np.random.Generator, imbalance: float, sweeps: int, tol: float
) -> np.ndarray:
    """Improve ``labels`` in place, and return the groups' sums."""
    sizes = np.bincount(labels)
    sums = rows.group_sums(labels, len(sizes))
    state = labels, sums, column_totals(sums, threads=1), sizes, imbalance
    for _ in range(sweeps):
        order = random.permutation(len(rows))
        moved = sum(sweep(*rows.arrays, order[a:b], *state) for a, b in chunks(len(rows), _ROWS_PER_CALL))
        if moved <= tol * len(rows):
            break
    return sums

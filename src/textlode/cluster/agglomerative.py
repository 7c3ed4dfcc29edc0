"""Agglomerative clustering: distances are worked out here, and scipy links them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from textlode.cluster.base import CANOPIES, MatrixClusterer, summarize
from textlode.cluster.canopies import find_canopies
from textlode.cluster.hierarchy import Hierarchy
from textlode.cluster.structure import structure_distance
from textlode.core.errors import InputError, check_choice
from textlode.core.progress import notice, progress
from textlode.core.threads import chunks, parallel_map
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.simd import WIDE
from textlode.kernels.sparse import SparseRows, column_totals, inverse
from textlode.vectors.estimator import Matrix

LINKS = ("average", "complete", "single", "ward")
MOST_LEAVES = 10_000  # their distances take 400 MB, and scipy copies them
MOST_CALLS = 10_000_000  # of the user's own distance
_LOOSE, _TIGHT = 0.2, 0.6

Distance = Callable[[Any, Any], float]


class Agglomerative(MatrixClusterer):
    """Joins the two closest clusters until one is left, then cuts the tree. The default distance is 1 − cosine.

    Args:
        link: the distance between clusters is the ``average``, the greatest (``complete``) or the least (``single``)
            between their rows; ``ward`` takes the growth in variance, and gives clusters of more even size.
        distance: your own function of two of the ``items`` given to ``fit``, or ``"html"`` for
            ``structure_distance``.
        canopies: link canopies in place of single rows, as always happens above 10,000 rows. With your own
            distance, measure only the pairs that share a canopy, and take all others to be far apart.

    Attributes:
        hierarchy_: the tree.
        leaves_: each row's leaf in the tree, or -1. ``predict`` and rows with no leaf go by the nearest centre.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        link: str = "average",
        distance: Distance | str | None = None,
        canopies: bool = False,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_clusters, self.link, self.distance = n_clusters, link, distance
        self.canopies, self.random_state, self.threads = canopies, random_state, threads

    def fit(self, X: Matrix, y: Any = None, items: Sequence[Any] | None = None) -> Self:
        """``items``, one for each row, are what ``distance`` is called with."""
        check_choice("link", self.link, LINKS)
        rows = self._weigh(self._training_rows(X))
        count = self._possible_count(RowPartitions.of(rows))
        if self.distance:
            if items is None or len(items) != len(rows):
                raise InputError("With your own distance, give fit one item for each row: fit(X, items=...).")
            if not callable(self.distance):
                check_choice("distance", self.distance, ["html"])
            measure = self.distance if callable(self.distance) else structure_distance
            self.leaves_, distances = np.arange(len(rows)), self._own_distances(measure, rows, items)
        else:
            leaves, self.leaves_ = self._leaves(rows)
            distances = _cosine_distances(leaves, self.threads)
            if self.link == "ward":
                np.sqrt(distances, out=distances)
        from scipy.cluster.hierarchy import linkage

        self.hierarchy_ = Hierarchy(linkage(distances, self.link) if len(distances) else np.zeros((0, 4)))
        self.n_clusters_ = min(count, 1 + int(np.count_nonzero(self.hierarchy_.linkage[:, 2])))
        labels = np.append(self.hierarchy_.cut(self.n_clusters_), -1)[self.leaves_]
        self.centres_ = rows.group_sums(labels, self.n_clusters_)
        self.centres_ *= inverse(np.sqrt(column_totals(self.centres_, squared=True))).astype(np.float32)
        self._number(np.where(labels < 0, self._nearest(rows), labels))
        return self

    def _weigh(self, rows: SparseRows) -> SparseRows:
        return rows.unit_rows()

    def _distinct(self, rows: SparseRows, most: int) -> np.ndarray:
        return np.arange(most) if self.distance else super()._distinct(rows, most)

    def _leaves(self, rows: SparseRows) -> tuple[SparseRows, np.ndarray]:
        filled = rows.filled
        if filled.sum() <= (CANOPIES if self.canopies else MOST_LEAVES):
            return rows.take(np.flatnonzero(filled)), np.where(filled, filled.cumsum() - 1, -1)
        if not self.canopies:
            notice(f"{len(rows):,} documents are too many to compare in pairs, so canopies of them are linked.")
        sums, canopy_of = summarize(rows, CANOPIES, self.random_state)
        return sums.unit_rows(), canopy_of

    def _own_distances(self, distance: Distance, rows: SparseRows, items: Sequence[Any]) -> np.ndarray:
        size = len(rows)
        if size > MOST_LEAVES:
            raise InputError(f"Your own distance can link up to {MOST_LEAVES:,} documents, not {size:,}. Use a sample.")
        shared = find_canopies(rows, _LOOSE, _TIGHT).pairs() if self.canopies else None
        if (calls := len(shared[0]) if shared else size * (size - 1) // 2) > MOST_CALLS:
            advice = "Use a sample" if shared else "Use canopies, or a sample"
            raise InputError(f"That would measure {calls:,} pairs, and the limit is {MOST_CALLS:,}. {advice}.")
        first, second = (side.astype(np.int64) for side in shared or np.triu_indices(size, 1))
        measured = np.empty(calls)
        with progress("Measuring distances", calls) as advance:
            for start, stop in chunks(calls, 10_000):
                pairs = zip(first[start:stop].tolist(), second[start:stop].tolist(), strict=True)
                measured[start:stop] = [distance(items[a], items[b]) for a, b in pairs]
                advance(stop - start)
        if not (np.isfinite(measured) & (measured >= 0)).all():
            raise InputError("The distance function must return finite numbers from zero up.")
        distances = np.full(size * (size - 1) // 2, 2 * measured.max(initial=0) or 1)
        distances[_place(first, size) + second - first - 1] = measured
        return distances


def _place(row: Any, size: int) -> Any:
    """Where a row's distances to the later rows begin in scipy's condensed form."""
    return row * (2 * size - row - 1) // 2


def _cosine_distances(rows: SparseRows, threads: int | None) -> np.ndarray:
    size = len(rows)
    distances = np.empty(size * (size - 1) // 2)

    def fill(span: tuple[int, int]) -> None:
        start, stop = span
        panel = rows.slice(start, stop).group_sums(np.arange(stop - start), stop - start)
        apart = 1 - rows.slice(start, size).dot(panel, 1).T
        apart[apart < 1e-5] = 0  # rounding must not part identical rows
        for row in range(start, stop):
            distances[_place(row, size) : _place(row + 1, size)] = apart[row - start, row - start + 1 :]

    parallel_map(fill, chunks(size, WIDE), threads)
    return distances

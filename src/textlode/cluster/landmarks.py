"""Points of a dense space as counts, for the clusterers that need counts.

Signed coordinates make poor words. So each point is described by the landmarks that it is near (Chen and Cai 2011).
"""

import numpy as np

from textlode.core.threads import chunks
from textlode.documents.row_partitions import stacked
from textlode.kernels.sparse import SparseRows, inverse
from textlode.topics.start import turned

_LANDMARKS, _LANDMARKS_A_CLUSTER, MOST_NEAREST = 300, 4, 30
_SAMPLE, _TURNS = 20_000, 3
_WORDS = 10  # the counts of a point add up to this
_CELLS_PER_STEP = 1 << 22


def find_landmarks(points: np.ndarray, clusters: int, seed: int | None) -> tuple[np.ndarray, int]:
    """Dimensions × landmarks, each of unit length: some of the points, after a few turns of k-means.

    With them comes how many should describe a point: about as many as a cluster or two will hold.
    """
    count = max(_LANDMARKS, _LANDMARKS_A_CLUSTER * clusters)
    sample = points[np.random.default_rng(seed).permutation(np.flatnonzero(points.any(axis=1)))[: max(_SAMPLE, count)]]
    landmarks = turned(sample[:count].T, SparseRows.of(sample), _TURNS)
    return landmarks, int(np.clip(2 * landmarks.shape[1] // max(clusters, 6), 2, MOST_NEAREST))


def landmark_counts(points: np.ndarray, landmarks: np.ndarray, nearest: int) -> SparseRows:
    """For each point of unit length, the squares of its cosines to the nearest landmarks, scaled to one sum."""
    parts = []
    for start, stop in chunks(len(points), 1 + _CELLS_PER_STEP // landmarks.shape[1]) or [(0, 0)]:
        parts.append(SparseRows.of(np.square(np.maximum(points[start:stop] @ landmarks, 0))).strongest(nearest))
    counts = stacked(*parts)
    return counts.scale_rows(_WORDS * inverse(counts.row_sums()))

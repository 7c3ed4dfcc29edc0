"""Where PLSA and LDA start. Groups found in LSI space lead to better topics, in fewer sweeps, than chance does."""

import numpy as np
from scipy.linalg import qr

from textlode.core.sparse import SparseRows, inverse
from textlode.topics.svd import truncated_svd

_SAMPLE = 20_000
_TURNS = 10


def damped_weights(counts: SparseRows, frequencies: np.ndarray, documents: int) -> SparseRows:
    """ln(1 + count) · ln(1 + N / df), in rows of unit length."""
    idf = np.log1p(documents * inverse(frequencies)).astype(np.float32)
    return counts.with_data(np.log1p(counts.data) * idf[counts.indices]).unit_rows()


def spectral_groups(counts: SparseRows, count: int, seed: int | None, threads: int | None) -> np.ndarray:
    """A group below ``count`` for each document: the nearest of some axes in LSI space.

    The axes start at documents picked by pivoted QR (Damle, Minden and Ying 2019), which never puts two in one
    well-separated group, and then turn towards the documents nearest to them.
    """
    weights = damped_weights(counts, np.bincount(counts.indices, minlength=counts.n_columns), len(counts))
    points = weights.dot(truncated_svd(weights, count, 2, seed, threads)[1], threads)
    sample = points[np.random.default_rng(seed).permutation(len(points))[:_SAMPLE]]
    directions = SparseRows.of(sample).unit_rows()
    sample *= inverse(np.linalg.norm(sample, axis=1, keepdims=True))
    axes = sample[qr(sample.T, mode="r", pivoting=True)[1][: points.shape[1]]].T
    for _ in range(_TURNS):
        axes = directions.group_sums(directions.dot(axes, threads).argmax(axis=1), axes.shape[1])[:, : axes.shape[1]]
        axes *= inverse(np.linalg.norm(axes, axis=0))
    return (points @ axes).argmax(axis=1)

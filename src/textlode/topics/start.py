"""Where EM and Gibbs sampling start. A cheap SVD leads to better results, in fewer steps, than chance does."""

import numpy as np

from textlode.kernels.simd import padded_zeros
from textlode.kernels.sparse import SparseRows, inverse
from textlode.topics.svd import truncated_svd

MOST_DOCUMENTS = 50_000  # to start EM from; of more, a sample serves as well
_SAMPLE = 20_000
_TURNS = 10


def damped_weights(counts: SparseRows, frequencies: np.ndarray, documents: int) -> SparseRows:
    """ln(1 + count) · ln(1 + N / df), in rows of unit length."""
    idf = np.log1p(documents * inverse(frequencies)).astype(np.float32)
    return counts.with_data(np.log1p(counts.data) * idf[counts.indices]).unit_rows()


def spectral_topics(counts: SparseRows, count: int, seed: int | None, threads: int | None) -> np.ndarray:
    """Padded terms × topics weights: the heavier side of each singular vector (Boutsidis and Gallopoulos 2008).

    The SVD is of the counts' square roots, whose noise is about even, with frequent terms scaled down. Every term
    also gets some of its overall frequency, since EM cannot raise a zero.
    """
    frequencies = counts.column_sums().astype(np.float32)
    evened = counts.with_data(np.sqrt(counts.data * inverse(np.sqrt(frequencies))[counts.indices]))
    vectors = truncated_svd(evened, count, 3, seed, threads)[1]
    sides = np.maximum(vectors * np.sign((vectors * np.abs(vectors)).sum(axis=0)), 0) * np.sqrt(frequencies)[:, None]
    weights = padded_zeros(counts.n_columns, count)
    weights[:, :count] = np.random.default_rng(seed).uniform(0.15, 0.25, (len(weights), count))
    weights *= (frequencies / frequencies.sum())[:, None]
    weights[:, : sides.shape[1]] += sides * inverse(sides.sum(axis=0))
    return weights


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
    return (points @ turned(sample[_pivots(sample)].T, directions, _TURNS, threads)).argmax(axis=1)


def turned(axes: np.ndarray, directions: SparseRows, turns: int, threads: int | None = None) -> np.ndarray:
    """Unit columns after some steps of k-means over unit rows."""
    for _ in range(turns):
        axes = directions.group_sums(directions.dot(axes, threads).argmax(axis=1), axes.shape[1])[:, : axes.shape[1]]
        axes *= inverse(np.linalg.norm(axes, axis=0))
    return axes


def _pivots(points: np.ndarray) -> list[int]:
    """Row after row, the one that is farthest from the span of those before it."""
    basis = np.zeros((min(points.shape), points.shape[1]), np.float32)
    distances, pivots = np.square(points).sum(axis=1), []
    for direction in basis:
        pivots.append(pivot := int(distances.argmax()))
        rest = points[pivot] - basis @ points[pivot] @ basis
        direction[:] = rest * inverse(np.linalg.norm(rest, axis=0, keepdims=True))
        distances -= np.square(points @ direction)
        distances[pivot] = -np.inf
    return pivots

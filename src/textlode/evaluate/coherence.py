"""Topic coherence: whether a topic's top words occur in the same documents (Bouma 2009; Lau et al. 2014)."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows


def npmi(topics: Iterable[Sequence[int] | np.ndarray], counts: Any) -> np.ndarray:
    """For each list of columns in ``topics``, the mean over its pairs of ln(p(a, b) / p(a) p(b)) / −ln p(a, b).

    Probabilities are shares of the rows of ``counts``, a documents × terms matrix. A pair that never occurs
    together scores −1, as does a pair with a term that the documents lack, which may be given as -1.
    """
    listed, rows = (
        list(map(np.asarray, topics)),
        RowPartitions.of(counts if isinstance(counts, RowPartitions) else SparseRows.of(counts)),
    )
    together = rows.sum(_together, listed)
    return np.array([_mean_npmi(own / max(len(rows), 1)) if len(own) > 1 else 0.0 for own in together])


def _together(counts: SparseRows, topics: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """For each topic, how many documents have each pair of its terms."""
    found = []
    for topic in topics:
        holders = counts.transposed.take(np.maximum(topic, 0).astype(np.int64))
        documents, places = np.unique(holders.indices, return_inverse=True)
        present = np.zeros((len(topic), len(documents)), np.float32)
        present[np.repeat(np.arange(len(topic)), holders.lengths), places] = holders.data != 0
        present[topic < 0] = 0
        found.append((present @ present.T).astype(float))
    return tuple(found)


def _mean_npmi(shares: np.ndarray) -> float:
    first, second = np.triu_indices(len(shares), 1)
    both, apart = shares[first, second], shares[first, first] * shares[second, second]
    pairs, some = np.where(both == 1, 1.0, -1.0), (both > 0) & (both < 1)
    pairs[some] = np.log(apart[some]) / np.log(both[some]) - 1
    return float(pairs.mean())

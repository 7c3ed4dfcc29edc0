"""Topic coherence: whether a topic's top words occur in the same documents (Bouma 2009; Lau et al. 2014)."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from textlode.core.sparse import SparseRows


def npmi(topics: Iterable[Sequence[int] | np.ndarray], counts: Any) -> np.ndarray:
    """For each list of columns, the mean over its pairs of ln(p(a, b) / p(a) p(b)) / −ln p(a, b).

    Probabilities are shares of the rows of ``counts``, a documents × terms matrix. A pair that never occurs
    together scores −1, as does a pair with a term that the documents lack, which may be given as -1.
    """
    by_term, scores = SparseRows.of(counts).transposed, []
    for topic in map(np.asarray, topics):
        if len(topic) < 2:
            scores.append(0.0)
            continue
        holders = by_term.take(np.maximum(topic, 0))
        present = holders.with_data(holders.data != 0).scale_rows(topic >= 0).to_scipy()
        shares = (present @ present.T).toarray().astype(float) / max(by_term.n_columns, 1)
        first, second = np.triu_indices(len(topic), 1)
        both, apart = shares[first, second], shares[first, first] * shares[second, second]
        pairs, some = np.where(both == 1, 1.0, -1.0), (both > 0) & (both < 1)
        pairs[some] = np.log(apart[some]) / np.log(both[some]) - 1
        scores.append(pairs.mean())
    return np.array(scores)

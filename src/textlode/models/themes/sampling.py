"""Which documents of a large collection its themes are learnt from. Every interface follows these two rules."""

import numpy as np

from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows

_DOCUMENTS, _ENTRIES = 1000, 200_000  # for each theme
_FEWEST_DOCUMENTS = 50  # for each theme, however long they are
_FEWEST_THEMES = 20  # Fewer get as large a sample, so a count that the model has chosen can be asked for again.


def sample_rows(documents: int, themes: int | None = None, seed: int | None = 0) -> np.ndarray:
    """The ascending positions, among so many ``documents``, of those that so many ``themes`` are learnt from.

    Those are all of them, up to 20,000 or 1,000 for each theme. The same ``seed`` gives the same positions.
    """
    most = _DOCUMENTS * max(themes or 0, _FEWEST_THEMES)
    if documents <= most:
        return np.arange(documents)
    return np.sort(np.random.default_rng(seed).choice(documents, most, replace=False))


def within_budget(counts: RowPartitions, themes: int, seed: int | None) -> SparseRows:
    """All of the rows or, where documents are long, as many as hold enough words."""
    for_each = max(_ENTRIES * len(counts) // sum(counts.entries), _FEWEST_DOCUMENTS)
    return counts.sample(for_each * max(themes, _FEWEST_THEMES), seed)

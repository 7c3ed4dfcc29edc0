"""Folds for cross-validation."""

import numpy as np

from textlode.kernels.jit import kernel
from textlode.kernels.sparse import SparseRows

_MIX = 0x2545F4914F6CDD1D


def assign_folds(members: SparseRows, folds: int, seed: int = 0, groups: np.ndarray | None = None) -> np.ndarray:
    """Each row's fold. Rows of one group stay together, and each class is spread evenly over the folds.

    ``members`` is the rows × classes matrix of labels. A row with several is placed by its rarest.
    """
    sizes = np.bincount(members.indices, minlength=members.n_columns)
    rarity = np.argsort(np.argsort(sizes, kind="stable"))
    strata = np.full(len(members), members.n_columns)
    np.minimum.at(strata, np.repeat(np.arange(len(members)), members.lengths), rarity[members.indices])
    groups = np.arange(len(members)) if groups is None else groups
    _, first, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), strata[first]))
    return (np.argsort(order) % folds)[group_of_row]


def duplicate_groups(rows: SparseRows) -> np.ndarray:
    """A number for each row, the same for rows that hold the same features."""
    return _hash_rows(rows.indptr, rows.indices)


@kernel
def _hash_rows(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(indptr) - 1, np.int64)
    for row in range(len(sums)):
        for column in indices[indptr[row] : indptr[row + 1]]:
            code = (column + 1) * _MIX
            sums[row] += (code ^ (code >> 29)) * (code >> 17 | 1)
    return sums

"""A sparse matrix in partitions."""

from typing import Any, Self

import numpy as np

from textlode.documents.partitions import Partitions
from textlode.kernels.sparse import SparseRows


class RowPartitions(Partitions):
    """A matrix whose partitions are ``SparseRows``."""

    n_columns: int

    @classmethod
    def of(cls, *partitions: Any) -> Self:
        if isinstance(partitions[0], cls):
            return partitions[0]
        return cls.cast(Partitions.of(*partitions), partitions[0].n_columns)

    @classmethod
    def cast(cls, partitions: Partitions, n_columns: int) -> Self:
        rows = cls(partitions.executor, partitions.sizes)
        rows.plan, rows.n_columns = partitions.plan, n_columns
        return rows

    @property
    def filled(self) -> np.ndarray:
        return self.joined(getattr, "filled")

    @property
    def entries(self) -> list[int]:
        """How many values each partition holds."""
        return list(self.each(_entries))

    def whole(self) -> SparseRows:
        """All of the rows, in this process."""
        return stacked(*self)

    def gathered(self, rows: np.ndarray) -> SparseRows:
        """The rows with these numbers, which are distinct, in this order and in this process."""
        if len(self.sizes) == 1:
            return next(self.each(SparseRows.take, rows))
        return stacked(*self.take(np.sort(rows)).each(_itself)).take(np.argsort(np.argsort(rows)))

    def sample(self, most: int, seed: Any) -> SparseRows:
        """All of the rows or, if there are too many, some at random."""
        some = self
        if len(self) > most:
            some = self.take(np.sort(np.random.default_rng(seed).choice(len(self), most, replace=False)))
        return stacked(*some.each(_itself))


def stacked(*partitions: SparseRows) -> SparseRows:
    """The rows of each matrix, one after another."""
    if len(partitions) == 1:
        return partitions[0]
    indptr = np.append(0, np.concatenate([partition.lengths for partition in partitions]).cumsum())
    indices = np.concatenate([partition.indices for partition in partitions])
    data = np.concatenate([partition.data for partition in partitions])
    return SparseRows(indptr, indices, data, partitions[0].n_columns)


def total(rows: SparseRows) -> float:
    return float(rows.data.sum(dtype=float))


def _entries(rows: SparseRows) -> int:
    return len(rows.data)


def _itself(rows: SparseRows) -> SparseRows:
    return rows

"""A sparse matrix in parts."""

from typing import Any, Self

import numpy as np

from textlode.core.parts import Parts
from textlode.core.sparse import SparseRows


class RowParts(Parts):
    """A matrix whose parts are ``SparseRows``."""

    n_columns: int

    @classmethod
    def of(cls, *parts: Any) -> Self:
        return parts[0] if isinstance(parts[0], cls) else cls.cast(Parts.of(*parts), parts[0].n_columns)

    @classmethod
    def cast(cls, parts: Parts, n_columns: int) -> Self:
        rows = cls(parts.holder, parts.sizes)
        rows.plan, rows.n_columns = parts.plan, n_columns
        return rows

    @property
    def filled(self) -> np.ndarray:
        return self.joined(getattr, "filled")

    @property
    def entries(self) -> list[int]:
        """How many values each part holds."""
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


def stacked(*parts: SparseRows) -> SparseRows:
    """The rows of each matrix, one after another."""
    if len(parts) == 1:
        return parts[0]
    indptr = np.append(0, np.concatenate([part.lengths for part in parts]).cumsum())
    indices, data = np.concatenate([part.indices for part in parts]), np.concatenate([part.data for part in parts])
    return SparseRows(indptr, indices, data, parts[0].n_columns)


def total(rows: SparseRows) -> float:
    return float(rows.data.sum(dtype=float))


def _entries(rows: SparseRows) -> int:
    return len(rows.data)


def _itself(rows: SparseRows) -> SparseRows:
    return rows

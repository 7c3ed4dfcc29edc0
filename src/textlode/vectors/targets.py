"""Which classes each row of a matrix belongs to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textlode.core.jit import kernel
from textlode.core.sparse import SparseRows


@dataclass(eq=False)
class Targets:
    """``members`` has a one for each row and class that go together. Unless ``multilabel``, a row has exactly one."""

    members: SparseRows
    multilabel: bool

    @classmethod
    def of(cls, classes: np.ndarray, count: int) -> "Targets":
        """From each row's class number."""
        indptr, ones = np.arange(len(classes) + 1, dtype=np.int64), np.ones(len(classes), np.float32)
        return cls(SparseRows(indptr, classes.astype(np.int32), ones, count), False)

    @classmethod
    def of_matrix(cls, indicators: Any) -> "Targets":
        members = SparseRows.of(indicators)
        return cls(members.keep(members.data != 0), True)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def count(self) -> int:
        return self.members.n_columns

    @property
    def binary(self) -> bool:
        return self.count == 2 and not self.multilabel

    @property
    def has_enough_classes(self) -> bool:
        """Whether a classifier can learn from these: two classes have rows or, if a row may have several, one does."""
        return bool(np.count_nonzero(self.sizes) >= (1 if self.multilabel else 2))

    @property
    def problems(self) -> np.ndarray:
        """The classes to tell from the rest. Of two that exclude each other, the second is enough."""
        return np.arange(int(self.binary), self.count)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.members.indices, minlength=self.count)

    def take(self, rows: np.ndarray) -> "Targets":
        return Targets(self.members.take(rows), self.multilabel)

    def rows_of(self, number: int) -> np.ndarray:
        by_class = self.members.transposed
        return by_class.indices[by_class.indptr[number] : by_class.indptr[number + 1]]

    def indicators(self, classes: np.ndarray | None = None) -> np.ndarray:
        """A bool matrix with a column for each of these classes, or for all."""
        classes = np.arange(self.count) if classes is None else classes
        result = np.zeros((len(self), len(classes)), bool)
        for column, number in enumerate(classes.tolist()):
            result[self.rows_of(number), column] = True
        return result

    def add_rows(self, rows: SparseRows, classes: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Add the rows of each of these classes to its column of ``sums``, a float32 features × classes matrix."""
        column_of = np.full(self.count, -1, np.int64)
        column_of[classes] = np.arange(len(classes))
        _add_rows(*rows.arrays, self.members.indptr, column_of[self.members.indices], sums)
        return sums

    def sums(self, rows: SparseRows, classes: np.ndarray | None = None) -> np.ndarray:
        classes = np.arange(self.count) if classes is None else classes
        return self.add_rows(rows, classes, np.zeros((rows.n_columns, len(classes)), np.float32))


@kernel
def _add_rows(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, starts: np.ndarray, columns: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(indptr) - 1):
        for column in columns[starts[row] : starts[row + 1]]:
            if column >= 0:
                for entry in range(indptr[row], indptr[row + 1]):
                    sums[indices[entry], column] += data[entry]

"""Which classes each row of a matrix belongs to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.kernels.jit import kernel
from textlode.kernels.sparse import SparseRows

_MOST_WEIGHT = 1e15  # so that sums and squares fit float32


@dataclass(eq=False)
class Targets:
    """``members`` has a one for each row and class that go together. Unless ``multilabel``, a row has exactly one."""

    members: SparseRows
    multilabel: bool
    weights: np.ndarray | None = None  # how many times each row counts, if not once; above zero, but for ``only``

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

    @cached_property
    def weighted_sizes(self) -> np.ndarray:
        return self.sizes if self.weights is None else self.weighted(self.members).column_sums()

    @property
    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def weighted(self, rows: SparseRows) -> SparseRows:
        """Each of the rows times its weight."""
        return rows if self.weights is None else rows.scale_rows(self.weights)

    def with_weights(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, "Targets"]:
        """The rows that have weight, the classes that remain, and their weighted targets."""
        rows = np.flatnonzero(weights.astype(np.float32))
        kept, classes = self.take(rows), np.arange(self.count)
        if not kept.has_enough_classes:
            raise InputError("The weights above zero leave fewer than two classes. Give weight to another class.")
        if not self.multilabel:
            classes, numbers = np.unique(kept.members.indices, return_inverse=True)
            kept = Targets.of(numbers, len(classes))
        return rows, classes, replace(kept, weights=weights[rows])

    def only(self, rows: np.ndarray) -> "Targets":
        """The same rows, with a weight of zero for all but these. Only the SVM takes such targets."""
        weights = np.zeros(len(self))
        weights[rows] = 1 if self.weights is None else self.weights[rows]
        return replace(self, weights=weights)

    def pooled(self) -> "Targets":
        """The same rows, all in one class."""
        return replace(Targets.of(np.zeros(len(self), int), 1), weights=self.weights)

    def take(self, rows: np.ndarray) -> "Targets":
        return Targets(self.members.take(rows), self.multilabel, None if self.weights is None else self.weights[rows])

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
        weights = np.ones(len(self), np.float32) if self.weights is None else self.weights.astype(np.float32)
        _add_rows(*rows.arrays, weights, self.members.indptr, column_of[self.members.indices], sums)
        return sums

    def sums(self, rows: SparseRows, classes: np.ndarray | None = None) -> np.ndarray:
        classes = np.arange(self.count) if classes is None else classes
        return self.add_rows(rows, classes, np.zeros((rows.n_columns, len(classes)), np.float32))


def read_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """A user's weights for so many rows, checked."""
    try:
        weights = np.asarray(sample_weight, float)
    except (TypeError, ValueError) as error:
        raise InputError("sample_weight takes a number for each document.") from error
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}. Give a number for each of {rows:,} documents.")
    if not ((weights >= 0) & (weights <= _MOST_WEIGHT)).all() or not weights.any():
        raise InputError(f"Each sample_weight must be from 0 to {_MOST_WEIGHT:g}, and not all weights zero.")
    return weights


@kernel
def _add_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(indptr) - 1):
        for column in columns[starts[row] : starts[row + 1]]:
            weight = weights[row]
            if column >= 0 and weight:
                for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                    sums[np.uint32(indices[entry]), np.uint64(column)] += weight * data[entry]

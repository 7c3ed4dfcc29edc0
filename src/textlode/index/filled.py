"""A field's cells where few documents may have one, and the same cells in the order of their documents."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from textlode.index.cells import NULL, first_bytes
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer
from textlode.kernels.strings import Strings

FIELD, ADDRESS, LENGTH, PLACE = range(4)  # the columns of what ``by_document`` returns
_NULL = NULL[0]
_ONE_NULL = Strings.from_bytes([NULL])


@lru_cache(8)
def _all_documents(count: int) -> np.ndarray:
    """The many fields of a table share it, so it must not be changed."""
    return np.arange(count)


class Filled(NamedTuple):
    """The cells of some documents, which are ascending int64. The others have no value, and so may some of these."""

    docs: np.ndarray
    cells: Strings

    @classmethod
    def of(cls, column: "Strings | Filled") -> "Filled":
        return column if isinstance(column, Filled) else cls(_all_documents(len(column)), column)

    @classmethod
    def concatenate(cls, runs: Iterable[tuple[int, "Filled"]]) -> "Filled":
        """Runs of documents as one. Each comes with the number of its first document."""
        runs = list(runs)
        docs = np.concatenate([np.zeros(0, np.int64), *(run.docs + first for first, run in runs)])
        return cls(docs, Strings.concatenate(run.cells for _, run in runs))

    def dense(self, count: int) -> Strings:
        """A cell for each of ``count`` documents."""
        if len(self.docs) == count:
            return self.cells
        choice = np.full(count, len(self.docs))
        choice[self.docs] = np.arange(len(self.docs))
        return Strings.concatenate([self.cells, _ONE_NULL]).take(choice)

    def where(self, wanted: np.ndarray) -> "Filled":
        """Those that a mask, with a place for each cell, chooses."""
        return self if wanted.all() else Filled(self.docs[wanted], self.cells.take(np.flatnonzero(wanted)))

    def without_nulls(self) -> "Filled":
        return self.where(first_bytes(self.cells) != _NULL)

    def slice(self, start: int, stop: int) -> "Filled":
        """Documents ``start`` to ``stop``, numbered from 0. The cells share this one's memory."""
        first, last = np.searchsorted(self.docs, [start, stop]).tolist()
        return Filled(self.docs[first:last] - start, self.cells.slice(first, last))

    def renumbered(self, numbers: np.ndarray) -> "Filled":
        """With each document moved to the place that ``numbers`` gives it, or dropped for -1."""
        docs = numbers[self.docs]
        order = np.argsort(docs, kind="stable")[np.count_nonzero(docs < 0) :]
        return Filled(docs[order], self.cells.take(order))


def common(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each of two ascending sets has the numbers that both have, in time that follows the smaller."""
    if len(left) > len(right):
        return common(right, left)[::-1]
    places = np.searchsorted(right, left)
    found = np.flatnonzero(right.take(places, mode="clip") == left)
    return found, places[found]


@kernel
def _sort_by_document(runs: np.ndarray, width: int, firsts: np.ndarray, out: np.ndarray) -> None:
    """A counting sort. ``runs`` is from ``addresses``."""
    for placing in range(2):
        for run in range(len(runs)):
            docs, data, offsets = pointer(runs[run, 2], np.int64), runs[run, 3], pointer(runs[run, 4], np.int64)
            for place in range(runs[run, 1]):
                at, length = data + width * offsets[place], offsets[place + 1] - offsets[place]
                if (length == 1 and pointer(at, np.uint8)[0] == _NULL) if width == 1 else length == 0:
                    continue
                if placing:
                    row = firsts[docs[place] + 1]
                    out[row, FIELD], out[row, ADDRESS], out[row, LENGTH] = runs[run, 0], at, length
                    out[row, PLACE] = place
                firsts[docs[place] + 2 - placing] += 1
        for doc in range(0 if placing else len(firsts) - 1):
            firsts[doc + 1] += firsts[doc]


def addresses(fields: Sequence[tuple[int, Filled]]) -> np.ndarray:
    """For a kernel: each field's number and size, and the addresses of its documents, data and offsets."""
    runs = [
        (number, len(docs), docs.ctypes.data, cells.data.ctypes.data, cells.offsets.ctypes.data)
        for number, (docs, cells) in fields
    ]
    return np.array(runs, np.int64).reshape(-1, 5)


def by_document(count: int, fields: Sequence[tuple[int, Filled]]) -> tuple[np.ndarray, np.ndarray]:
    """A row for each cell that has a value, by document and then in the order of ``fields``, which are numbered.

    Returns where each document's rows start, with the end last, and the rows. ``PLACE`` is a cell's place in its
    ``Filled``, which must outlive the rows. Cells may also be runs of int32 tokens, of which an empty one is left out.
    """
    runs = addresses(fields)
    firsts = np.zeros(count + 2, np.int64)
    out = np.empty((runs[:, 1].sum(), 4), np.int64)
    width = fields[0][1].cells.data.itemsize if fields else 1
    _sort_by_document(runs, width, firsts, out)
    return firsts[:-1], out[: firsts[-1]]

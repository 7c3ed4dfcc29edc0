"""Documents on their way into a segment, column by column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index import cells
from textlode.index.fields import ID, SOURCE
from textlode.index.filled import Filled
from textlode.kernels.strings import Strings

if TYPE_CHECKING:
    import pyarrow as pa


_CELL_BYTES = 7  # about what a cell takes besides its value, on the scale of ``merge_policy.SEGMENT_BYTES``
_NONE = Filled(np.zeros(0, np.int64), Strings.of([]))


@dataclass
class Rows:
    """Each field has one cell a document, or is ``Filled``. ``id`` and ``_source`` are always of the first sort."""

    columns: dict[str, Any]

    @classmethod
    def from_arrow(cls, batch: "pa.RecordBatch") -> "Rows":
        from textlode.documents.sparse import filled_columns

        columns: dict[str, Strings | Filled] = {}
        for name, docs, values in filled_columns(batch):
            columns[name] = cells.from_arrow(values) if docs is None else Filled(docs, cells.from_arrow(values))
        return cls(columns)

    def __len__(self) -> int:
        return len(self.columns[ID])

    def __getitem__(self, name: str) -> Strings:
        """A field's cell for each document."""
        column = self.columns.get(name, _NONE)
        return column if isinstance(column, Strings) else column.dense(len(self))

    def filled(self, name: str) -> Filled:
        return Filled.of(self.columns.get(name, _NONE))

    @on_demand
    def ends(self) -> np.ndarray:
        """The bytes that the documents take, as a running total from 0."""
        sizes = np.zeros(len(self), np.int64)
        for name, column in self.columns.items():
            if name != SOURCE:  # it is stored once for all its documents
                docs, own = (slice(None), column) if isinstance(column, Strings) else column
                sizes[docs] += own.offsets[1:] - own.offsets[:-1] + _CELL_BYTES
        return np.cumulative_sum(sizes, include_initial=True)

    @property
    def size(self) -> int:
        return int(self.ends[-1])

    def take(self, numbers: np.ndarray) -> "Rows":
        """Some distinct documents."""
        places = np.full(len(self), -1)
        places[numbers] = np.arange(len(numbers))
        return Rows(
            {
                name: column.take(numbers) if isinstance(column, Strings) else column.renumbered(places)
                for name, column in self.columns.items()
            }
        )

    def pieces(self, size: int, count: int) -> list["Rows"]:
        """Cut into runs of at most ``count`` documents and about ``size`` bytes, which share this one's memory."""
        pieces, start = [], 0
        while start < len(self):
            stop = min(int(np.searchsorted(self.ends, self.ends[start] + size)), start + count, len(self))
            pieces.append(Rows({name: column.slice(start, stop) for name, column in self.columns.items()}))
            start = stop
        return pieces


def joined(pieces: Sequence[Rows], name: str) -> Strings:
    """One field's cells across pieces."""
    return Strings.concatenate(piece[name] for piece in pieces)

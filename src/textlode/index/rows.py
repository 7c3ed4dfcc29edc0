"""Documents on their way into a segment, column by column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.strings import Strings
from textlode.index import cells
from textlode.index.fields import ID, SOURCE

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class Rows:
    """One cell a document for each field. ``id`` and ``_source`` are always there."""

    columns: dict[str, Strings]

    @classmethod
    def from_arrow(cls, batch: "pa.RecordBatch") -> "Rows":
        return cls({name: cells.from_arrow(batch[name]) for name in batch.schema.names})

    def __len__(self) -> int:
        return len(self.columns[ID])

    def __getitem__(self, name: str) -> Strings:
        return self.columns[name] if name in self.columns else cells.nulls(len(self))

    @on_demand
    def ends(self) -> np.ndarray:
        """The bytes that the documents take, as a running total from 0."""
        ends = np.arange(len(self) + 1) * len(self.columns)
        for name, column in self.columns.items():
            if name != SOURCE:  # it is stored once for all its documents
                ends += column.offsets - column.offsets[0]
        return ends

    @property
    def size(self) -> int:
        return int(self.ends[-1])

    def take(self, numbers: np.ndarray) -> "Rows":
        return Rows({name: column.take(numbers) for name, column in self.columns.items()})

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

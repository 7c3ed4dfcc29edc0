"""A table in partitions, with the few of a table's methods that are needed before work goes to the partitions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.documents.batches import stack
from textlode.documents.partitions import Executor, Partitions


class TablePartitions(Partitions):
    """Each partition is an Arrow table with the same columns. If they are an index's, ``analyzer`` is its analyser."""

    analyzer: Any = "auto"

    def __init__(self, executor: Executor, sizes: Sequence[int], column_names: Sequence[str] = ()) -> None:
        super().__init__(executor, sizes)
        self.column_names = list(column_names)

    def __getitem__(self, name: str) -> pa.ChunkedArray:
        """One column, in this process."""
        _select(self.heading, [name])  # An unknown name fails here, as a table's does.
        return stack(self.each(_select, [name]))[name]

    @property
    def heading(self) -> pa.Table:
        """A table with these columns, as strings, and no rows."""
        return pa.table(dict.fromkeys(self.column_names, pa.nulls(0, pa.string())))

    def changed(self, function: Callable[..., pa.Table], *arguments: Any) -> "TablePartitions":
        """``map``, for a step that may add or drop columns."""
        mapped = self.map(function, *arguments)
        mapped.column_names = function(self.heading, *arguments).column_names
        return mapped

    def drop_columns(self, name: str) -> "TablePartitions":
        return self.changed(_select, [other for other in self.column_names if other != name])


def rows_of(table: pa.Table | TablePartitions, rows: Sequence[int] | np.ndarray) -> pa.Table:
    """Some rows in this process, in the order given."""
    if not isinstance(table, TablePartitions):
        return table.take(np.asarray(rows, np.int64))
    ascending, places = np.unique(np.asarray(rows, np.int64), return_inverse=True)
    return stack(table.take(ascending).each(_select, table.column_names)).take(places)


def _select(table: pa.Table, names: list[str]) -> pa.Table:
    return table.select(names)

"""NumPy arrays as Arrow columns. ``pa.array`` would import pandas where it is installed, which takes 0.25 s."""

from typing import Any

import numpy as np
import pyarrow as pa


def from_numbers(numbers: np.ndarray) -> pa.Array:
    """A column of int64 or float64. NaN is null."""
    whole = numbers.dtype.kind != "f"
    data = np.ascontiguousarray(numbers, np.int64 if whole else np.float64)
    present = None if whole else pa.py_buffer(np.packbits(~np.isnan(data), bitorder="little"))
    return pa.Array.from_buffers(pa.int64() if whole else pa.float64(), len(data), [present, pa.py_buffer(data)])


def take_rows(table: Any, rows: "np.ndarray | list[int]") -> Any:
    """``table.take(rows)``, of a table or a column."""
    return table.take(from_numbers(np.asarray(rows, np.int64)))


def ids_or_places(table: pa.Table) -> Any:
    """The column ``id`` or, if there is none, each row's place from 0."""
    return table["id"] if "id" in table.column_names else from_numbers(np.arange(len(table)))

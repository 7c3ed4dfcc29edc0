"""A field's values for filters, facets and sorting: the distinct cells, and each document's number among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textlode.index import cells, fields, magnitudes
from textlode.index.array_file import ArrayFile, Contents
from textlode.kernels.strings import Strings, StringTable


def spelled(value: Any) -> str:
    """A value as a query would write it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


class Column:
    def __init__(self, values: Strings, codes: np.ndarray, magnitudes: np.ndarray | None = None) -> None:
        self.values = values
        self.codes = codes.astype(np.min_scalar_type(len(values)), copy=False)
        self.magnitudes = magnitudes  # a row a value, for number and date fields

    @classmethod
    def of(cls, column: Strings, kind: str | None) -> "Column":
        """Encode one cell a document. The cells must have their padding."""
        table = StringTable()
        codes = table.add(column)
        ordered = kind in (fields.NUMBER, fields.DATE)
        return cls(table.strings, codes, magnitudes.of_cells(table.strings, kind) if kind and ordered else None)

    @classmethod
    def read(cls, file: ArrayFile, name: str) -> "Column":
        column = cls(file.strings(f"{name}.values"), file.array(f"{name}.codes"))
        if f"{name}.magnitudes" in file.sections:
            column.magnitudes = magnitudes.unpacked(file.array(f"{name}.magnitudes"), len(column.values))
        return column

    def write(self, contents: Contents, name: str) -> None:
        contents.put_strings(f"{name}.values", self.values)
        contents.put(f"{name}.codes", self.codes, compress=True)
        if self.magnitudes is not None:
            contents.put(f"{name}.magnitudes", magnitudes.packed(self.magnitudes), compress=True)

    @classmethod
    def overlay(cls, size: int, layers: Sequence[tuple[slice | np.ndarray, "Column"]]) -> "Column":
        """One column of ``size`` documents, where each layer sets the documents named with it. Later layers win."""
        table, codes = StringTable(cells.nulls(1)), np.zeros(size, np.int32)
        renumbered = [table.add(layer.values) for _, layer in layers]
        found = magnitudes.unknown(len(table)) if any(layer.magnitudes is not None for _, layer in layers) else None
        for (docs, layer), numbers in zip(layers, renumbered, strict=True):
            codes[docs] = numbers.take(layer.codes)
            if found is not None and layer.magnitudes is not None:
                found[numbers] = layer.magnitudes
        return cls(table.strings, codes, found)

    def misfits(self, name: str, kind: str | None) -> list[str]:
        """A note on the values that are not of a number or date field's type, if there are any."""
        if self.magnitudes is None or not np.isnan(self.magnitudes[:, magnitudes.ROUNDED]).any():
            return []
        codes = np.setdiff1d(np.flatnonzero(np.isnan(self.magnitudes[:, magnitudes.ROUNDED])), self.missing())
        if not len(codes):
            return []
        example = str(cells.decode(cells.split(self.values.take(codes[:1]))[0]))[:40]
        return [
            f"The {kind} field {name!r} has values that are not {kind}s, such as {example!r} "
            f"({np.count_nonzero(self.having(codes)):,} in all). They are kept, but no range matches them."
        ]

    def take(self, docs: np.ndarray) -> "Column":
        """The column of some documents, without the values that none of them has."""
        own, present = self.codes[docs], np.zeros(len(self.values), np.bool_)
        present[own] = True
        used, codes = np.flatnonzero(present), (np.cumsum(present) - 1)[own]
        return Column(self.values.take(used), codes, None if self.magnitudes is None else self.magnitudes[used])

    def cells(self, docs: np.ndarray | slice) -> Strings:
        return self.values.take(self.codes[docs])

    def missing(self) -> np.ndarray:
        """The values that are none: null, the empty string, the empty list, and marks such as n/a among numbers."""
        starts, lengths = self.values.offsets, self.values.offsets[1:] - self.values.offsets[:-1]
        tags = cells.first_bytes(self.values)
        none = (lengths == 0) | ((lengths == 1) & (tags >= cells.FIRST_TAG))  # a tag alone is null or the empty list
        others = np.flatnonzero((tags == cells.JSON[0]) & (lengths > 1))
        none[others] = self.values.data[starts[others] + 1] == cells.NO_VALUE[1]  # no other JSON starts so
        return np.flatnonzero(none)

    def having(self, codes: Sequence[int] | np.ndarray) -> np.ndarray:
        """A mask of the documents that have one of these values."""
        if len(codes) == 1:
            return self.codes == int(codes[0])
        wanted = np.zeros(len(self.values), np.bool_)
        wanted[np.asarray(codes, np.int64)] = True
        return wanted.take(self.codes)

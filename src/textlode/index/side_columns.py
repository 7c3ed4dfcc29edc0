"""Fields set by ``update``. They are keyed by id, so they outlive merges and the replacement of their documents."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.columns import Column
from textlode.kernels.strings import Strings, StringTable


@dataclass
class SideColumn:
    ids: StringTable
    column: Column  # one value an id

    @classmethod
    def empty(cls) -> "SideColumn":
        return cls(StringTable(), Column.of(Strings.of([]), None))

    def contents(self) -> Contents:
        contents = Contents()
        contents.put_strings("ids", self.ids.strings)
        self.column.write(contents, "column")
        return contents

    def updated(self, ids: Strings, values: Column) -> "SideColumn":
        """A copy in which the ids have these values."""
        table, places = self.ids, self.ids.find(ids)
        if np.any(places < 0):
            table = deepcopy(table)
            places = table.add(ids)
        merged = Column.overlay(len(table), [(slice(len(self.ids)), self.column), (places, values)])
        return SideColumn(table, merged.take(np.arange(len(table))))

    def without(self, ids: Strings) -> "SideColumn":
        """A copy that has forgotten the ids, or this very one if it has none of them."""
        places = self.ids.find(ids)
        if not np.any(places >= 0):
            return self
        kept = np.delete(np.arange(len(self.ids)), places[places >= 0])
        return SideColumn(StringTable(self.ids.strings.take(kept)), self.column.take(kept))

    def cell(self, id: Strings, own: bytes) -> bytes:
        """``apply`` for one document."""
        if (place := self.ids.find(id).item()) < 0:
            return own
        values, code = self.column.values, self.column.codes.item(place)
        return values.data[values.offsets[code] : values.offsets[code + 1]].tobytes()

    def apply(self, ids: Strings, own: Strings) -> Strings:
        """Documents' cells for this field, with the values set here in place of their own."""
        places = self.ids.find(ids)
        if not np.any(places >= 0):
            return own
        choices = Strings.concatenate([own, self.column.cells(places[places >= 0])])
        return choices.take(np.where(places >= 0, len(own) + np.cumsum(places >= 0) - 1, np.arange(len(own))))


class SideFile:
    """A side column's file, loaded on first use."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file

    @on_demand
    def content(self) -> SideColumn:
        return SideColumn(StringTable(self.file.strings("ids")), Column.read(self.file, "column"))

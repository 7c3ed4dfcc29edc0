"""Looks up and orders a column's values as people write them. Plain ASCII strings are handled in bulk."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from textlode.analysis import folding
from textlode.analysis.lines import unusual
from textlode.core.lazy import on_demand
from textlode.core.strings import Strings, StringTable
from textlode.core.unicode import normalized
from textlode.index import cells
from textlode.index.columns import Column, spelled
from textlode.search.spelling import WordList


def _items(cell: bytes) -> list[str]:
    value = cells.decode(cell)
    return list(map(spelled, value)) if isinstance(value, list) else [] if value is None else [spelled(value)]


def _respelled(values: Strings, convert: Callable[[bytes], str], lower: bool = True) -> Strings:
    """ASCII strings, by default in lower case, and what ``convert`` makes of the other cells."""
    others, choice = unusual(values), np.arange(len(values))
    plain = Strings(np.frombuffer(bytearray(values.data.data).lower(), np.uint8), values.offsets) if lower else values
    if not len(others):
        return plain
    choice[others] = len(values) + np.arange(len(others))
    return Strings.concatenate([plain, Strings.of(list(map(convert, cells.split(values.take(others)))))]).take(choice)


class ValueIndex:
    """Finds the values that hold an item: those that are it, and the lists that have it."""

    def __init__(self, column: Column, ignore_case: bool) -> None:
        self._items, self._owners = column.values, np.arange(len(column.values))
        is_tagged = cells.first_bytes(column.values) >= cells.FIRST_TAG
        if is_tagged.any():
            plain, tagged = np.flatnonzero(~is_tagged), np.flatnonzero(is_tagged)
            held = list(map(_items, cells.split(column.values.take(tagged))))
            listed = Strings.of([item for items in held for item in items])
            self._items = Strings.concatenate([column.values.take(plain), listed])
            self._owners = np.concatenate([plain, np.repeat(tagged, list(map(len, held)))])
        # An accented letter is the same whether it is one character or, as in names of files on macOS, two.
        self._spell: Callable[[str], str] = folding.normalize if ignore_case else partial(normalized, "NFC")
        self._items = _respelled(self._items, lambda cell: self._spell(cell.decode()), ignore_case)
        self._list = WordList(self._items)

    @on_demand
    def _numbered(self) -> tuple[StringTable, np.ndarray]:
        table = StringTable()
        return table, table.add(self._items)

    def holding(self, items: Sequence[str]) -> np.ndarray:
        """The codes of the values that hold any of some items."""
        table, numbers = self._numbered
        wanted = table.find(list(map(self._spell, items)))
        return self._owners[np.flatnonzero(numbers == wanted[0] if len(items) == 1 else np.isin(numbers, wanted))]

    def starting_with(self, prefix: str) -> np.ndarray:
        return self._owners[self._list.starting_with(self._spell(prefix))]


def _sort_key(cell: bytes) -> str:
    return "\0".join(folding.fold_accents(folding.normalize(item)) for item in _items(cell))


def alphabetical_ranks(values: Strings) -> np.ndarray:
    """Numbers (float64) that put cells in order, whatever their letter case and accents."""
    distinct = StringTable()
    numbers = distinct.add(_respelled(values, _sort_key))
    keys, ranks = cells.split(distinct.strings), np.empty(len(distinct))
    ranks[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(len(keys))
    return ranks[numbers]

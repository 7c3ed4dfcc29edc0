"""Looks up and orders a column's values as people write them. Plain ASCII strings are handled in bulk."""

from collections.abc import Callable, Sequence

import numpy as np

from textlode.analysis import folding
from textlode.analysis.lines import unusual
from textlode.core.lazy import on_demand
from textlode.core.unicode import normalized
from textlode.core.values import tidy, value_of
from textlode.index import cells
from textlode.index.columns import Column, spelled
from textlode.kernels.strings import Strings, StringTable
from textlode.search.query.spelling import WordList


def is_tidy(values: Strings) -> bool:
    """True only if ``tidy`` would change none of the values."""
    filled = np.flatnonzero(np.diff(values.offsets))
    ends = values.data[np.append(values.offsets[filled], values.offsets[filled + 1] - 1)]
    text = str(values.data[values.offsets[0] : values.offsets[-1]].data, "utf-8", "replace")
    return bool(np.all(ends > ord(" "))) and "\xa0" not in text and normalized("NFC", text) == text


def tidied(values: Strings) -> Strings:
    """Cells with their strings made ``tidy``."""
    if is_tidy(values):
        return values
    each = cells.split(values)
    return Strings.from_bytes([tidy(cell.decode()).encode() if cell[:1] < cells.LIST else cell for cell in each])


def _items(cell: bytes) -> list[str]:
    value = cells.decode(cell)
    return list(map(spelled, value)) if isinstance(value, list) else [] if value is None else [spelled(value)]


def _names(cell: bytes) -> list[str]:
    """The spellings that match a list or a JSON value. ``TRUE`` is found as ``true`` too."""
    flag = value_of(cells.decode(cell))
    return [*_items(cell), *([spelled(flag)] if isinstance(flag, bool) else [])]


def _as_items(values: Strings) -> tuple[Strings, np.ndarray]:
    """Every spelling by which cells are found, and the number of the cell that each belongs to."""
    tags, starts, stops = cells.first_bytes(values), values.offsets[:-1], values.offsets[1:]
    if not np.any(tags >= cells.FIRST_TAG):
        return values, np.arange(len(values))
    is_simple = (tags < cells.FIRST_TAG) | (tags == cells.NUMBER[0]) | (tags == cells.DATE[0])
    simple, others = np.flatnonzero(is_simple), np.flatnonzero(~is_simple)
    held = list(map(_names, cells.split(values.take(others))))
    # A float that has no spelling of its own is found as 12 as well as 12.0.
    bare = np.flatnonzero((tags == cells.NUMBER[0]) & (cells.value_ends(values) == stops))
    whole = bare[(values.data[stops[bare] - 2] == ord(".")) & (values.data[stops[bare] - 1] == ord("0"))]
    items = [
        cells.spellings(values.take(simple)),
        cells.substrings(values, starts[whole] + 1, stops[whole] - 2),
        Strings.of([item for own in held for item in own]),
    ]
    owners = [simple, whole, np.repeat(others, np.fromiter(map(len, held), np.int64))]
    return Strings.concatenate(items), np.concatenate(owners)


def _respelled(values: Strings, convert: Callable[[bytes], str]) -> Strings:
    """ASCII strings, in lower case, and what ``convert`` makes of the other cells."""
    others, choice = unusual(values), np.arange(len(values))
    plain = Strings(np.frombuffer(bytearray(values.data.data).lower(), np.uint8), values.offsets)
    if not len(others):
        return plain
    choice[others] = len(values) + np.arange(len(others))
    return Strings.concatenate([plain, Strings.of(list(map(convert, cells.split(values.take(others)))))]).take(choice)


class ValueIndex:
    """Finds the values that hold an item: those that are it, and the lists that have it."""

    def __init__(self, column: Column, ignore_case: bool) -> None:
        items, self._owners = _as_items(column.values)
        self._fold: Callable[[str], str] = folding.normalize if ignore_case else str
        self._items = tidied(items)
        if ignore_case:
            self._items = _respelled(self._items, lambda cell: self._fold(cell.decode()))
        self._list = WordList(self._items)

    @on_demand
    def _numbered(self) -> tuple[StringTable, np.ndarray]:
        table = StringTable()
        return table, table.add(self._items)

    def holding(self, items: Sequence[str]) -> np.ndarray:
        """The codes of the values that hold any of some items."""
        table, numbers = self._numbered
        wanted = table.find([self._fold(tidy(item)) for item in items])
        return self._owners[np.flatnonzero(numbers == wanted[0] if len(items) == 1 else np.isin(numbers, wanted))]

    def starting_with(self, prefix: str) -> np.ndarray:
        return self._owners[self._list.starting_with(self._fold(normalized("NFC", prefix)))]

    def matching(self, wildcard: str) -> np.ndarray:
        return self._owners[self._list.matching(self._fold(normalized("NFC", wildcard)))]


def _sort_key(cell: bytes) -> str:
    return "\0".join(folding.fold_accents(folding.normalize(item)) for item in _items(cell))


def alphabetical_ranks(values: Strings) -> np.ndarray:
    """Numbers (float64) that put cells in order, whatever their letter case and accents."""
    distinct = StringTable()
    numbers = distinct.add(_respelled(values, _sort_key))
    keys, ranks = cells.split(distinct.strings), np.empty(len(distinct))
    ranks[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(len(keys))
    return ranks[numbers]

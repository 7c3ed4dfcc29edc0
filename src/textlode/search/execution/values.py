"""Looks up and orders a column's values as people write them. Plain ASCII strings are handled in bulk."""

from collections.abc import Callable, Iterable
from itertools import accumulate

import numpy as np

from textlode.analysis import folding
from textlode.analysis.lines import unusual
from textlode.core.unicode import normalized
from textlode.core.values import tidy, value_of
from textlode.index import bitsets, cells
from textlode.index.columns import Column, spelled
from textlode.index.field_values import FieldValues, layer_at
from textlode.index.magnitudes import DAY, OFFSET, REST
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer
from textlode.kernels.strings import Strings, StringTable
from textlode.search.query.spelling import WordList, WordLists
from textlode.search.query.tree import Between, Equals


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


def _folder(ignore_case: bool) -> Callable[[str], str]:
    return folding.normalize if ignore_case else str


def _item_list(column: Column, ignore_case: bool) -> WordList:
    """Finds the values that hold an item: those that are it, and the lists that have it."""
    items, owners = _as_items(column.values)
    items = tidied(items)
    if ignore_case:
        items = _respelled(items, lambda cell: folding.normalize(cell.decode()))
    return WordList(items, owners)


def _item_lists(values: FieldValues, ignore_case: bool) -> WordLists:
    return WordLists([layer.derived(_item_list, ignore_case) for layer in values.layers], values.firsts)


@kernel
def _want_ranges(table: int, layers: int, ranges: np.ndarray, by_day: bool, wanted: np.ndarray) -> None:
    """Add the values that lie in any of some ranges. Their rows are as ``_sorted_ranges`` gives them."""
    for place in range(layers):
        layer = layer_at(table, place)
        parts, count = pointer(layer.magnitudes, np.float64), layer.values
        for code in range(count if layer.magnitudes else 0):
            rounded = np.floor((parts[code] + parts[OFFSET * count + code]) / DAY) if by_day else parts[code]
            if not ranges[0, 0] <= rounded <= ranges[-1, 2]:
                continue
            rest, low, high = 0.0 if by_day else parts[REST * count + code], 0, len(ranges)
            while low < high:
                middle = (low + high) >> 1
                starts = ranges[middle, 0] < rounded or (ranges[middle, 0] == rounded and ranges[middle, 1] <= rest)
                low, high = (middle + 1, high) if starts else (low, middle)
            if low and (rounded < ranges[low - 1, 2] or (rounded == ranges[low - 1, 2] and rest <= ranges[low - 1, 3])):
                wanted[layer.first + code >> 3] |= 1 << (layer.first + code & 7)


def _sorted_ranges(nodes: list[Between]) -> np.ndarray:
    """A row of two points for each range, in order: its low end, and the highest end so far."""
    lows, highs = zip(*sorted((node.low, node.high) for node in nodes), strict=True)
    return np.array([(*low, *high) for low, high in zip(lows, accumulate(highs, max), strict=True)], np.float64)


def with_values(values: FieldValues, nodes: Iterable[Equals | Between]) -> np.ndarray:
    """The bit set of the documents whose value of one field meets any of some conditions on it.

    It may have deleted documents, and numbers that no document has.
    """
    wanted = values.no_values()
    items: dict[bool, list[str]] = {}
    ranges: dict[bool, list[Between]] = {}
    for node in nodes:
        if isinstance(node, Between):
            ranges.setdefault(node.by_day, []).append(node)
        elif node.value is None:
            bitsets.include(wanted, values.missing)
        elif node.wildcard or node.prefix:
            lists = values.derived(_item_lists, node.ignore_case)
            text = _folder(node.ignore_case)(normalized("NFC", node.value))
            bitsets.include(wanted, lists.matching(text) if node.wildcard else lists.starting_with(text))
        else:
            items.setdefault(node.ignore_case, []).append(_folder(node.ignore_case)(tidy(spelled(node.value))))
    for by_day, own in ranges.items():
        _want_ranges(*values.arguments, _sorted_ranges(own), by_day, wanted)
    for ignore_case, texts in items.items():
        bitsets.include(wanted, values.derived(_item_lists, ignore_case).find(Strings.of(texts))[:, 1].copy())
    return values.having(wanted)


def _sort_key(cell: bytes) -> str:
    return "\0".join(folding.fold_accents(folding.normalize(item)) for item in _items(cell))


def alphabetical_ranks(values: Strings) -> np.ndarray:
    """Numbers (float64) that put cells in order, whatever their letter case and accents."""
    distinct = StringTable()
    numbers = distinct.add(_respelled(values, _sort_key))
    keys, ranks = cells.split(distinct.strings), np.empty(len(distinct))
    ranks[sorted(range(len(keys)), key=keys.__getitem__)] = np.arange(len(keys))
    return ranks[numbers]

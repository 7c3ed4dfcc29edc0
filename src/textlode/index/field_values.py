"""One field's values in all of a commit's segments. Kernels read each segment's own column, so none is rebuilt.

A value's *number* is its code in its segment's column, after all the values of the segments before. 0 is no value.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index import bitsets, cells, fields, magnitudes
from textlode.index.columns import Column
from textlode.index.extents import stored_item
from textlode.index.string_lists import StringList, StringLists, lower_bound
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import (
    Record,
    address,
    bit_length,
    int64,
    load64,
    pointer,
    popcount,
    record,
    shift_right,
    trailing_zeros,
)
from textlode.kernels.strings import Strings, StringTable

Derived = TypeVar("Derived")

# What kernels know of one segment's column.
LAYER = np.dtype(
    [
        ("base", np.int64),  # the commit's number for its first document
        ("first", np.int64),  # the number of its first value
        ("docs", np.int64),
        ("values", np.int64),
        ("size", np.int64),  # of ``codes``
        ("codes", np.int64),
        ("width", np.int64),  # the bytes of a code
        ("holders", np.int64),  # int64 a code: its document. 0 if every document has one.
        ("magnitudes", np.int64),  # 0 if it has none
    ]
)
_LAYER_SIZE = LAYER.itemsize
_STEP = 4096  # documents
_GATHER_BITS = 0x0102040810204080  # a product with this has the lowest bits of eight bytes in its top one
_NO_VALUE = StringList(cells.encode_all([None]))


@helper(forceinline=True)
def layer_at(table: int, place: int) -> Record:
    return record(table + _LAYER_SIZE * place, LAYER)


@helper(forceinline=True)
def code_of(layer: Record, doc: int) -> int:
    """The code of one of a layer's documents, or -1 if it has none."""
    place = doc
    if layer.holders:
        place = lower_bound(layer.holders, 8, 0, layer.size, doc)
        if place == layer.size or pointer(layer.holders, np.int64)[place] != doc:
            return -1
    return stored_item((layer.codes, layer.width), place) if layer.size else -1


@helper(forceinline=True)
def _is_set(bits: np.ndarray, number: int) -> int:
    return int64(bits[number >> 3]) >> (number & 7) & 1


@helper
def _wanted_codes(layer: Record, wanted: np.ndarray) -> tuple[int, int, int]:
    """How many of a layer's values are wanted, and the first and the last code of those."""
    count, low, high = 0, layer.values, -1
    for start in range(0, layer.values, 32):
        at = layer.first + start
        word = load64(address(wanted) + (at >> 3)) >> (at & 7) & ~(-1 << min(layer.values - start, 32))
        if word:
            count, low, high = count + popcount(word), min(low, start + trailing_zeros(word)), start + bit_length(word)
    return count, low, high - 1


@kernel
def _mark(table: int, layers: int, wanted: np.ndarray, bits: np.ndarray) -> None:
    flags = np.empty(_STEP, np.uint8)
    for place in range(layers):
        layer = layer_at(table, place)
        count, low, high = _wanted_codes(layer, wanted)
        if layer.size < layer.docs:
            for at in range(layer.base >> 3, (layer.base + layer.docs + 7) >> 3 if wanted[0] & 1 else 0):
                bits[at] = 0xFF
            for i in range(layer.size if count or wanted[0] & 1 else 0):
                doc = layer.base + pointer(layer.holders, np.int64)[i]
                is_wanted = _is_set(wanted, layer.first + stored_item((layer.codes, layer.width), i))
                bits[doc >> 3] = bits[doc >> 3] & ~(1 << (doc & 7)) | is_wanted << (doc & 7)
            continue
        for start in range(0, layer.docs if count else 0, _STEP):
            codes, size, first = layer.codes + layer.width * start, min(_STEP, layer.docs - start), layer.first
            if layer.width == 1 and count == high - low + 1:  # the commonest case, in a form that vectorises
                for i in range(size):
                    flags[i] = np.uint8(pointer(codes, np.uint8)[i] - np.uint8(low)) <= np.uint8(high - low)
            else:
                numbers = codes, layer.width
                for i in range(size):
                    flags[i] = _is_set(wanted, first + stored_item(numbers, i))
            for i in range(size, size + 7 & -8):
                flags[i] = 0
            out = pointer(address(bits) + (layer.base + start >> 3), np.uint8)
            for i in range(size + 7 >> 3):
                out[i] = shift_right(pointer(flags, np.int64)[i] * _GATHER_BITS, 56)


@kernel
def _count(table: int, layers: int, bits: np.ndarray, counts: np.ndarray) -> None:
    for place in range(layers):
        layer = layer_at(table, place)
        words, own = pointer(address(bits) + (layer.base >> 3), np.int64), pointer(counts[layer.first :], np.int64)
        codes = layer.codes, layer.width
        if layer.holders:
            for i in range(layer.size):
                own[stored_item(codes, i)] += _is_set(bits, layer.base + pointer(layer.holders, np.int64)[i])
            continue
        for number in range(layer.docs + 63 >> 6 if layer.size else 0):
            word = words[number]
            while word:
                own[stored_item(codes, number << 6 | trailing_zeros(word))] += 1
                word &= word - 1


@kernel
def _numbers(table: int, layers: int, docs: np.ndarray, out: np.ndarray) -> None:
    layer = layer_at(table, 0)
    for i in range(len(docs)):
        if not layer.base <= docs[i] < layer.base + layer.docs:
            layer = layer_at(table, lower_bound(table, _LAYER_SIZE, 0, layers, docs[i] + 1) - 1)
        code = code_of(layer, docs[i] - layer.base) if docs[i] < layer.base + layer.docs else -1
        out[i] = 0 if code < 0 else layer.first + code


@kernel
def _take_magnitudes(table: int, layers: int, numbers: np.ndarray, out: np.ndarray) -> None:
    """``out`` has a row for each part."""
    for i in range(len(numbers)):
        if numbers[i]:
            layer = layer_at(table, lower_bound(table + 8, _LAYER_SIZE, 0, layers, numbers[i] + 1) - 1)
            for part in range(len(out) if layer.magnitudes else 0):
                out[part, i] = pointer(layer.magnitudes, np.float64)[part * layer.values + numbers[i] - layer.first]


class _Deriving:
    @on_demand
    def _derived(self) -> dict[Hashable, Any]:
        return {}

    def _once(self, build: Callable[..., Derived], source: object, arguments: tuple[Hashable, ...]) -> Derived:
        if (key := (build, *arguments)) not in self._derived:
            return self._derived.setdefault(key, build(source, *arguments))
        return self._derived[key]


class Layer(_Deriving):
    """One segment's column of a field, and whatever searches have built from it. Commits share it."""

    def __init__(self, docs: int, holders: np.ndarray | None, column: Column) -> None:
        """``holders`` are the documents that the column has, in ascending int64, or None for all."""
        self.holders, self.column, self.cells = holders, column, StringList(column.values)
        self._magnitudes = None if column.magnitudes is None else np.asfortranarray(column.magnitudes)
        codes, others = column.codes, (0 if own is None else own.ctypes.data for own in (holders, self._magnitudes))
        self.row = (docs, len(column.values), len(codes), codes.ctypes.data, codes.itemsize, *others)

    def derived(self, build: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """``build(column, *arguments)``, computed once."""
        return self._once(build, self.column, arguments)


class FieldValues(_Deriving):
    """Deleted documents keep their values."""

    def __init__(self, layers: Sequence[Layer], bases: Sequence[int], size: int, kind: str | None) -> None:
        """``bases`` and ``size`` are the snapshot's."""
        self.layers, self.kind, self._size = layers, kind, size
        *self.firsts, self.count = accumulate((len(layer.column.values) for layer in layers), initial=1)
        rows = [(base, first, *layer.row) for base, first, layer in zip(bases, self.firsts, layers, strict=True)]
        self._table = np.array(rows, LAYER)
        self.arguments: tuple[int, int] = self._table.ctypes.data, len(layers)

    def derived(self, build: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """``build(self, *arguments)``, computed once. It should join what each layer has ``derived``."""
        return self._once(build, self, arguments)

    @on_demand
    def _cells(self) -> StringLists:
        return StringLists([_NO_VALUE, *(layer.cells for layer in self.layers)], [0, *self.firsts])

    @on_demand
    def missing(self) -> np.ndarray:
        """The numbers of ``Column.missing`` values."""
        own = (layer.derived(Column.missing) + first for layer, first in zip(self.layers, self.firsts, strict=True))
        return np.concatenate([np.zeros(1, np.int64), *own])

    def take(self, numbers: np.ndarray) -> Column:
        """A column with a code for each of some ascending numbers. A value that several segments have is in it once."""
        values, codes, firsts = self._cells.take(numbers), np.arange(len(numbers)), numbers
        if self.layers[1:] or (len(numbers) and not numbers[0]):  # a segment may have a null of its own
            distinct = StringTable()
            codes, values = distinct.add(values), distinct.strings
            firsts = np.empty(len(values), np.int64)
            firsts[codes] = numbers
        if self.kind not in (fields.NUMBER, fields.DATE):
            return Column(values, codes)
        _take_magnitudes(*self.arguments, firsts, (found := magnitudes.unknown(len(firsts))).T)
        return Column(values, codes, found)

    def distinct(self) -> Column:
        """A column whose values are all of the field's."""
        return self.take(np.arange(self.count))

    def numbers(self, docs: np.ndarray) -> np.ndarray:
        """The number of each document's value."""
        _numbers(*self.arguments, np.ascontiguousarray(docs, np.int64), out := np.empty(len(docs), np.int64))
        return out

    def of(self, docs: np.ndarray) -> Column:
        """The column of some documents. It may have other values too."""
        places = self.numbers(docs)
        used, places = np.unique(places, return_inverse=True) if len(docs) < self.count else (None, places)
        column = self.distinct() if used is None else self.take(used)
        return Column(column.values, column.codes.take(places), column.magnitudes)

    def counted(self, bits: np.ndarray) -> tuple[Column, np.ndarray]:
        """The values of a bit set of documents, and how many have each. Some may be ``missing``."""
        if self.count > _STEP and self.count > bitsets.count(bits):
            used, counts = np.unique(self.numbers(bitsets.members(bits)), return_counts=True)
        else:
            _count(*self.arguments, bits, counts := np.zeros(self.count, np.int64))
            counts = counts[used := counts.nonzero()[0]]
        column = self.take(used)
        return column, counts if len(column.values) == len(used) else np.bincount(column.codes, counts).astype(np.int64)

    def no_values(self) -> np.ndarray:
        """An empty bit set of values' numbers."""
        return bitsets.empty(self.count + 127 & -64)

    def equal_to(self, wanted_cells: Strings) -> np.ndarray:
        """``having``, for some cells as they are stored."""
        bitsets.include(wanted := self.no_values(), self._cells.find(wanted_cells)[:, 1].copy())
        return self.having(wanted)

    def lacking(self) -> np.ndarray:
        """``having``, for the ``missing`` values."""
        bitsets.include(wanted := self.no_values(), self.missing)
        return self.having(wanted)

    def having(self, wanted: np.ndarray) -> np.ndarray:
        """The bit set of the documents whose values are in a bit set. It may have numbers that no document has."""
        _mark(*self.arguments, wanted, bits := bitsets.empty(self._size))
        return bits

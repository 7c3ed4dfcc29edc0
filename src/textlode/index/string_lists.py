"""Lists of strings, one a segment, that one kernel call searches together: ids, words, or a field's values.

A list and what it has built belong to its segment, so a commit makes only a table of their addresses.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index.lexicon import id_keys
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, address, copy_bytes, pointer, record
from textlode.kernels.strings import PADDING, Strings, same_bytes, wide_hash

NUMBER_BITS = 28  # a sorted key has a string's place in its list in so many low bits
NUMBER_MASK = (1 << NUMBER_BITS) - 1
# What kernels know of a list. All but ``base``, ``count`` and ``is_wanted`` are addresses, or 0 until they are needed.
LIST = np.dtype(
    [
        ("base", np.int64),  # the number of its first string among all lists
        ("count", np.int64),
        ("owners", np.int64),  # int64 a string: the number that it is found as, if that is not its own
        ("live", np.int64),  # a bit a string: whether ``find`` may give it
        ("data", np.int64),
        ("offsets", np.int64),
        ("is_wanted", np.int64),  # set by a kernel that needs ``data``
        ("hashes", np.int64),
        ("heads", np.int64),
        ("shapes", np.int64),
    ]
)
_LIST_SIZE = LIST.itemsize
_LACKS_STRINGS = -2
_MANY, _MERGED_RATIO = 1000, 32  # so many strings are looked for in the order of their hashes
_NO_KEYS = np.empty(0, np.int64)
_PADDING = bytes(PADDING)


def sorted_hashes(strings: Strings) -> np.ndarray:
    """The top bits of each string's hash, above its number, in order."""
    return np.sort(id_keys(strings) & ~NUMBER_MASK | np.arange(len(strings)))


@helper(forceinline=True)
def list_at(table: int, place: int) -> Record:
    return record(table + _LIST_SIZE * place, LIST)


@helper(forceinline=True)
def string_at(own: Record, place: int) -> tuple[int, int]:
    """The address and the length of one of a list's strings."""
    offsets = pointer(own.offsets, np.int64)
    return own.data + offsets[place], offsets[place + 1] - offsets[place]


@helper(forceinline=True)
def number_of(own: Record, place: int) -> int:
    """What one of a list's strings is found as."""
    return own.base + (pointer(own.owners, np.int64)[place] if own.owners else place)


@helper
def lower_bound(values: int, stride: int, low: int, high: int, value: int) -> int:
    """The first place from ``low`` to ``high`` that has at least a value. The int64 are ``stride`` bytes apart."""
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if pointer(values + stride * middle, np.int64)[0] < value else (low, middle)
    return low


@helper(forceinline=True)
def list_of(table: int, lists: int, number: int) -> int:
    """The place of the list that has a number."""
    return lower_bound(table, _LIST_SIZE, 0, lists, number + 1) - 1


@helper
def _first_hash(own: Record, key: int) -> int:
    """Hashes are spread evenly, so the search starts where a key is expected, and gallops from there."""
    held, step = pointer(own.hashes, np.int64), 16
    low = high = ((key >> 32) + (1 << 31)) * own.count >> 32
    while low > 0 and held[low - 1] >= key:
        low, high, step = max(low - step, 0), low, 2 * step
    while high < own.count and held[high] < key:
        low, high, step = high, min(high + step, own.count), 2 * step
    return lower_bound(own.hashes, 8, low, high, key)


@helper
def _search(table: int, lists: int, data: int, offsets: np.ndarray, keys: np.ndarray, out: np.ndarray) -> int:
    """Write a row (place among the strings asked for, number) for each match. Returns the rows that takes.

    ``keys`` is empty, or the strings' ``sorted_hashes``, which are merged with a list's unless it is far longer.
    """
    size, is_whole = 0, True
    for place in range(lists):
        own = list_at(table, place)
        is_merging, first = own.count < _MERGED_RATIO * len(keys), 0
        for turn in range(len(offsets) - 1):
            asked = keys[turn] & NUMBER_MASK if len(keys) else turn
            key = keys[turn] if len(keys) else wide_hash(data + offsets[turn], offsets[turn + 1] - offsets[turn])
            key &= ~NUMBER_MASK
            while is_merging and first < own.count and pointer(own.hashes, np.int64)[first] < key:
                first += 1
            for slot in range(first if is_merging else _first_hash(own, key), own.count):
                found = pointer(own.hashes, np.int64)[slot] ^ key
                if found & ~NUMBER_MASK:
                    break
                if own.live and not pointer(own.live, np.uint8)[found >> 3] >> (found & 7) & 1:
                    continue
                if not own.data:
                    own.is_wanted, is_whole = 1, False
                    continue
                held, held_length = string_at(own, found)
                length = offsets[asked + 1] - offsets[asked]
                if held_length == length and same_bytes(held, data + offsets[asked], length):
                    if size < len(out):
                        out[size, 0], out[size, 1] = asked, number_of(own, found)
                    size += 1
    return size if is_whole else _LACKS_STRINGS


@kernel
def _find(table: int, lists: int, data: np.ndarray, offsets: np.ndarray, keys: np.ndarray, out: np.ndarray) -> int:
    return _search(table, lists, address(data), offsets, keys, out)


@kernel
def _find_one(table: int, lists: int, padded: bytes) -> int:
    memory = np.zeros((2, 2), np.int64)
    memory[0, 1] = len(padded) - PADDING
    size = _search(table, lists, address(padded), memory[0], memory[0, :0], memory[1:])
    return memory[1, 1] if size > 0 else size or -1


@kernel
def _take(table: int, lists: int, numbers: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sources, offsets[0] = np.empty(len(numbers), np.int64), 0
    for i in range(len(numbers)):
        own = list_at(table, list_of(table, lists, numbers[i]))
        sources[i], length = string_at(own, numbers[i] - own.base)
        offsets[i + 1] = offsets[i] + length
    data = np.zeros(offsets[-1] + PADDING, np.uint8)
    for i in range(len(numbers)):
        copy_bytes(address(data) + offsets[i], sources[i], offsets[i + 1] - offsets[i])
    return data


class StringList:
    """One segment's strings, with their padding. A subclass may load them only when they are needed."""

    owners: np.ndarray | None = None

    def __init__(self, strings: Strings, owners: np.ndarray | None = None) -> None:
        """Each string is found as its place in the list or, with ``owners`` (int64), as the number in that place."""
        self.strings, self.count, self.owners = strings, len(strings), owners

    @on_demand
    def hashes(self) -> np.ndarray:
        return sorted_hashes(self.strings)

    @on_demand
    def _addresses(self) -> dict[str, int]:
        return {}

    def address(self, part: str) -> int:
        """That of one of the arrays that a ``LIST`` names."""
        if part not in self._addresses:
            array = getattr(self.strings if part in ("data", "offsets") else self, part)
            self._addresses[part] = 0 if array is None else array.ctypes.data
        return self._addresses[part]


class StringLists:
    """Some lists as one. The strings of each are numbered from its base."""

    def __init__(self, lists: Sequence[StringList], bases: Sequence[int], live: Sequence[int] | int = 0) -> None:
        """``live`` has the address of a bit set for each list, or 0."""
        self.lists, self.table = lists, np.zeros(len(lists), LIST)
        self.table["base"], self.table["live"] = bases, live
        self.table["count"] = [own.count for own in lists]
        self.arguments: tuple[int, int] = self.table.ctypes.data, len(lists)
        self._loaded: set[str] = set()

    def load(self, *parts: str) -> None:
        """Give kernels these arrays of every list. ``offsets`` must come before ``data``, for other threads' sake."""
        if not self._loaded.issuperset(parts):
            for part in parts:
                self.table[part] = [own.address(part) for own in self.lists]
            self._loaded.update(parts)

    def collect(self, search: Callable[..., int], shape: tuple[int, ...], *arguments: Any) -> np.ndarray:
        """What a kernel finds. Its last argument is an array to fill, and it returns the length that that needs."""
        while not 0 <= (size := search(*self.arguments, *arguments, out := np.empty(shape, np.int64))) <= len(out):
            shape = (max(size, len(out)), *shape[1:])
            self._load_wanted()
        return out[:size]

    def _load_wanted(self) -> None:
        for place in np.flatnonzero(self.table["is_wanted"]).tolist():
            for part in ("offsets", "data"):
                self.table[part][place] = self.lists[place].address(part)

    def find_one(self, string: str) -> int:
        """The number of a string's first match, or -1."""
        if "hashes" not in self._loaded:
            self.load("owners", "hashes")
        table, lists = self.arguments
        while (number := _find_one(table, lists, string.encode("utf-8", "replace") + _PADDING)) == _LACKS_STRINGS:
            self._load_wanted()
        return number

    def find(self, strings: Strings) -> np.ndarray:
        """A row (place in ``strings``, number) wherever a list has one of them. Other lists' strings are not loaded."""
        self.load("owners", "hashes")
        keys = sorted_hashes(strings) if len(strings) >= _MANY else _NO_KEYS
        return self.collect(_find, (len(strings.offsets) + len(self.lists), 2), strings.data, strings.offsets, keys)

    def take(self, numbers: np.ndarray) -> Strings:
        """The strings that have these numbers (int64), in lists without ``owners``."""
        self.load("offsets", "data")
        offsets = np.empty(len(numbers) + 1, np.int64)
        return Strings(_take(*self.arguments, numbers, offsets), offsets)

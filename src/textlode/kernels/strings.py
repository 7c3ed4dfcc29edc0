"""Many strings in two flat arrays, and a hash table that numbers distinct ones."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from textlode.core.saveable import Saveable, require_array, require_offsets
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, address, copy_bytes, load64, pointer, prefetch, shift_right

if TYPE_CHECKING:
    import pyarrow as pa

PADDING = 8  # spare bytes after the last string, because kernels read eight at a time
_MIX = 0x2545F4914F6CDD1D
_ID_MASK = 0xFFFFFFFF
_LOOK_AHEAD = 16


class Strings:
    """UTF-8 strings laid end to end: string ``i`` is ``data[offsets[i]:offsets[i + 1]]``."""

    def __init__(self, data: np.ndarray, offsets: np.ndarray) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def of(cls, strings: "Strings | Sequence[str] | pa.Array | pa.ChunkedArray") -> "Strings":
        """Convert Python or Arrow strings. An Arrow null is the empty string; a lone surrogate becomes ``?``."""
        if isinstance(strings, Strings):
            return strings
        if hasattr(strings, "null_count"):
            return cls._from_arrow(strings)
        return cls.from_bytes([string.encode(errors="replace") for string in strings])

    @classmethod
    def from_bytes(cls, encoded: Sequence[bytes]) -> Self:
        data = np.frombuffer(bytearray().join([*encoded, bytes(PADDING)]), np.uint8)
        return cls.from_lengths(data, np.fromiter(map(len, encoded), np.int64, len(encoded)))

    @classmethod
    def from_lengths(cls, data: np.ndarray, lengths: np.ndarray) -> Self:
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(data, offsets)

    @classmethod
    def borrow(cls, array: "pa.Array") -> Self:
        """Share the memory of an Arrow large_string or large_binary array that has no nulls.

        The result has no padding. It can be split into words, taken from and concatenated, but not hashed.
        """
        _, offsets, data = array.buffers()
        starts = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8) if len(array) else [0]
        return cls(np.frombuffer(data or b"", np.uint8), np.array(starts, np.int64))

    @classmethod
    def _from_arrow(cls, column: Any) -> "Strings":
        import pyarrow as pa

        column = column.cast(pa.large_string())
        if column.null_count:
            column = column.fill_null("")
        return cls.concatenate(map(cls.borrow, getattr(column, "chunks", [column])))

    @classmethod
    def concatenate(cls, parts: Iterable["Strings"]) -> "Strings":
        data, offsets, size = [], [np.zeros(1, np.int64)], 0
        for part in parts:
            first, last = int(part.offsets[0]), int(part.offsets[-1])
            data.append(part.data[first:last])
            offsets.append(part.offsets[1:] + (size - first))
            size += last - first
        return Strings(np.concatenate([*data, np.zeros(PADDING, np.uint8)]), np.concatenate(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> str:
        return str(self.data[self.offsets[number] : self.offsets[number + 1]].data, "utf-8")

    def slice(self, start: int, stop: int) -> "Strings":
        """Strings ``start`` to ``stop``, sharing this one's memory."""
        return Strings(self.data, self.offsets[start : stop + 1])

    def take(self, numbers: np.ndarray) -> "Strings":
        starts = self.offsets[:-1][numbers]
        offsets = np.zeros(len(starts) + 1, np.int64)
        np.cumsum(self.offsets[1:][numbers] - starts, out=offsets[1:])
        data = np.zeros(offsets[-1] + PADDING, np.uint8)
        _gather(self.data.ctypes.data, starts, data, offsets)
        return Strings(data, offsets)

    def replacing(self, places: np.ndarray, others: "Strings") -> "Strings":
        """A copy with ``others`` at some ascending ``places``. What lies between those is copied in one piece."""
        lengths = np.diff(self.offsets)
        lengths[places] = np.diff(others.offsets)
        copy = Strings.from_lengths(np.zeros(lengths.sum() + PADDING, np.uint8), lengths)
        edges = np.concatenate([[0], np.column_stack([places, places + 1]).ravel(), [len(self)]])
        starts = self.offsets[edges[:-1]] + self.data.ctypes.data
        starts[1::2] = others.offsets[:-1] + others.data.ctypes.data
        _gather(0, starts, copy.data, copy.offsets[edges])
        return copy

    def equals(self, other: "Strings") -> np.ndarray:
        """Whether each string is the same as the one in its place in ``other``."""
        same = np.empty(len(self), np.bool_)
        _compare(self.data.ctypes.data, self.offsets, other.data.ctypes.data, other.offsets, same)
        return same

    def tolist(self) -> list[str]:
        content = self.data[self.offsets[0] : self.offsets[-1]].tobytes()
        spans = pairwise((self.offsets - self.offsets[0]).tolist())
        if content.isascii():
            text = content.decode()
            return [text[start:stop] for start, stop in spans]
        return [content[start:stop].decode() for start, stop in spans]

    def to_arrow(self) -> "pa.Array":
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)


class StringTable(Saveable):
    """Numbers distinct strings 0, 1, 2... in the order in which they first come.

    Open addressing with linear probing, at most half full. A slot holds 32 bits of the string's hash above
    its number plus one; zero is an empty slot. ``offsets`` has room for one string for every two slots.
    """

    def __init__(self, strings: "Strings | Sequence[str] | pa.Array" = ()) -> None:
        self.data = np.zeros(PADDING, np.uint8)
        self.offsets = np.zeros(1, np.int64)
        self.slots = np.zeros(1, np.int64)
        self.count = 0
        if len(strings):
            self.add(strings)

    def __len__(self) -> int:
        return self.count

    @property
    def strings(self) -> Strings:
        return Strings(self.data, self.offsets[: self.count + 1])

    def reserve(self, strings: int, size: int) -> None:
        """Make room for so many more strings, of so many bytes in all."""
        used = int(self.offsets[self.count])
        if used + size + PADDING > len(self.data):
            data = np.zeros(max(used + size + PADDING, 2 * len(self.data)), np.uint8)
            data[:used] = self.data[:used]
            self.data = data
        if 2 * (self.count + strings) > len(self.slots):
            slots = np.zeros(1 << (2 * (self.count + strings) - 1).bit_length(), np.int64)
            _rehash(self.slots, slots)
            offsets = np.zeros(len(slots) // 2 + 1, np.int64)
            offsets[: self.count + 1] = self.offsets[: self.count + 1]
            self.slots, self.offsets = slots, offsets

    def add(self, strings: "Strings | Sequence[str] | pa.Array") -> np.ndarray:
        """The number of each string (int32). New strings get new numbers."""
        strings = Strings.of(strings)
        self.reserve(len(strings), int(strings.offsets[-1] - strings.offsets[0]))
        return self._number(strings, add=True)

    def find(self, strings: "Strings | Sequence[str] | pa.Array") -> np.ndarray:
        """The number of each string (int32), or -1 for one that the table lacks."""
        return self._number(Strings.of(strings), add=False)

    def _number(self, strings: Strings, add: bool) -> np.ndarray:
        numbers = np.empty(len(strings), np.int32)
        source = (strings.data.ctypes.data, strings.offsets.ctypes.data)
        self.count = _number_all(*source, self.data, self.offsets, self.slots, self.count, add, numbers)
        return numbers

    def _state(self) -> dict[str, Any]:
        return {"data": self.data[: self.offsets[self.count]], "offsets": self.strings.offsets}

    def _restore(self, state: dict[str, Any]) -> None:
        require_array(state["data"], np.uint8, None)
        require_offsets(state["offsets"], len(state["data"]))
        StringTable.__init__(self, Strings.concatenate([Strings(state["data"], state["offsets"])]))


@helper(forceinline=True)
def load_prefix(at: int, length: int) -> int:
    """The first eight bytes of a string as an integer, with zeros past its end."""
    return load64(at) if length >= 8 else load64(at) & ((1 << (8 * length)) - 1)


@helper
def wide_hash(at: int, length: int) -> int:
    """A 64-bit hash, best in its top bits. Index files depend on it, so it must never change."""
    state = length * _MIX
    for done in range(0, length, 8):
        state = (state ^ load_prefix(at + done, length - done)) * _MIX
        state ^= shift_right(state, 29)
    return state * _MIX


@helper(forceinline=True)
def hash_bytes(at: int, length: int) -> int:
    """A 31-bit hash."""
    return shift_right(wide_hash(at, length), 33)


@helper
def same_bytes(left: int, right: int, length: int) -> bool:
    difference = 0
    for done in range(0, length, 8):
        difference |= load_prefix(left + done, length - done) ^ load_prefix(right + done, length - done)
    return difference == 0


@helper
def number_string(
    at: int, length: int, code: int, data: int, offsets: Pointer, slots: Pointer, mask: int, new: int
) -> int:
    """Look up a string whose hash is ``code``. If absent it is stored as number ``new``, unless that is -1."""
    slot = code & mask
    while slots[slot]:
        if slots[slot] >> 32 == code:
            number = (slots[slot] & _ID_MASK) - 1
            if offsets[number + 1] - offsets[number] == length and same_bytes(data + offsets[number], at, length):
                return number
        slot = (slot + 1) & mask
    if new >= 0:
        slots[slot] = (code << 32) | (new + 1)
        copy_bytes(data + offsets[new], at, length)
        offsets[new + 1] = offsets[new] + length
    return new


@kernel
def _number_all(
    source: int,
    source_offsets: int,
    data: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    count: int,
    add: bool,
    numbers: np.ndarray,
) -> int:
    starts, mask = pointer(source_offsets, np.int64), len(slots) - 1
    for i in range(len(numbers)):
        numbers[i] = hash_bytes(source + starts[i], starts[i + 1] - starts[i])
    for i in range(len(numbers)):
        prefetch(address(slots) + 8 * (numbers[min(i + _LOOK_AHEAD, len(numbers) - 1)] & mask))
        numbers[i] = number_string(
            source + starts[i],
            starts[i + 1] - starts[i],
            np.int64(numbers[i]),
            address(data),
            pointer(offsets, np.int64),
            pointer(slots, np.int64),
            mask,
            count if add else -1,
        )
        count += numbers[i] == count
    return count


@kernel
def _rehash(old: np.ndarray, new: np.ndarray) -> None:
    mask = len(new) - 1
    for entry in old:
        if entry:
            slot = (entry >> 32) & mask
            while new[slot]:
                slot = (slot + 1) & mask
            new[slot] = entry


@kernel
def _gather(source: int, starts: np.ndarray, data: np.ndarray, offsets: np.ndarray) -> None:
    for i in range(len(starts)):
        copy_bytes(address(data) + offsets[i], source + starts[i], offsets[i + 1] - offsets[i])


@kernel
def _compare(left: int, left_offsets: np.ndarray, right: int, right_offsets: np.ndarray, same: np.ndarray) -> None:
    for i in range(len(same)):
        length = left_offsets[i + 1] - left_offsets[i]
        same[i] = length == right_offsets[i + 1] - right_offsets[i] and same_bytes(
            left + left_offsets[i], right + right_offsets[i], length
        )

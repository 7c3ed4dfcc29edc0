"""64-bit hashes that stand for words and features, and a table that numbers them."""

from typing import Any

import numpy as np

from textlode.core.saveable import Saveable, require_array
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, pointer, prefetch, shift_right

_MIX = 0x2545F4914F6CDD1D


@helper(forceinline=True)
def mix(key: int, value: int) -> int:
    """Extend a hash by one value. Saved models depend on it, so it must never change."""
    key = ((key ^ shift_right(key, 31)) + value + 1) * _MIX
    return key ^ shift_right(key, 29)


class KeyTable(Saveable):
    """Numbers distinct keys in the order in which they first come. A slot holds a key and its number plus one.

    A tagger makes some twenty look-ups a token, and a ``StringTable`` would take five times as long over each.
    """

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self.slots, self.count = np.zeros((2048, 2), np.int64), 0
        if keys is not None:
            self._rebuild(keys)

    def __len__(self) -> int:
        return self.count

    @property
    def keys(self) -> np.ndarray:
        keys = np.empty(self.count + 1, np.int64)
        keys[self.slots[:, 1]] = self.slots[:, 0]
        return keys[1:]

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key (int32). New keys get new numbers."""
        flat, numbers, done = np.ascontiguousarray(keys).ravel(), np.empty(keys.size, np.int32), 0
        while True:
            done, self.count = _number(flat, done, self.slots, self.count, True, numbers)
            if done == len(flat):
                return numbers.reshape(keys.shape)
            self._rebuild(self.keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key (int32), or -1 for one that the table lacks."""
        numbers = np.empty(len(keys), np.int32)
        _number(np.ascontiguousarray(keys), 0, self.slots, self.count, False, numbers)
        return numbers

    def _rebuild(self, keys: np.ndarray) -> None:
        self.slots, self.count = np.zeros((4 << len(keys).bit_length(), 2), np.int64), 0
        self.add(keys)

    def _state(self) -> dict[str, Any]:
        return {"keys": self.keys}

    def _restore(self, state: dict[str, Any]) -> None:
        require_array(state["keys"], np.int64, None)
        self._rebuild(state["keys"])


@kernel
def _number(
    keys: np.ndarray, first: int, table: np.ndarray, count: int, add: bool, numbers: np.ndarray
) -> tuple[int, int]:
    """Linear probing. Stops early, at the key that would fill more than half of the table."""
    slots, mask = pointer(table, np.int64), 2 * len(table) - 2
    for i in range(first, len(keys)):
        prefetch(address(slots) + 8 * (shift_right(keys[min(i + 16, len(keys) - 1)] * _MIX, 30) & mask))
        slot = shift_right(keys[i] * _MIX, 30) & mask
        while slots[slot] != keys[i] and slots[slot + 1]:
            slot = (slot + 2) & mask
        if add and not slots[slot + 1]:
            if 2 * count >= len(table):
                return i, count
            count += 1
            slots[slot], slots[slot + 1] = keys[i], count
        numbers[i] = slots[slot + 1] - 1
    return len(keys), count

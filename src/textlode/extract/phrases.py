"""Word lists. An entry matches the same tokens in any letter case, however they are spaced."""

from collections.abc import Iterable

import numpy as np

from textlode.core.saveable import Saveable, require, require_array
from textlode.core.unicode import normalized
from textlode.extract.keys import mix
from textlode.extract.machine import token_starts
from textlode.extract.text import EDGE, MARK, SIGN, Text, inside_word
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, pointer

_PREFIX, _WHOLE = 1, 3  # the low bits of a slot
_OPENINGS = 1 << 15


class Phrases(Saveable):
    """A hash table of every entry and of every run of tokens that an entry starts with."""

    _openers: np.ndarray | None = None  # see ``_may_open``. A loaded table has none.

    def __init__(self, entries: Iterable[str]) -> None:
        spellings = {normalized(form, entry) for entry in entries for form in ("NFC", "NFD")}
        text = Text(sorted(spellings))
        visible = text.kinds[text.symbols]
        tokens = np.count_nonzero((visible[1:] >= SIGN) & (visible[1:] != visible[:-1]) | (visible[1:] < MARK))
        self.slots = np.zeros(2 << int(tokens).bit_length(), np.int64)
        starts = token_starts(text.symbols, text.kinds)
        firsts = np.searchsorted(starts, text.starts)
        starts = starts[firsts[firsts < len(starts)]]
        _walk(*text.arrays, starts, self.slots, True)
        self._openers = np.zeros(_OPENINGS, np.bool_)
        _may_open(*text.arrays, starts, self._openers, True)

    def find(self, text: Text, starts: np.ndarray | None = None) -> np.ndarray:
        """The (start, end) of every occurrence, overlapping ones too, in order. ``starts`` are the tokens to try."""
        starts = token_starts(text.symbols, text.kinds) if starts is None else starts
        if self._openers is not None:
            starts = _may_open(*text.arrays, starts, self._openers, False)
        return _walk(*text.arrays, starts, self.slots, False).reshape(-1, 2)

    def _verify(self) -> None:
        require_array(self.slots, np.int64, None)
        require(len(self.slots).bit_count() == 1 and not self.slots.all())


@kernel
def _may_open(
    text: np.ndarray, kind_of: np.ndarray, folded: np.ndarray, starts: np.ndarray, openers: np.ndarray, add: bool
) -> np.ndarray:
    """The tokens whose first three characters hash as those of an entry do. The loop has no branch to mispredict."""
    symbols, kinds = pointer(text, np.int32), pointer(kind_of, np.uint8)
    kept, count = np.empty(len(starts), np.int64), 0
    for at in starts:
        after = min(at + 2, len(text) - 1)
        has_second = inside_word(symbols, kinds, at + 1)
        has_third = has_second & inside_word(symbols, kinds, after)
        key = (
            folded[symbols[at]] * 1031 + folded[symbols[at + 1]] * 33 * has_second + folded[symbols[after]] * has_third
        )
        if add:
            openers[key & (_OPENINGS - 1)] = True
        kept[count] = at
        count += openers[key & (_OPENINGS - 1)]
    return kept[:count]


@helper
def _slot(slots: Pointer, mask: int, key: int) -> int:
    slot = (key >> 2) & mask
    while slots[slot] and slots[slot] >> 2 != key >> 2:
        slot = (slot + 1) & mask
    return slot


@kernel
def _walk(
    text: np.ndarray, kind_of: np.ndarray, folded: np.ndarray, starts: np.ndarray, table: np.ndarray, add: bool
) -> np.ndarray:
    """Hash on from each start while the table knows the run so far or, to add entries, to the end of the text."""
    symbols, kinds, slots = pointer(text, np.int32), pointer(kind_of, np.uint8), pointer(table, np.int64)
    found = []
    for start in starts:
        at, key = start, 0
        while kinds[symbols[at]] >= SIGN:
            key = mix(mix(key, 0), folded[symbols[at]])
            at += 1
            while inside_word(symbols, kinds, at):
                key = mix(key, folded[symbols[at]])
                at += 1
            slot, end = _slot(slots, len(table) - 1, key), at
            if not (add or slots[slot]):
                break
            while EDGE < kinds[symbols[at]] < SIGN:
                at += 1
            if add:
                slots[slot] |= key & ~_WHOLE | (_WHOLE if kinds[symbols[at]] == EDGE else _PREFIX)
            elif slots[slot] & _WHOLE == _WHOLE:
                found.append(start)
                found.append(end)
    return np.array(found)

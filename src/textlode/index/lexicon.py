"""A segment's table of terms on disk, and the hashes of ids."""

import numpy as np

from textlode.index.array_file import Contents
from textlode.index.pages import is_whole_at
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, int64, pointer
from textlode.kernels.strings import Strings, StringTable, same_bytes, wide_hash

DOC_BITS = 20  # a segment holds at most 2²⁰ documents
MAX_DOCS = 1 << DOC_BITS
# A slot has a term's number plus one and, above that, the last bits of its hash, which spare most comparisons.
TERM_BITS = 27
TERM_MASK, _HINT = (1 << TERM_BITS) - 1, (1 << 32 - TERM_BITS) - 1
DAMAGED = 1 << TERM_BITS  # in place of a term's number. ``is_checked`` refuses it.


@helper(forceinline=True)
def _first_slot(code: int, size: int) -> int:
    return code * size >> 31


@kernel
def _fill_slots(entries: np.ndarray, slots: np.ndarray) -> None:
    """``entries`` are a ``StringTable``'s slots, which hold each string's hash above its number plus one."""
    for entry in entries:
        if entry:
            slot = _first_slot(entry >> 32, len(slots))
            while slots[slot]:
                slot = slot + 1 if slot + 1 < len(slots) else 0
            slots[slot] = (entry >> 32 & _HINT) << TERM_BITS | entry & TERM_MASK


def write_terms(contents: Contents, terms: StringTable) -> None:
    slots = np.zeros(4 * len(terms) // 3 + 1, np.uint32)
    _fill_slots(terms.slots, slots)
    contents.put("terms.slots", slots)
    contents.put("terms.text", terms.data[: terms.offsets[len(terms)]])


def write_entries(contents: Contents, terms: StringTable, list_offsets: np.ndarray) -> None:
    """Write where each term's text and its posting list start."""
    contents.put("terms.entries", np.column_stack([terms.strings.offsets, list_offsets]).astype(np.uint32))


@helper(forceinline=True)
def slot_address(slots: int, size: int, code: int) -> int:
    """Where the search for a term with this hash starts."""
    return slots + 4 * _first_slot(code, size)


@helper(forceinline=True)
def look_up(segment: Record, at: int, length: int, code: int) -> int:
    """The number in a ``SEGMENT`` of the term at ``at``, whose hash is ``code``; or -1, or DAMAGED."""
    slots, entries = pointer(segment.slots, np.uint32), pointer(segment.entries, np.uint32)
    slot = _first_slot(code, segment.slot_count)
    while is_whole_at(segment.pages, segment.slots + 4 * slot, 4):
        if not slots[slot]:
            return -1
        if int64(slots[slot]) >> TERM_BITS == code & _HINT:
            term = (int64(slots[slot]) & TERM_MASK) - 1
            if not is_whole_at(segment.pages, segment.entries + 8 * term, 16):
                break
            start = int64(entries[2 * term])
            if int64(entries[2 * term + 2]) - start == length:
                if not is_whole_at(segment.pages, segment.text + start, length):
                    break
                if same_bytes(segment.text + start, at, length):
                    return term
        slot = slot + 1 if slot + 1 < segment.slot_count else 0
    return DAMAGED


@kernel
def _id_keys(data: int, offsets: int, keys: np.ndarray) -> None:
    starts = pointer(offsets, np.int64)
    for i in range(len(keys)):
        keys[i] = wide_hash(data + starts[i], starts[i + 1] - starts[i]) & -MAX_DOCS


def id_keys(ids: Strings) -> np.ndarray:
    """The top 44 bits of each id's hash."""
    keys = np.empty(len(ids), np.int64)
    _id_keys(ids.data.ctypes.data, ids.offsets.ctypes.data, keys)
    return keys

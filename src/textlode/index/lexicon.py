"""A segment's look-up tables on disk: term to number, and id to document."""

import numpy as np

from textlode.core.jit import helper, kernel
from textlode.core.pointers import Pointer, int64, pointer
from textlode.core.strings import Strings, StringTable, same_bytes, wide_hash
from textlode.index.array_file import Contents

DOC_BITS = 20  # a segment holds at most 2²⁰ documents
MAX_DOCS = 1 << DOC_BITS


def write_terms(contents: Contents, terms: StringTable, list_offsets: np.ndarray) -> None:
    slots = terms.compact().slots
    contents.put("terms.slots", (slots & 0xFFFFFFFF).astype(np.int32))
    contents.put("terms.text", terms.data[: terms.offsets[len(terms)]])
    contents.put("terms.entries", np.column_stack([terms.strings.offsets, list_offsets]).astype(np.uint32))


@helper(forceinline=True)
def find_term(slots: Pointer, mask: int, entries: Pointer, text: int, at: int, length: int, code: int) -> int:
    """The number of the term at ``at``, whose hash is ``code``, or -1."""
    slot = code & mask
    while slots[slot]:
        term = int64(slots[slot]) - 1
        start = int64(entries[2 * term])
        if int64(entries[2 * term + 2]) - start == length and same_bytes(text + start, at, length):
            return term
        slot = (slot + 1) & mask
    return -1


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


def sorted_keys(ids: Strings) -> np.ndarray:
    """A segment's ids as keys in order, each with its document in the low bits."""
    return np.sort(id_keys(ids) | np.arange(len(ids)))

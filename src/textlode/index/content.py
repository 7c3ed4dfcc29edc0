"""A hash of what a document from a file holds. It stays the same when the document is renamed or moved."""

from collections.abc import Iterable

import numpy as np
import xxhash

from textlode.documents.names import SHEET_TEXT, WORKBOOK_DATED
from textlode.index import cells
from textlode.index.fields import CONTENT, ID, SOURCE
from textlode.index.rows import Rows
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer, shift_right
from textlode.kernels.strings import PADDING, Strings, wide_hash

# Fields that say where a document is, and not what it holds.
_PLACE = {ID, "folder", "filetype", "sheet", SHEET_TEXT, "anchors"}
_PLACE_OF_FILE = {"date", "url", "links", "thread"}
_PLACE_OF_PASSAGE = {"parent", "start", "end", "page"}
_NULL = cells.NULL[0]
_MIX = 0x2545F4914F6CDD1D
_ASCII = 0x7F7F7F7F7F7F7F7F  # so that a hash's bytes are a valid cell
EMPTY = 1  # the hash of a document that holds nothing. Every hash has this bit, so 0 can mean none.


@kernel
def _add_hashes(docs: np.ndarray, data: int, offsets: np.ndarray, seed: int, sums: np.ndarray) -> None:
    """Add each filled cell's hash to its document's sum. No byte past a cell is read, so it needs no padding."""
    content = pointer(data, np.uint8)
    for place in range(len(docs)):
        doc, start, stop = docs[place], offsets[place], offsets[place + 1]
        if start < stop and content[start] != _NULL:
            whole = (stop - start) & -8
            state = wide_hash(data + start, whole) ^ seed
            for at in range(start + whole, stop):
                state = (state ^ content[at]) * _MIX
            state = (state ^ shift_right(state, 32)) * _MIX
            sums[doc] += state ^ shift_right(state, 29)


def place_fields(are_rows: bool, are_passages: bool) -> set[str]:
    """The fields to leave out of a comparison of documents. A table's own ``date`` and ``url`` are its content."""
    return _PLACE | (set() if are_rows else _PLACE_OF_FILE) | (_PLACE_OF_PASSAGE if are_passages else set())


def with_content(rows: Rows, left_out: set[str]) -> Rows:
    """The documents with the hidden field ``_content``. The order of their fields does not change it."""
    if cells.split(rows["path"].slice(0, 1)) == cells.split(rows[SOURCE].slice(0, 1)):
        left_out = left_out | {"path"}
    if WORKBOOK_DATED in rows.columns:
        left_out = left_out | {"date"}
    names = [name for name in rows.columns if name not in left_out and not name.startswith("_")]
    return Rows(rows.columns | {CONTENT: as_cells(hashes(rows, names) & _ASCII | EMPTY)})


def hashes(rows: Rows, names: Iterable[str]) -> np.ndarray:
    """A hash of each document's cells in some fields, as they are written, or 0 if they are all empty."""
    sums = np.zeros(len(rows), np.int64)
    for name in names:
        docs, column = rows.filled(name)
        written, seed = cells.spellings(column), xxhash.xxh3_64_intdigest(name.encode(errors="replace")) >> 1
        _add_hashes(docs, written.data.ctypes.data, written.offsets, seed, sums)
    return sums


def as_cells(hashes: np.ndarray) -> Strings:
    """Eight bytes for each hash."""
    data = np.concatenate([hashes.view(np.uint8), np.zeros(PADDING, np.uint8)])
    return Strings(data, np.arange(0, 8 * len(hashes) + 1, 8))


def from_cells(column: Strings) -> np.ndarray:
    """Each cell's hash, or 0 for a document that came from no file."""
    hashes, filled = np.zeros(len(column), np.int64), np.flatnonzero(np.diff(column.offsets) == 8)
    hashes[filled] = column.take(filled).data[: 8 * len(filled)].view(np.int64)
    return hashes

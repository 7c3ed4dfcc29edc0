"""Stored fields: documents' cells, row by row, in small Zstandard blocks that share a dictionary.

A row holds only the cells that have a value. One whose field does not follow that of the cell before starts with a
jump, which gives the field's number.
"""

import threading
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import zstandard

from textlode.core.lazy import on_demand
from textlode.core.threads import parallel_map
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.filled import ADDRESS, FIELD, LENGTH, Filled, by_document
from textlode.index.rows import Rows
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, copy_bytes, int64
from textlode.kernels.strings import PADDING, Strings

_BLOCK_BYTES = 2500  # showing one hit unpacks one block
_LEVEL = 2
_DICTIONARY_BYTES = 110_000
_DICTIONARY_FROM = 4 << 20  # below this a dictionary costs more than it saves
_SAMPLES = 450
_BLOCKS_A_JOB = 1024
# UTF-8 never uses these bytes, and no cell with a value holds them. A row's last cell has the row's end for its own.
_JUMP, _ROW_END, _CELL_END = 0xC0, 0xFE, 0xFF
_ROW_MARK, _CELL_MARK = bytes([_ROW_END]), bytes([_CELL_END])
_JUMP_BYTES = 4  # the mark, then seven bits a byte, lowest first
_NO_FIELD = (1 << 21) - 1  # a row without values has one cell, of this field


@helper(forceinline=True)
def _write_jump(out: np.ndarray, at: int, field: int) -> int:
    out[at], out[at + 1], out[at + 2], out[at + 3] = _JUMP, field & 127, field >> 7 & 127, field >> 14
    return at + _JUMP_BYTES


@kernel
def _write_rows(firsts: np.ndarray, cells: np.ndarray, out: np.ndarray, row_ends: np.ndarray) -> None:
    """``firsts`` and ``cells`` are from ``by_document``."""
    size = 0
    for row in range(len(firsts) - 1):
        expected = 0
        for cell in range(firsts[row], firsts[row + 1]):
            if cells[cell, FIELD] != expected:
                size = _write_jump(out, size, cells[cell, FIELD])
            copy_bytes(address(out) + size, cells[cell, ADDRESS], cells[cell, LENGTH])
            size += cells[cell, LENGTH] + 1
            out[size - 1], expected = _CELL_END, cells[cell, FIELD] + 1
        if not expected:
            size = _write_jump(out, size, _NO_FIELD) + 1
        out[size - 1], row_ends[row + 1] = _ROW_END, size


@kernel
def _find_cells(data: np.ndarray, ends: np.ndarray, rows: np.ndarray, fields: np.ndarray, out: np.ndarray) -> int:
    """Write the row, field, start and stop of the cells that are wanted, and return how many they are.

    ``ends`` has where each cell ends. ``rows`` and ``fields`` give the number to write for each, or -1 if not wanted.
    """
    count = row = field = start = 0
    for stop in ends:
        if data[start] == _JUMP and stop - start >= _JUMP_BYTES:
            field = int64(data[start + 1]) | int64(data[start + 2]) << 7 | int64(data[start + 3]) << 14
            start += _JUMP_BYTES
        if row < len(rows) and field < len(fields) and rows[row] >= 0 and fields[field] >= 0:
            out[0, count], out[1, count], out[2, count], out[3, count] = rows[row], fields[field], start, stop
            count += 1
        row, field = (row + 1, 0) if data[stop] == _ROW_END else (row, field + 1)
        start = stop + 1
    return count


def _run_edges(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and then where the last ends."""
    is_edge = np.ones(len(values) + 1, bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    return is_edge.nonzero()[0]


class Blocks:
    """A run of documents laid out for the store, and cut into blocks between rows."""

    def __init__(self, rows: Rows, numbers: Mapping[str, int]) -> None:
        """``numbers`` numbers the fields to store."""
        names = sorted(rows.columns.keys() & numbers.keys(), key=numbers.__getitem__)
        fields = [(numbers[name], rows.filled(name)) for name in names]
        firsts, cells = by_document(len(rows), fields)
        self.cell_counts = np.bincount(cells[:, FIELD], minlength=len(numbers))
        self.cell_bytes = np.bincount(cells[:, FIELD], cells[:, LENGTH], len(numbers))
        room = int(self.cell_bytes.sum()) + (_JUMP_BYTES + 1) * (len(cells) + len(rows))
        data, ends = np.empty(room, np.uint8), np.zeros(len(rows) + 1, np.int64)
        _write_rows(firsts, cells, data, ends)
        self.data = data[: ends.item(-1)]
        edges = _run_edges(ends[:-1] // _BLOCK_BYTES)
        self.counts = edges[1:] - edges[:-1]
        starts = ends[edges[:-1]]
        self.spans = np.column_stack([starts, ends[edges[1:]] - starts]).astype(np.uint64)

    def buffer(self) -> zstandard.BufferWithSegments:
        return zstandard.BufferWithSegments(self.data.data, self.spans.tobytes())


class StoreWriter:
    """Compresses runs of blocks, on any threads and in any order, then writes them in their own order."""

    def __init__(self, runs: Sequence[Blocks]) -> None:
        self.runs, self._lock = runs, threading.Lock()
        self._frames: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        size = sum(len(run.data) for run in runs)
        starts = [(run, range(0, len(run.data), size // _SAMPLES)) for run in runs if size >= _DICTIONARY_FROM]
        self._samples: list[Any] = [run.data[at : at + _BLOCK_BYTES].tobytes() for run, own in starts for at in own]

    @on_demand
    def _dictionary(self) -> bytes:
        if self._samples:
            with suppress(zstandard.ZstdError):  # text with nothing to learn from is stored without a dictionary
                trained = zstandard.train_dictionary(
                    _DICTIONARY_BYTES, self._samples, k=200, d=8, f=17, split_point=1.0
                )
                return trained.as_bytes()
        return b""

    def compress(self, first: int, stop: int) -> None:
        """Compress some of the runs, in one call that holds no GIL."""
        with self._lock:
            dictionary = zstandard.ZstdCompressionDict(self._dictionary) if self._dictionary else None
        blocks = zstandard.BufferWithSegmentsCollection(*(run.buffer() for run in self.runs[first:stop]))
        compressed = zstandard.ZstdCompressor(_LEVEL, dictionary, write_dict_id=False).multi_compress_to_buffer(blocks)
        frames: list[Any] = list(map(compressed.__getitem__, range(len(compressed))))
        self._frames[first] = np.frombuffer(b"".join(frames), np.uint8), np.fromiter(map(len, frames), np.int64)

    def write(self, contents: Contents) -> None:
        data, sizes = zip(*(self._frames[first] for first in sorted(self._frames)), strict=True)
        contents.put("store", *data)
        contents.put("store.sizes", *sizes, compress=True)
        contents.put("store.counts", *(run.counts for run in self.runs), compress=True)
        contents.put("store.dictionary", np.frombuffer(self._dictionary, np.uint8))


class _Decompressor(threading.local):
    def __init__(self, dictionary: bytes) -> None:
        own = zstandard.ZstdCompressionDict(dictionary) if dictionary else None
        self.decompress = zstandard.ZstdDecompressor(own).decompress


class Store:
    """Reads one document's cells, or many documents' columns."""

    def __init__(self, file: ArrayFile) -> None:
        self._file = file
        self.names: list[str] = file.info["stored"]
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self._first_docs = np.cumulative_sum(file.array("store.counts"), include_initial=True)
        self._starts = np.cumulative_sum(file.array("store.sizes"), include_initial=True) + file.offset("store")
        self._decompressor = _Decompressor(file.array("store.dictionary").tobytes())

    @on_demand
    def _directory(self) -> tuple[list[int], list[int]]:
        return self._first_docs.tolist(), self._starts.tolist()

    def _block(self, block: int) -> bytes:
        starts = self._directory[1]
        return self._decompressor.decompress(self._file.read(starts[block], starts[block + 1]).data)

    def row_counts(self) -> list[int]:
        """How many rows each block holds, or -1 if it ends within one."""
        blocks = map(self._block, range(len(self._starts) - 1))
        return [block.count(_ROW_MARK) if block.endswith(_ROW_MARK) else -1 for block in blocks]

    def row(self, doc: int) -> dict[str, bytes]:
        """A document's cells that have a value."""
        first_docs = self._directory[0]
        block = bisect_right(first_docs, doc) - 1
        place = doc - first_docs[block]
        row = self._block(block).split(_ROW_MARK, place + 1)[place]
        if _JUMP not in row:
            return dict(zip(self.names, row.split(_CELL_MARK), strict=False))
        found, field = {}, 0
        for cell in row.split(_CELL_MARK):
            if len(cell) >= _JUMP_BYTES and cell[0] == _JUMP:
                field, cell = cell[1] | cell[2] << 7 | cell[3] << 14, cell[_JUMP_BYTES:]
            if field < len(self.names):
                found[self.names[field]] = cell
            field += 1
        return found

    def filled(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Filled]:
        """Distinct fields of ascending, distinct documents, each of which is known by its place in ``docs``."""
        blocks = self._first_docs.searchsorted(docs, "right") - 1
        edges = _run_edges(blocks)
        fields = np.full(len(self.names), -1)
        fields[[self._numbers[name] for name in names]] = np.arange(len(names))

        def read(first: int) -> tuple[list[int], Filled]:
            """Where each field's cells start, and the cells by field, from one job's blocks."""
            own = edges[first : first + _BLOCKS_A_JOB + 1]
            needed = blocks[own[:-1]]
            data = np.frombuffer(b"".join([*map(self._block, needed.tolist()), bytes(PADDING)]), np.uint8)
            doc_ends = self._first_docs[needed + 1]
            row_ends = (doc_ends - self._first_docs[needed]).cumsum()
            places = np.arange(own[0], own[-1])
            rows = np.full(row_ends[-1], -1)
            rows[docs[places] + (row_ends - doc_ends).repeat(own[1:] - own[:-1])] = places
            ends = np.flatnonzero(data >= _ROW_END)
            found = np.empty((4, len(ends)), np.int64)
            owners, own_fields, starts, stops = found[:, : _find_cells(data, ends, rows, fields, found)]
            order = np.argsort(own_fields.astype(np.min_scalar_type(len(names))), kind="stable")
            # Even strings of this layout are the cells, and odd ones what lies between them.
            cells = Strings(data, np.column_stack([starts, stops]).ravel()).take(2 * order)
            return [0, *np.bincount(own_fields, minlength=len(names)).cumsum().tolist()], Filled(owners[order], cells)

        def of_field(number: int) -> Iterator[tuple[int, Filled]]:
            for bounds, (owners, cells) in jobs:
                start, stop = bounds[number : number + 2]
                yield 0, Filled(owners[start:stop], cells.slice(start, stop))

        jobs = parallel_map(read, range(0, len(edges) - 1, _BLOCKS_A_JOB)) if names else []
        return {name: Filled.concatenate(of_field(number)) for number, name in enumerate(names)}

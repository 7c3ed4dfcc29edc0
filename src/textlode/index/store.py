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
from textlode.index.cells import NULL
from textlode.index.filled import Filled, addresses
from textlode.index.rows import Rows
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, copy_bytes, int64, pointer
from textlode.kernels.strings import PADDING, Strings

_BLOCK_BYTES = 2000  # showing one hit unpacks one block
_LEVEL = 2
# With a dictionary, fewer and longer matches than that level's are both quicker and smaller.
_WITH_DICTIONARY = zstandard.ZstdCompressionParameters(
    strategy=zstandard.STRATEGY_FAST,
    window_log=19,
    hash_log=16,
    chain_log=12,
    search_log=1,
    min_match=6,
    target_length=0,
)
_DICTIONARY_BYTES = 110_000
_DICTIONARY_FROM = 4 << 20  # below this a dictionary costs more than it saves
_SAMPLES = 675
_BLOCKS_KEPT = 100
_BLOCKS_A_JOB = 1024
# UTF-8 never uses these bytes, and no cell with a value holds them. A row's last cell has the row's end for its own.
_JUMP, _ROW_END, _CELL_END = 0xC0, 0xFE, 0xFF
_ROW_MARK, _CELL_MARK = bytes([_ROW_END]), bytes([_CELL_END])
_NULL = NULL[0]
_JUMP_BYTES = 4  # the mark, then seven bits a byte, lowest first
_NO_FIELD = (1 << 21) - 1  # a row without values has one cell, of this field


@helper(forceinline=True)
def _write_jump(out: np.ndarray, at: int, field: int) -> int:
    out[at], out[at + 1], out[at + 2], out[at + 3] = _JUMP, field & 127, field >> 7 & 127, field >> 14
    return at + _JUMP_BYTES


@kernel
def _place_cells(runs: np.ndarray, is_writing: bool, out: np.ndarray, cursors: np.ndarray, sums: np.ndarray) -> None:
    """Move each row's cursor past its cells, a field at a time, and write them if asked.

    A row whose cursor is negative is passed over.
    ``runs`` is from ``addresses``. ``sums`` gets the number and the bytes of each field's cells.
    """
    expected = np.zeros(len(cursors), np.int64)
    for run in range(len(runs)):
        field, data = runs[run, 0], runs[run, 3]
        docs, offsets = pointer(runs[run, 2], np.int64), pointer(runs[run, 4], np.int64)
        count = total = 0
        for place in range(runs[run, 1]):
            at, length = data + offsets[place], offsets[place + 1] - offsets[place]
            row = docs[place]
            size = cursors[row]
            if size < 0 or (length == 1 and pointer(at, np.uint8)[0] == _NULL):
                continue
            if expected[row] != field:
                size = _write_jump(out, size, field) if is_writing else size + _JUMP_BYTES
            if is_writing:
                copy_bytes(address(out) + size, at, length)
                out[size + length] = _CELL_END
            cursors[row] = size + length + 1
            expected[row] = field + 1
            count += 1
            total += length
        sums[0, field] = count
        sums[1, field] = total
    for row in range(len(cursors)):
        if cursors[row] < 0:
            continue
        if not expected[row]:
            cursors[row] = (_write_jump(out, cursors[row], _NO_FIELD) if is_writing else _JUMP_BYTES) + 1
        if is_writing:
            out[cursors[row] - 1] = _ROW_END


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
    """A run of documents, cut between rows into blocks for the store.

    Their bytes are laid out only when they are needed, so that they are compressed while still in the cache.
    """

    def __init__(self, rows: Rows, numbers: Mapping[str, int]) -> None:
        """``numbers`` numbers the fields to store."""
        names = sorted(rows.columns.keys() & numbers.keys(), key=numbers.__getitem__)
        self._fields = [(numbers[name], rows.filled(name)) for name in names]  # keeps what ``_runs`` points to
        self._runs = addresses(self._fields)
        sizes, sums = np.zeros(len(rows), np.int64), np.zeros((2, len(numbers)), np.int64)
        _place_cells(self._runs, False, np.empty(0, np.uint8), sizes, sums)
        self._ends = np.cumulative_sum(sizes, include_initial=True)
        self.size = self._ends.item(-1)
        self.cell_counts, self.cell_bytes = sums
        self._edges = _run_edges(self._ends[:-1] // _BLOCK_BYTES)
        self.counts = self._edges[1:] - self._edges[:-1]

    def _laid_out(self, cursors: np.ndarray) -> np.ndarray:
        data = np.empty(self.size, np.uint8)
        _place_cells(self._runs, True, data, cursors, np.empty((2, len(self.cell_counts)), np.int64))
        return data

    def samples(self, step: int) -> list[bytes]:
        """A block's worth of bytes from every ``step``."""
        starts, stops = self._ends[:-1], self._ends[1:]
        data = self._laid_out(np.where((starts - _BLOCK_BYTES) // step < (stops - 1) // step, starts, -1))
        return [data[at : at + _BLOCK_BYTES].tobytes() for at in range(0, self.size, step)]

    def compressed(self, compressor: zstandard.ZstdCompressor) -> tuple[np.ndarray, np.ndarray]:
        """The blocks' frames end to end, and their sizes. Compressing them is one call that holds no GIL."""
        bounds = self._ends[self._edges]
        spans = np.column_stack([bounds[:-1], bounds[1:] - bounds[:-1]]).astype(np.uint64)
        blocks = zstandard.BufferWithSegments(self._laid_out(self._ends[:-1].copy()).data, spans.tobytes())
        compressed = compressor.multi_compress_to_buffer(blocks)
        frames: list[Any] = list(map(compressed.__getitem__, range(len(compressed))))
        return np.frombuffer(b"".join(frames), np.uint8), np.fromiter(map(len, frames), np.int64)


class StoreWriter:
    """Compresses runs of blocks, on any threads and in any order, then writes them in their own order."""

    def __init__(self, runs: Sequence[Blocks]) -> None:
        self.runs, self._lock = runs, threading.Lock()
        self._frames: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @on_demand
    def _dictionary(self) -> zstandard.ZstdCompressionDict | None:
        if (size := sum(run.size for run in self.runs)) >= _DICTIONARY_FROM:
            samples: list[Any] = [sample for run in self.runs for sample in run.samples(size // _SAMPLES)]
            with suppress(zstandard.ZstdError):  # text with nothing to learn from is stored without a dictionary
                trained = zstandard.train_dictionary(_DICTIONARY_BYTES, samples, k=200, d=6, f=17, split_point=1.0)
                trained.precompute_compress(compression_params=_WITH_DICTIONARY)
                return trained
        return None

    def compress(self, number: int) -> None:
        with self._lock:
            compressor = zstandard.ZstdCompressor(_LEVEL, self._dictionary, write_dict_id=False)
        self._frames[number] = self.runs[number].compressed(compressor)

    def write(self, contents: Contents) -> None:
        data, sizes = zip(*(self._frames[number] for number in range(len(self.runs))), strict=True)
        contents.put("store", *data)
        contents.put("store.sizes", *sizes, compress=True)
        contents.put("store.counts", *(run.counts for run in self.runs), compress=True)
        contents.put(
            "store.dictionary", np.frombuffer(self._dictionary.as_bytes() if self._dictionary else b"", np.uint8)
        )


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
        self._recent: dict[int, list[bytes]] = {}  # the rows of some blocks, since neighbours are often read together

    @on_demand
    def _directory(self) -> tuple[memoryview, memoryview]:
        return self._first_docs.data, self._starts.data

    def _block(self, block: int) -> bytes:
        starts = self._directory[1]
        return self._decompressor.decompress(self._file.view(starts[block], starts[block + 1]))

    def row_counts(self) -> list[int]:
        """How many rows each block holds, or -1 if it ends within one."""
        blocks = map(self._block, range(len(self._starts) - 1))
        return [block.count(_ROW_MARK) if block.endswith(_ROW_MARK) else -1 for block in blocks]

    def row(self, doc: int) -> dict[str, bytes]:
        """A document's cells that have a value."""
        first_docs = self._directory[0]
        block = bisect_right(first_docs, doc) - 1
        if not (rows := self._recent.get(block)):
            rows = (content := self._block(block)).split(_ROW_MARK)
            if len(self._recent) >= _BLOCKS_KEPT:
                self._recent = {}
            if len(content) <= 4 * _BLOCK_BYTES:
                self._recent[block] = rows
        row = rows[doc - first_docs[block]]
        if _JUMP not in row:
            return dict(zip(self.names, row.split(_CELL_MARK)))  # noqa: B905 (the keyword takes a third of the time)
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

"""Stored fields: documents' cells, row by row, in small Zstandard blocks that share a dictionary."""

import threading
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import zstandard

from textlode.core.jit import kernel
from textlode.core.lazy import on_demand
from textlode.core.pointers import address, copy_bytes, pointer
from textlode.core.strings import PADDING, Strings
from textlode.core.threads import parallel_map
from textlode.index import cells
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.rows import Rows

_BLOCK_BYTES = 2500  # showing one hit unpacks one block
_LEVEL = 2
_DICTIONARY_BYTES = 110_000
_DICTIONARY_FROM = 4 << 20  # below this a dictionary costs more than it saves
_SAMPLES = 450
_BLOCKS_A_JOB = 1024
_CELL_END = cells.CELL_END[0]


@kernel
def _interleave(columns: np.ndarray, count: int, out: np.ndarray, row_ends: np.ndarray) -> None:
    """Lay cells out row by row. ``columns`` holds the addresses of each column's data and offsets."""
    size = 0
    for row in range(count):
        for column in range(len(columns)):
            offsets = pointer(columns[column, 1], np.int64)
            length = offsets[row + 1] - offsets[row]
            copy_bytes(address(out) + size, columns[column, 0] + offsets[row], length)
            out[size + length] = _CELL_END
            size += length + 1
        row_ends[row + 1] = size


class Blocks:
    """A run of documents laid out for the store, and cut into blocks between rows."""

    def __init__(self, rows: Rows, names: Sequence[str]) -> None:
        columns = [rows[name] for name in names]
        size = sum(int(column.offsets[-1] - column.offsets[0]) + len(rows) for column in columns)
        self.data, ends = np.empty(size, np.uint8), np.zeros(len(rows) + 1, np.int64)
        addresses = np.array([(column.data.ctypes.data, column.offsets.ctypes.data) for column in columns], np.int64)
        _interleave(addresses.reshape(-1, 2), len(rows), self.data, ends)
        first_rows = np.flatnonzero(np.diff(ends[:-1] // _BLOCK_BYTES, prepend=-1))
        self.counts = np.diff(first_rows, append=len(rows))
        self.spans = np.column_stack([ends[first_rows], np.diff(ends[first_rows], append=size)]).astype(np.uint64)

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
        self._first_docs = np.cumulative_sum(file.array("store.counts"), include_initial=True)
        self._starts = np.cumulative_sum(file.array("store.sizes"), include_initial=True) + file.offset("store")
        self._decompressor = _Decompressor(file.array("store.dictionary").tobytes())

    @on_demand
    def _directory(self) -> tuple[list[int], list[int]]:
        return self._first_docs.tolist(), self._starts.tolist()

    def _block(self, block: int) -> bytes:
        starts = self._directory[1]
        return self._decompressor.decompress(self._file.read(starts[block], starts[block + 1]).data)

    def cell_counts(self) -> list[int]:
        """How many cells each block holds."""
        return [self._block(block).count(cells.CELL_END) for block in range(len(self._starts) - 1)]

    def row(self, doc: int) -> dict[str, bytes]:
        first_docs = self._directory[0]
        block = bisect_right(first_docs, doc) - 1
        start = (doc - first_docs[block]) * len(self.names)
        row = self._block(block).split(cells.CELL_END, start + len(self.names))[start:]
        return dict(zip(self.names, row, strict=False))

    def columns(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Strings]:
        """The cells of documents, which are in ascending order."""
        blocks = np.searchsorted(self._first_docs, docs, "right") - 1
        firsts = np.flatnonzero(np.diff(blocks, prepend=-1))[::_BLOCKS_A_JOB].tolist()

        def read(span: tuple[int, int]) -> list[Strings]:
            needed, place = np.unique(blocks[span[0] : span[1]], return_inverse=True)
            data = np.frombuffer(b"".join([*map(self._block, needed.tolist()), bytes(PADDING)]), np.uint8)
            ends = np.flatnonzero(data == _CELL_END)
            # Odd strings of this layout are the separators, and even ones the cells.
            layout = Strings(data, np.concatenate([[0], np.column_stack([ends, ends + 1]).ravel()]))
            rows_before = np.cumulative_sum(np.diff(self._first_docs)[needed], include_initial=True)
            rows = rows_before[place] + docs[span[0] : span[1]] - self._first_docs[needed][place]
            return [layout.take(2 * (rows * len(self.names) + self.names.index(name))) for name in names]

        parts = parallel_map(read, zip(firsts, [*firsts[1:], len(docs)], strict=False)) if names else []
        return {name: Strings.concatenate(part[number] for part in parts) for number, name in enumerate(names)}

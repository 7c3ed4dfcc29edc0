"""Reads as much of an index of format 1 as its migration needs: stored fields, set values and the record of files."""

import json
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import xxhash
import zstandard

from textlode.index import cells
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.fields import ID, SOURCE
from textlode.index.filled import Filled
from textlode.index.rows import Rows
from textlode.ingest.ledger import UNKNOWN, Entry, Source, as_contents
from textlode.kernels.strings import PADDING, Strings
from textlode.reading.options import ReadOptions

_MOST_PASSAGE_WORDS = 2000
# Format 1 recorded a file's options only as a digest of one of these.
_FOR_OTHERS = "(1, None, {passages})"
_FOR_TABLES = (
    "(1, ReadOptions(id=None, text=(), sheet=None, format=None, dates=None, decimal=None, prefix_ids={prefix_ids}, "
    "passages={passages}, include=(), exclude=(), own_cells=None, limits=Limits(document_bytes=1073741824, "
    "text_bytes=104857600, expansion=200, free_bytes=67108864, members=1000000, depth=8, seconds=60, "
    "memory_bytes=8589934592)))"
)


def segment_rows(file: ArrayFile) -> Rows:
    """All of a segment's documents, deleted ones too. Its store has a cell for each field of each document."""
    with file.parsing():
        names, ids, dictionary = file.info["stored"], file.strings("ids"), file.array("store.dictionary").tobytes()
        decompressor = zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(dictionary) if dictionary else None)
        frames = np.split(file.array("store"), np.cumsum(file.array("store.sizes"))[:-1])
        blocks = [decompressor.decompress(frame.data) for frame in frames]
        data = np.frombuffer(b"".join([*blocks, bytes(PADDING)]), np.uint8)
        ends = np.flatnonzero(data == cells.CELL_END[0])
        sources = column_cells(file, "column0")
        file.require(len(ends) == len(ids) * len(names) and len(sources) == len(ids) == file.info["count"])
    # Even strings of this layout are the cells, and odd ones the separators.
    layout = Strings(data, np.append(0, np.column_stack([ends, ends + 1])))
    firsts = np.arange(len(ids)) * len(names)
    stored = {name: Filled.of(layout.take(2 * (firsts + number))).without_nulls() for number, name in enumerate(names)}
    return Rows({ID: ids, SOURCE: sources, **stored})


def column_cells(file: ArrayFile, name: str) -> Strings:
    with file.parsing():
        return file.strings(f"{name}.values").take(file.array(f"{name}.codes"))


def deleted_docs(file: ArrayFile, count: int) -> np.ndarray:
    with file.parsing():
        return np.flatnonzero(np.unpackbits(file.array("deleted"), bitorder="little")[:count])


def ledger(file: ArrayFile, home: str) -> Contents:
    """The record of files, with their options where those can be told from their digests."""
    with file.parsing():
        folders, rows = json.loads(file.array("entries").tobytes())
        entries = {
            name: Entry(state, documents, skipped, device, identity, _options().get(state.split()[3], UNKNOWN), 0)
            for name, (state, documents, skipped, device, identity, *_) in rows.items()
        }
    prefixes = tuple(folders)
    sources = {
        name: Source(entry.options, home, is_guessed=entry.options == UNKNOWN)
        for name, entry in entries.items()
        if not name.startswith(prefixes)
    }
    for folder in folders:
        if used := Counter(entry.options for name, entry in entries.items() if name.startswith(folder)):
            # Nothing says which of its files were excluded.
            sources[folder[:-1] or folder] = Source(used.most_common(1)[0][0], home, is_guessed=True)
    return as_contents(folders, sources, entries)


@cache
def _options() -> dict[str, str]:
    """The usual options, by their digests."""
    found = {}
    for passages, prefix_ids in product([None, *range(1, _MOST_PASSAGE_WORDS + 1)], [True, False]):
        options = ReadOptions(passages=passages, prefix_ids=prefix_ids).to_json()
        for form in _FOR_TABLES, _FOR_OTHERS:
            found[xxhash.xxh32_hexdigest(form.format(passages=passages, prefix_ids=prefix_ids).encode())] = options
    return found

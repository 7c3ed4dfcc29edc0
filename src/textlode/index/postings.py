"""A snapshot's posting lists, read into arrays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textlode.analysis.lines import line_bytes
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    SEGMENT,
    SEGMENT_SIZE,
    advance_position,
    current_width,
    find,
    is_checked,
    live_documents,
    open_list,
    open_positions,
    read_docs,
    read_frequencies,
    segment_at,
)
from textlode.index.extents import EXTENTS, extent_number, extents_of, number_at
from textlode.index.layout import BLOCK
from textlode.index.lexicon import DAMAGED, look_up, slot_address
from textlode.index.occurrences import SPARE, mark_terms, read_phrase, read_terms, read_union, scratch_bytes
from textlode.index.segment import ADDRESSES
from textlode.index.segment_field import FieldTable
from textlode.index.snapshot import Snapshot
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, int64, pointer, prefetch, record
from textlode.kernels.strings import PADDING, Strings, hash_bytes

Frequencies = tuple[np.ndarray, np.ndarray]  # documents (int64), and a frequency for each (float32)
Field = tuple[str, int, int]  # of a document: its name, 1 if it is a part of a joined text, and its first position
WIDTH_SHIFT = 24
_LINE_FEED, _PADDING = 10, b"\n" * PADDING


@kernel
def _find_lists(segments: int, lines: bytes, numbers: np.ndarray, df: np.ndarray) -> bool:
    """Fill in ``Lists`` for the terms that line feeds end. False if pages must be checked first."""
    scratch, terms = np.empty(CURSOR_SIZE, np.uint8), np.empty((len(df), 3), np.int64)
    cursor, at, ready = record(scratch, CURSOR), address(lines), True
    for i in range(len(df)):
        length = df[i] = 0
        while pointer(at, np.uint8)[length] != _LINE_FEED:
            length += 1
        terms[i, 0], terms[i, 1], terms[i, 2] = at, length, hash_bytes(at, length)
        at += length + 1
    for number in range(len(numbers)):  # Each pass asks for the memory that the next one reads.
        segment, following = segment_at(segments, number), segment_at(segments, min(number + 1, len(numbers) - 1))
        for i in range(len(df)):
            prefetch(slot_address(following.slots, following.slot_count, terms[i, 2]))
            term = numbers[number, i] = look_up(segment, terms[i, 0], terms[i, 1], terms[i, 2])
            if 0 <= term < DAMAGED:
                prefetch(segment.postings + int64(pointer(segment.entries, np.uint32)[2 * term + 1]))
        for i in range(len(df)):
            if numbers[number, i] >= 0 and is_checked(segment, numbers[number, i]):
                open_list(cursor, segment, numbers[number, i])
                df[i] += live_documents(cursor, segment)
            elif numbers[number, i] >= 0:
                ready = False
    scratch[0] = 0  # keeps the scratch memory alive to here
    return ready


@kernel
def _read_lists(segment: int, scratch: np.ndarray, out: np.ndarray, sizes: np.ndarray) -> None:
    """Write all lists one after another: documents to ``out[0]``, frequencies to ``out[1]``, unless it is empty."""
    cursor, size = record(scratch, CURSOR), 0
    for term in range(len(sizes)):
        open_list(cursor, record(segment, SEGMENT), term)
        sizes[term] = cursor.df
        for block in range(cursor.blocks if len(out) else 0):
            read_frequencies(cursor, block, pointer(address(out) + 4 * (out.shape[1] + size), np.int32))
            size += read_docs(cursor, block, pointer(address(out) + 4 * size, np.int32))


@kernel
def _read_positions(segment_address: int, terms: np.ndarray, extents: int, doc: int, out: np.ndarray) -> int:
    """Write where the terms stand in one document, then the extents that they are in. Returns the room that takes.

    ``out[0]`` is where the extents start. A term is position << 32 | its width << WIDTH_SHIFT | term, and an extent is
    its kind << 32 | its start.
    """
    scratch = np.empty(CURSOR_SIZE // 4 + BLOCK, np.int32)
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    segment, own = record(segment_address, SEGMENT), record(extents, EXTENTS)
    first, stop = extents_of(own, doc)
    hit, docs[0], size = np.zeros(stop - first, np.int64), doc, 1
    for i in range(len(terms)):
        if terms[i] >= 0:
            open_list(cursor, segment, terms[i])
            if find(cursor, docs, 1):
                open_positions(cursor, 0)
                while cursor.position != NO_MORE:
                    key = cursor.position << 32 | current_width(cursor) << WIDTH_SHIFT | i
                    out[min(size, len(out) - 1)], size = key, size + 1
                    hit[number_at(own, doc, cursor.position) - first] = 1
                    advance_position(cursor, cursor.position + 1)
    out[0] = size
    for number in range(first, stop):
        if hit[number - first]:
            extent = extent_number(own, number)
            out[min(size, len(out) - 1)], size = int64(extent.kind) << 32 | extent.start, size + 1
    scratch[0] = 0  # keeps the scratch memory alive to here
    return size


class Lists(NamedTuple):
    numbers: np.ndarray  # a row a segment and a column a term; -1 where the segment lacks the term
    df: np.ndarray  # for each term, the live documents that have it


def _room(size: int) -> Frequencies:
    return np.empty(size + SPARE, np.int64), np.empty(size + SPARE, np.float32)


class Postings:
    """Live documents, in the snapshot's numbering. Frequencies count each field by the index's weight for it.

    ``weights`` takes the place of those, and leaves out the fields that it does not name.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.table = np.zeros(len(snapshot.segments), SEGMENT)
        self.table[["base", "live", "live_df", *ADDRESSES]] = [
            (base, *reader.addresses, *reader.segment.addresses)
            for base, reader in zip(snapshot.bases, snapshot.segments, strict=True)
        ]
        self.address: int = self.table.ctypes.data
        self._deleted = int(self.table["docs"].sum()) - snapshot.count

    def segment_address(self, number: int) -> int:
        return self.address + SEGMENT_SIZE * number

    def check_wanted(self) -> None:
        for reader in self.snapshot.segments:
            reader.segment.file.check_wanted()

    def find(self, terms: Sequence[str] | Strings) -> Lists:
        lines = line_bytes(terms).tobytes() if isinstance(terms, Strings) else "\n".join(terms).encode(errors="replace")
        numbers, df = np.empty((len(self.table), len(terms)), np.int64), np.empty(len(terms), np.int64)
        while not _find_lists(self.address, lines + _PADDING, numbers, df):
            self.check_wanted()
        return Lists(numbers, df)

    def fields(self, weights: Mapping[str, float] | None) -> FieldTable:
        """For searching some text fields, or all. The caller keeps it while kernels use its address."""
        key = FieldTable, weights and tuple(weights.items())
        return self.snapshot.recent(key, lambda: FieldTable(self.snapshot.segments, self.table, weights))

    def mark(self, terms: Sequence[str], bits: np.ndarray) -> None:
        """Add to a bit set the documents that have any of the terms, deleted ones too."""
        mark_terms(self.address, self.find(terms).numbers, np.empty(scratch_bytes(1), np.uint8), bits)

    def of_terms(self, terms: Sequence[str], weights: Mapping[str, float] | None = None) -> Frequencies:
        """Each term's documents and frequencies, one term after another."""
        lists, fields = self.find(terms), self.fields(weights) if weights else None
        docs, counts = _room(sum(lists.df.tolist()))
        scratch = np.empty(scratch_bytes(1), np.uint8)
        size = read_terms(self.address, lists.numbers, fields.address if fields else 0, scratch, docs, counts)
        return docs[:size], counts[:size]

    def of_any(self, terms: Sequence[str], weights: Mapping[str, float] | None = None) -> Frequencies:
        """The documents that have any of the terms, with the sum of their frequencies."""
        lists, fields = self.find(terms), self.fields(weights) if weights else None
        docs, counts = _room(min(sum(lists.df.tolist()) + self._deleted, self.snapshot.size))
        scratch = np.empty(scratch_bytes(1), np.uint8)
        size = read_union(self.address, lists.numbers, fields.address if fields else 0, scratch, docs, counts)
        return docs[:size], counts[:size]

    def of_phrase(self, terms: Sequence[str], slop: int = 0, weights: Mapping[str, float] | None = None) -> Frequencies:
        lists, fields = self.find(terms), self.fields(weights) if weights or slop else None
        docs, counts = _room(min(lists.df.tolist()))
        scratch = np.empty(scratch_bytes(len(terms)), np.uint8)
        size = read_phrase(self.address, lists.numbers, slop, fields.address if fields else 0, scratch, docs, counts)
        return docs[:size], counts[:size]

    def of_segment(self, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All of a segment's postings by term, deleted documents' too.

        Gives the documents in the segment's own numbering, their frequencies, and the lists' lengths.
        """
        segment = self.snapshot.segments[number].segment
        for name in ("terms.entries", "postings"):
            segment.file.array(name)  # checks every page
        sizes, scratch = np.empty(segment.term_count, np.int64), np.empty(CURSOR_SIZE, np.uint8)
        _read_lists(self.segment_address(number), scratch, np.empty((0, 0), np.int32), sizes)
        _read_lists(self.segment_address(number), scratch, out := np.empty((2, sizes.sum() + BLOCK), np.int32), sizes)
        return out[0, : sizes.sum()], out[1, : sizes.sum()], sizes

    def positions(self, lists: Lists, number: int, doc: int, room: int = 100) -> tuple[np.ndarray, list[Field]]:
        """Where the terms stand in a segment's document, as ``_read_positions`` writes it, and in which fields."""
        out, segment = np.empty(room, np.int64), self.snapshot.segments[number].segment
        size = _read_positions(self.segment_address(number), lists.numbers[number], segment.all_extents[0], doc, out)
        if size > room:
            return self.positions(lists, number, doc, size)
        stop, names = out.item(0), segment.text_fields
        return out[1:stop], [(names[key >> 33], key >> 32 & 1, key & 0xFFFFFFFF) for key in out[stop:size].tolist()]

"""A snapshot's posting lists, read into arrays."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from textlode.analysis.lines import from_lines
from textlode.core.jit import helper, kernel
from textlode.core.pointers import Pointer, Record, address, int64, pointer, record
from textlode.core.strings import Strings, hash_bytes
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    SEGMENT,
    SEGMENT_SIZE,
    advance_position,
    cursor_at,
    find,
    first_slots,
    is_checked,
    live_documents,
    next_slot,
    open_list,
    open_positions,
    read_docs,
    read_frequencies,
    segment_at,
)
from textlode.index.layout import BLOCK, BLOCK_BITS
from textlode.index.lexicon import find_term
from textlode.index.proximity import count_near, count_phrase
from textlode.index.snapshot import Snapshot


@helper
def sort_by_df(order: Pointer, start: int, stop: int) -> None:
    """Put cursors' addresses in order of their lists' lengths. Queries are short, so by insertion."""
    for i in range(start + 1, stop):
        moving, j = order[i], i
        while j > start and record(order[j - 1], CURSOR).df > record(moving, CURSOR).df:
            order[j] = order[j - 1]
            j -= 1
        order[j] = moving


@helper
def intersect_block(order: Pointer, terms: int, block: int, docs: Pointer) -> int:
    """Read one block of the first list into ``docs``, and return the slots of the documents that all lists have."""
    lead = record(order[0], CURSOR)
    slots = first_slots(read_docs(lead, block, docs))
    for slot in range(BLOCK):
        pointer(lead.ordinals, np.int32)[slot] = (block << BLOCK_BITS) + slot
    for i in range(1, terms):
        slots = find(record(order[i], CURSOR), docs, slots)
    return slots


@helper(forceinline=True)
def look_up(segment: Record, at: int, length: int, code: int) -> int:
    slots, entries = pointer(segment.slots, np.int32), pointer(segment.entries, np.uint32)
    return find_term(slots, segment.mask, entries, segment.text, at, length, code)


@kernel
def _find_lists(segments: int, data: np.ndarray, offsets: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> bool:
    """Fill ``out[:, segment, term]`` with the list's number, length and live length. False if pages need checking."""
    cursor, ready = record(scratch, CURSOR), True
    for i in range(len(offsets) - 1):
        at, length = address(data) + offsets[i], offsets[i + 1] - offsets[i]
        code = hash_bytes(at, length)
        for number in range(out.shape[1]):
            segment = segment_at(segments, number)
            term = out[0, number, i] = look_up(segment, at, length, code)
            if term >= 0 and is_checked(segment, term):
                open_list(cursor, segment, term)
                out[1, number, i], out[2, number, i] = cursor.df, live_documents(cursor, segment)
            elif term >= 0:
                ready = False
    return ready


@kernel
def _read_lists(segment: int, terms: np.ndarray, scratch: np.ndarray, out: np.ndarray, sizes: np.ndarray) -> None:
    """Write lists one after another: documents to ``out[0]``, frequencies to ``out[1]``."""
    cursor, size = record(scratch, CURSOR), 0
    for i in range(len(terms)):
        open_list(cursor, record(segment, SEGMENT), terms[i])
        sizes[i] = cursor.df
        for block in range(cursor.blocks):
            read_frequencies(cursor, block, pointer(address(out) + 4 * (out.shape[1] + size), np.int32))
            size += read_docs(cursor, block, pointer(address(out) + 4 * size, np.int32))


@kernel
def _match_phrase(
    segment: int, terms: np.ndarray, slop: int, starts: int, lengths: int, scratch: np.ndarray, out: np.ndarray
) -> int:
    """Write the documents and frequencies of a phrase, within each document's extent if extents are given."""
    cursors, count, size = address(scratch), len(terms), 0
    order = pointer(cursors + CURSOR_SIZE * count, np.int64)
    docs = pointer(address(order) + 8 * count, np.int32)
    for i in range(count):
        open_list(cursor_at(cursors, i), record(segment, SEGMENT), terms[i])
        cursor_at(cursors, i).place, order[i] = i, address(cursor_at(cursors, i))
    sort_by_df(order, 0, count)
    for block in range(record(order[0], CURSOR).blocks):
        slots = intersect_block(order, count, block, docs)
        while slots:
            slot, slots = next_slot(slots)
            start = int64(pointer(starts, np.int32)[docs[slot]]) if starts else 0
            stop = start + pointer(lengths, np.int32)[docs[slot]] if starts else NO_MORE >> 1
            if slop:
                times = count_near(cursors, count, slot, start, stop, slop)
            else:
                times = count_phrase(order, count, slot, start, stop)
            out[0, size], out[1, size] = docs[slot], times
            size += times > 0
    return size


@kernel
def _read_positions(segment: int, terms: np.ndarray, doc: int, out: np.ndarray) -> int:
    """Write position << 32 | the term's place in ``terms`` for one document. Returns how many there are in all."""
    scratch = np.empty(CURSOR_SIZE // 4 + BLOCK, np.int32)
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    docs[0], size = doc, 0
    for i in range(len(terms)):
        if terms[i] >= 0:
            open_list(cursor, record(segment, SEGMENT), terms[i])
            if find(cursor, docs, 1):
                open_positions(cursor, 0)
                while cursor.position != NO_MORE:
                    out[min(size, len(out) - 1)] = cursor.position << 32 | i
                    size += 1
                    advance_position(cursor, cursor.position + 1)
    scratch[0] = 0  # keeps the scratch memory alive to here
    return size


class Lists(NamedTuple):
    """Where some terms are. Each array has a row a segment and a column a term."""

    numbers: np.ndarray  # -1 where the segment lacks the term
    sizes: np.ndarray
    live_sizes: np.ndarray

    @property
    def df(self) -> np.ndarray:
        """For each term, the live documents that have it."""
        return self.live_sizes.sum(axis=0)


class Postings:
    """Documents come back in the snapshot's numbering, deleted ones included. Frequencies count field weights."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.table = np.zeros(len(snapshot.parts), SEGMENT)
        self._live_df = []
        for row, base, part in zip(self.table, snapshot.bases, snapshot.parts, strict=True):
            file = part.segment.file
            row["base"], row["docs"], row["mask"] = base, part.segment.count, len(file.array("terms.slots")) - 1
            for name in ("slots", "entries", "text"):
                row[name] = file.array(f"terms.{name}").ctypes.data
            row["offset"], row["pages"] = file.offset("postings"), file.pages.ctypes.data
            row["postings"] = file.data.ctypes.data + file.offset("postings")
            row["length_codes"] = part.segment.length_codes.ctypes.data
            if part.deletions:
                self._live_df.append(np.zeros(part.segment.term_count, np.int32))
                row["live"], row["live_df"] = part.live_bits.ctypes.data, self._live_df[-1].ctypes.data
        self.address: int = self.table.ctypes.data

    def _segment(self, number: int) -> int:
        return self.address + SEGMENT_SIZE * number

    def check_wanted(self) -> None:
        for part in self.snapshot.parts:
            part.segment.file.check_wanted()

    def find(self, terms: Sequence[str] | Strings) -> Lists:
        strings = from_lines("\n".join([*terms, ""])) if not isinstance(terms, Strings) else terms
        out, scratch = np.zeros((3, len(self.table), len(strings)), np.int64), np.empty(CURSOR_SIZE, np.uint8)
        while not _find_lists(self.address, strings.data, strings.offsets, scratch, out):
            self.check_wanted()
        return Lists(out[0], out[1], out[2])

    def _read(self, number: int, terms: np.ndarray, room: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        out, sizes = np.empty((2, room + BLOCK), np.int32), np.empty(len(terms), np.int64)
        _read_lists(self._segment(number), terms, np.empty(CURSOR_SIZE, np.uint8), out, sizes)
        size = sizes.sum()
        return out[0, :size], out[1, :size], sizes

    def of_terms(self, terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The terms' documents and frequencies, one list after another within each segment."""
        lists = self.find(terms)
        found = (
            (number, *self._read(number, own[own >= 0], lists.sizes[number].sum())[:2])
            for number, own in enumerate(lists.numbers)
        )
        return self._gather(found)

    def of_phrase(self, terms: Sequence[str], slop: int = 0, field: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The documents that have a phrase, and how often. Within one ``field``, its weight is not counted."""
        lists, found = self.find(sorted(terms) if slop else terms), []
        scratch = np.empty((CURSOR_SIZE + 8) * len(terms) + 4 * BLOCK, np.uint8)
        for number, part in enumerate(self.snapshot.parts):
            if lists.sizes[number].all() and (field is None or field in part.segment.weights):
                extent = [0, 0] if field is None else [array.ctypes.data for array in part.segment.extent(field)]
                out = np.empty((2, lists.sizes[number].min() + 1), np.int32)
                size = _match_phrase(self._segment(number), lists.numbers[number], slop, *extent, scratch, out)
                found.append((number, out[0, :size], out[1, :size]))
        return self._gather(found)

    def _gather(self, found: Iterable[tuple[int, np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
        docs, frequencies = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
        for number, local, counts in found:
            docs.append(np.add(local, self.snapshot.bases[number], dtype=np.int64))
            frequencies.append(counts)
        return np.concatenate(docs), np.concatenate(frequencies, dtype=np.float32)

    def of_segment(self, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All of a segment's postings by term: documents in its own numbering, frequencies, and lists' lengths."""
        segment = self.snapshot.parts[number].segment
        segment.file.array("postings")  # checks every page
        tokens = round(segment.file.info["mean_length"] * segment.count)
        return self._read(number, np.arange(segment.term_count), tokens)

    def positions(self, lists: Lists, number: int, doc: int, room: int = 256) -> np.ndarray:
        """Where the terms stand in one of a segment's documents, each as position << 32 | the term's place."""
        out = np.empty(room, np.int64)
        size = _read_positions(self._segment(number), lists.numbers[number], doc, out)
        return out[:size] if size <= room else self.positions(lists, number, doc, size)

"""Finds exact words, and phrases that have a choice of words at some place, from all their occurrences.

An occurrence's *key* is its document << 32 | its position, within one segment.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textlode.analysis import folding
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    SEGMENT,
    advance_position,
    form_at,
    has_bit,
    open_list,
    open_positions,
    read_docs,
)
from textlode.index.extents import EXTENTS, extent_number, in_one_item, number_at
from textlode.index.joined_text import kind_weights
from textlode.index.layout import BLOCK, BLOCK_BITS, MAX_FORM, WIDTH_MASK, form_code
from textlode.index.postings import Frequencies, Postings
from textlode.index.words import StoredWords
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, int64, pointer, record
from textlode.kernels.strings import StringTable

_POSITION = 0xFFFFFFFF


class Slot(NamedTuple):
    """One place of a pattern. Any of ``terms`` fills it or, with a ``spelling`` or some ``forms``, only those."""

    terms: tuple[str, ...]
    spelling: str = ""
    match_case: bool = False
    forms: tuple[str, ...] = ()  # as documents spell them

    def takes(self, form: str) -> bool:
        """An article or an ending behind an apostrophe does not make a word another form."""
        spelled = (form if self.match_case else folding.normalize(form)).replace("’", "'")
        return self.spelling == spelled or self.spelling in spelled.split("'")


class Matches(NamedTuple):
    """In one segment: where each starts, as ascending keys, its last position, and how much it counts."""

    keys: np.ndarray
    lasts: np.ndarray
    weights: np.ndarray


@kernel
def _read_occurrences(
    segment_address: int, terms: np.ndarray, firsts: np.ndarray, wanted: np.ndarray, out: np.ndarray
) -> int:
    """Write a row of key, width and form for each live occurrence of some terms, and return the rows that takes.

    ``wanted`` is empty, or says which of the segment's words to take. ``firsts`` has each term's first word.
    """
    scratch = np.empty(CURSOR_SIZE // 4 + BLOCK, np.int32)
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    segment, size = record(segment_address, SEGMENT), 0
    for term in terms:
        open_list(cursor, segment, term)
        for block in range(cursor.blocks):
            for slot in range(read_docs(cursor, block, docs)):
                if segment.live and not has_bit(segment.live, int64(docs[slot])):
                    continue
                pointer(cursor.ordinals, np.int32)[0] = (block << BLOCK_BITS) + slot
                open_positions(cursor, 0)
                while cursor.position != NO_MORE:
                    form, row = form_at(cursor, cursor.next_position - 1), min(size, len(out) - 1)
                    out[row, 0], out[row, 2] = int64(docs[slot]) << 32 | cursor.position, form
                    out[row, 1] = max(form_code(cursor.end, form) & WIDTH_MASK, 1)
                    size += len(wanted) == 0 or wanted[firsts[term] + form]
                    advance_position(cursor, cursor.position + 1)
    scratch[0] = 0  # keeps the scratch memory alive to here
    return size


def occurrences(postings: Postings, number: int, terms: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
    """The rows of ``_read_occurrences``, for terms of one segment whose pages have been checked."""
    words = postings.snapshot.segments[number].segment.words
    spans = zip(words.firsts[terms].tolist(), words.firsts[terms + 1].tolist(), strict=True)
    out = np.empty((sum(int(words.counts[start:stop].sum()) for start, stop in spans) + 1, 3), np.int64)
    wanted = np.zeros(0, np.bool_) if wanted is None else wanted
    return out[: _read_occurrences(postings.segment_address(number), terms, words.firsts, wanted, out)]


@kernel
def _weigh(segment_address: int, extents: int, kinds: np.ndarray, matches: tuple[np.ndarray, ...]) -> None:
    """Give a match its field's weight if it is within the field's first copy and within one item, or else 0."""
    segment, own, (keys, lasts, weights) = record(segment_address, SEGMENT), record(extents, EXTENTS), matches
    for i in range(len(keys)):
        doc, first = keys[i] >> 32, keys[i] & _POSITION
        extent = extent_number(own, number_at(own, doc, first))
        whole = lasts[i] < extent.stop and (not segment.breaks or in_one_item(segment.breaks, doc, first, lasts[i]))
        weights[i] = kinds[extent.kind] if whole else 0


def _ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """So many numbers from each of ``firsts`` on."""
    return np.repeat(firsts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def _wanted(words: StoredWords, slot: Slot, terms: np.ndarray) -> np.ndarray:
    """A mask of the words, among those of some terms, that fill a slot. A term's rarest forms share one number."""
    sizes = words.firsts[terms + 1] - words.firsts[terms]
    numbers = _ranges(words.firsts[terms], sizes)
    spellings = words.spellings.take(numbers)
    fits = (
        StringTable(list(slot.forms)).find(spellings) >= 0 if slot.forms else list(map(slot.takes, spellings.tolist()))
    )
    wanted = np.zeros(len(words.spellings), np.bool_)
    wanted[np.minimum(numbers, np.repeat(words.firsts[terms], sizes) + MAX_FORM)[fits]] = True
    return wanted


def _filling(postings: Postings, number: int, slot: Slot, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ascending keys of what fills a slot, and their widths. A word and a whole may start at the same place."""
    words = postings.snapshot.segments[number].segment.words
    rows = occurrences(postings, number, terms, _wanted(words, slot, terms) if slot.spelling or slot.forms else None)
    if len(terms) > 1:
        rows = rows[np.argsort(rows[:, 0])]
    return np.ascontiguousarray(rows[:, 0]), rows[:, 1]


def _distinct(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spans, whose starts ascend, each once and with the shorter first."""
    if np.all(starts[1:] > starts[:-1]):
        return starts, ends
    order = np.lexsort((ends, starts))
    starts, ends = starts[order], ends[order]
    is_new = (np.diff(starts, prepend=-1) != 0) | (np.diff(ends, prepend=-1) != 0)
    return starts[is_new], ends[is_new]


def _in_order(fillings: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    starts, ends = fillings[0][0], fillings[0][0] + fillings[0][1]
    for keys, widths in fillings[1:]:
        firsts = np.searchsorted(keys, ends)
        counts = np.searchsorted(keys, ends, "right") - firsts
        starts = np.repeat(starts, counts)
        ends = np.repeat(ends, counts) + widths[_ranges(firsts, counts)]
        starts, ends = _distinct(starts, ends)
    starts, ends = _distinct(starts, ends)
    is_shortest = np.diff(starts, prepend=-1) > 0
    return starts[is_shortest], ends[is_shortest] - 1


def _near(fillings: Sequence[np.ndarray], repeats: Sequence[int], room: int) -> tuple[np.ndarray, np.ndarray]:
    """The windows of at most ``room`` positions that start with a slot's word, and have each often enough."""
    starts = lasts = np.unique(np.concatenate(fillings))
    for keys, times in zip(fillings, repeats, strict=True):
        places = np.searchsorted(keys, starts) + times - 1
        starts, lasts, places = (own[places < len(keys)] for own in (starts, lasts, places))
        lasts = np.maximum(lasts, keys[places])
    fits = lasts - starts < room
    return starts[fits], lasts[fits]


def find_pattern(
    postings: Postings, number: int, slots: Sequence[Slot], slop: int, weights: Mapping[str, float] | None = None
) -> Matches:
    """A pattern's matches in one segment's live documents. ``slop`` and ``weights`` are as for any phrase."""
    segment, fillings = postings.snapshot.segments[number].segment, {}
    for slot in dict.fromkeys(slots):
        terms = postings.find(slot.terms).numbers[number]
        if terms.max(initial=-1) >= 0:
            fillings[slot] = _filling(postings, number, slot, terms[terms >= 0])
        if slot not in fillings or not len(fillings[slot][0]):
            return Matches(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))
    if slop:
        repeats = list(map(slots.count, fillings))
        starts, lasts = _near([np.unique(keys) for keys, _ in fillings.values()], repeats, len(slots) + slop)
    else:
        starts, lasts = _in_order([fillings[slot] for slot in slots])
    found = Matches(starts, lasts & _POSITION, np.empty(len(starts), np.float32))
    kinds = kind_weights(segment.weights, weights or segment.weights)
    _weigh(postings.segment_address(number), segment.all_extents[0], kinds, tuple(found))
    return Matches(*(own[found.weights > 0] for own in found))


def pattern_frequencies(
    postings: Postings, slots: Sequence[Slot], slop: int, weights: Mapping[str, float] | None
) -> Frequencies:
    """The live documents that have a pattern, and how often."""
    docs, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
    for number, base in enumerate(postings.snapshot.bases):
        found = find_pattern(postings, number, slots, slop, weights)
        if len(found.keys):
            firsts = np.flatnonzero(np.diff(found.keys >> 32, prepend=-1))
            docs.append((found.keys[firsts] >> 32) + base)
            counts.append(np.add.reduceat(found.weights, firsts))
    return np.concatenate(docs), np.concatenate(counts)

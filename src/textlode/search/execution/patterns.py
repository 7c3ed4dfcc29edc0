"""Finds exact words, and phrases that have a choice of words at some place, from all their occurrences.

An occurrence's *key* is its document << 32 | its position.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    advance_position,
    allowed_slots,
    form_at,
    next_slot,
    open_list,
    open_positions,
    read_lead,
    segment_at,
)
from textlode.index.extents import EXTENTS, chosen_at, in_one_copy, in_one_item
from textlode.index.field_lists import LACKING, field_at
from textlode.index.layout import BLOCK, MAX_FORM, WIDTH_MASK, form_code
from textlode.index.postings import Frequencies, Postings
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, int64, pointer, record
from textlode.kernels.strings import StringTable
from textlode.search.query.live_words import LiveWords
from textlode.search.query.tree import Pattern, Slot

_POSITION = 0xFFFFFFFF
_words: WeakKeyDictionary[Postings, LiveWords] = WeakKeyDictionary()


class Matches(NamedTuple):
    """Where each starts, as ascending keys, its last position, and how much it counts."""

    keys: np.ndarray
    lasts: np.ndarray
    weights: np.ndarray


@kernel
def _read_occurrences(
    segments: int, numbers: np.ndarray, sizes: np.ndarray, wanted: np.ndarray, out: np.ndarray
) -> int:
    """Write the key and the width of each live occurrence of some terms, and return the room that takes.

    ``wanted`` is empty, or says which of their words to take. A term has ``sizes`` of those in each segment.
    """
    scratch = np.empty(CURSOR_SIZE // 4 + BLOCK, np.int32)
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    size = stop = 0
    for number in range(len(numbers)):
        segment = segment_at(segments, number)
        for i in range(numbers.shape[1]):
            first, is_any = stop, len(wanted) == 0
            stop += sizes[number, i] if len(wanted) else 0
            for word in range(first, stop):  # A term's rarest forms share one number.
                wanted[min(word, first + MAX_FORM)] |= wanted[word]
                is_any |= wanted[word]
            if numbers[number, i] < 0 or not is_any:
                continue
            open_list(cursor, segment, numbers[number, i])
            for block in range(cursor.blocks):
                slots = allowed_slots(segment.live, docs, read_lead(cursor, block, docs))
                while slots:
                    slot, slots = next_slot(slots)
                    open_positions(cursor, slot)
                    while cursor.position != NO_MORE:
                        form, place = form_at(cursor, cursor.next_position - 1), min(size, out.shape[1] - 1)
                        out[0, place] = (segment.base + docs[slot]) << 32 | cursor.position
                        out[1, place] = max(form_code(cursor.end, form) & WIDTH_MASK, 1)
                        size += len(wanted) == 0 or wanted[first + form]
                        advance_position(cursor, cursor.position + 1)
    scratch[0] = 0  # keeps the scratch memory alive to here
    return size + 1


@kernel
def _weigh(segments: int, fields: int, keys: np.ndarray, lasts: np.ndarray, weights: np.ndarray) -> None:
    """Give a match its field's weight if it is within one copy of the field and within one item, or else 0."""
    number = 0
    for i in range(len(keys)):
        while keys[i] >> 32 >= segment_at(segments, number).base + segment_at(segments, number).docs:
            number += 1
        segment, own = segment_at(segments, number), record(field_at(fields, number), EXTENTS)
        doc, first, weight = (keys[i] >> 32) - segment.base, keys[i] & _POSITION, np.float32(0)
        if own.chosen:
            chosen = chosen_at(own, doc)
            while chosen.next and first >= chosen.stop:
                chosen = chosen_at(own, int64(chosen.next))
            weight = chosen.weight * np.float32(chosen.start <= first and lasts[i] < chosen.stop)
        elif field_at(fields, number).share != LACKING:
            weight = np.float32(not own.extents or in_one_copy(own, doc, first, lasts[i]))
        weights[i] = weight if not segment.breaks or in_one_item(segment.breaks, doc, first, lasts[i]) else 0


def _ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """So many numbers from each of ``firsts`` on."""
    return np.repeat(firsts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def _wanted(postings: Postings, slot: Slot, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many words each of a slot's terms has in each segment, and a mask of those that fill it."""
    if not (slot.spelling or slot.forms):
        return numbers, np.zeros(0, np.bool_)
    words = _words.get(postings) or _words.setdefault(postings, LiveWords(postings.snapshot))
    sizes, spellings = words.spellings_of(numbers)
    if slot.forms:
        return sizes, StringTable(list(slot.forms)).find(spellings) >= 0
    listed = spellings.tolist()
    taken = set(filter(slot.takes, set(listed)))
    return sizes, np.fromiter(map(taken.__contains__, listed), np.bool_, len(listed))


def _filling(postings: Postings, slot: Slot) -> tuple[np.ndarray, np.ndarray]:
    """The ascending keys of what fills a slot, and their widths. A word and a whole may start at the same place."""
    lists = postings.find(slot.terms)
    wanted, room = _wanted(postings, slot, lists.numbers), 4 * sum(lists.df.tolist()) + 1
    while (
        size := _read_occurrences(postings.address, lists.numbers, *wanted, out := np.empty((2, room), np.int64))
    ) > room:
        room = size
    keys, widths = out[:, : size - 1]
    if len(slot.terms) > 1:
        order = np.argsort(keys)
        return keys[order], widths[order]
    return keys, widths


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


def find_pattern(postings: Postings, pattern: Pattern, weights: Mapping[str, float] | None = None) -> Matches:
    """A pattern's matches in the live documents. ``weights`` are as for any phrase, unless it has a field."""
    slots, slop, fillings = pattern.slots, pattern.slop, {}
    for slot in dict.fromkeys(slots):
        fillings[slot] = _filling(postings, slot)
        if not len(fillings[slot][0]):
            return Matches(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))
    if slop:
        repeats = list(map(slots.count, fillings))
        starts, lasts = _near([np.unique(keys) for keys, _ in fillings.values()], repeats, len(slots) + slop)
    else:
        starts, lasts = _in_order([fillings[slot] for slot in slots])
    found = Matches(starts, lasts & _POSITION, np.empty(len(starts), np.float32))
    fields = postings.fields({pattern.field: 1.0} if pattern.field else weights)
    _weigh(postings.address, fields.address, *found)
    return Matches(*(own[found.weights > 0] for own in found))


def pattern_frequencies(postings: Postings, pattern: Pattern, weights: Mapping[str, float] | None) -> Frequencies:
    """The live documents that have a pattern, and how often."""
    found = find_pattern(postings, pattern, weights)
    firsts = np.flatnonzero(np.diff(found.keys >> 32, prepend=-1))
    return found.keys[firsts] >> 32, np.add.reduceat(found.weights, firsts) if len(firsts) else found.weights

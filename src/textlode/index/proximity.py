"""Counts where the words of a phrase stand together in one document."""

import numpy as np

from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    advance_position,
    current_width,
    cursor_at,
    is_wide,
    open_positions,
)
from textlode.index.extents import EXTENTS, chosen_at, in_one_copy, in_one_item
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, int64, record

ALL = 1 << 40  # as the most matches to count


@helper
def _count_with_wholes(cursors: int, terms: int, slot: int, start: int, stop: int, breaks: int, doc: int) -> int:
    """``_count_phrase`` from left to right, since a whole puts the next term more than one position on."""
    for i in range(terms):
        open_positions(cursor_at(cursors, i), slot)
    count = 0
    while True:
        begins = at = advance_position(cursor_at(cursors, 0), start)
        if begins >= stop:
            return count
        matched = 0
        while matched < terms and advance_position(cursor_at(cursors, matched), at) == at:
            at += current_width(cursor_at(cursors, matched))
            matched += 1
        if matched == terms:
            count += not breaks or in_one_item(breaks, doc, begins, at - 1)
        start = begins + 1


@helper
def _count_phrase(
    order: Pointer, terms: int, slot: int, start: int, stop: int, breaks: int, doc: int, most: int
) -> int:
    """How often the cursors' terms stand at their ``place``s, one after another, in positions ``start:stop``.

    In memory the cursors are in the order of their places. A list's positions are not read until those before it fit.
    """
    for i in range(terms):
        cursor = record(order[i], CURSOR)
        if is_wide(cursor, slot) and cursor.place < terms - 1:
            return _count_with_wholes(order[i] - CURSOR_SIZE * cursor.place, terms, slot, start, stop, breaks, doc)
    opened = count = i = 0
    while count < most:
        cursor = record(order[i], CURSOR)
        if i == opened:
            open_positions(cursor, slot)
            opened += 1
        begins = advance_position(cursor, start + cursor.place) - cursor.place
        if begins + terms > stop:
            break
        if begins > start and i:
            start, i = begins, 0
        elif i + 1 < terms:
            start, i = begins, i + 1
        else:
            count += not breaks or in_one_item(breaks, doc, begins, begins + terms - 1)
            start, i = begins + 1, 0
    return count


@helper
def _count_near(
    order: Pointer,
    terms: int,
    slop: int,
    slot: int,
    start: int,
    stop: int,
    breaks: int,
    extents: int,
    doc: int,
    most: int,
) -> int:
    """At how many of the terms' positions a window starts that holds them all, with at most ``slop`` other words.

    Each cursor stays ahead of one before it that has the same term, so a repeated word needs as many occurrences.
    """
    for i in range(terms):
        open_positions(record(order[i], CURSOR), slot)
    count, own = 0, record(extents, EXTENTS)
    while count < most:
        first, last, before, position = NO_MORE, 0, -1, 0
        for i in range(terms):
            cursor = record(order[i], CURSOR)
            position = advance_position(cursor, position + 1 if cursor.term == before else start)
            first, last, before = min(first, position), max(last, position), cursor.term
        if last >= stop:
            break
        if last - first >= terms + slop:
            start = last - terms - slop + 1
            continue
        if not own.extents or in_one_copy(own, doc, first, last):
            count += not breaks or in_one_item(breaks, doc, first, last)
        start = first + 1
    return count


@helper
def weighted_count(
    order: Pointer, terms: int, slop: int, slot: int, doc: int, segment: Record, extents: int, most: int
) -> np.float32:
    """The frequency of a word or a phrase in the document that was found for a slot. It may stop at ``most`` matches.

    ``order`` holds the cursors' addresses, as ``sort_by_df`` leaves them. ``extents`` is the address of the ``EXTENTS``
    to search. It may be 0 for all, unless there is ``slop``.
    """
    own, total, place = record(extents, EXTENTS), np.float32(0), doc
    start, stop, weight, following = 0, NO_MORE >> 1, np.float32(1), 0
    while True:
        if extents and own.chosen:
            chosen = chosen_at(own, place)
            start, stop, weight, following = int64(chosen.start), int64(chosen.stop), chosen.weight, int64(chosen.next)
        if slop:
            count = _count_near(order, terms, slop, slot, start, stop, segment.breaks, extents, doc, most)
        else:
            count = _count_phrase(order, terms, slot, start, stop, segment.breaks, doc, most)
        total += weight * np.float32(count)
        if not following:
            return total
        place = following

"""Counts where the words of a phrase stand together in one document."""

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
from textlode.index.extents import in_one_copy, in_one_item
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, record


@helper
def _count_with_wholes(cursors: int, terms: int, slot: int, start: int, stop: int, segment: Record, doc: int) -> int:
    """``count_phrase`` from left to right, since a whole puts the next term more than one position on."""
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
            count += not segment.breaks or in_one_item(segment.breaks, doc, begins, at - 1)
        start = begins + 1


@helper
def count_phrase(order: Pointer, terms: int, slot: int, start: int, stop: int, segment: Record, doc: int) -> int:
    """How often the cursors' terms stand at their ``place``s, one after another, in positions ``start:stop``.

    ``order`` holds the cursors' addresses, rarest first; in memory they are in the order of their places.
    A list's positions are not read until those before it fit.
    """
    for i in range(terms):
        cursor = record(order[i], CURSOR)
        if is_wide(cursor, slot) and cursor.place < terms - 1:
            return _count_with_wholes(order[i] - CURSOR_SIZE * cursor.place, terms, slot, start, stop, segment, doc)
    opened = count = i = 0
    while True:
        cursor = record(order[i], CURSOR)
        if i == opened:
            open_positions(cursor, slot)
            opened += 1
        begins = advance_position(cursor, start + cursor.place) - cursor.place
        if begins + terms > stop:
            return count
        if begins > start and i:
            start, i = begins, 0
        elif i + 1 < terms:
            start, i = begins, i + 1
        else:
            count += not segment.breaks or in_one_item(segment.breaks, doc, begins, begins + terms - 1)
            start, i = begins + 1, 0


@helper
def count_near(
    cursors: int, terms: int, slot: int, start: int, stop: int, slop: int, segment: Record, extents: Record, doc: int
) -> int:
    """At how many of the terms' positions a window starts that holds them all, with at most ``slop`` other words.

    Cursors of one term must be neighbours. Each then stays ahead of the one before, so a repeated word needs
    as many occurrences.
    """
    for i in range(terms):
        cursor = cursor_at(cursors, i)
        open_positions(cursor, slot)
    count = 0
    while True:
        first, last, before, position = NO_MORE, 0, -1, 0
        for i in range(terms):
            cursor = cursor_at(cursors, i)
            position = advance_position(cursor, position + 1 if cursor.term == before else start)
            first, last, before = min(first, position), max(last, position), cursor.term
        if last >= stop:
            return count
        if last - first < terms + slop and in_one_copy(extents, doc, first, last):
            count += not segment.breaks or in_one_item(segment.breaks, doc, first, last)
        start = first + 1

"""Tests a batch of documents for a phrase with few branches, by each word's positions as the bits of one integer.

Positions are taken modulo 64. That rules most documents out, and gives the very count where the words stand early
enough for none to wrap round. ``proximity`` walks the positions of the rest.
"""

import numpy as np

from textlode.index.codecs import GROUP, GROUP_BITS, group_width, seek_group
from textlode.index.cursors import CURSOR, block_size, is_wide, next_slot, sum_frequencies
from textlode.index.layout import BLOCK, BLOCK_BITS
from textlode.index.simd import MAX_VECTOR_BITS, lanes_at_most, lanes_not_zero, position_set
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, Record, address, int64, pointer, record, shift_right, trailing_zeros


@helper(forceinline=True)
def _turned(bits: int, places: int) -> int:
    return shift_right(bits, places & 63) | bits << (-places & 63)


@helper
def _read_sets(cursor: Record, slots: int, sets: Pointer, limit: int) -> int:
    """Write each slot's set of positions, or -1 if it has too many. Returns the slots that have none past ``limit``."""
    ordinals, sums, early = pointer(cursor.ordinals, np.int32), pointer(cursor.sums, np.int32), 0
    while slots:
        block = int64(ordinals[trailing_zeros(slots)]) >> BLOCK_BITS
        if block != cursor.summed:
            sum_frequencies(cursor, block)
        within = slots & lanes_at_most(address(ordinals), (block << BLOCK_BITS) + BLOCK - 1)
        slots ^= within
        widths, widest, total = cursor.widths, cursor.widest, int64(sums[block_size(cursor, block) - 1])
        while within:
            slot, within = next_slot(within)
            lane = ordinals[slot] & (BLOCK - 1)
            first = int64(sums[lane - 1]) & -(lane != 0)
            count, sets[slot] = sums[lane] - first, -1
            if widest <= MAX_VECTOR_BITS and (first & (GROUP - 1)) + count <= 2 * GROUP:
                group, bits = seek_group(widths, widest, total, first >> GROUP_BITS)
                following = max(group_width(widths, widest, (first >> GROUP_BITS) + 1), 0)
                sets[slot], last = position_set(group, bits, following, first & (GROUP - 1), count)
                early |= int64(last <= limit) << slot
    return early


@helper
def find_starts(order: Pointer, terms: int, slop: int, slots: int, starts: Pointer) -> tuple[int, int]:
    """The slots that may have a phrase, and those of them whose ``starts`` are just the positions where it starts.

    The arguments are as for ``weighted_count``, but fields and items are not heeded. ``starts`` has room for 192.
    """
    sets, anywhere = pointer(address(starts) + 8 * BLOCK, np.int64), pointer(address(starts) + 16 * BLOCK, np.int64)
    width, unknown, before = terms + slop, 0, -1
    exact = slots if width < 64 else 0
    for i in range(terms):
        cursor = record(order[i], CURSOR)
        left = slots if cursor.wide and not slop else 0
        while left:
            slot, left = next_slot(left)
            unknown |= int64(is_wide(cursor, slot)) << slot
        exact = 0 if slop and cursor.term == before else exact
        before = cursor.term
    slots &= ~unknown
    for slot in range(BLOCK):
        starts[slot] = -1
        anywhere[slot] = 0 if slop else -1
    for i in range(terms):
        cursor = record(order[i], CURSOR)
        exact &= _read_sets(cursor, slots, sets, 64 - width)
        turn, covered = 0 if slop else cursor.place, 1
        for slot in range(BLOCK):
            anywhere[slot] |= sets[slot]
        while slop and covered < min(width, 64):  # a window starts at any of the words, and reaches each
            for slot in range(BLOCK):
                sets[slot] |= _turned(sets[slot], min(covered, width - covered))
            covered *= 2
        for slot in range(BLOCK):
            starts[slot] &= _turned(sets[slot], turn) & (anywhere[slot] if i == terms - 1 else -1)
        slots &= lanes_not_zero(address(starts))
        if not slots:
            break
    return slots | unknown, exact & slots

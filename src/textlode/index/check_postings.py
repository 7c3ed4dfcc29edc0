"""Walks a segment's posting lists, and checks each number before anything is read by way of it."""

import numpy as np

from textlode.index import layout
from textlode.index.codecs import GROUP, GROUP_BITS, group_width, packed_value, read_gamma_gaps
from textlode.index.layout import BLOCK, BLOCK_BITS, PARTS, aligned, bit_words, form_bits, form_code, locate_parts
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, Record, address, bit_length, int64, pointer, popcount, record

_SPARE = 4096  # bytes after the lists: more than a block's gaps and frequencies can take, whatever its header says
_WIDEST = 31  # bits
_PARTS_SIZE = PARTS.itemsize


def postings_are_sound(
    lists: np.ndarray, starts: np.ndarray, forms: np.ndarray, lengths: np.ndarray | None, positions: np.ndarray
) -> bool:
    """Whether lists keep within their bytes and their documents' positions, and add up to any ``lengths`` given.

    ``forms`` has each term's number of forms.
    """
    padded = np.zeros(len(lists) // 8 + _SPARE // 8, np.int64).view(np.uint8)
    padded[: len(lists)] = lists
    tokens, scratch = np.zeros(len(positions), np.int64), np.zeros(_PARTS_SIZE // 4 + BLOCK, np.int32)
    is_sound = _walk(padded, np.ascontiguousarray(starts), forms, positions, tokens, scratch)
    return is_sound and (lengths is None or np.array_equal(tokens, lengths))


@helper
def _bits_agree(parts: Record, count: int) -> bool:
    """Whether a dense list's bits are as many as its postings, and its ranks count them."""
    rank = 0
    for word in range(bit_words(count)):
        if pointer(parts.rank_bases, np.int32)[word >> 10] + int64(pointer(parts.ranks, np.uint16)[word]) != rank:
            return False
        rank += popcount(pointer(parts.bits, np.int64)[word])
    return rank == parts.df


@helper
def _read_docs(at: int, bits: int, size: int, previous: int, count: int, docs: Pointer) -> int:
    """Decode the documents of the block at an address. Returns where its frequencies start, or 0 if one is wrong."""
    code, gaps, used = int64(pointer(at, np.uint8)[layout.GAP_BITS]), at + layout.BLOCK_HEADER, 0
    gamma = code >= layout.GAMMA
    if (bits and code) or (code > _WIDEST and not gamma):
        return 0
    if gamma:
        read_gamma_gaps(gaps, size, previous, docs)
    for i in range(size):
        doc = int64(docs[i]) if gamma else previous + 1 + packed_value(gaps, code, i)
        while bits and doc < count and not pointer(bits, np.int64)[doc >> 6] >> (doc & 63) & 1:
            doc += 1
        if not previous < doc < count:
            return 0
        used += 2 * bit_length(doc - previous) - 1
        docs[i] = previous = doc
    if gamma:
        return gaps + 4 * (code - layout.GAMMA) if used <= 32 * (code - layout.GAMMA) else 0
    return gaps + ((size * code + 7) >> 3)


@helper
def _read_positions(header: Pointer, at: int, stop: int, size: int, docs: Pointer, limits: Pointer) -> int:
    """Go through a block's frequencies and positions. Returns where it ends, or 0 if one is wrong."""
    bits, widest, total = (
        header[layout.COUNT_BITS] & layout.BITS_MASK,
        header[layout.POSITION_BITS] & layout.BITS_MASK,
        0,
    )
    for i in range(size):
        total += packed_value(at, bits, i) + 1
    widths = at + ((size * bits + 7) >> 3)
    group = widths + ((total + 2 * GROUP - 1) >> (GROUP_BITS + 1) if total > GROUP else 0)
    index = width = 0
    for i in range(size):
        position, frequency = -1, packed_value(at, bits, i) + 1
        for _ in range(frequency):
            if not index & (GROUP - 1):
                group += width
                if group > stop:
                    return 0
                width = group_width(widths, widest, index >> GROUP_BITS) if total > GROUP else widest
            position += packed_value(group, max(width, 0), index & (GROUP - 1)) + 1
            if width < 0 or position >= limits[docs[i]]:
                return 0
            index += 1
    return group + (((((total - 1) & (GROUP - 1)) + 1) * width + 7) >> 3)


@helper
def _read_forms(
    header: Pointer, counts: int, at: int, end: int, forms: int, size: int, docs: Pointer, tokens: Pointer
) -> int:
    """Go through a block's forms, and count those that are words. Returns where it ends, or 0 if one is wrong."""
    bits, index = form_bits(header), 0
    for i in range(size):
        for _ in range(packed_value(counts, header[layout.COUNT_BITS] & layout.BITS_MASK, i) + 1):
            if at + (index * bits >> 3) > end or packed_value(at, bits, index) >= forms:
                return 0
            width = form_code(end, packed_value(at, bits, index)) & layout.WIDTH_MASK
            tokens[docs[i]] += width == 1
            index += 1
    return at + ((index * bits + 7) >> 3)


@kernel
def _walk(
    lists: np.ndarray,
    starts: np.ndarray,
    forms: np.ndarray,
    limits: np.ndarray,
    tokens: np.ndarray,
    scratch: np.ndarray,
) -> bool:
    parts, docs = record(scratch, PARTS), pointer(address(scratch) + _PARTS_SIZE, np.int32)
    for term in range(len(starts) - 1):
        first, end = address(lists) + starts[term], address(lists) + starts[term + 1]
        stop = end - layout.CODE_BYTES * forms[term]
        parts.df, parts.blocks, parts.bits, parts.data = lists[starts[term]], 1, 0, first + 1
        several = parts.df == 0
        if several:
            locate_parts(parts, aligned(first + 1), len(limits))
        if parts.df < 1 or (parts.df > BLOCK) != several or parts.data > stop:
            return False
        if parts.bits and not _bits_agree(parts, len(limits)):
            return False
        at, previous = parts.data, -1
        for block in range(parts.blocks):
            size = min(parts.df - (block << BLOCK_BITS), BLOCK)
            counts = _read_docs(at, parts.bits, size, previous, len(limits), docs)
            if not counts or (several and pointer(parts.offsets, np.int32)[block] != at - parts.data):
                return False
            previous = int64(docs[size - 1])
            header = pointer(at, np.uint8)
            at = _read_positions(header, counts, stop, size, docs, pointer(limits, np.int64))
            at = at and _read_forms(header, counts, at, end, forms[term], size, docs, pointer(tokens, np.int64))
            if not at or at > stop or (several and pointer(parts.lasts, np.int32)[block] != previous):
                return False
    return True

"""Encodes each term's occurrences as a posting list."""

from itertools import pairwise

import numpy as np

from textlode.core.threads import parallel_map, thread_count
from textlode.index import layout
from textlode.index.codecs import pack, pack_at, pack_groups, write_gamma
from textlode.index.layout import BLOCK, BLOCK_BITS, PARTS, RANGE_BITS, aligned, bit_words, form_bits, locate_parts
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import (
    Pointer,
    Record,
    address,
    bit_length,
    int64,
    pointer,
    popcount,
    record,
    shift_right,
)

_POSITION_MASK, _PLACE_MASK = 0xFFFFFFFF, (1 << layout.FORM_SHIFT) - 1
_OCCURRENCES_A_JOB = 1 << 18
_TERM_COST = 20  # a term's fixed cost to encode, in occurrences


@helper
def _group(occurrences: Pointer, count: int, docs: Pointer, firsts: Pointer, gaps: Pointer, forms: Pointer) -> int:
    """Find a term's documents, where each one's occurrences start, their positions' gaps (less one) and their forms.

    A whole that has the same term as its first word is dropped.
    """
    df, before, kept = 0, -1, 0
    for i in range(count):
        occurrence = occurrences[i] & _PLACE_MASK
        new = (occurrence ^ before) >> 32 != 0
        docs[df], firsts[df] = occurrence >> 32, kept
        gaps[kept] = occurrence & _POSITION_MASK if new else occurrence - before - 1
        forms[kept] = shift_right(occurrences[i], layout.FORM_SHIFT)
        df += new
        kept += occurrence != before
        before = occurrence
    firsts[df] = kept
    return df


@helper
def _write_forms(forms: Pointer, first: int, stop: int, codes: Pointer, wide: bool, block: int, out: int) -> int:
    """Write the forms of a block's occurrences after its positions. ``wide`` says whether the term has a whole."""
    header, union = pointer(block, np.uint8), 0
    for i in range(first, stop):
        union |= forms[i]
    for i in range(first, stop if wide else 0):
        header[layout.POSITION_BITS] |= layout.WIDE if codes[forms[i]] & layout.WIDTH_MASK > 1 else 0
    header[layout.COUNT_BITS] |= min(bit_length(union), layout.LAST_FORM_BITS) << layout.FORM_BITS_SHIFT
    return pack_at(pointer(address(forms) + 4 * first, np.int32), stop - first if union else 0, form_bits(header), out)


@helper
def _write_codes(codes: Pointer, count: int, out: int, is_last: bool) -> int:
    """End a list with its forms' codes. The last list is padded before them, so that the next run is aligned."""
    end = out + layout.CODE_BYTES * count
    end = aligned(end) if is_last else end
    for form in range(count):
        for byte in range(layout.CODE_BYTES):
            pointer(end - layout.CODE_BYTES * (form + 1), np.uint8)[byte] = codes[form] >> 8 * byte
    return end


@helper
def _write_block(
    docs: Pointer,
    firsts: Pointer,
    gaps: Pointer,
    start: int,
    count: int,
    dense: bool,
    gamma: bool,
    work: Pointer,
    out: int,
) -> int:
    header, end = pointer(out, np.uint8), out + layout.BLOCK_HEADER
    gap_bits = 0
    if not dense:
        for i in range(count):
            work[i] = docs[start + i] - docs[start + i - 1] - 1
        if gamma:
            fours = (write_gamma(work, count, end) - end + 3) >> 2
            gap_bits, end = layout.GAMMA | fours, end + 4 * fours
        else:
            gap_bits, end = pack(work, count, end)
    for i in range(count):
        work[i] = firsts[start + i + 1] - firsts[start + i] - 1
    count_bits, end = pack(work, count, end)
    first = int64(firsts[start])
    position_bits, end = pack_groups(pointer(address(gaps) + 4 * first, np.int32), firsts[start + count] - first, end)
    header[layout.GAP_BITS], header[layout.COUNT_BITS], header[layout.POSITION_BITS] = (
        gap_bits,
        count_bits,
        position_bits,
    )
    return end


@helper
def _write_bounds(parts: Record, docs: Pointer, firsts: Pointer, norms: Pointer, block: int, count: int) -> int:
    """Record a block's bound and, in a dense list, its documents' bits and their ranges' bounds."""
    bits, ranges, best = pointer(parts.bits, np.int64), pointer(parts.ranges, np.uint8), 0
    dense = parts.bits != 0
    for i in range(block << BLOCK_BITS, (block << BLOCK_BITS) + count):
        doc, tf = int64(docs[i]), np.float32(firsts[i + 1] - firsts[i])
        impact = layout.impact(tf, norms[doc])
        best = max(best, impact)
        if dense:
            bits[doc >> 6] |= 1 << (doc & 63)
            ranges[doc >> RANGE_BITS] = max(impact, int64(ranges[doc >> RANGE_BITS]))
    pointer(parts.impacts, np.uint8)[block] = best
    return best


@kernel
def _write_lists(
    occurrences: np.ndarray,
    starts: np.ndarray,
    first_forms: np.ndarray,
    form_codes: np.ndarray,
    norms: np.ndarray,
    gamma: bool,
    longest: int,
    scratch: np.ndarray,
    out: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Write the lists of the terms that ``starts`` delimits to ``out``, which is all zeros. Returns their size."""
    parts, work = record(scratch, PARTS), pointer(address(scratch) + 256, np.int32)
    docs = pointer(address(work) + 4 * (BLOCK + 1), np.int32)
    docs[-1] = -1
    firsts = pointer(address(docs) + 4 * (len(norms) + 1), np.int32)
    gaps = pointer(address(firsts) + 4 * (len(norms) + 1), np.int32)
    forms = pointer(address(gaps) + 4 * longest, np.int32)
    end = address(out)
    for term in range(len(starts) - 1):
        offsets[term] = end - address(out)
        own = pointer(address(occurrences) + 8 * starts[term], np.int64)
        df = _group(own, starts[term + 1] - starts[term], docs, firsts, gaps, forms)
        codes, wide = pointer(address(form_codes) + 4 * first_forms[term], np.int32), False
        form_count, is_last = (
            min(first_forms[term + 1] - first_forms[term], layout.MAX_FORM + 1),
            term == len(starts) - 2,
        )
        for form in range(form_count):
            wide |= codes[form] & layout.WIDTH_MASK > 1
        if df <= BLOCK:
            pointer(end, np.uint8)[0] = df
            after = _write_block(docs, firsts, gaps, 0, df, False, gamma, work, end + 1)
            after = _write_forms(forms, 0, int64(firsts[df]), codes, wide, end + 1, after)
            end = _write_codes(codes, form_count, after, is_last)
            continue
        dense = not gamma and df * layout.DENSE_SHARE >= len(norms)
        header = aligned(end + 1)
        pointer(header, np.int32)[0], pointer(header, np.uint8)[5], pointer(header, np.uint8)[6] = df, dense, wide
        locate_parts(parts, header, len(norms))
        end, top = parts.data, 0
        for block in range(parts.blocks):
            start, count = block << BLOCK_BITS, min(df - (block << BLOCK_BITS), BLOCK)
            pointer(parts.lasts, np.int32)[block] = docs[start + count - 1]
            pointer(parts.offsets, np.int32)[block] = end - parts.data
            top = max(top, _write_bounds(parts, docs, firsts, pointer(norms, np.float32), block, count))
            after = _write_block(docs, firsts, gaps, start, count, dense, gamma, work, end)
            end = _write_forms(forms, int64(firsts[start]), int64(firsts[start + count]), codes, wide, end, after)
        end = _write_codes(codes, form_count, end, is_last)
        pointer(header, np.uint8)[4] = top
        rank = 0
        for word in range(bit_words(len(norms)) if dense else 0):
            if not word & 1023:
                pointer(parts.rank_bases, np.int32)[word >> 10] = rank
            pointer(parts.ranks, np.uint16)[word] = rank - pointer(parts.rank_bases, np.int32)[word >> 10]
            rank += popcount(pointer(parts.bits, np.int64)[word])
    return end - address(out)


def write_postings(
    occurrences: np.ndarray,
    starts: np.ndarray,
    forms: tuple[np.ndarray, np.ndarray],
    relative_lengths: np.ndarray,
    codec: str,
    threads: int | None,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Encode occurrences, which are sorted by term. ``forms`` has where each term's forms start, and their codes.

    A document's length is relative to its language's mean. Returns the lists' bytes in pieces, and where each list
    starts, with the total last.
    """
    norms = layout.stored_norms(relative_lengths).astype(np.float32)
    cost = starts + _TERM_COST * np.arange(len(starts))
    jobs = min(8 * thread_count(threads), int(cost[-1]) // _OCCURRENCES_A_JOB + 1)
    cuts = np.searchsorted(cost, cost[-1] * np.arange(jobs + 1) // jobs).tolist()
    offsets = np.zeros(len(starts), np.int64)

    def encode(bounds: tuple[int, int]) -> np.ndarray:
        own = starts[bounds[0] : bounds[1] + 1]
        longest = int(np.diff(own).max(initial=0)) + 1
        scratch = np.empty(256 + 2 * len(norms) + 2 * longest, np.int32)
        # A posting with one position takes under 32 bytes, with its share of a bit set and a form's code.
        # Pages that are never written cost nothing.
        out = np.zeros(32 * int(own[-1] - own[0]) + 16 * len(own) + 64, np.uint8)
        given = forms[0][bounds[0] :], forms[1], norms, codec == "gamma", longest
        return out[: _write_lists(occurrences, own, *given, scratch, out, offsets[bounds[0] :])]

    pieces = parallel_map(encode, pairwise(cuts), threads)
    for (first, stop), piece in zip(pairwise(cuts), pieces, strict=True):
        offsets[first:stop] += offsets[-1]
        offsets[-1] += len(piece)
    return pieces, offsets

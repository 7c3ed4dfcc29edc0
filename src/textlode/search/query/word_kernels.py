"""The kernels of ``LiveWords``: from words to their terms and live counts, and back."""

import numpy as np

from textlode.analysis.characters import SEPARATOR, SINGLE, character
from textlode.analysis.tokenizer import ADDRESS_CLOSE
from textlode.index.cursors import (
    CURSOR,
    CURSOR_SIZE,
    NO_MORE,
    advance_position,
    form_at,
    has_bit,
    is_checked,
    open_list,
    open_positions,
    read_docs,
    segment_at,
)
from textlode.index.layout import BLOCK, BLOCK_BITS, MAX_FORM
from textlode.index.string_lists import list_at, lower_bound, string_at
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, Record, address, bit_length, copy_bytes, int64, pointer, record
from textlode.kernels.strings import hash_bytes, same_bytes
from textlode.search.query.spelling import automaton, fits

# What kernels know of a segment's words. All but ``base`` and ``count`` are addresses.
WORDS = np.dtype(
    [
        ("base", np.int64),  # the number of its first word
        ("count", np.int64),
        ("terms", np.int64),  # int32 a word
        ("firsts", np.int64),  # int64 a term: its first word
        ("counts", np.int64),  # int32 a word: its occurrences
        ("live_counts", np.int64),  # int32 a word: its live ones plus one, or 0 until they are counted
    ]
)
_WORDS_SIZE = WORDS.itemsize
APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH, _LINE_FEED, _ZERO = map(ord, "'’+#\n0")
UNCHECKED = -1


@kernel
def find_cores(data: np.ndarray, offsets: np.ndarray, owners: np.ndarray, cuts: np.ndarray) -> None:
    """Write the start and the stop of the longest part of each of some words that apostrophes divide."""
    for i in range(len(owners)):
        start, stop, length, longest = offsets[owners[i]], offsets[owners[i] + 1], 0, -1
        for at in range(start, stop + 1):
            if at < stop and data[at] != APOSTROPHE:
                length += data[at] & 0xC0 != 0x80
                continue
            if length > longest:
                cuts[2 * i], cuts[2 * i + 1], longest = start, at, length
            start, length = at + 1, 0


@helper
def _count_forms(segment: Record, term: int, counts: Pointer, size: int) -> None:
    """Write one more than the live occurrences of each of a term's ``size`` forms."""
    scratch = np.zeros(CURSOR_SIZE // 4 + BLOCK + size, np.int32)
    cursor, docs = record(scratch, CURSOR), pointer(address(scratch) + CURSOR_SIZE, np.int32)
    open_list(cursor, segment, term)
    for block in range(cursor.blocks):
        for slot in range(read_docs(cursor, block, docs)):
            if has_bit(segment.live, int64(docs[slot])):
                pointer(cursor.ordinals, np.int32)[0] = (block << BLOCK_BITS) + slot
                open_positions(cursor, 0)
                while cursor.position != NO_MORE:
                    docs[BLOCK + form_at(cursor, cursor.next_position - 1)] += 1
                    advance_position(cursor, cursor.position + 1)
    for form in range(size):
        counts[form] = scratch[len(scratch) - size + min(form, MAX_FORM)] + 1


@helper
def _has_fitting_part(states: np.ndarray, last: int, parts: tuple[int, ...], place: int, word: int) -> bool:
    """Whether a word is a whole, and one of the words that it joins fits an ``automaton``. A number has no parts."""
    if not has_bit(pointer(parts[5], np.int64)[place], word):
        return False
    at, size = string_at(list_at(parts[0], place), word)
    key, key_size = string_at(list_at(parts[1], place), word)
    text, classes, lower, digits = pointer(at, np.uint8), pointer(parts[2], np.uint8), pointer(parts[3], np.uint16), 0
    for i in range(key_size):
        digits += _ZERO <= pointer(key, np.uint8)[i] <= _ZERO + 9
    part, is_unspaced = np.empty(size + 2, np.uint8), classes[character(text, 0, size)[0]] == SINGLE
    done = filled = count = found = 0
    while done < size:
        code, length = character(text, done, size)
        is_inside = classes[code] != SEPARATOR or code in (APOSTROPHE, _RIGHT_QUOTE, _PLUS, _HASH)
        copy_bytes(address(part) + filled, at + done, length)
        if code < parts[4] and length == 1:
            part[filled] = lower[code]
        elif code < parts[4] and length == 2 and 0x80 <= lower[code] < 0x800:
            part[filled], part[filled + 1] = 0xC0 | lower[code] >> 6, 0x80 | lower[code] & 0x3F
        done, filled = done + length, filled + length * is_inside
        if filled and (is_unspaced or not is_inside or done == size):
            count += not is_unspaced or classes[code] == SINGLE
            found, filled = found | fits(states, last, address(part), filled), 0
    return found != 0 and count > 1 and digits < key_size


@kernel
def live_terms(
    segments: int,
    table: int,
    count: int,
    numbers: np.ndarray,
    pattern: bytes,
    parts: tuple[int, ...],
    repeats: bool,
    counts: np.ndarray,
) -> np.ndarray:
    """Set zeros to how often live documents have some words, and return a line with the term of each that they do.

    Addresses count as absent, and so do wholes with a part that fits a ``pattern``. For that, ``parts`` has the tables
    of the spellings and the keys. Without ``repeats``, so do the later words of a term.
    """
    states, last = automaton(address(pattern), len(pattern))
    spans, size, lines = np.empty((len(numbers), 2), np.int64), 0, 0
    seen = np.zeros(2 << bit_length(len(numbers)), np.int32)  # a hash table of lines' numbers plus one
    place, own = 0, record(table, WORDS)
    for i in range(len(numbers)):
        if not own.base <= numbers[i] < own.base + own.count:
            place = lower_bound(table, _WORDS_SIZE, 0, count, numbers[i] + 1) - 1
            own = record(table + _WORDS_SIZE * place, WORDS)
        word, segment = numbers[i] - own.base, segment_at(segments, place)
        term, entries = int64(pointer(own.terms, np.int32)[word]), pointer(segment.entries, np.uint32)
        at, length = segment.text + int64(entries[2 * term]), int64(entries[2 * term + 2]) - int64(entries[2 * term])
        slot = hash_bytes(at, length) & len(seen) - 1
        while seen[slot]:
            if spans[seen[slot] - 1, 1] == length and same_bytes(spans[seen[slot] - 1, 0], at, length):
                break
            slot = slot + 1 & len(seen) - 1
        if (seen[slot] and not repeats) or pointer(at, np.uint8)[length - 1] == ADDRESS_CLOSE:
            continue
        if len(pattern) and _has_fitting_part(states, last, parts, place, word):
            continue
        if own.live_counts and not pointer(own.live_counts, np.int32)[word]:
            if not is_checked(segment, term):
                counts[-1] = UNCHECKED
                continue
            first, stop = pointer(own.firsts, np.int64)[term], pointer(own.firsts, np.int64)[term + 1]
            _count_forms(segment, term, pointer(own.live_counts + 4 * first, np.int32), stop - first)
        counts[i] = pointer(own.live_counts or own.counts, np.int32)[word] - (own.live_counts != 0)
        if counts[i]:
            spans[lines, 0], spans[lines, 1] = at, length
            lines, size = lines + 1, size + length + 1
            seen[slot] = lines
    out, size = np.empty(size, np.uint8), 0
    for line in range(lines):
        copy_bytes(address(out) + size, spans[line, 0], spans[line, 1])
        size += spans[line, 1] + 1
        out[size - 1] = _LINE_FEED
    return out


@kernel
def words_of(lists: int, count: int, table: int, terms: np.ndarray, sizes: np.ndarray, out: np.ndarray) -> int:
    """Write the numbers of some terms' words, and how many each has. ``terms`` is as ``Postings.find`` gives it."""
    size = 0
    for place in range(count):
        own = record(table + _WORDS_SIZE * place, WORDS)
        for i in range(terms.shape[1]):
            firsts = pointer(own.firsts + 8 * max(terms[place, i], 0), np.int64)
            sizes[place, i] = firsts[1] - firsts[0] if terms[place, i] >= 0 else 0
            for word in range(sizes[place, i]):
                out[min(size, len(out) - 1)], size = own.base + firsts[0] + word, size + 1
    return size

"""What a text's words say of its language: two linear models over hashed features.

The first knows whole words, and only whether they are English. It reads 64 bytes at a time, and settles most English
texts. The second also knows letter trigrams, and scores every language. Both read a few windows that are spread over
the text, and stop when the answer is clear. ``scripts/train_languages.py`` fits their weights.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from textlode.analysis.characters import character
from textlode.kernels.jit import helper
from textlode.kernels.pointers import Pointer, address, copy_bytes, int64, load64, popcount, shift_right, trailing_zeros

# Kinds of character. Those from LATIN up are letters, by script; a script's number is its place in SCRIPTS.
SPACE, IGNORED, CODE, LATIN, CYRILLIC, ARABIC, HEBREW, DEVANAGARI, HAN, KANA, HANGUL = range(11)
KINDS = 32
CAPITALISED, UNCAPITALISED = KINDS - 2, KINDS - 1  # where words are counted, after the letters of each kind
NAT = 8  # weights are logarithms of odds, in eighths
WIDTH = 64  # a row has a weight for each language that shares its script with another
LATIN_ROWS, OTHER_ROWS, ENGLISH_CELLS = 1 << 15, 1 << 13, 1 << 16
BIAS_ROW, CASE_ROW = LATIN_ROWS + OTHER_ROWS, LATIN_ROWS + OTHER_ROWS + 1
ROWS = CASE_ROW + 3  # words in small letters, with one capital, and with more
SURELY_ENGLISH = 8 * NAT
SEEN_WORDS = 64  # integers, as a bit set

_MIX = 0x2545F4914F6CDD1D
_LONGEST_WORD = 40
_LONGEST_NAME = 10  # a longer word with a capital is more often a noun, or starts a title
_MOST_CAPITALISED = 8  # more would drown the prose in names
_PLAIN_WINDOWS = 8
# For each number of windows, the order in which to read them, from the last digit.
_PLAIN_ORDERS = np.array([0, 0, 0x10, 0x201, 0x3021, 0x40231, 0x503241, 0x6042513, 0x70425361])
_BYTES, _MASK = ir.VectorType(ir.IntType(8), 64), ir.IntType(64)


@intrinsic
def _letter_masks(typing: Any, at: Any) -> Any:
    """Two masks with a bit for each of 64 bytes: the ASCII letters, and the bytes of other characters."""
    masks = types.UniTuple(types.int64, 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def below(values: Any, first: int, count: int) -> Any:
            shifted = builder.sub(values, ir.Constant(_BYTES, [first] * 64))
            return builder.bitcast(builder.icmp_unsigned("<", shifted, ir.Constant(_BYTES, [count] * 64)), _MASK)

        raw = builder.load(builder.inttoptr(args[0], _BYTES.as_pointer()), align=1)
        lowered = builder.or_(raw, ir.Constant(_BYTES, [0x20] * 64))
        return context.make_tuple(builder, masks, [below(lowered, ord("a"), 26), below(raw, -0x80, 0x75)])

    return masks(types.int64), generate


@intrinsic
def add_row(typing: Any, scores: Any, row: Any) -> Any:
    """Add the ``WIDTH`` int8 weights at one address to the int32 scores at another."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), WIDTH)
        sums = builder.inttoptr(args[0], wide.as_pointer())
        weights = builder.load(builder.inttoptr(args[1], _BYTES.as_pointer()), align=1)
        builder.store(builder.add(builder.load(sums, align=4), builder.sext(weights, wide)), sums, align=4)

    return types.void(types.int64, types.int64), generate


@helper(forceinline=True)
def word_cell(at: int, length: int) -> int:
    """The first model's place for a word, by its first eight bytes."""
    key = (load64(at) | 0x2020202020202020) & ~(-256 << (8 * min(length, 8) - 8))
    return shift_right(key * _MIX, 48)


@helper(forceinline=True)
def plain_words(text: int, size: int, start: int, end: int, spare: Pointer) -> tuple[int, int, int, int]:
    """The words in 64 bytes from ``start``: where to read them, masks of their starts and ends, and the bytes
    outside ASCII. Memory may be read up to the address ``end``; ``spare`` has room for 72 bytes."""
    at, length = text + start, min(64, size - start)
    if at + 72 > end:
        copy_bytes(address(spare), at, length)
        at = address(spare)
    letters, others = _letter_masks(at)
    real = shift_right(-1, 64 - length)
    run = (letters | others) & real
    if start:
        run &= run + 1  # the first word may be cut
    return at, run & ~(run << 1), ~run & (run << 1), popcount(others & real)


@helper(forceinline=True)
def english_odds(text: int, size: int, end: int, weights: Pointer, spare: Pointer) -> int:
    """The first model's odds that a text is English. They are low if any part of it seems not to be."""
    count = min((size + 63) >> 6, _PLAIN_WINDOWS)
    needed = min(count, 2 + (count >> 2))
    total = 0
    for turn in range(count):
        window = shift_right(_PLAIN_ORDERS[count], 4 * turn) & 15
        start = max(size - 64, 0) * window // max(count - 1, 1)
        at, starts, stops, foreign = plain_words(text, size, start, end, spare)
        score = 0
        while stops:
            first = trailing_zeros(starts)
            score += weights[word_cell(at + first, trailing_zeros(stops) - first)]
            starts &= starts - 1
            stops &= stops - 1
        if 6 * foreign > min(size, 64) or score < -SURELY_ENGLISH // 2:
            return -SURELY_ENGLISH
        total += score - NAT * foreign
        if turn + 1 >= needed and total >= SURELY_ENGLISH:
            break
    return total


@helper(forceinline=True)
def _character(text: Pointer, at: int, size: int) -> tuple[int, int]:
    """The code point at a byte, and its length. What is broken or beyond the first plane reads as a space."""
    code, length = character(text, at, size)
    return code if code <= 0xFFFF else 32, length


@helper(forceinline=True)
def _row(key: int, script: int) -> int:
    hashed = shift_right(key * _MIX, 40)
    return hashed & (LATIN_ROWS - 1) if script == LATIN else LATIN_ROWS + (hashed & (OTHER_ROWS - 1))


@helper
def read_window(
    text: Pointer, size: int, start: int, stop: int, characters: Pointer, seen: Pointer, letters: Pointer, rows: Pointer
) -> int:
    """Write the features of the words that begin from ``start`` to ``stop`` to ``rows``, and return their number.

    ``letters`` counts each script's. A word that is ``seen`` already says nothing new, and one that touches a digit
    or a sign such as ``_`` is part of a name or of code. ``characters`` holds each one's kind above its small form.
    ``rows`` needs room for three values a byte, and 64 more.
    """
    count, at = 0, start
    before = characters[text[start - 1] & 0x7F] >> 16 if start else SPACE
    if start and text[start - 1] >= 0x80:
        before = CODE
    while at < stop:
        code, length = _character(text, at, size)
        script = characters[code] >> 16
        if script < LATIN or script >= HAN:  # such scripts need no words to tell their language
            letters[script] += script <= HANGUL or before == script  # a lone Greek letter is a symbol
            if script != IGNORED and text[at] & 0xC0 != 0x80:
                before = CODE if code == 46 and before >= LATIN else script
            at += length
            if code == 46 and at < size and text[at] <= 32:
                before = SPACE
            continue
        first, recent, whole, long, capitals, kind = count, 0, 0, 0, 0, script
        while kind in (script, IGNORED) and long < _LONGEST_WORD:
            if kind == script:
                small = int64(characters[code] & 0xFFFF)
                recent, whole = recent << 16 | small, (whole + small) * _MIX
                capitals += small != code
                long += 1
                rows[count] = _row(recent & 0xFFFFFFFFFFFF, script)
                count += 1
            at += length
            code, length = _character(text, at, size) if at < size else (32, 1)
            kind = characters[code] >> 16
        whole ^= code in (0x27, 0x2019)  # l' says more than l
        rows[count], rows[count + 1] = _row(recent << 16 & 0xFFFFFFFFFFFF, script), _row(recent << 16 | 1, script)
        rows[count + 2], rows[count + 3] = _row(whole ^ whole >> 29, script), CASE_ROW + min(capitals, 2)
        bit = shift_right(whole, 52)
        is_common = capitals != 1 or long > _LONGEST_NAME
        letters[CAPITALISED + is_common] += long > 2 + (capitals == 1)  # not particles and articles
        # a full stop, a quotation mark or a bracket inside a word
        joined = (
            code in (34, 46, 91, 93)
            and at + 1 < size
            and characters[text[at + 1] & 0x7F] >> 16 == LATIN
            and script == LATIN
        )
        name = capitals == 1 and letters[CAPITALISED] > _MOST_CAPITALISED
        if script == LATIN and (before in (CODE, LATIN) or kind in (CODE, LATIN) or joined or name):
            count = first
        else:
            letters[script] += long
            count = first if seen[bit >> 6] >> (bit & 63) & 1 else count + 3 + (script == LATIN)
            seen[bit >> 6] |= 1 << (bit & 63)
        before = script
    return count

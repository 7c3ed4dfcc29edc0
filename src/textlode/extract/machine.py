"""Runs a finite-state program over a batch of text.

The machine backtracks, but it remembers each (branch, position) that it has tried and never tries one twice, even
from a later start. So all the matches in a text together cost at most its length times the size of the program.
"""

import numpy as np

from textlode.extract.text import EDGE_SYMBOL, NEWLINE, SIGN, SPACE, inside_word
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, pointer

# An instruction is (operation, next instruction, a, b).
MATCH = 0
CHARACTER = 1  # take a character of set a
BRANCH = 2  # go on, and failing that go to a; b numbers the bit that remembers it
GAP = 3  # take white space
TOKEN_END = 4
LOOK, LOOK_NOT = 5, 6  # the character b places on is in set a
EARLIER, NOT_EARLIER = 7, 8  # take a match of stage a; b as for a branch
SAVE = 9  # note the position: the start of part a / 2 or, if a is odd, its end

OTHER = EDGE_SYMBOL + 1  # in ``viable``, every character past ASCII
COLUMNS = 2 * (OTHER + 1)  # of ``viable``: each symbol, and each again where an earlier match starts


@kernel
def candidates(
    symbols: np.ndarray, has_span: np.ndarray, starts: np.ndarray, pairs: np.ndarray, opens: np.ndarray
) -> np.ndarray:
    """The tokens whose first two characters might start a match. The loops have no branch to mispredict.

    ``pairs`` lumps together all the characters past ASCII. ``opens`` says which of them a match can start with.
    """
    text, marked, table = pointer(symbols, np.int32), pointer(has_span, np.uint8), pointer(pairs, np.uint8)
    kept, count = np.empty(len(starts), np.int64), 0
    out, first = pointer(kept, np.int64), pointer(opens, np.uint8)
    for at in starts:
        out[count] = at
        count += table[_column(text, marked, at) * (OTHER + 1) + min(text[at + 1], OTHER)]
    left = 0
    for place in range(count):  # apart, since in most texts few tokens get this far
        at = out[left] = out[place]
        left += (first[text[at]] | marked[at]) != 0
    return kept[:left]


@kernel
def mark_starts(spans: np.ndarray, span_starts: np.ndarray, length: int) -> np.ndarray:
    """The ``span_marks`` of ``run``."""
    marks = np.zeros(length, np.uint8)
    for stage in range(len(span_starts) - 1):
        for span in range(span_starts[stage], span_starts[stage + 1]):
            marks[spans[span, 0]] |= 1 << (stage & 7)
    return marks


@helper(forceinline=True)
def _column(symbols: Pointer, has_span: Pointer, at: int) -> int:
    return min(symbols[at], OTHER) + (OTHER + 1) * (has_span[at] != 0)


@kernel
def token_starts(text: np.ndarray, kind_of: np.ndarray) -> np.ndarray:
    symbols, kinds = pointer(text, np.int32), pointer(kind_of, np.uint8)
    starts, count = np.empty(len(text), np.int64), 0
    for at in range(1, len(text)):
        starts[count] = at
        count += (kinds[symbols[at]] >= SIGN) & ~inside_word(symbols, kinds, at)
    return starts[:count]


@helper(forceinline=True)
def _past_gap(symbols: Pointer, kinds: Pointer, at: int) -> int:
    """Where white space ends, or where it makes a blank line."""
    lines = 0
    while kinds[symbols[at]] == SPACE or (kinds[symbols[at]] == NEWLINE and not lines):
        lines += kinds[symbols[at]] == NEWLINE
        at += 1
    return at


@helper(forceinline=True)
def _first_span_from(spans: Pointer, low: int, high: int, at: int) -> int:
    """The first of the rows from ``low`` to ``high`` that starts at ``at`` or later. It is seldom far from ``low``."""
    step = 1
    while low + step < high and spans[2 * (low + step)] < at:
        low, step = low + step, 2 * step
    high = min(high, low + step)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if spans[2 * middle] < at else (low, middle)
    return low


@kernel
def run(
    instructions: np.ndarray,
    viable_at: np.ndarray,
    members_of: np.ndarray,
    entry: int,
    words: int,
    lazy: bool,
    text: np.ndarray,
    kind_of: np.ndarray,
    starts: np.ndarray,
    earlier: np.ndarray,
    earlier_starts: np.ndarray,
    span_marks: np.ndarray,
    tried_bits: np.ndarray,
    stack_memory: np.ndarray,
    trail_memory: np.ndarray,
    found: np.ndarray,
) -> int:
    """Returns how many rows of ``found`` it filled, or -1 if it needs more room.

    ``tried`` has ``words`` words of bits for each position from ``base`` to ``reach``. ``stack`` holds the
    (instruction, position, trail) still to try. ``trail`` links (what was saved, position, entry before).
    ``span_marks`` has bit a mod 8 where a match of stage a starts, and ``cursors`` the first that is not yet behind.
    """
    code, viable = pointer(instructions, np.int32), pointer(viable_at, np.uint8)
    members, alphabet = pointer(members_of, np.uint8), members_of.shape[1]
    symbols, kinds, spans = pointer(text, np.int32), pointer(kind_of, np.uint8), pointer(earlier, np.int64)
    tried, stack, trail = (
        pointer(tried_bits, np.int64),
        pointer(stack_memory, np.int64),
        pointer(trail_memory, np.int64),
    )
    has_span, cursors = pointer(span_marks, np.uint8), earlier_starts.copy()
    room, count, base, reach, resume = len(tried_bits) - 4, 0, 0, -1, 0
    for token in range(len(starts)):
        start = starts[token]
        if start < resume:
            continue
        if start > reach:
            for i in range((reach + 1 - base) * words):
                tried[i] = 0
            base, reach = start, start - 1
        step, at, link, depth, trail_size, end, end_link = entry, start, -1, 0, 0, start, -1
        while True:
            operation, after, a, b = code[4 * step], code[4 * step + 1], code[4 * step + 2], code[4 * step + 3]
            if operation == CHARACTER:
                alive = members[a * alphabet + symbols[at]] != 0
                at += 1
            elif operation in (BRANCH, EARLIER):
                word = (at - base) * words + (b >> 6)
                if max(word + words, depth) > room:
                    return -1
                alive = not tried[word] >> (b & 63) & 1
                tried[word] |= 1 << (b & 63)
                reach, symbol = max(reach, at), _column(symbols, has_span, at)
                if operation == EARLIER:
                    if alive and has_span[at] >> (a & 7) & 1:
                        cursors[a] = _first_span_from(spans, cursors[a], earlier_starts[a + 1], start)
                        span = _first_span_from(spans, cursors[a], earlier_starts[a + 1], at)
                        while span < earlier_starts[a + 1] and spans[2 * span] == at and depth <= room:
                            stack[depth], stack[depth + 1], stack[depth + 2] = after, spans[2 * span + 1], link
                            depth, span = depth + 3, span + 1
                        if depth > room:
                            return -1
                    alive = False
                elif not viable[after * COLUMNS + symbol]:
                    after = a
                elif alive and viable[a * COLUMNS + symbol]:
                    stack[depth], stack[depth + 1], stack[depth + 2] = a, at, link
                    depth += 3
                elif alive and code[4 * after + 1] == step and code[4 * after] == CHARACTER:
                    # A repeat of one character runs on here for as long as it is the only way forward.
                    member = code[4 * after + 2] * alphabet
                    while members[member + symbols[at]] and members[member + symbols[at + 1]]:
                        word += words
                        leaves = viable[a * COLUMNS + _column(symbols, has_span, at + 1)]
                        if leaves or word + words > room or tried[word] >> (b & 63) & 1:
                            break
                        tried[word] |= 1 << (b & 63)
                        at += 1
                    reach = max(reach, at)
            elif operation == GAP:
                alive, at = True, _past_gap(symbols, kinds, at)
            elif operation == TOKEN_END:
                alive = kinds[symbols[at - 1]] >= SIGN and not inside_word(symbols, kinds, at)
            elif operation in (LOOK, LOOK_NOT):
                symbol = symbols[min(max(at + b, 0), len(text) - 1)]
                alive = (members[a * alphabet + symbol] != 0) == (operation == LOOK)
            elif operation == NOT_EARLIER:
                alive, following = True, _past_gap(symbols, kinds, at)
                if has_span[following] >> (a & 7) & 1:
                    cursors[a] = _first_span_from(spans, cursors[a], earlier_starts[a + 1], start)
                    span = _first_span_from(spans, cursors[a], earlier_starts[a + 1], following)
                    alive = span == earlier_starts[a + 1] or spans[2 * span] != following
            elif operation == SAVE:
                if trail_size > room:
                    return -1
                trail[trail_size], trail[trail_size + 1], trail[trail_size + 2] = a, at, link
                alive, link, trail_size = True, trail_size, trail_size + 3
            else:
                alive = False
                if at > end:
                    end, end_link, depth = at, link, 0 if lazy else depth
            if alive:
                step = after
            elif depth:
                depth -= 3
                step, at, link = stack[depth], stack[depth + 1], stack[depth + 2]
            else:
                break
        if end > start:
            count = _report(symbols, kinds, start, end, trail, end_link, stack, found, count)
            if count < 0:
                return -1
            resume = end
            for i in range(words if end <= reach else 0):  # what was tried here may have led to this match
                tried[(end - base) * words + i] = 0
    return count


@helper
def _report(
    symbols: Pointer,
    kinds: Pointer,
    start: int,
    end: int,
    trail: Pointer,
    link: int,
    ends: Pointer,
    found: np.ndarray,
    count: int,
) -> int:
    """Add a match and its parts, less their leading white space. The trail runs backwards, so ends come first."""
    part, waiting = -1, 0
    while count < len(found):
        while start < end and kinds[symbols[start]] < SIGN:
            start += 1
        found[count, 0], found[count, 1], found[count, 2] = start, end, part
        count += start < end
        while link >= 0 and trail[link] & 1:
            ends[waiting] = trail[link + 1]
            link, waiting = trail[link + 2], waiting + 1
        if link < 0:
            return count
        waiting -= 1
        part, start, end, link = trail[link] >> 1, trail[link + 1], ends[waiting], trail[link + 2]
    return -1

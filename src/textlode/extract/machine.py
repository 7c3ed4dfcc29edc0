"""Compiles a pattern to a finite-state program, and runs it over a batch of text.

The machine backtracks, but it remembers each (branch, position) that it has tried and never tries one twice, even
from a later start. So all the matches in a text together cost at most its length times the size of the program.
"""

from collections.abc import Mapping

import numpy as np

from textlode.core.errors import InputError
from textlode.core.jit import helper, kernel
from textlode.core.pointers import Pointer, pointer
from textlode.extract.patterns import Character, Choice, Earlier, Look, Part, Pattern, Repeat, Token
from textlode.extract.text import EDGE_SYMBOL, NEWLINE, SIGN, SPACE, Text, inside_word

MAX_INSTRUCTIONS = 20_000

# An instruction is (operation, next instruction, a, b).
_MATCH = 0
_CHARACTER = 1  # take a character of set a
_BRANCH = 2  # go on, and failing that go to a; b numbers the bit that remembers it
_GAP = 3  # take white space
_TOKEN_END = 4
_LOOK, _LOOK_NOT = 5, 6  # the character b places on is in set a
_EARLIER, _NOT_EARLIER = 7, 8  # take a match of stage a; b as for a branch
_SAVE = 9  # note the position: the start of part a / 2 or, if a is odd, its end

_OTHER = EDGE_SYMBOL + 1  # in ``viable``, every character past ASCII
_COLUMNS = 2 * (_OTHER + 1)  # of ``viable``: each symbol, and each again where an earlier match starts
_ASCII = Text([])


class Program:
    """One rule. It finds the longest match at the leftmost place or, if it has a lazy repeat, the first one there."""

    def __init__(self, pattern: Pattern) -> None:
        self.parts: dict[str, int] = {}
        self._sets: dict[Character, int] = {}
        self._stages: dict[int, int] = {}
        self._code: list[list[int]] = [[_MATCH, 0, 0, 0]]
        self._bits, self._lazy, self._work = 0, False, 0
        self._entry = self._emit(pattern, 0)
        self._ascii_members = self._members(_ASCII, 0)
        self._instructions = np.array(self._code, np.int32)
        self._viable, self._pairs = self._look_ahead()

    def find(self, text: Text, token_starts: np.ndarray, earlier: Mapping[int, np.ndarray]) -> np.ndarray:
        """Rows of (start, end, part), each match (part -1) before its parts. ``earlier`` has (start, end) rows."""
        members = np.hstack([self._ascii_members, self._members(text, _OTHER)])
        needed = [earlier[stage][:, :2] for stage in self._stages]
        spans, span_starts = np.vstack([np.empty((0, 2), np.int64), *needed]), np.cumsum([0, *map(len, needed)])
        has_span = np.zeros(len(text.symbols), np.bool_)
        has_span[spans[:, 0]] = True
        starts = _candidates(text.symbols, has_span, token_starts, self._pairs)
        program = self._instructions, self._viable, members, self._entry, self._bits // 64 + 1, self._lazy
        room = 1 << 12
        while True:
            found = np.empty((room + len(starts), 3), np.int64)
            scratch = np.zeros(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
            count = _run(*program, text.symbols, text.kinds, starts, spans, span_starts, has_span, *scratch, found)
            if count >= 0:
                return found[:count]
            room *= 8

    def _add(self, operation: int, after: int, a: int = 0, b: int = 0) -> int:
        if operation in (_BRANCH, _EARLIER):
            b, self._bits = self._bits, self._bits + 1
        self._code.append([operation, after, a, b])
        return len(self._code) - 1

    def _emit(self, pattern: Pattern, after: int) -> int:
        """Add the instructions that match ``pattern`` and then go to ``after``. Returns the first."""
        self._work += 1
        if len(self._code) > MAX_INSTRUCTIONS or self._work > 10 * MAX_INSTRUCTIONS:
            raise InputError(
                f"This rule has more than {MAX_INSTRUCTIONS:,} steps once its repeats are written out. "
                "Use + for long repeats and [lists] for many words, or split the rule."
            )
        match pattern:
            case Character():
                return self._add(_CHARACTER, after, self._sets.setdefault(pattern, len(self._sets)))
            case Look(character, offset, wanted):
                number = self._sets.setdefault(character, len(self._sets))
                return self._add(_LOOK if wanted else _LOOK_NOT, after, number, offset)
            case Token(body):
                return self._add(_GAP, self._emit(body, self._add(_TOKEN_END, after)))
            case Earlier(stage, wanted):
                number = self._stages.setdefault(stage, len(self._stages))
                return self._add(_EARLIER if wanted else _NOT_EARLIER, after, number)
            case Part(name, body):
                number = self.parts.setdefault(name, len(self.parts))
                return self._add(_SAVE, self._emit(body, self._add(_SAVE, after, 2 * number + 1)), 2 * number)
            case Choice(options):
                first = self._emit(options[-1], after)
                for option in reversed(options[:-1]):
                    first = self._add(_BRANCH, self._emit(option, after), first)
                return first
            case Repeat():
                return self._emit_repeat(pattern, after)
        for item in reversed(pattern):
            after = self._emit(item, after)
        return after

    def _emit_repeat(self, repeat: Repeat, after: int) -> int:
        self._lazy |= repeat.lazy
        first = after
        for _ in range(1 if repeat.most is None else repeat.most - repeat.least):
            branch = self._add(_BRANCH, 0)
            body = self._emit(repeat.body, branch if repeat.most is None else first)
            self._code[branch][1:3] = (after, body) if repeat.lazy else (body, after)
            first = branch
        for _ in range(repeat.least):
            first = self._emit(repeat.body, first)
        return first

    def _members(self, text: Text, first: int) -> np.ndarray:
        """Sets × symbols, from symbol ``first`` on."""
        members = np.zeros((len(self._sets), len(text.alphabet)), np.bool_)
        for row, character in zip(members, self._sets if first < len(text.alphabet) else (), strict=False):
            if isinstance(character.test, int):
                row[:] = text.folded == character.test
            elif isinstance(character.test, tuple):
                row[:] = np.isin(text.kinds, character.test)
            else:
                row[[found.start() for found in character.test.finditer(text.alphabet, first)]] = True
        members[:, EDGE_SYMBOL] = False
        return members[:, first:]

    def _look_ahead(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether a match might go on from each instruction with each symbol next, and might start with each pair."""
        members = np.tile(np.column_stack([self._ascii_members, np.ones(len(self._sets), np.bool_)]), 2)
        white = np.tile(np.append(np.isin(_ASCII.kinds, (SPACE, NEWLINE)), True), 2)
        at_span = np.arange(_COLUMNS) > _OTHER
        viable, filled = np.zeros((len(self._code), _COLUMNS), np.bool_), -1
        while filled < (filled := int(viable.sum())):
            for row, (operation, after, a, _) in zip(viable, self._code, strict=True):
                if operation in (_MATCH, _CHARACTER, _EARLIER):
                    row[:] = members[a] if operation == _CHARACTER else at_span if operation == _EARLIER else True
                else:
                    row[:] = viable[after] | (white if operation == _GAP else operation == _BRANCH and viable[a])
        pairs, waiting, seen = np.zeros((_COLUMNS, _OTHER + 1), np.bool_), {self._entry}, set()
        while waiting:
            seen.add(step := waiting.pop())
            operation, after, a, _ = self._code[step]
            if operation in (_CHARACTER, _EARLIER):
                pairs[viable[step]] |= viable[after, _OTHER + 1 :] if operation == _CHARACTER else True
            elif operation != _MATCH:
                waiting |= {after, a if operation == _BRANCH else after} - seen
        return viable, pairs


@kernel
def _candidates(symbols: np.ndarray, has_span: np.ndarray, starts: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The tokens whose first two characters might start a match. The loop has no branch to mispredict."""
    text, marked, table = pointer(symbols, np.int32), pointer(has_span, np.uint8), pointer(pairs, np.uint8)
    kept, count = np.empty(len(starts), np.int64), 0
    out = pointer(kept, np.int64)
    for at in starts:
        out[count] = at
        count += table[_column(text, marked, at) * (_OTHER + 1) + min(text[at + 1], _OTHER)]
    return kept[:count]


@helper(forceinline=True)
def _column(symbols: Pointer, has_span: Pointer, at: int) -> int:
    return min(symbols[at], _OTHER) + (_OTHER + 1) * has_span[at]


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


@helper
def _first_span_from(spans: Pointer, low: int, high: int, at: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if spans[2 * middle] < at else (low, middle)
    return low


@kernel
def _run(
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
    """
    code, viable = pointer(instructions, np.int32), pointer(viable_at, np.uint8)
    members, alphabet = pointer(members_of, np.uint8), members_of.shape[1]
    symbols, kinds, spans = pointer(text, np.int32), pointer(kind_of, np.uint8), pointer(earlier, np.int64)
    tried, stack, trail = (
        pointer(tried_bits, np.int64),
        pointer(stack_memory, np.int64),
        pointer(trail_memory, np.int64),
    )
    has_span = pointer(span_marks, np.uint8)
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
            if operation == _CHARACTER:
                alive = members[a * alphabet + symbols[at]] != 0
                at += 1
            elif operation in (_BRANCH, _EARLIER):
                word = (at - base) * words + (b >> 6)
                if max(word + words, depth) > room:
                    return -1
                alive = not tried[word] >> (b & 63) & 1
                tried[word] |= 1 << (b & 63)
                reach, symbol = max(reach, at), _column(symbols, has_span, at)
                if operation == _EARLIER:
                    if alive and has_span[at]:
                        span = _first_span_from(spans, earlier_starts[a], earlier_starts[a + 1], at)
                        while span < earlier_starts[a + 1] and spans[2 * span] == at and depth <= room:
                            stack[depth], stack[depth + 1], stack[depth + 2] = after, spans[2 * span + 1], link
                            depth, span = depth + 3, span + 1
                        if depth > room:
                            return -1
                    alive = False
                elif not viable[after * _COLUMNS + symbol]:
                    after = a
                elif alive and viable[a * _COLUMNS + symbol]:
                    stack[depth], stack[depth + 1], stack[depth + 2] = a, at, link
                    depth += 3
                elif alive and code[4 * after + 1] == step and code[4 * after] == _CHARACTER:
                    # A repeat of one character runs on here for as long as it is the only way forward.
                    member = code[4 * after + 2] * alphabet
                    while members[member + symbols[at]] and members[member + symbols[at + 1]]:
                        word += words
                        leaves = viable[a * _COLUMNS + _column(symbols, has_span, at + 1)]
                        if leaves or word + words > room or tried[word] >> (b & 63) & 1:
                            break
                        tried[word] |= 1 << (b & 63)
                        at += 1
                    reach = max(reach, at)
            elif operation == _GAP:
                alive, at = True, _past_gap(symbols, kinds, at)
            elif operation == _TOKEN_END:
                alive = kinds[symbols[at - 1]] >= SIGN and not inside_word(symbols, kinds, at)
            elif operation in (_LOOK, _LOOK_NOT):
                symbol = symbols[min(max(at + b, 0), len(text) - 1)]
                alive = (members[a * alphabet + symbol] != 0) == (operation == _LOOK)
            elif operation == _NOT_EARLIER:
                alive, following = True, _past_gap(symbols, kinds, at)
                if has_span[following]:
                    span = _first_span_from(spans, earlier_starts[a], earlier_starts[a + 1], following)
                    alive = span == earlier_starts[a + 1] or spans[2 * span] != following
            elif operation == _SAVE:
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

"""Compiles a pattern to a program for ``machine``."""

from collections.abc import Mapping

import numpy as np

from textlode.core.errors import InputError
from textlode.extract.machine import (
    BRANCH,
    CHARACTER,
    COLUMNS,
    EARLIER,
    GAP,
    LOOK,
    LOOK_NOT,
    MATCH,
    NOT_EARLIER,
    OTHER,
    SAVE,
    TOKEN_END,
    candidates,
    mark_starts,
    run,
)
from textlode.extract.patterns import Character, Choice, Earlier, Look, Part, Pattern, Repeat, TokenPattern
from textlode.extract.text import EDGE_SYMBOL, NEWLINE, SPACE, Text

MAX_INSTRUCTIONS = 20_000
_ASCII = Text([])


class Program:
    """One rule. It finds the longest match at the leftmost place or, if it has a lazy repeat, the first one there."""

    def __init__(self, pattern: Pattern) -> None:
        self.parts: dict[str, int] = {}
        self._sets: dict[Character, int] = {}
        self._stages: dict[int, int] = {}
        self._code: list[list[int]] = [[MATCH, 0, 0, 0]]
        self._bits, self._lazy, self._work = 0, False, 0
        self._entry = self._emit(pattern, 0)
        self._ascii_members = self._members(_ASCII, 0)
        # The column of each code point past ASCII that was met, or 0, and sets × columns. Threads replace both at once.
        self._met = np.zeros(0, np.int32), self._ascii_members
        self._instructions = np.array(self._code, np.int32)
        self._viable, self._pairs, self._openers = self._look_ahead()

    def find(self, text: Text, token_starts: np.ndarray, earlier: Mapping[int, np.ndarray]) -> np.ndarray:
        """Rows of (start, end, part), each match (part -1) before its parts. ``earlier`` has (start, end) rows."""
        members = self._members_in(text)
        needed = [earlier[stage][:, :2] for stage in self._stages]
        spans, span_starts = np.vstack([np.empty((0, 2), np.int64), *needed]), np.cumsum([0, *map(len, needed)])
        has_span = mark_starts(spans, span_starts, len(text.symbols))
        starts = candidates(text.symbols, has_span, token_starts, self._pairs, members[self._openers].any(axis=0))
        program = self._instructions, self._viable, members, self._entry, self._bits // 64 + 1, self._lazy
        room = 1 << 12
        while True:
            found = np.empty((room + len(starts), 3), np.int64)
            scratch = np.zeros(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
            count = run(*program, text.symbols, text.kinds, starts, spans, span_starts, has_span, *scratch, found)
            if count >= 0:
                return found[:count]
            room *= 8

    def _add(self, operation: int, after: int, a: int = 0, b: int = 0) -> int:
        if operation in (BRANCH, EARLIER):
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
                return self._add(CHARACTER, after, self._sets.setdefault(pattern, len(self._sets)))
            case Look(character, offset, wanted):
                number = self._sets.setdefault(character, len(self._sets))
                return self._add(LOOK if wanted else LOOK_NOT, after, number, offset)
            case TokenPattern(body):
                return self._add(GAP, self._emit(body, self._add(TOKEN_END, after)))
            case Earlier(stage, wanted):
                number = self._stages.setdefault(stage, len(self._stages))
                return self._add(EARLIER if wanted else NOT_EARLIER, after, number)
            case Part(name, body):
                number = self.parts.setdefault(name, len(self.parts))
                return self._add(SAVE, self._emit(body, self._add(SAVE, after, 2 * number + 1)), 2 * number)
            case Choice(options):
                first = self._emit(options[-1], after)
                for option in reversed(options[:-1]):
                    first = self._add(BRANCH, self._emit(option, after), first)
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
            branch = self._add(BRANCH, 0)
            body = self._emit(repeat.body, branch if repeat.most is None else first)
            self._code[branch][1:3] = (after, body) if repeat.lazy else (body, after)
            first = branch
        for _ in range(repeat.least):
            first = self._emit(repeat.body, first)
        return first

    def _members_in(self, text: Text) -> np.ndarray:
        """Sets × the symbols of a text."""
        if len(text.alphabet) == OTHER:
            return self._ascii_members
        codes, (places, members) = text.code_points()[OTHER:], self._met
        if codes.max() >= len(places) or not (columns := places.take(codes)).all():
            places = np.pad(places, (0, max(codes.max() + 1 - len(places), 0)))
            new = np.flatnonzero(places[codes] == 0)
            places[codes[new]] = members.shape[1] + np.arange(len(new))
            members, columns = np.hstack([members, self._members(text, OTHER)[:, new]]), places[codes]
            self._met = places, members
        return members.take(np.append(np.arange(OTHER), columns), axis=1)

    def _members(self, text: Text, first: int) -> np.ndarray:
        """Sets × symbols, from symbol ``first`` on."""
        members = np.zeros((len(self._sets), len(text.alphabet)), np.bool_)
        for row, character in zip(members, self._sets if first < len(text.alphabet) else (), strict=False):
            if isinstance(character.test, int):
                row[:] = text.folded == character.test
            elif isinstance(character.test, tuple):
                row[:] = np.isin(text.kinds, character.test)
            elif places := [found.start() for found in character.test.finditer(text.alphabet, first)]:
                row[places] = True
        members[:, EDGE_SYMBOL] = False
        return members[:, first:]

    def _look_ahead(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Whether a match might go on from each instruction with each symbol next, and might start with each pair.

        Last come the sets that its first character may be in.
        """
        members = np.tile(np.column_stack([self._ascii_members, np.ones(len(self._sets), np.bool_)]), 2)
        white = np.tile(np.append(np.isin(_ASCII.kinds, (SPACE, NEWLINE)), True), 2)
        at_span = np.arange(COLUMNS) > OTHER
        viable, filled = np.zeros((len(self._code), COLUMNS), np.bool_), -1
        while filled < (filled := int(viable.sum())):
            for row, (operation, after, a, _) in zip(viable, self._code, strict=True):
                if operation in (MATCH, CHARACTER, EARLIER):
                    row[:] = members[a] if operation == CHARACTER else at_span if operation == EARLIER else True
                else:
                    row[:] = viable[after] | (white if operation == GAP else operation == BRANCH and viable[a])
        pairs, waiting, seen = np.zeros((COLUMNS, OTHER + 1), np.bool_), {self._entry}, set()
        while waiting:
            seen.add(step := waiting.pop())
            operation, after, a, _ = self._code[step]
            if operation in (CHARACTER, EARLIER):
                pairs[viable[step]] |= viable[after, OTHER + 1 :] if operation == CHARACTER else True
            elif operation != MATCH:
                waiting |= {after, a if operation == BRANCH else after} - seen
        return viable, pairs, [self._code[step][2] for step in seen if self._code[step][0] == CHARACTER]

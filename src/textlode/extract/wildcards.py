"""Word lists in which ``*`` stands for any letters and digits of a word, and ``?`` inside a word for one."""

import re
from collections.abc import Iterable

import numpy as np

from textlode.core.unicode import normalized
from textlode.extract.phrases import Phrases
from textlode.extract.text import EDGE, MARK, SIGN, Text, describe, inside_word
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Pointer, pointer

WILDCARD = re.compile(r"(?<=[^\s!-/:-@\[-`{-~])\*+|(?<![\\*])\*+(?=\w)|(?<=\w)\?+(?=\w)")
_ANY, _ONE, _BREAK = range(-3, 0)  # in an entry, among its folded characters; a break ends each token
_LOOPS, _IS_LAST = 1, 2


def _steps(entry: str) -> list[int]:
    steps: list[int] = []
    wild = {place for found in WILDCARD.finditer(entry) for place in range(*found.span())}
    before = EDGE
    for place, character in enumerate(entry):
        kind, code = (MARK + 1, _ANY if character == "*" else _ONE) if place in wild else describe(character)
        if before >= SIGN and not (min(before, kind) >= MARK or kind == MARK or code == _ANY):
            steps.append(_BREAK)
        if kind >= SIGN and not (code == _ANY and steps[-1:] == [_ANY]):
            steps.append(code)
        before = kind
    return steps + [_BREAK] * (before >= SIGN)


class WildcardPhrases:
    """Some ``plain`` entries, and a trie of the ``patterns``, through which all paths are followed at once."""

    def __init__(self, plain: Iterable[str], patterns: Iterable[str]) -> None:
        self._plain = Phrases(plain)
        children: dict[tuple[int, int], int] = {}
        flags = [0]
        for pattern in patterns:
            node = 0
            for step in _steps(normalized("NFC", pattern)):
                node = children.setdefault((node, step), len(flags))
                if node == len(flags):
                    flags.append(_LOOPS * (step == _ANY))
            flags[node] |= _IS_LAST
        self._flags = np.array(flags, np.uint8)
        self._edges = np.array(sorted((*edge, child) for edge, child in children.items()), np.int64)
        self._firsts = np.searchsorted(self._edges[:, 0], np.arange(len(flags) + 1))

    def find(self, text: Text, starts: np.ndarray) -> np.ndarray:
        """The (start, end) of every occurrence, overlapping ones too, in order."""
        found = _follow(*text.arrays, starts, self._edges, self._firsts, self._flags).reshape(-1, 2)
        found = np.vstack([found, self._plain.find(text, starts)])
        return found[np.argsort(found[:, 0], kind="stable")]


@helper
def _child(edges: Pointer, firsts: Pointer, node: int, step: int) -> int:
    """The node that ``step`` leads to, or 0. A row of ``edges`` is (node, step, child)."""
    low, high = firsts[node], firsts[node + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if edges[3 * middle + 1] < step else (low, middle)
    return edges[3 * low + 2] if low < firsts[node + 1] and edges[3 * low + 1] == step else 0


@kernel
def _follow(
    text: np.ndarray,
    kind_of: np.ndarray,
    folded: np.ndarray,
    starts: np.ndarray,
    edge_rows: np.ndarray,
    first_edges: np.ndarray,
    flags: np.ndarray,
) -> np.ndarray:
    """From each start, step the set of live nodes through the text. ``seen`` has the step at which each last joined."""
    symbols, kinds = pointer(text, np.int32), pointer(kind_of, np.uint8)
    edges, firsts = pointer(edge_rows, np.int64), pointer(first_edges, np.int64)
    nodes, seen = np.empty(4 * len(flags), np.int64), np.zeros(len(flags), np.int64)
    found = []
    clock, old, new = 0, 0, 2 * len(flags)
    for start in starts:
        nodes[old] = 0
        live, at, is_break = 1, start, False
        while live and (is_break or kinds[symbols[at]] >= SIGN):
            in_word = not is_break and kinds[symbols[at]] >= MARK
            step = _BREAK if is_break else folded[symbols[at]]
            clock, count, place, is_last = clock + 1, 0, 0, False
            while place < live:
                node, place = nodes[old + place], place + 1
                star = _child(edges, firsts, node, _ANY)
                if star:  # It may stand for nothing.
                    nodes[old + live], live = star, live + 1
                one = _child(edges, firsts, node, _ONE) * in_word
                again = node * (in_word & (flags[node] & _LOOPS != 0))
                for child in (_child(edges, firsts, node, step), one, again):
                    if child and seen[child] != clock:
                        nodes[new + count], seen[child], count = child, clock, count + 1
                        is_last |= flags[child] & _IS_LAST != 0
            old, new, live = new, old, count
            if is_break:
                if is_last:
                    found.append(start)
                    found.append(at)
                while EDGE < kinds[symbols[at]] < SIGN:
                    at += 1
                is_break = False
            else:
                at += 1
                is_break = not inside_word(symbols, kinds, at)
    return np.array(found)

"""The few places from which a built-in rule is worth trying."""

import numpy as np

from textlode.extract.text import SIGN, Text, inside_word
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer

_REACH = 48  # characters


def near_anchors(text: Text, anchors: str, before: int = 0, after: int = 0) -> np.ndarray:
    """The tokens of each run between spaces that has one of the ``anchors``, and of so many runs around it."""
    is_anchor = np.zeros(len(text.alphabet), np.bool_)
    is_anchor[list(anchors.encode())] = True
    return _near_anchors(text.symbols, text.kinds, is_anchor, before, after)


def near_keys(starts: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The ``starts`` that lie within reach of one of the ordered ``keys``."""
    firsts, stops = np.searchsorted(starts, keys - _REACH), np.searchsorted(starts, keys + _REACH)
    firsts[1:] = np.maximum(firsts[1:], stops[:-1])
    counts = stops - firsts
    return starts[np.repeat(stops - np.cumsum(counts), counts) + np.arange(counts.sum())]


@kernel
def _near_anchors(text: np.ndarray, kind_of: np.ndarray, is_anchor: np.ndarray, before: int, after: int) -> np.ndarray:
    """A row of anchors, such as the digits of a number, has one start."""
    symbols, kinds, anchors = pointer(text, np.int32), pointer(kind_of, np.uint8), pointer(is_anchor, np.uint8)
    starts, count, done, at = np.empty(len(text), np.int64), 0, 1, 1
    out = pointer(starts, np.int64)
    while at < len(text):
        if not anchors[symbols[at]]:
            at += 1
            continue
        left = before
        while at > done and left >= 0:
            at -= 1
            left -= (kinds[symbols[at]] < SIGN) & (kinds[symbols[at + 1]] >= SIGN)
        left = before + after + 1
        while at < len(text) and left >= 0:
            is_visible, anchor = kinds[symbols[at]] >= SIGN, anchors[symbols[at]]
            out[count] = at
            count += is_visible & ~inside_word(symbols, kinds, at) & ((anchor & anchors[symbols[at - 1]]) == 0)
            left = after if anchor else left - (~is_visible & (kinds[symbols[at - 1]] >= SIGN))
            at += 1
        done = at
    return starts[:count]

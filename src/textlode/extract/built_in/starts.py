"""The few places from which a built-in rule is worth trying."""

import numpy as np

from textlode.extract.text import SIGN, Text, inside_word
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer

_OPENS, _ANCHOR = 1, 2  # the roles of a symbol
_INNER_SIGNS = b"!\"#%&')*,-./:;<=>?@[\\]^`{|}~"
_ZERO, _NINE = b"09"


def near_anchors(text: Text, anchors: str, before: int = 0, after: int = 0) -> np.ndarray:
    """The tokens of each run between spaces that has one of the ``anchors``, and of so many runs around it.

    Signs that start no address, key or phone number are left out.
    """
    roles = np.where(text.kinds >= SIGN, _OPENS, 0).astype(np.uint8)
    roles[list(_INNER_SIGNS)] = 0
    roles[list(anchors.encode())] |= _ANCHOR
    return _near_anchors(text.symbols, text.kinds, roles, before, after)


def near_keys(text: Text, keys: np.ndarray, reach: int) -> np.ndarray:
    """The tokens that lie within ``reach`` characters of one of the ordered ``keys``."""
    return _near_keys(text.symbols, text.kinds, keys, reach)


@kernel
def _near_keys(text: np.ndarray, kind_of: np.ndarray, keys: np.ndarray, reach: int) -> np.ndarray:
    symbols, kinds = pointer(text, np.int32), pointer(kind_of, np.uint8)
    starts, count, done = np.empty(min(len(text), 2 * reach * len(keys) + 1), np.int64), 0, 1
    for key in keys:
        first, done = max(done, key - reach), min(key + reach, len(text))
        for at in range(first, done):
            starts[count] = at
            in_number = (_ZERO <= symbols[at] <= _NINE) & (_ZERO <= symbols[at - 1] <= _NINE)
            count += (kinds[symbols[at]] >= SIGN) & ~inside_word(symbols, kinds, at) & ~in_number
    return starts[:count]


@kernel
def _near_anchors(text: np.ndarray, kind_of: np.ndarray, role_of: np.ndarray, before: int, after: int) -> np.ndarray:
    """A row of anchors, such as the digits of a number, has one start."""
    symbols, kinds, roles = pointer(text, np.int32), pointer(kind_of, np.uint8), pointer(role_of, np.uint8)
    starts, count, done, at = np.empty(len(text), np.int64), 0, 1, 1
    out = pointer(starts, np.int64)
    while at < len(text):
        if roles[symbols[at]] < _ANCHOR:
            at += 1
            continue
        left = before
        while at > done and left >= 0:
            at -= 1
            left -= (kinds[symbols[at]] < SIGN) & (kinds[symbols[at + 1]] >= SIGN)
        left = before + after + 1
        while at < len(text) and left >= 0:
            role = roles[symbols[at]]
            out[count] = at
            count += role & ~inside_word(symbols, kinds, at) & (role & roles[symbols[at - 1]] < _ANCHOR)
            left = after if role >= _ANCHOR else left - ((kinds[symbols[at]] < SIGN) & (kinds[symbols[at - 1]] >= SIGN))
            at += 1
        done = at
    return starts[:count]

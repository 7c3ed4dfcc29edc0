"""Many strings as JSON writes them in ASCII."""

import numpy as np
import pyarrow as pa

from textlode.documents.patterned import string_bytes
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, int64, load64, store64

_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)
_LETTERS = np.zeros(128, np.uint8)  # what follows the backslash, for the characters that have a short escape
_LETTERS[list(b'"\\\n\r\t\b\f')] = list(b'"\\nrtbf')
_QUOTE, _BACKSLASH, _U = b'"\\u'
_ONES, _SIGNS = 0x0101010101010101, -0x7F7F7F7F7F7F7F80


def quoted(strings: pa.Array) -> pa.Array:
    """Each of some strings without nulls as ``json.dumps`` gives it."""
    data, offsets = string_bytes(strings)
    out, ends = np.empty(6 * len(data) + 2 * len(strings) + 8, np.uint8), np.zeros(len(offsets), np.int64)
    _quote(data, offsets.astype(np.int64), out, ends)
    return pa.Array.from_buffers(pa.large_string(), len(strings), [None, pa.py_buffer(ends), pa.py_buffer(out)])


@helper(forceinline=True)
def _are_plain(eight: int) -> bool:
    """Whether eight bytes all stand for themselves. Each term sets a byte's top bit if some byte does not."""
    quotes, backslashes = eight ^ (_QUOTE * _ONES), eight ^ (_BACKSLASH * _ONES)
    return not (eight | (eight + _ONES) | (eight - 32 * _ONES) | (quotes - _ONES) | (backslashes - _ONES)) & _SIGNS


@helper
def _write_unit(out: np.ndarray, at: int, unit: int) -> int:
    out[at] = _BACKSLASH
    out[at + 1] = _U
    for place in range(4):
        out[at + 2 + place] = _HEX[unit >> (12 - 4 * place) & 15]
    return at + 6


@kernel
def _quote(data: np.ndarray, offsets: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        at, stop = offsets[row], offsets[row + 1]
        out[size] = _QUOTE
        size += 1
        while at < stop:
            if at + 8 <= stop and _are_plain(load64(address(data) + at)):
                store64(address(out) + size, load64(address(data) + at))
                at += 8
                size += 8
                continue
            code = int64(data[at])
            at += 1
            if code < 128 and _LETTERS[code]:
                out[size] = _BACKSLASH
                out[size + 1] = _LETTERS[code]
                size += 2
            elif 32 <= code < 127:
                out[size] = code
                size += 1
            else:
                following = min((code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0), stop - at)
                code &= 0x3F >> following if following else 0xFF
                for _ in range(following):
                    code = code << 6 | data[at] & 0x3F
                    at += 1
                if code > 0xFFFF:
                    size = _write_unit(out, size, 0xD7C0 + (code >> 10))
                    code = 0xDC00 | code & 0x3FF
                size = _write_unit(out, size, code)
        out[size] = _QUOTE
        size += 1
        ends[row + 1] = size

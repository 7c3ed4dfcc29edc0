"""The checksums of a file's pages. A kernel checks a page when it first needs it, so opening a file reads little.

A file's *states* are a byte for each page. Just before them stand two int64: the file's address, and that of its
checksums, which follow its last page.
"""

from collections.abc import Sequence

import numpy as np

from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, copy_bytes, load64, pointer, shift_right

PAGE_BITS = 13
PAGE = 1 << PAGE_BITS
UNCHECKED, CHECKED, WANTED = 0, 1, 2  # a kernel marks a damaged page as WANTED, and gives up
STATES_AT = 16
_PRIME_1, _PRIME_2, _PRIME_3, _PRIME_4 = (
    prime - (prime >> 63 << 64)
    for prime in (0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63)
)


@helper(forceinline=True)
def _rotated(value: int, bits: int) -> int:
    return value << bits | shift_right(value, 64 - bits)


@helper(forceinline=True)
def _round(lane: int, word: int) -> int:
    return _rotated(lane + word * _PRIME_2, 31) * _PRIME_1


@helper
def _checksum(at: int, size: int) -> int:
    """XXH64 with the seed 0, of a whole number of its 32-byte stripes."""
    a, b, c, d = _PRIME_1 + _PRIME_2, _PRIME_2, 0, -_PRIME_1
    for stripe in range(at, at + size, 32):
        a, b = _round(a, load64(stripe)), _round(b, load64(stripe + 8))
        c, d = _round(c, load64(stripe + 16)), _round(d, load64(stripe + 24))
    state = _rotated(a, 1) + _rotated(b, 7) + _rotated(c, 12) + _rotated(d, 18)
    for lane in (a, b, c, d):
        state = (state ^ _round(0, lane)) * _PRIME_1 + _PRIME_4
    state += size
    state = (state ^ shift_right(state, 33)) * _PRIME_2
    state = (state ^ shift_right(state, 29)) * _PRIME_3
    return state ^ shift_right(state, 32)


@helper
def _check_page(states: int, page: int) -> bool:
    start, sums = load64(states - STATES_AT) + (page << PAGE_BITS), load64(states - 8)
    is_whole = _checksum(start, min(PAGE, sums - start)) == load64(sums + 8 * page)
    pointer(states, np.uint8)[page] = CHECKED if is_whole else WANTED
    return is_whole


@helper(forceinline=True)
def is_whole(states: int, start: int, stop: int) -> bool:
    """Whether some bytes of a file are as they were written."""
    for page in range(start >> PAGE_BITS, (stop - 1 >> PAGE_BITS) + 1):
        if pointer(states, np.uint8)[page] != CHECKED and not _check_page(states, page):
            return False
    return True


@helper(forceinline=True)
def is_whole_at(states: int, at: int, size: int) -> bool:
    """``is_whole`` for some bytes that are known by their address."""
    start = at - load64(states - STATES_AT)
    return is_whole(states, start, start + size)


@kernel
def check_bytes(states: int, start: int, stop: int) -> bool:
    return is_whole(states, start, stop)


@kernel
def _sum_pages(pieces: np.ndarray, page: np.ndarray, sums: np.ndarray) -> None:
    """``pieces`` has a row of an address and a length for each. ``page`` is room for one that spans several."""
    count = filled = 0
    for piece in range(len(pieces)):
        at, stop = pieces[piece, 0], pieces[piece, 0] + pieces[piece, 1]
        while at < stop:
            size = min(PAGE - filled, stop - at)
            if size < PAGE:
                copy_bytes(address(page) + filled, at, size)
            filled += size
            if filled == PAGE or (piece == len(pieces) - 1 and at + size == stop):
                sums[count] = _checksum(at if size == PAGE else address(page), filled)
                count, filled = count + 1, 0
            at += size


def checksums(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """Those of the pages of a file that comes in pieces, the last of which is not empty."""
    spans = np.array([(piece.ctypes.data, len(piece)) for piece in pieces], np.int64).reshape(-1, 2)
    _sum_pages(spans, np.empty(PAGE, np.uint8), sums := np.empty(-(-spans[:, 1].sum() >> PAGE_BITS), np.int64))
    return sums

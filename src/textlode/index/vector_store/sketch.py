"""A segment's vectors at one bit a dimension, from which cosines are estimated in an eighth of the reading.

A vector x is the segment's mean m and a rest r, which is kept as its signs s. Then, as in RaBitQ (Gao and Long 2024),
q · x ≈ q · m + m · r + |r|² / (r · s) × (q − m) · s.

A sketch is made on first use, in about the time of two scans, so none is stored.
"""

import numpy as np

from textlode.index.vector_store.lanes import PLANES, differences, load_codes, positive
from textlode.index.vector_store.quantized import QuantizedVectors
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import address, pointer, prefetch
from textlode.kernels.simd import WIDE, at_least, load_wide, spread_wide, store, total

_SAMPLED = 1024  # rows, for the mean
_READ_AHEAD = 2048  # bytes
_TOP_LEVEL = (1 << PLANES) - 1


class Sketch:
    """Each document has a slot, for its first vector, and further vectors have slots after all those.

    WIDE slots make a block, in which the words of 32 signs lie side by side, so that one instruction serves many.
    """

    def __init__(self, vectors: QuantizedVectors) -> None:
        counts, step = np.diff(vectors.starts), len(vectors.codes) // _SAMPLED + 1
        self._mean = (vectors.codes[::step] * vectors.scales[::step, None]).mean(axis=0)
        self._owners = np.repeat(np.arange(len(counts)), np.maximum(counts - 1, 0))
        self._own_slots = -(-len(counts) // WIDE) * WIDE
        blocks = -(-(self._own_slots + len(self._owners)) // WIDE)
        slots = np.full(len(vectors.codes), -1)
        slots[vectors.starts[:-1][counts > 0]] = np.flatnonzero(counts)
        slots[slots < 0] = self._own_slots + np.arange(len(self._owners))
        self._signs = np.zeros((blocks, len(self._mean) // WIDE, WIDE), np.uint32)
        self._factors = np.zeros(blocks * WIDE, np.float32)
        self._offsets = np.full(blocks * WIDE, -np.inf, np.float32)
        rows = vectors.codes.ctypes.data, vectors.scales.ctypes.data
        _sketch(*rows, slots, self._mean, self._signs, self._factors, self._offsets)

    def estimate(self, query: np.ndarray, floor: float, out: np.ndarray) -> None:
        """Write each document's estimate, or ``floor`` if that is more. ``out`` has room for whole blocks."""
        rest = query - self._mean
        step = 2 * float(np.abs(rest).max()) / _TOP_LEVEL or 1.0
        levels = np.rint(rest / step + _TOP_LEVEL / 2).astype(np.uint8)
        bits = levels >> np.arange(PLANES, dtype=np.uint8)[:, None] & 1
        planes = np.packbits(bits, axis=1, bitorder="little").view(np.uint32).T.copy()
        numbers = step, float(query @ self._mean), float(floor)
        _estimate(self._signs, self._factors, self._offsets, self._owners, planes, *numbers, out[: self._own_slots])


@kernel
def _sketch(
    codes: int,
    scales: int,
    slots: np.ndarray,
    mean: np.ndarray,
    signs: np.ndarray,
    factors: np.ndarray,
    offsets: np.ndarray,
) -> None:
    width = len(mean)
    for row in range(len(slots)):
        slot, scale = slots[row], pointer(scales, np.float32)[row]
        squares = sizes = along = spread_wide(0)
        for word in range(width // WIDE):
            at, centre = codes + row * width + word * WIDE, load_wide(mean, word * WIDE)
            prefetch(at + _READ_AHEAD)
            rest = load_codes(at) * scale - centre
            signs[slot // WIDE, word, slot % WIDE] = positive(rest)
            squares += rest * rest
            sizes += at_least(rest, 0) * 2 - rest
            along += rest * centre
        factors[slot] = total(squares) / max(total(sizes), np.float32(1e-20))
        offsets[slot] = total(along)


@kernel
def _estimate(
    signs: np.ndarray,
    factors: np.ndarray,
    offsets: np.ndarray,
    owners: np.ndarray,
    planes: np.ndarray,
    step: float,
    base: float,
    floor: float,
    out: np.ndarray,
) -> None:
    """A number of the query is step / 2 × Σₚ ±2ᵖ, with the signs in ``planes``."""
    words, further = len(planes), np.empty(WIDE, np.float32)
    for first in range(0, len(factors), WIDE):
        apart = spread_wide(0)
        for word in range(words):
            at = address(signs) + 4 * (first * words + word * WIDE)
            prefetch(at + _READ_AHEAD)
            prefetch(at + _READ_AHEAD + 64)
            apart += differences(at, address(planes) + 4 * PLANES * word)
        products = (_TOP_LEVEL * words * WIDE / 2 - apart) * step
        estimates = at_least(products * load_wide(factors, first) + load_wide(offsets, first) + base, floor)
        if first < len(out):
            store(out, first, estimates)
            continue
        store(further, 0, estimates)
        for lane in range(min(WIDE, len(out) + len(owners) - first)):
            doc = owners[first - len(out) + lane]
            out[doc] = max(out[doc], further[lane])

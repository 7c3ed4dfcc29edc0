"""Self-attention within each of the sequences that lie end to end in a batch (Vaswani et al. 2017).

softmax(QKᵀ / √d) V is worked out for 32 queries at a time, one in each lane. Keys and values are then read as single
numbers, so a head may have any width, and no sum runs across lanes.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.extending import intrinsic

from textlode.kernels.jit import helper, kernel
from textlode.kernels.simd import WIDE, at_least, load_wide, spread_wide, store

# Rows of a product that are summed at once, in registers. Only AVX-512 has room for eight.
_STEP = 8 if binding.get_host_cpu_features().get("avx512f") else 2
_ROUNDER = 1.5 * 2**23  # Adding it rounds a float32 to a whole number, which its lowest bits then hold.


@kernel
def attend(projected: np.ndarray, starts: np.ndarray, longest: int, heads: int, mixed: np.ndarray) -> None:
    """Write each token's mix of values. A row of ``projected`` is its query, its key and its value.

    Sequences begin at ``starts``, and none has more than ``longest`` tokens.
    """
    width = mixed.shape[1]
    depth = width // heads
    queries = np.zeros(depth * WIDE, np.float32)
    scores = np.empty((longest + _STEP) * WIDE, np.float32)
    sums = np.empty((depth + _STEP) * WIDE, np.float32)
    keys = np.zeros((longest + _STEP) * depth, np.float32)
    values = np.zeros(longest * depth + _STEP, np.float32)
    scale = np.float32(math.log2(math.e) / math.sqrt(depth))
    for sequence in range(len(starts) - 1):
        start = starts[sequence]
        length = starts[sequence + 1] - start
        for column in range(0, width, depth):
            for token in range(length):
                key = projected[start + token, width + column :]
                value = projected[start + token, 2 * width + column :]
                own_key, own_value = keys[token * depth :], values[token * depth :]
                for at in range(depth):
                    own_key[at] = key[at] * scale
                    own_value[at] = value[at]
            for first in range(start, start + length, WIDE):
                count = min(WIDE, start + length - first)
                for lane in range(count):
                    query = projected[first + lane, column:]
                    for at in range(depth):
                        queries[np.uint64(at * WIDE + lane)] = query[at]
                _multiply(keys, depth, 1, length, queries, depth, scores)
                inverse = _exponentiate(scores, length)
                _multiply(values, 1, depth, depth, scores, length, sums)
                for at in range(depth):
                    store(sums, at * WIDE, load_wide(sums, at * WIDE) * inverse)
                for lane in range(count):
                    own = mixed[first + lane, column:]
                    for at in range(depth):
                        own[at] = sums[np.uint64(at * WIDE + lane)]


@helper(_nrt=False, forceinline=True)
def _multiply(
    left: np.ndarray, down: int, across: int, rows: int, right: np.ndarray, terms: int, product: np.ndarray
) -> None:
    """product[i] = Σₖ left[i · down + k · across] · right[k], for rows of lanes. It runs on to a whole step of rows."""
    for row in range(0, rows, _STEP):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread_wide(0)
        for term in range(terms):
            lanes = load_wide(right, term * WIDE)
            at = row * down + term * across
            s0 += lanes * left[np.uint64(at)]
            s1 += lanes * left[np.uint64(at + down)]
            if _STEP == 2:
                continue
            s2 += lanes * left[np.uint64(at + 2 * down)]
            s3 += lanes * left[np.uint64(at + 3 * down)]
            s4 += lanes * left[np.uint64(at + 4 * down)]
            s5 += lanes * left[np.uint64(at + 5 * down)]
            s6 += lanes * left[np.uint64(at + 6 * down)]
            s7 += lanes * left[np.uint64(at + 7 * down)]
        store(product, row * WIDE, s0)
        store(product, (row + 1) * WIDE, s1)
        if _STEP == 2:
            continue
        store(product, (row + 2) * WIDE, s2)
        store(product, (row + 3) * WIDE, s3)
        store(product, (row + 4) * WIDE, s4)
        store(product, (row + 5) * WIDE, s5)
        store(product, (row + 6) * WIDE, s6)
        store(product, (row + 7) * WIDE, s7)


@helper(_nrt=False, forceinline=True)
def _exponentiate(scores: np.ndarray, length: int) -> Any:
    """Replace scores by 2 to the power of their distance from the best, and return one over their sum."""
    best = load_wide(scores, 0)
    for at in range(WIDE, length * WIDE, WIDE):
        best = at_least(load_wide(scores, at), best)
    total = spread_wide(0)
    for at in range(0, length * WIDE, WIDE):
        weights = _exp2(at_least(load_wide(scores, at) - best, -60))  # Smaller ones would make slow, denormal products.
        store(scores, at, weights)
        total += weights
    return 1 / total


@helper(forceinline=True)
def _exp2(x: Any) -> Any:
    """2ˣ to four digits: a polynomial in the distance from the nearest whole number, times a power of two."""
    rounded = x + _ROUNDER
    rest = x - (rounded - _ROUNDER)
    return _times_power_of_two(1 + rest * (0.69328289 + rest * (0.24221103 + rest * 0.05500911)), rounded)


@intrinsic
def _times_power_of_two(typing: Any, lanes: Any, rounded: Any) -> Any:
    """Add the lowest bits of ``rounded`` to the exponents of ``lanes``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(ir.IntType(32), lanes.width)
        exponents = builder.shl(builder.bitcast(args[1], integers), integers([23] * lanes.width))
        return builder.bitcast(builder.add(builder.bitcast(args[0], integers), exponents), args[0].type)

    return lanes(lanes, rounded), generate

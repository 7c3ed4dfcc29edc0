"""Places points on a plane so that near neighbours stay near, after LargeVis (Tang, Liu, Zhang and Mei 2016).

With d the distance on the plane and f = 1 / (1 + d²), stochastic gradient steps raise Σ ln f over the edges of the
nearest-neighbour graph, plus γ Σ ln(1 − f) over random pairs, where γ is the repulsion.
"""

import numpy as np

from textlode.core.progress import progress
from textlode.kernels.jit import kernel
from textlode.kernels.sparse import inverse
from textlode.vectors.nearest import nearest

_NEIGHBOURS, _STRANGERS = 8, 6  # for each point, and for each edge
_ROUNDS, _ROUNDS_A_STEP = 200, 20
_REPULSION, _LONGEST_PUSH = 3.0, 4.0
_START_SPREAD = 4.0
_EDGE = 2.5  # standard deviations


def plane_layout(vectors: np.ndarray, seed: int = 0) -> np.ndarray:
    """Coordinates from 0 to 1 for the rows of a dense matrix, which are compared by their cosine."""
    unit = (vectors * inverse(np.linalg.norm(vectors, axis=1))[:, None]).astype(np.float32)
    count, random = len(unit), np.random.default_rng(seed)
    if count < 2:
        return np.full((count, 2), 0.5)
    centred = np.pad(unit - unit.mean(axis=0), [(0, 0), (0, 1)])
    start = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]
    points = (start * _START_SPREAD * inverse(start.std(axis=0)) + random.normal(0, 0.01, (count, 2))).astype(float)
    neighbours = nearest(unit, unit, 1 + min(_NEIGHBOURS, max(count // 8, 1)))[0][:, 1:].copy()
    with progress("Laying out the map", _ROUNDS) as advance:
        for first in range(0, _ROUNDS, _ROUNDS_A_STEP):
            _settle(points, neighbours, first, int(random.integers(1 << 62)))
            advance(_ROUNDS_A_STEP)
    points -= points.mean(axis=0)
    points = np.tanh(points * inverse(_EDGE * points.std(axis=0)))  # a far outlier would squeeze the rest into a corner
    return (points - points.min(axis=0)) * inverse(np.ptp(points, axis=0))


@kernel
def _settle(points: np.ndarray, neighbours: np.ndarray, first_round: int, state: int) -> None:
    count = len(points)
    for turn in range(first_round, first_round + _ROUNDS_A_STEP):
        rate = 1 - turn / _ROUNDS
        for i in range(count):
            for j in neighbours[i]:
                dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
                pull = rate * 2 / (1 + dx * dx + dy * dy)
                x, y = points[i, 0] - pull * dx, points[i, 1] - pull * dy
                points[j, 0] += pull * dx
                points[j, 1] += pull * dy
                push_x = push_y = 0.0
                for _ in range(_STRANGERS):
                    state = state * 6364136223846793005 + 1442695040888963407  # Knuth's generator, modulo 2⁶⁴
                    other = (state >> 33 & 0x7FFFFFFF) * count >> 31
                    dx, dy = x - points[other, 0], y - points[other, 1]
                    square = dx * dx + dy * dy
                    push = 2 * _REPULSION * (other != i) / ((0.01 + square) * (1 + square))
                    push_x += max(-_LONGEST_PUSH, min(_LONGEST_PUSH, push * dx))
                    push_y += max(-_LONGEST_PUSH, min(_LONGEST_PUSH, push * dy))
                points[i, 0], points[i, 1] = x + rate * push_x, y + rate * push_y

"""What it costs, in information about the words, to join two groups of documents.

A group is a column of word masses b[w] with total B. Its share of H(word | group) is −Σ b[w] ln(b[w] / B), so
joining groups a and b loses their weighted Jensen–Shannon divergence

    mix(A, B) − Σ mix(a[w], b[w]),   where   mix(a, b) = (a + b) ln(a + b) − a ln a − b ln b.

With counts as masses, that is also the log-likelihood lost when two multinomials become one. mix(A, B) alone is
the fall in H(group). Taking ``imbalance`` times that off the cost lets groups be unequal in size, as in the
deterministic information bottleneck (Strouse and Schwab 2017).
"""

from typing import Any

import numpy as np

from textlode.core.threads import parallel_map
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import address, prefetch
from textlode.kernels.simd import LANES, at_least, load, log, padded_zeros, store
from textlode.kernels.sparse import SparseRows, column_totals

_TINY = 1e-20


def join_costs(rows: SparseRows, sums: np.ndarray, totals: np.ndarray, imbalance: float, threads: int | None) -> Any:
    """The cost of adding each row to each group, as a padded matrix. ``sums`` is padded, terms × groups."""
    costs, sizes = padded_zeros(len(rows), sums.shape[1]), totals.astype(np.float32)
    parallel_map(lambda span: _all_costs(*rows.arrays, sums, sizes, imbalance, costs, *span), rows.spans, threads)
    return costs


def information_lost(sums: np.ndarray, imbalance: float) -> float:
    """H(word | group) + imbalance · H(group), times the total mass: what joins and sweeps keep low."""
    masses, totals = sums[sums > 0], column_totals(sums, threads=1)
    totals = totals[totals > 0]
    within = totals @ np.log(totals) - (masses * np.log(masses)).sum(dtype=np.float64)
    return float(within - imbalance * totals @ np.log(totals / totals.sum()))


@helper(forceinline=True)
def _mix(a: float, b: Any) -> Any:
    """mix(a, b) + a ln a, in a form that keeps its precision when b is far greater than a."""
    b = at_least(b, _TINY)
    return a * log(a + b) + b * log((a + b) / b)


@helper
def _costs(
    indices: np.ndarray,
    data: np.ndarray,
    first: int,
    last: int,
    own: int,
    sums: np.ndarray,
    totals: np.ndarray,
    imbalance: float,
    unit: np.ndarray,
    out: np.ndarray,
) -> float:
    """Write one row's cost for each group, less a constant, as if taken out of group ``own``. Returns its mass."""
    width, mass = sums.shape[1], 0.0
    for entry in range(first, last):
        mass += data[entry]
    for k in range(0, width, LANES):
        inside = load(unit, width - own + k)
        cost = (1 - imbalance) * _mix(mass, load(totals, k) - mass * inside)
        for entry in range(first, last):
            prefetch(address(sums) + 4 * (indices[min(entry + 8, last - 1)] * width + k))
            cost -= _mix(data[entry], load(sums, indices[entry] * width + k) - data[entry] * inside)
        store(out, k, cost)
    return mass


@kernel
def _all_costs(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
    imbalance: float,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    unit = np.zeros(3 * sums.shape[1], np.float32)
    for row in range(start, stop):
        mass = _costs(indices, data, indptr[row], indptr[row + 1], 0, sums, totals, imbalance, unit, out[row])
        constant = -(1 - imbalance) * mass * np.log(mass + _TINY)
        for entry in range(indptr[row], indptr[row + 1]):
            constant += data[entry] * np.log(data[entry] + _TINY)
        for k in range(sums.shape[1]):
            out[row, k] += constant


@kernel
def sweep(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
    sizes: np.ndarray,
    imbalance: float,
) -> int:
    """Move each row in turn to the group where it costs least, leaving no group empty. Returns how many moved."""
    width, moved = sums.shape[1], 0
    unit = np.zeros(3 * width, np.float32)  # read from width - k on, it is one at k alone
    unit[width] = 1
    costs, rounded = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for k in range(width):
        rounded[k] = totals[k]
    for row in order:
        own = best = labels[row]
        if sizes[own] == 1:
            continue
        mass = _costs(indices, data, indptr[row], indptr[row + 1], own, sums, rounded, imbalance, unit, costs)
        for k in range(len(sizes)):
            if costs[k] < costs[best]:
                best = k
        if best != own:
            for k, sign in (own, -1), (best, 1):
                for entry in range(indptr[row], indptr[row + 1]):
                    sums[indices[entry], k] += sign * data[entry]
                totals[k] += sign * mass
                sizes[k] += sign
                rounded[k] = totals[k]
            labels[row] = best
            moved += 1
    return moved

"""Whether two systems differ by more than chance would make them."""

import math
from collections.abc import Sequence

import numpy as np


def paired_t_test(one: Sequence[float], other: Sequence[float]) -> float:
    """The two-sided p-value of Student's t-test on the differences. With none, or with one pair, it is 1."""
    from scipy.special import stdtr

    differences = np.subtract(one, other, dtype=float)
    if (count := len(differences)) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(count)
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error)) if error else 0.0


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values by Holm's method: the chance that any true null hypothesis gets one below α is at most α."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values).tolist()):
        highest = adjusted[place] = min(max(highest, (len(p_values) - rank) * p_values[place]), 1.0)
    return adjusted

"""Which documents to label next: those that a classifier is unsure of, and that stand for many others."""

from typing import Any

import numpy as np

_CANDIDATES_EACH, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 30, 300, 1500
_SAME = 0.999  # the cosine of a copy


def doubts(probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    """From 0 to 1: how close each document's two likeliest answers are. With several labels, for the closest one."""
    if multilabel:
        return 1 - np.abs(2 * probabilities - 1).min(axis=1)
    second, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return 1 - best + second


def candidate_count(k: int) -> int:
    return max(min(_CANDIDATES_EACH * k, _MOST_CANDIDATES), _FEWEST_CANDIDATES, 2 * k)


def most_useful(candidates: Any, weights: np.ndarray, labelled: Any, k: int) -> list[int]:
    """Up to ``k`` of these unit rows, each the one that most raises Σⱼ weightⱼ · cosine(j, nearest labelled row).

    This is greedy facility location. A copy of a labelled or chosen row is never chosen, nor is an empty row.
    The two matrices are scipy's or numpy's.
    """
    cosines, known = (_dense(candidates @ other.T) for other in (candidates, labelled))
    covered = known.max(axis=1, initial=0)
    chosen: list[int] = []
    while len(chosen) < k and (free := (covered < _SAME) & (cosines.diagonal() > 0)).any():
        gains = np.einsum("ij,j->i", np.maximum(cosines - covered, 0), weights.astype(np.float32))
        chosen.append(int(np.where(free, gains, -1).argmax()))
        covered = np.maximum(covered, cosines[chosen[-1]])
    return chosen


def _dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()

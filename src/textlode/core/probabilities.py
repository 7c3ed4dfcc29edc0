"""Between log-odds and probabilities. ``scipy.special`` has these too, but takes a fifth of a second to import."""

from typing import Any

import numpy as np


def sigmoid(odds: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-odds))


def logit(chances: Any) -> Any:
    return np.log(chances / (1 - chances))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def log_sum_exp(scores: np.ndarray) -> np.ndarray:
    """Along the last axis, which is kept, with length one."""
    top = scores.max(axis=-1, keepdims=True)
    return top + np.log(np.exp(scores - top).sum(axis=-1, keepdims=True))


def x_log_y(x: Any, y: Any) -> np.ndarray:
    """x ln y, which is 0 where x is."""
    return x * np.log(np.where(x == 0, 1, y))

"""Weights for adding up the scores of several classifiers, chosen on held-out documents (Wolpert 1992).

They maximise Σᵢ ln softmax(Σₘ wₘ sₘ(i))[yᵢ] − λ‖w − u‖² over w ≥ 0, where each member's scores sₘ have unit spread.
The usual weights u decide where there are few documents. With several labels, each label is a choice of yes or no.
"""

from collections.abc import Sequence

import numpy as np

from textlode.classify.calibration import USUAL_SPREAD, Calibration, newton, spread_of
from textlode.core.probabilities import log_sum_exp
from textlode.vectors.targets import Targets

_PRIOR = 4.0
_USUAL_TOTAL = 2.0
_MOST_CHOICES = 200_000
_TELLING_MISTAKES, _STANDARD_ERRORS = 100, 2


def committee_weights(scores: Sequence[np.ndarray], truth: Targets, usual: Sequence[float]) -> np.ndarray:
    """A factor for each member's held-out ``scores``. ``usual`` is their say beforehand, and sums to one."""
    exclusive = not truth.multilabel and not truth.binary
    centred = [own - own.mean(axis=1, keepdims=True) if exclusive else own for own in scores]
    spreads = np.array([spread_of(own) for own in centred])
    inputs = np.array([own / spread for own, spread in zip(centred, spreads, strict=True)], np.float32)
    counts = np.ones(len(truth)) if truth.weights is None else truth.weights / truth.weights.mean()
    prior, least = _USUAL_TOTAL * np.array(usual), np.zeros(len(usual))
    if exclusive:
        right = truth.members.indices
    else:
        step = 1 + inputs[0].size // _MOST_CHOICES
        right = truth.indicators(truth.problems)[::step].ravel().astype(int)
        counts = np.repeat(counts[::step], inputs.shape[2])
        odds = np.vstack([inputs[:, ::step].reshape(len(usual), -1), np.full(len(right), 10, np.float32)])  # a bias
        inputs = np.stack([np.zeros_like(odds), odds], axis=2)
        prior, least = np.append(prior, 0), np.append(least, -np.inf)
    inputs -= inputs[:, np.arange(len(right)), right][:, :, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        odds, away = np.einsum("m,mic->ic", weights.astype(np.float32), inputs), weights - prior
        normalizers = log_sum_exp(odds)
        weighted = np.exp(odds - normalizers) * inputs
        means = weighted.sum(axis=2, dtype=float)
        squares = np.einsum("mic,nic->mni", weighted, inputs) @ counts
        curvature = squares - (means * counts) @ means.T + 2 * _PRIOR * np.eye(len(prior))
        return counts @ normalizers.ravel() + _PRIOR * away @ away, means @ counts + 2 * _PRIOR * away, curvature

    weights = newton(loss, prior, least)[: len(usual)]
    weights = weights / weights.sum() if weights.any() else np.array(usual)
    return weights * USUAL_SPREAD / spreads


def gains_nothing(first: np.ndarray, together: np.ndarray, truth: Targets, training: Targets) -> bool:
    """Whether held-out scores show a committee to be no better than its first member, by McNemar's test.

    If that member is wrong about few documents, they can show nothing, and the committee has the benefit of the doubt.
    """
    before, after = (Calibration(scores, truth, training).mistakes(scores, truth) for scores in (first, together))
    gains = (before - after) * (1 if truth.weights is None else truth.weights)
    clear = gains.sum() > _STANDARD_ERRORS * np.linalg.norm(gains)
    return bool(np.count_nonzero(before) >= _TELLING_MISTAKES and not clear)

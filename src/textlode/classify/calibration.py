"""Turns scores into probabilities and decisions, from the scores of held-out documents.

- Classes that exclude each other: a softmax with one temperature (Guo et al. 2017).
- Two classes: a sigmoid (Platt 1999).
- Several labels: one logistic model that all labels share, so that rare ones borrow from the rest. It sees a label's
  score, its lead over the document's best other label, and how common the label is.

With few documents, held-out scores often show no mistake, or hardly vary, and a plain fit would be far too sure. So
the parameters and the scores' spread have priors, one document's worth of doubt is spread over the labels (after
Platt), and log-odds that rest on n documents are scaled by (n + 2) / (n + 4), or for two classes by (n + 2) / (n + 8).
A class's only document is never held out, though it would have been missed. The share of those is more doubt (after
Good and Turing), and stands also for the classes that no label has shown yet.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from textlode.core.probabilities import log_sum_exp, logit, sigmoid, softmax
from textlode.core.progress import notice
from textlode.core.saveable import Saveable
from textlode.vectors.targets import Targets

_USUAL_SLOPE = 2.0  # in log-odds for one standard deviation of the scores
USUAL_SPREAD = 0.35  # that standard deviation
_FIT_PAIRS = 200_000
_LEAST_WEIGHTS = np.array([0.1, -np.inf, 0, 0, -np.inf])  # a higher score is never worse
_MOST_STEPS, _CLOSE = 50, 1e-3


class Calibration(Saveable):
    """``scores`` are held-out ones, as ``MatrixClassifier.scores`` gives them; ``training`` has all the labels."""

    def __init__(self, scores: np.ndarray, truth: Targets, training: Targets) -> None:
        sizes = training.sizes
        self.multilabel = truth.multilabel
        self.exclusive = not truth.multilabel and not truth.binary
        count, self.unit = len(scores), spread_of(scores)
        doubt = 0 if self.multilabel else 1 / (count + 2)
        self.rarity = (1 / np.sqrt(sizes + 1)).astype(np.float32)
        self.thresholds = np.zeros(scores.shape[1], np.float32)  # in log-odds
        self.least_probability = 0.0  # below it, no class of several that exclude each other is chosen
        if self.exclusive:
            doubt = min(doubt + np.count_nonzero(sizes == 1) / len(training), 1 - 1 / len(sizes))
            self.weights = _temperature(scores / self.unit, truth.members.indices, _shares(truth), doubt)
        else:
            self.weights = self._fit_logistic(scores, truth.indicators(truth.problems), _shares(truth), doubt)
        if self.multilabel:
            # F1 is highest when a label is given above half the F1 that it can reach (Lipton et al. 2014), which is
            # low for a label with few examples among many documents. New documents tend to score lower than held-out
            # ones, and F1 is flat around its peak, so the thresholds lean a little further towards recall.
            chance = 0.08 + 0.25 * np.maximum(sizes / (sizes + 15), np.minimum(10 * sizes / len(training), 1))
            self.thresholds[:] = logit(chance)
        else:
            self.weights = [weight * (count + 2) / (count + (4 if self.exclusive else 8)) for weight in self.weights]

    @classmethod
    def of_log_odds(cls, classes: int) -> "Calibration":
        """For scores that are log-odds already, of classes that exclude each other."""
        calibration = object.__new__(cls)
        calibration.multilabel = False
        calibration.exclusive = classes > 2
        calibration.unit = 1.0
        calibration.rarity = np.zeros(classes, np.float32)
        calibration.thresholds = np.zeros(classes if classes > 2 else 1, np.float32)
        calibration.least_probability = 0.0
        calibration.weights = [1.0] if classes > 2 else [1.0, 0.0]
        return calibration

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """For classes that exclude each other, log-probabilities up to a constant."""
        if self.exclusive:
            return scores * (self.weights[0] / self.unit)
        terms = [weight * input for weight, input in zip(self.weights, self._inputs(scores), strict=True)]
        return sum(terms[1:], terms[0])

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        odds = self.log_odds(scores).astype(float)
        if self.exclusive:
            return softmax(odds)
        return sigmoid(odds if self.multilabel else np.hstack([-odds, odds]))

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        """Log-odds less the threshold: the greatest wins, or for one column a class, above zero means yes."""
        return self.log_odds(scores) - self.thresholds

    def mistakes(self, scores: np.ndarray, truth: Targets) -> np.ndarray:
        """For each document, how many labels it would wrongly get or lack."""
        chances = self.probabilities(scores)
        given = self.decisions(scores) > 0 if self.multilabel else chances == chances.max(axis=1)[:, None]
        return (given != truth.indicators()).sum(axis=1)

    def aim_at_precision(self, precision: float, scores: np.ndarray, truth: Targets, positive: int = 1) -> None:
        """Choose thresholds that reach this precision with the most recall. Of two classes, it is ``positive``'s."""
        shares = _shares(truth)
        if self.exclusive:
            probabilities = self.probabilities(scores)
            right = probabilities.argmax(axis=1) == truth.members.indices
            self.least_probability, reached = _threshold(probabilities.max(axis=1), right, shares, precision, precision)
        else:
            sign = -1 if truth.binary and positive == 0 else 1
            odds, members = sign * self.log_odds(scores), truth.indicators(truth.problems) == (sign > 0)
            pairs = zip(odds.T, members.T, strict=True)
            found = [_threshold(*pair, shares, precision, logit(min(precision, 1 - 1e-6))) for pair in pairs]
            self.thresholds[:] = [sign * max(threshold, 0) for threshold, _ in found]
            reached = any(shown for _, shown in found)
        if not reached:
            notice(f"These examples cannot show a precision of {precision:g}, so that is the least probability needed.")

    def _inputs(self, scores: np.ndarray) -> list:
        scores = scores / np.float32(self.unit)
        if not self.multilabel or scores.shape[1] == 1:
            return [scores, 1]
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
        lead = scores - np.where(scores == best, second, best)
        return [scores, 1, np.tanh(lead), scores * self.rarity, 5 * (self.rarity - self.rarity.mean())]

    def _fit_logistic(self, scores: np.ndarray, members: np.ndarray, shares: np.ndarray, doubt: float) -> list[float]:
        # Of many pairs, all the members and high scores count, and a sample stands in for the rest.
        step = 1 + scores.size // _FIT_PAIRS
        important = members | (scores >= np.quantile(scores.ravel()[::step], 1 - 1 / step)) if step > 1 else True
        chosen = np.nonzero(important | (np.random.default_rng(0).random(scores.shape, np.float32) * step < 1))
        counts = np.where(np.broadcast_to(important, scores.shape)[chosen], 1.0, step) * shares[chosen[0]]
        inputs = np.array([np.broadcast_to(input, scores.shape)[chosen] for input in self._inputs(scores)], float)
        usual = _USUAL_SLOPE * np.eye(len(inputs))[0]
        signs = np.where(members[chosen], 1.0, -1.0)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            margins, away = signs * np.einsum("i,ij->j", weights, inputs), weights - usual
            wrong = sigmoid(-margins)
            gradient = 2 * away - np.einsum("ij,j->i", inputs, counts * signs * (wrong - doubt))
            curvature = np.einsum("ij,kj->ik", inputs * (counts * wrong * (1 - wrong)), inputs) + 2 * np.eye(len(usual))
            return (counts * (np.logaddexp(0, -margins) + doubt * margins)).sum() + away @ away, gradient, curvature

        return newton(loss, usual, _LEAST_WEIGHTS[: len(usual)]).tolist()


def spread_of(scores: np.ndarray) -> float:
    """The standard deviation of some documents' scores, drawn towards the usual one."""
    spread = float(scores.std()) if scores.size else 0
    return math.sqrt((len(scores) * spread**2 + 2 * USUAL_SPREAD**2) / (len(scores) + 2))


def _shares(truth: Targets) -> np.ndarray:
    """The rows' weights, scaled to a mean of one: a weight makes a row matter more, but adds no evidence."""
    return np.ones(len(truth)) if truth.weights is None or not len(truth) else truth.weights / truth.weights.mean()


def _temperature(scores: np.ndarray, classes: np.ndarray, shares: np.ndarray, doubt: float) -> list[float]:
    right = scores[np.arange(len(scores)), classes]
    others = (scores.sum(axis=1) - right) / max(scores.shape[1] - 1, 1)
    scores = scores - (right + np.float32(doubt) * (others - right))[:, None]

    def loss(log_ratio: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        odds = scores * float(_USUAL_SLOPE * np.exp(log_ratio[0]))
        normalizers = log_sum_exp(odds)
        weighted = np.exp(odds - normalizers) * odds
        means = weighted.sum(axis=1, dtype=float)
        spread = shares @ ((weighted * odds).sum(axis=1, dtype=float) - means**2)
        value, slope = shares @ normalizers.ravel() + 2 * log_ratio[0] ** 2, shares @ means
        return value, slope + 4 * log_ratio, np.full((1, 1), spread + abs(slope) + 4)

    return (_USUAL_SLOPE * np.exp(newton(loss, np.zeros(1), np.full(1, -5.0)))).tolist()


def newton(loss: Callable[[np.ndarray], tuple[Any, Any, Any]], point: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The lowest point from ``least`` up. ``loss`` gives its value, its gradient and its Hessian."""
    value, gradient, hessian = loss(point)
    for _ in range(_MOST_STEPS):
        free, step = (point > least) | (gradient < 0), np.zeros(len(point))
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        while np.abs(step).max() > _CLOSE and not (found := loss(np.maximum(point - step, least)))[0] < value:
            step /= 2
        if not np.abs(step).max() > _CLOSE:
            break
        point, (value, gradient, hessian) = np.maximum(point - step, least), found
    return point


def _threshold(
    values: np.ndarray, right: np.ndarray, shares: np.ndarray, precision: float, fallback: float
) -> tuple[float, bool]:
    """The lowest value above which the precision holds with a standard error to spare, and whether there is one."""
    order = np.argsort(-values, kind="stable")
    values, counts = values[order], np.cumsum(shares[order])
    wrong = np.cumsum((shares * ~right)[order])
    error = np.sqrt(np.cumsum((shares**2 * ~right)[order]) + 1)
    holds = (wrong + error <= (1 - precision) * counts) & np.append(values[:-1] > values[1:], True)
    return (float(values[holds][-1]), True) if holds.any() else (float(fallback), False)

"""Logistic regression that combines several opinions, each of them a score for every class.

    score = b + Σᵥ opinionᵥ (sᵥ I + Dᵥ)

sᵥ says how far an opinion speaks for the class that it names, and Dᵥ what it says of the others. D is held closer to
zero than s, so a few dozen labels still give a sound model.
"""

from collections.abc import Sequence

import numpy as np

from textlode.core.probabilities import log_sum_exp, sigmoid, softmax
from textlode.core.saveable import Saveable, require_array

_PULL_ON_TRUST, _PULL_ON_REST = 0.2, 1.0
_MOST_SCORES = 100_000  # of pages × classes: more are not needed to fit so few weights


class Combiner(Saveable):
    """Fitted to ``truth``, a pages × classes matrix of bools. ``usual`` is each opinion's s when labels are few."""

    def __init__(
        self, opinions: Sequence[np.ndarray], truth: np.ndarray, multilabel: bool, usual: Sequence[float]
    ) -> None:
        from scipy.optimize import minimize

        self.multilabel, count, classes = multilabel, len(opinions), truth.shape[1]
        sample = np.random.default_rng(0).permutation(len(truth))[: max(_MOST_SCORES // classes, 2000)]
        inputs, truth = np.hstack([opinion[sample] for opinion in opinions], dtype=float), truth[sample]
        pulls = np.repeat([_PULL_ON_TRUST, _PULL_ON_REST], [count, classes + count * classes**2])
        start = np.append(usual, np.zeros(len(pulls) - count))

        def unpack(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            trust, bias, rest = np.split(values, [count, count + classes])
            return rest.reshape(count, classes, classes) + trust[:, None, None] * np.eye(classes), bias

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            weights, bias = unpack(values)
            scores, away = inputs @ weights.reshape(-1, classes) + bias, values - start
            normaliser = np.logaddexp(0, scores) if multilabel else log_sum_exp(scores)
            errors = np.exp(scores - normaliser) - truth
            slopes = (inputs.T @ errors).reshape(weights.shape)
            gradient = np.concatenate([np.einsum("vkk->v", slopes), errors.sum(axis=0), slopes.ravel()])
            return normaliser.sum() - scores[truth].sum() + pulls @ away**2 / 2, gradient + pulls * away

        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-5}).x
        self.weights, self.bias = (part.astype(np.float32) for part in unpack(best))

    def scores(self, opinions: Sequence[np.ndarray]) -> np.ndarray:
        """Log-odds. Opinions that are left off the end count as silent."""
        return sum((opinion @ weights for opinion, weights in zip(opinions, self.weights, strict=False)), self.bias)

    def beliefs(self, opinions: Sequence[np.ndarray]) -> np.ndarray:
        scores = self.scores(opinions)
        return sigmoid(scores) if self.multilabel else softmax(scores)

    def _verify(self) -> None:
        require_array(self.bias, np.float32, None)
        require_array(self.weights, np.float32, None, len(self.bias), len(self.bias))

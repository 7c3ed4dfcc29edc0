"""Tagging as classification: any classifier names each token's state from the window of words around it."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.learners import fit_copy
from textlode.core.saveable import Saveable, require_array
from textlode.extract.features import Features
from textlode.extract.tags import ROLES
from textlode.extract.tokens import Tokens
from textlode.kernels.simd import padded_zeros
from textlode.vectors.targets import Targets

_SHARPNESS = 6.0  # turns a margin into something like a log-probability


class SlidingWindow(Saveable):
    """Its transitions are all zero, so the chain only keeps the classifier's answers well formed."""

    def __init__(self, classifier: Any, word_lists: Mapping[str, Iterable[str]] | None = None) -> None:
        self.classifier, self.features = classifier, Features(word_lists)

    def fit(self, tokens: Tokens, states: np.ndarray, fields: int, threads: int | None = None) -> Self:
        self.states, classes = np.unique(states, return_inverse=True)
        self.transitions = np.zeros((fields + 1, fields + 1))
        rows = self.features.fit_transform(tokens).multiplied()
        if len(self.states) > 1:
            self.classifier = fit_copy(self.classifier, rows, Targets.of(classes, len(self.states)))
        return self

    def scores(self, tokens: Tokens) -> np.ndarray:
        known = np.zeros((len(tokens), len(self.states)), np.float32)
        if len(self.states) > 1:
            found = scores_of(self.classifier, self.features.transform(tokens).multiplied(), len(self.states), False)
            known[:, -found.shape[1] :] = found * (1 if hasattr(self.classifier, "predict_proba") else _SHARPNESS)
        scores = padded_zeros(len(tokens), ROLES * (len(self.transitions) - 1))
        scores[:] = known.min(axis=1, keepdims=True) - 10  # for states that no example had
        scores[:, self.states] = known
        return scores

    def _verify(self) -> None:
        require_array(self.states, np.integer, None, within=range(ROLES * (len(self.transitions) - 1)))

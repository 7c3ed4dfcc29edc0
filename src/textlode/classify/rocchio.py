"""The Rocchio classifier (Rocchio 1971; Joachims 1997)."""

from typing import Any

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.linear import LinearClassifier
from textlode.core.errors import check_number
from textlode.kernels.sparse import SparseRows, inverse
from textlode.vectors.targets import Targets


class Rocchio(LinearClassifier):
    """Scores by the cosine with each class's prototype: its mean document less ``beta`` times the mean of the rest.

    Negative weights of features that are never negative are set to zero. With several labels, a label is given
    above the point halfway between the mean scores of its members and of the rest.
    """

    def __init__(self, beta: float = 1.0) -> None:
        self.beta = beta

    def inputs(self, rows: SparseRows) -> SparseRows:
        return rows.unit_rows()

    def _fit(self, rows: SparseRows, targets: Targets) -> None:
        check_number("beta", self.beta, zero=True)
        rows = self.inputs(rows)
        totals, floor = targets.weighted(rows).column_sums()[:, None], 0 if rows.data.min(initial=0) >= 0 else -np.inf

        def train(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            sums, sizes = targets.sums(rows, classes), targets.weighted_sizes[classes]
            inside, rest = sums * inverse(sizes), (totals - sums) * inverse(targets.total_weight - sizes)
            prototypes = np.maximum(inside - self.beta * rest, floor)
            prototypes *= inverse(np.linalg.norm(prototypes, axis=0))
            return prototypes, -0.5 * targets.multilabel * (prototypes * (inside + rest)).sum(axis=0)

        if targets.binary:
            self._set_weights(*(contrast(part, False) for part in train(np.arange(2))))
        else:
            self._fit_blocks(rows.n_columns, targets, train)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

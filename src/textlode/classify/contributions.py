"""How much each feature of one document adds to the score of one class."""

from typing import Any

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.linear import LinearClassifier
from textlode.kernels.sparse import SparseRows

_MOST_TRIED = 200


def contributions(fitted: Any, row: SparseRows, number: int, classes: int, multilabel: bool) -> np.ndarray:
    """One value for each entry of the row: how far the class's score would fall without it.

    Among classes that exclude each other, a score counts by how far it is above their mean. A model that is not
    linear is run again without each of the row's heaviest features, and with each alone; the two effects are averaged.
    """
    if isinstance(fitted, LinearClassifier):
        weights = fitted.weights_[row.indices]
        weights = weights[:, : len(fitted.intercept_)] if isinstance(weights, np.ndarray) else weights.toarray()
        drops = weights * fitted.inputs(row).data[:, None]
    else:
        tried = np.argsort(-np.abs(row.data), kind="stable")[:_MOST_TRIED]
        alone = np.arange(len(row.data)) == np.append(-1, tried)[:, None]  # the first copy has no feature
        kept = np.concatenate([~alone, alone])
        scores = scores_of(fitted, row.take(np.zeros(len(kept), int)).keep(kept.ravel()), classes, multilabel)
        without, only = np.split(scores, 2)
        drops = np.zeros((len(row.data), scores.shape[1]))
        drops[tried] = (without[0] - without[1:] + only[1:] - only[0]) / 2
    if multilabel:
        return drops[:, number]
    return drops[:, 0] * (2 * number - 1) if classes == 2 else drops[:, number] - drops.mean(axis=1)

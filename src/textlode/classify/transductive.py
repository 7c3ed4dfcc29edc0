"""The transductive SVM (Joachims 1999): the labels y* of the unlabelled rows are unknowns too.

    min ½‖w‖² + C Σᵢ ξᵢ + C* Σⱼ ξ*ⱼ     with yᵢ (w·xᵢ + b) ≥ 1 − ξᵢ,  y*ⱼ (w·xⱼ + b) ≥ 1 − ξ*ⱼ

and a fixed share of the y* positive. Switching a positive and a negative y* lowers the objective whenever the negative
one scores higher, so all such pairs are switched at once (Sindhwani and Keerthi 2006). C* rises in steps from almost
nothing, which keeps the first guesses from becoming fixed.
"""

import numpy as np

from textlode.classify.dual_descent import solve
from textlode.classify.linear import LinearClassifier, block_signs, block_zeros
from textlode.classify.semi_supervised import SemiSupervised
from textlode.core.estimator import check_number
from textlode.core.row_parts import stacked
from textlode.core.sparse import SparseRows
from textlode.vectors.targets import Targets

_STEPS = 8
_GROWTH = 2.5
_SWITCHINGS = 4  # at most, for each value of C*


class TransductiveSVM(SemiSupervised, LinearClassifier):
    """Each class against the rest, with the hinge loss.

    Args:
        C: the cost of an error on a labelled row.
        unlabeled_cost: C*, the cost of an unlabelled row inside the margin.
        share: how many of the unlabelled rows are positive, from 0 to 1. Default: as many as of the labelled ones.
    """

    def __init__(self, C: float = 10.0, *, unlabeled_cost: float = 0.1, share: float | None = None) -> None:
        self.C, self.unlabeled_cost, self.share = C, unlabeled_cost, share

    def _learn(self, rows: SparseRows, targets: Targets, rest: SparseRows) -> None:
        check_number("C", self.C)
        check_number("unlabeled_cost", self.unlabeled_cost)
        check_number("share", 0.5 if self.share is None else self.share, most=1)
        everything, known = stacked(rows, rest), len(rows)

        def train(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            costs, count = block_zeros(len(everything), len(classes)), len(classes)
            costs[:known] = self.C * block_signs(targets, classes)
            shares = targets.sizes[classes] / known if self.share is None else np.full(count, self.share)
            positives = np.rint(shares * len(rest)).astype(int)
            solution = solve(everything, costs, False, 0.01)
            for cost in self.unlabeled_cost / _GROWTH ** np.arange(_STEPS if len(rest) else 0)[::-1]:
                for _ in range(_SWITCHINGS):
                    guesses = np.float32(cost) * _highest(rest.dot(solution.weights, 1)[:, :count], positives)
                    if np.array_equal(guesses, costs[known:, :count]):
                        break
                    solution.alpha[known:, :count] *= guesses * costs[known:, :count] > 0
                    costs[known:, :count] = guesses
                    solution = solve(everything, costs, False, 0.03, start=solution.alpha)
            return solution.weights, solution.intercept

        self._fit_blocks(rows.n_columns, targets, train)


def _highest(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """+1 for so many of each column's highest scores, and −1 for the rest."""
    signs = np.full(scores.shape, -1, np.float32)
    for column, count in enumerate(counts.tolist()):
        signs[np.argpartition(-scores[:, column], max(count - 1, 0))[:count], column] = 1
    return signs

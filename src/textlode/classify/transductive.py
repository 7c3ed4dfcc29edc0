"""The transductive SVM (Joachims 1999): the labels y* of the unlabelled rows are unknowns too.

    min ½‖w‖² + C Σᵢ ξᵢ + Σⱼ C*ⱼ ξ*ⱼ     with yᵢ (w·xᵢ + b) ≥ 1 − ξᵢ,  y*ⱼ (w·xⱼ + b) ≥ 1 − ξ*ⱼ

and a fixed share of the y* positive. Switching a positive and a negative y* lowers the objective whenever the negative
one scores higher, so all such pairs are switched at once (Sindhwani and Keerthi 2006).

A rare class's guesses are mostly wrong at first, and once trained on they stay. So only the surest of them count, more
in each round (after Chen, Wang and Dong 2003), and they cost more, so that the other side does not outweigh them.
A guess is less sure where another class wants the same row more.
"""

import numpy as np

from textlode.classify.dual_descent import solve
from textlode.classify.linear import LinearClassifier, block_signs, block_zeros
from textlode.classify.semi_supervised import SemiSupervised
from textlode.core.errors import check_number
from textlode.documents.row_partitions import stacked
from textlode.kernels.sparse import SparseRows, inverse
from textlode.vectors.targets import Targets

_TRUSTED = 0.12, 0.25, 0.5  # the share of the rarer side's guesses that count, in each round
_BALANCE = 0.75


class TransductiveSVM(SemiSupervised, LinearClassifier):
    """Each class against the rest, with the hinge loss.

    Args:
        C: the cost of an error on a labelled row.
        unlabeled_cost: C*, the cost of an unlabelled row inside the margin if the two sides are of one size.
        share: how many of the unlabelled rows are positive, from 0 to 1. Default: as many as of the labelled ones.
    """

    def __init__(self, C: float = 10.0, *, unlabeled_cost: float = 0.03, share: float | None = None) -> None:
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
            solution = solve(everything, costs, False, 0.01)
            if not len(rest):
                return solution.weights, solution.intercept
            for trusted in _TRUSTED:
                scores = _against_rivals(rest.dot(solution.weights, 1)[:, :count])
                for column, share in enumerate(shares.tolist()):
                    guesses = self.unlabeled_cost * _guesses(scores[:, column], share, trusted)
                    solution.alpha[known:, column] *= guesses * costs[known:, column] > 0
                    costs[known:, column] = guesses
                solution = solve(everything, costs, False, 0.03, start=solution.alpha)
            scores = rest.dot(solution.weights, 1)
            cuts = [np.quantile(scores[:, column], 1 - share) for column, share in enumerate(shares.tolist())]
            return solution.weights, -np.array(cuts)

        self._fit_blocks(rows.n_columns, targets, train)


def _against_rivals(scores: np.ndarray) -> np.ndarray:
    """Each class's standard scores, less what they lack of the row's best."""
    standard = (scores - scores.mean(axis=0)) * inverse(scores.std(axis=0))
    return 2 * standard - standard.max(axis=1, keepdims=True)


def _guesses(scores: np.ndarray, share: float, trusted: float) -> np.ndarray:
    """Each row's y* times its weight, which is zero for the doubtful rows of the rarer side."""
    if share > 0.5:
        return -_guesses(-scores, 1 - share, trusted)
    order, guesses = np.argsort(-scores, kind="stable"), np.zeros(len(scores), np.float32)
    for side, rows in (1, order[: round(trusted * share * len(order))]), (-1, order[round(share * len(order)) :]):
        guesses[rows] = side * (len(order) / max(2 * len(rows), 1)) ** _BALANCE
    return guesses

"""Naive Bayes that learns from unlabelled documents by EM (Nigam, McCallum, Thrun and Mitchell 2000).

    E   P(c | d) ∝ P(c) Πⱼ P(wⱼ | c)^n(d, j) for an unlabelled d; a labelled one keeps its label
    M   P(wⱼ | c) ∝ α + Σ_d n(d, j) P(c | d)        P(c) ∝ 1 + Σ_d P(c | d)

Plain EM lets one class swallow its neighbours. So each E step can also weight the classes until the unlabelled
documents fall into them in given proportions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.linear import LinearClassifier
from textlode.classify.linear_svm import LinearSVM
from textlode.classify.naive_bayes import ClassCounts, NaiveBayes
from textlode.classify.semi_supervised import SemiSupervised, for_each_class, memberships, with_guesses
from textlode.core.errors import InputError, check_number
from textlode.documents.partitions import Partitions
from textlode.documents.row_partitions import RowPartitions, stacked
from textlode.kernels.sparse import SparseRows
from textlode.vectors.targets import Targets

_BALANCING_STEPS = 5
_DOUBTED = 0.2  # the share of each class's guesses that a final model is not trained on
_LEAST_ODDS = -28.0  # so that no class is ever out of a document's reach


class ExpectationMaximization(SemiSupervised, LinearClassifier):
    """The defaults suit tf-idf rows of unit length. For the original method on counts, take
    ``scale=1, alpha=1, label_weight=1, annealing=1, proportions=None``.

    Args:
        rounds: how many times both steps are taken.
        scale: what the rows are multiplied by, which sets how sure the posteriors are.
        alpha: the Dirichlet prior of the words.
        label_weight: how many unlabelled rows a labelled one counts for.
        annealing: the exponent of the words' probabilities in the first half of the rounds. Below 1, early guesses
            stay soft, and can still be undone.
        proportions: ``"labels"`` for those of the labelled rows, a share for each class, or None to leave them free.
        svm_cost: if set, the result is a linear SVM with this C, trained on the labels and on EM's surer guesses.
    """

    def __init__(
        self,
        rounds: int = 10,
        *,
        scale: float = 2.0,
        alpha: float = 0.1,
        label_weight: float = 3.0,
        annealing: float = 0.6,
        proportions: str | Sequence[float] | np.ndarray | None = "labels",
        svm_cost: float | None = None,
    ) -> None:
        self.rounds, self.scale, self.alpha, self.annealing = rounds, scale, alpha, annealing
        self.label_weight, self.proportions, self.svm_cost = label_weight, proportions, svm_cost

    def _learn_partitioned(self, rows: SparseRows, targets: Targets, rest: RowPartitions) -> None:
        check_number("rounds", self.rounds, zero=True, whole=True)
        check_number("scale", self.scale)
        check_number("alpha", self.alpha)
        check_number("label_weight", self.label_weight)
        check_number("annealing", self.annealing, most=1)
        known = memberships(targets)
        shares, bayes = self._shares(known), NaiveBayes(alpha=self.alpha / self.scale)
        weighted = bayes.accumulate(rows, known * np.float32(self.label_weight))
        rounds, guessed = self.rounds if len(rest) else 0, bayes.accumulate(rows, known)
        shards = rest.map(_Unlabeled).keep()
        for done in range(rounds + 1):
            sharpness = self.scale * (self.annealing if done <= rounds / 2 and done < rounds else 1)
            shards.apply(_Unlabeled.expect, bayes.update(guessed), sharpness)
            weights = _class_weights(shards, known.shape[1], shares)
            if done < rounds:
                guessed = weighted + shards.sum(_Unlabeled.accumulate, weights)
        if self.svm_cost is None and not targets.multilabel:
            self._set_weights(
                bayes.coef_.T * np.float32(self.scale), bayes.intercept_ + contrast(np.log(weights), False)
            )
            return
        final = (
            NaiveBayes(alpha=bayes.alpha)
            if self.svm_cost is None
            else LinearSVM(self.svm_cost, ratio_smoothing=0.025, tol=0.1)
        )
        sure = _surest(posteriors := shards.joined(_Unlabeled.posteriors, weights))
        final.fit(stacked(rows, rest.whole().take(sure)), with_guesses(targets, posteriors[sure].argmax(axis=1)))
        self.weights_, self.intercept_ = final.weights_, final.intercept_

    def _shares(self, known: np.ndarray) -> np.ndarray | None:
        if self.proportions is None:
            return None
        from_labels = isinstance(self.proportions, str) and self.proportions == "labels"
        shares = known.sum(axis=0) if from_labels else np.asarray(self.proportions)
        if (
            shares.shape != known.shape[1:]
            or shares.dtype.kind not in "iuf"
            or not 0 <= shares.min() < shares.sum() * 2
        ):
            raise InputError(f"proportions is 'labels', None, or {known.shape[1]} shares, one for each class.")
        return (shares / shares.sum()).astype(np.float32)


@dataclass
class _Unlabeled:
    """Some unlabelled rows, and each one's likelihood under each class."""

    rows: SparseRows
    likelihoods: np.ndarray = field(init=False)

    def expect(self, bayes: NaiveBayes, sharpness: float) -> None:
        odds = for_each_class((bayes.scores(self.rows) - bayes.intercept_) * np.float32(sharpness) + bayes.intercept_)
        self.likelihoods = np.exp(np.maximum(odds - odds.max(axis=1, keepdims=True), _LEAST_ODDS))

    def reach(self, weights: np.ndarray) -> np.ndarray:
        """How many of the rows each class gets, divided by its weight."""
        return np.einsum("dk,d->k", self.likelihoods, 1 / np.einsum("dk,k->d", self.likelihoods, weights))

    def posteriors(self, weights: np.ndarray) -> np.ndarray:
        weighted = self.likelihoods * weights
        return weighted / np.einsum("dk->d", weighted)[:, None]

    def accumulate(self, weights: np.ndarray) -> ClassCounts:
        return NaiveBayes().accumulate(self.rows, self.posteriors(weights))


def _class_weights(shards: Partitions, classes: int, shares: np.ndarray | None) -> np.ndarray:
    """Weights under which the classes get their shares of the rows."""
    weights = np.ones(classes, np.float32)
    if shares is not None and len(shards):
        for _ in range(_BALANCING_STEPS):
            weights = np.maximum(len(shards) * shares / shards.sum(_Unlabeled.reach, weights), 1e-12)
    return weights


def _surest(posteriors: np.ndarray) -> np.ndarray:
    """The rows that are not among the least sure of their class."""
    guesses = posteriors.argmax(axis=1)
    order = np.lexsort((posteriors.max(axis=1), guesses))
    ranks = np.arange(len(order)) - np.searchsorted(guesses[order], guesses[order])
    return np.sort(order[ranks >= np.floor(_DOUBTED * np.bincount(guesses)[guesses[order]])])

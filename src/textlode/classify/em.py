"""Naive Bayes that learns from unlabelled documents by EM (Nigam, McCallum, Thrun and Mitchell 2000).

    E   P(c | d) ∝ P(c) Πⱼ P(wⱼ | c)^n(d, j) for an unlabelled d; a labelled one keeps its label
    M   P(wⱼ | c) ∝ α + Σ_d n(d, j) P(c | d)        P(c) ∝ 1 + Σ_d P(c | d)

Plain EM lets one class swallow its neighbours. So each E step can also weight the classes until the unlabelled
documents fall into them in given proportions.
"""

from collections.abc import Sequence

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.linear import LinearClassifier
from textlode.classify.linear_svm import LinearSVM
from textlode.classify.naive_bayes import NaiveBayes
from textlode.classify.semi_supervised import SemiSupervised, for_each_class, memberships, with_guesses
from textlode.classify.stacking import above
from textlode.core.errors import InputError
from textlode.core.estimator import check_number
from textlode.core.sparse import SparseRows
from textlode.vectors.targets import Targets

_BALANCING_STEPS = 5
_LEAST_ODDS = -28.0  # so that no class is ever out of a document's reach


class ExpectationMaximization(SemiSupervised, LinearClassifier):
    """The defaults suit tf-idf rows of unit length. For the original method on counts, take
    ``scale=1, alpha=1, proportions=None``.

    Args:
        rounds: how many times both steps are taken.
        scale: what the rows are multiplied by, which sets how sure the posteriors are.
        alpha: the Dirichlet prior of the words.
        proportions: ``"labels"`` for those of the labelled rows, a share for each class, or None to leave them free.
        svm_cost: if set, the result is a linear SVM with this C, trained on the labels and on EM's guesses.
    """

    def __init__(
        self,
        rounds: int = 10,
        *,
        scale: float = 3.0,
        alpha: float = 0.3,
        proportions: str | Sequence[float] | np.ndarray | None = "labels",
        svm_cost: float | None = None,
    ) -> None:
        self.rounds, self.scale, self.alpha = rounds, scale, alpha
        self.proportions, self.svm_cost = proportions, svm_cost

    def _learn(self, rows: SparseRows, targets: Targets, rest: SparseRows) -> None:
        check_number("rounds", self.rounds, zero=True, whole=True)
        check_number("scale", self.scale)
        check_number("alpha", self.alpha)
        known = memberships(targets)
        shares, bayes = self._shares(known), NaiveBayes(alpha=self.alpha / self.scale)
        counts = bayes.accumulate(rows, known)
        posteriors, shifts = self._expect(bayes.update(counts), rest, shares)
        for _ in range(self.rounds if len(rest) else 0):
            posteriors, shifts = self._expect(bayes.update(counts + bayes.accumulate(rest, posteriors)), rest, shares)
        if self.svm_cost is None and not targets.multilabel:
            self._set_weights(bayes.coef_.T * np.float32(self.scale), bayes.intercept_ + contrast(shifts, False))
            return
        final = NaiveBayes(alpha=bayes.alpha) if self.svm_cost is None else LinearSVM(self.svm_cost, tol=0.1)
        final.fit(above(rows, rest), with_guesses(targets, posteriors.argmax(axis=1)))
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

    def _expect(self, bayes: NaiveBayes, rest: SparseRows, shares: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The posteriors, and the logarithms of the weights that the classes were given."""
        odds = for_each_class((bayes.scores(rest) - bayes.intercept_) * np.float32(self.scale) + bayes.intercept_)
        likelihoods = np.exp(np.maximum(odds - odds.max(axis=1, keepdims=True), _LEAST_ODDS))
        weights = np.ones(odds.shape[1], np.float32)
        for _ in range(_BALANCING_STEPS if shares is not None and len(rest) else 0):
            reach = np.einsum("dk,d->k", likelihoods, 1 / np.einsum("dk,k->d", likelihoods, weights))
            weights = np.maximum(len(rest) * shares / reach, 1e-12)
        likelihoods *= weights
        return likelihoods / np.einsum("dk->d", likelihoods)[:, None], np.log(weights)

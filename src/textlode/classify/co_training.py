"""Co-training (Blum and Mitchell 1998): two Naive Bayes classifiers, each on its own view, label rows for both."""

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.linear import LinearClassifier
from textlode.classify.naive_bayes import NaiveBayes
from textlode.classify.semi_supervised import SemiSupervised, for_each_class, memberships, with_guesses
from textlode.classify.stacking import columns
from textlode.core.errors import InputError, check_number
from textlode.documents.row_partitions import stacked
from textlode.kernels.sparse import SparseRows
from textlode.vectors.targets import Targets


class CoTraining(SemiSupervised, LinearClassifier):
    """In each round, each view labels the rows that it is surest of, in the proportions of the labelled ones.

    The result multiplies the two views' probabilities.

    Args:
        split: the first column of the second view. Default: the views take every other column.
        rounds: how many rounds there are. Each labels more rows than the one before.
        share: how much of the unlabelled rows each view has labelled by the end, from 0 to 1.
        alpha: the Dirichlet prior of the words. The default suits tf-idf rows of unit length.
    """

    def __init__(self, split: int | None = None, *, rounds: int = 20, share: float = 0.4, alpha: float = 0.1) -> None:
        self.split, self.rounds, self.share, self.alpha = split, rounds, share, alpha

    def _learn(self, rows: SparseRows, targets: Targets, rest: SparseRows) -> None:
        check_number("rounds", self.rounds, whole=True)
        check_number("share", self.share, most=1)
        check_number("split", 1 if self.split is None else self.split, whole=True)
        numbers, known = np.arange(rows.n_columns), memberships(targets)
        second = numbers % 2 == 1 if self.split is None else numbers >= self.split
        if not second.any():
            raise InputError(f"Co-training needs two views, but {rows.n_columns} feature(s) leave none for the second.")
        views = [_View(columns(rows, own), known, columns(rest, own), self.alpha) for own in (~second, second)]
        guesses = np.full(len(rest), -1)
        for done in np.geomspace(1 / max(len(rest), 1), self.share, self.rounds) if len(rest) else ():
            picks = [view.surest(done * known.mean(axis=0)) for view in views]
            guesses = np.where((picks[0] < 0) | (picks[1] < 0) | (picks[0] == picks[1]), np.maximum(*picks), -1)
            for view in views:
                view.learn(guesses)
        if targets.multilabel:
            taken = np.flatnonzero(guesses >= 0)
            final = NaiveBayes(alpha=self.alpha).fit(
                stacked(rows, rest.take(taken)), with_guesses(targets, guesses[taken])
            )
            self.weights_, self.intercept_ = final.weights_, final.intercept_
        else:
            prior = contrast(np.log(known.sum(axis=0) + 1), False)
            weights = np.empty((rows.n_columns, len(prior)), np.float32)
            weights[~second], weights[second] = (view.bayes.coef_.T for view in views)
            self._set_weights(weights, prior)


class _View:
    def __init__(self, rows: SparseRows, known: np.ndarray, rest: SparseRows, alpha: float) -> None:
        self.rest, self.present, self.bayes = rest, np.flatnonzero(rest.filled), NaiveBayes(alpha=alpha)
        self.counts, self.classes = self.bayes.accumulate(rows, known), known.shape[1]
        self.bayes.update(self.counts)

    def surest(self, shares: np.ndarray) -> np.ndarray:
        """A class for each row, or -1: each class takes its share of the rows that this view can see."""
        scores = for_each_class(self.bayes.scores(self.rest))[self.present]
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
        leads = scores - np.where(scores == best, second, best)
        picks = np.full(len(self.rest), -1)
        for number in np.argsort(-shares, kind="stable").tolist() if len(self.present) else ():
            count = int(np.ceil(shares[number] * len(self.present)))
            picks[self.present[np.argpartition(-leads[:, number], max(count - 1, 0))[:count]]] = number
        return picks

    def learn(self, guesses: np.ndarray) -> None:
        taken = np.flatnonzero(guesses >= 0)
        guessed = self.bayes.accumulate(self.rest.take(taken), Targets.of(guesses[taken], self.classes))
        self.bayes.update(self.counts + guessed)

"""Supervised learning, and the two things that any way of learning gives a ``Classifier``."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textlode.classify.adapters import scores_of
from textlode.classify.contributions import contributions
from textlode.classify.learners import fit_copy, fit_fold
from textlode.core.progress import notice
from textlode.core.saveable import Saveable
from textlode.documents.row_partitions import RowPartitions
from textlode.evaluate.splitting import assign_folds, duplicate_groups
from textlode.kernels.sparse import SparseRows
from textlode.models.classifier.labels import Labels
from textlode.models.documents import Documents
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.attribution import credit_words
from textlode.vectors.counting import add_frequencies
from textlode.vectors.targets import Targets

FOLDS = 5
_BYTES_PER_STEP = 1 << 24  # of text to score at once: its vectors take ten times as much

ScoreFold = Callable[[np.ndarray, np.ndarray], np.ndarray]  # trains on the first rows, and scores the second


@dataclass
class Training:
    """What there is to learn from, and with what. ``docs`` can be read more than once."""

    docs: Documents
    labels: Labels  # ``labels.rows`` says which of the documents have labels
    unlabeled: Documents | None
    vectorizer: Vectorizer  # not fitted yet
    estimator: Any  # nor this
    seed: int
    wanted: int  # how many held-out documents are enough to calibrate on
    tell_unused: Callable[[str], None] = notice  # says why the unlabelled documents are not used


class HeldOut(NamedTuple):
    """Scores of labelled documents from models that did not see their labels. There may be none."""

    scores: np.ndarray
    truth: Targets
    rows: np.ndarray  # the documents' places among the labelled ones
    folds: np.ndarray  # the fold of each labelled document


class Scorer(Saveable):
    """A fitted vectorizer and estimator. A subclass may score documents in another way."""

    reads_links = False  # if so, linked documents must be scored in one call
    embedder: Any = None  # the ``DocumentEmbedder`` of one that reads embeddings

    def __init__(self, vectorizer: Vectorizer, estimator: Any, targets: Targets) -> None:
        self.vectorizer, self.estimator = vectorizer, estimator
        self.classes, self.multilabel = targets.count, targets.multilabel

    def scores(self, docs: Documents) -> np.ndarray:
        """In the form of ``MatrixClassifier.scores``."""
        texts = self.vectorizer.texts(docs)
        if (steps := len(texts.strings.data) // _BYTES_PER_STEP) > 1 and len(texts) > 1:
            batches = np.array_split(np.arange(len(texts)), min(steps, len(texts)))
            return np.concatenate([Scorer.scores(self, texts.take(batch)) for batch in batches])
        return scores_of(self.estimator, self.vectorizer.rows(texts), self.classes, self.multilabel)

    def words(self, docs: Documents, classes: list[int | None]) -> list[dict[str, float]]:
        """For each document, what each of its words adds to the score of the class given for it."""
        texts, space, result = self.vectorizer.texts(docs), self.vectorizer.space_, []
        for place, number in enumerate(classes):
            credit = {}
            if number is not None:
                batch = space.analyze(texts.take(np.array([place])))
                row = space.rows(batch)
                amounts = contributions(self.estimator, row, number, self.classes, self.multilabel)
                credit = credit_words(space, batch, row.indices, amounts)
            result.append(credit)
        return result


Learn = Callable[[Training], tuple[Scorer, HeldOut]]


def learn_supervised(training: Training) -> tuple[Scorer, HeldOut]:
    """Learn from the labelled documents alone."""
    if training.unlabeled is not None:
        training.tell_unused("This method does not use the unlabelled documents. The default one, auto, does.")
    labels, vectorizer = training.labels, training.vectorizer
    rows = vectorizer.fit_partitions(vectorizer.text_parts(training.docs).take(labels.rows))
    fitted = fit_copy(training.estimator, rows, labels.targets)
    scorer = Scorer(vectorizer, fitted, labels.targets)
    unit_length = vectorizer.space_.weighting.unit_length
    return scorer, cross_validate(fitted, rows, labels.targets, training.seed, training.wanted, unit_length)


def cross_validate(
    estimator: Any,
    rows: SparseRows | RowPartitions,
    targets: Targets,
    seed: int,
    wanted: int,
    unit_length: bool = False,
) -> HeldOut:
    """With ``unit_length``, a held-out row is scaled over the features that its fold knows, as a new one would be."""
    partitions = RowPartitions.of(rows)
    frequencies = partitions.sum(_frequencies) if unit_length else None

    def score(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        fitted, new = fit_fold(estimator, partitions, targets, train), partitions.take(test)
        if unit_length:
            unseen = partitions.take(np.delete(np.arange(len(targets)), train))
            new = new.map(_scaled_over, frequencies > unseen.sum(_frequencies))
        return new.joined(partial(scores_of, fitted), targets.count, targets.multilabel)

    folds = assign_folds(targets.members, FOLDS, seed, partitions.joined(duplicate_groups))
    return hold_out(score, targets, folds, wanted)


def _frequencies(rows: SparseRows) -> np.ndarray:
    frequencies = np.zeros(rows.n_columns, np.int32)
    add_frequencies(rows.indices, frequencies)
    return frequencies


def _scaled_over(rows: SparseRows, known: np.ndarray) -> SparseRows:
    return rows.keep(known[rows.indices]).unit_rows()


def hold_out(score: ScoreFold, targets: Targets, folds: np.ndarray, wanted: int) -> HeldOut:
    """Score fold after fold, until ``wanted`` rows have scores. Rows of a class that training lacked are left out."""
    scores, scored = [np.empty((0, len(targets.problems)), np.float32)], np.empty(0, np.int64)
    for fold in range(FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        known = targets.take(train)
        if not targets.multilabel:
            test = test[(known.sizes[targets.members.indices[test]] > 0) & (np.count_nonzero(known.sizes) > 1)]
        if len(test) and len(train) and len(scored) < wanted:
            scores.append(score(train, test))
            scored = np.append(scored, test)
    return HeldOut(np.concatenate(scores, dtype=np.float32), targets.take(scored), scored, folds)

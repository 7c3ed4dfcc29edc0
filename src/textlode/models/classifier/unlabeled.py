"""Learning from the documents that have no label, too."""

from dataclasses import replace
from typing import Any

import numpy as np

from textlode.classify.calibration import Calibration
from textlode.classify.em import ExpectationMaximization
from textlode.classify.feature_selection import FeatureSelection
from textlode.classify.semi_supervised import for_each_class, memberships
from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.documents.partitions import Partitions
from textlode.documents.row_partitions import RowPartitions
from textlode.evaluate.splitting import assign_folds, duplicate_groups
from textlode.kernels.sparse import SparseRows
from textlode.models.classifier.learning import FOLDS, HeldOut, Scorer, Training, hold_out, learn_supervised
from textlode.models.documents import Documents, take_documents
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.estimator import clone
from textlode.vectors.targets import Targets

MOST_UNLABELED = 50_000  # of more, a random sample is used
_FEWEST_UNLABELED = 30
_TRIAL_DOCUMENTS, _TRIAL_ROUNDS = 4000, 5  # what EM gets in each held-out fold
_COUNTED_DOCUMENTS = 1000
_SVM_COST = 0.3
_EM_WEIGHTS = np.array([0, 0.1, 0.2, 0.35, 0.5])  # more gains little where EM works, and risks much elsewhere
_COMMON_WORDS_FROM = 300  # among so many documents, words that occur in only one are left out


class BlendedScorer(Scorer):
    """A supervised scorer, and one that learnt from unlabelled documents, which has ``weight`` of the say."""

    def __init__(self, supervised: Scorer, other: Scorer, weight: float) -> None:
        vars(self).update(vars(supervised))
        self.other, self.weight = other, weight

    def scores(self, docs: Documents) -> np.ndarray:
        texts = self.vectorizer.texts(docs)
        return _blend(super().scores(texts), self.other.scores(texts), self.weight)

    def words(self, docs: Documents, classes: list[int | None]) -> list[dict[str, float]]:
        pairs = zip(super().words(docs, classes), self.other.words(docs, classes), strict=True)
        return [
            {word: _blend(own.get(word, 0), other.get(word, 0), self.weight) for word in own | other}
            for own, other in pairs
        ]


def _blend(supervised: Any, other: Any, weight: float) -> Any:
    return (1 - weight) * supervised + weight * other


def all_documents(training: Training) -> Documents:
    """The documents, then those given as unlabelled."""
    docs, more = training.docs, training.unlabeled
    if more is None or not len(more):
        return docs
    if isinstance(docs, list) and isinstance(more, list):
        return docs + more

    from textlode.documents.batches import to_table
    from textlode.documents.columns import concatenate

    training.vectorizer.texts(take_documents(more, np.arange(1)))  # refuses records that lack the text
    return concatenate([to_table(docs), to_table(more)])


def chosen_rows(training: Training, total: int) -> np.ndarray:
    """The labelled documents' numbers, then the others' in random order."""
    rest = np.random.default_rng(training.seed).permutation(np.delete(np.arange(total), training.labels.rows))
    return np.append(training.labels.rows, rest[:MOST_UNLABELED])


def sized(vectorizer: Vectorizer, documents: int) -> Vectorizer:
    """The vectorizer, set for so many documents."""
    return vectorizer.set_params(min_df=2) if documents >= _COMMON_WORDS_FROM and vectorizer.min_df == 1 else vectorizer


def learn_with_unlabeled(training: Training) -> tuple[Scorer, HeldOut]:
    """For an estimator whose ``fit`` takes unlabelled rows."""
    if isinstance(training.docs, Partitions) or isinstance(training.unlabeled, Partitions):
        return _learn_in_parts(training)
    texts = training.vectorizer.texts(all_documents(training))
    texts = texts.take(chosen_rows(training, len(texts)))
    fitted, held_out = fit_with_unlabeled(training, sized(training.vectorizer, len(texts)).fit_rows(texts))
    return Scorer(training.vectorizer, fitted, training.labels.targets), held_out


def _learn_in_parts(training: Training) -> tuple[Scorer, HeldOut]:
    """The chosen rows come here for the trials. The unlabelled ones among them are then learnt from in place."""
    vectorizer, labels = training.vectorizer, training.labels
    texts = vectorizer.text_parts(training.docs)
    if training.unlabeled is not None:
        texts += vectorizer.text_parts(training.unlabeled)
    chosen, places = np.unique(chosen_rows(training, len(texts)), return_inverse=True)
    rows = sized(vectorizer, len(chosen)).fit_partitions(texts.take(chosen))
    rest = rows.take(np.sort(places[len(labels.rows) :]))
    fitted, held_out = fit_with_unlabeled(training, rows.gathered(places), rest)
    return Scorer(vectorizer, fitted, labels.targets), held_out


def fit_with_unlabeled(
    training: Training, everything: SparseRows, more: RowPartitions | None = None
) -> tuple[Any, HeldOut]:
    """Fit the estimator to rows in the order of ``chosen_rows``. ``more`` has unlabelled rows to use for theirs."""
    estimator, targets = without_selection(training.estimator), training.labels.targets
    rows, rest = _split(everything, len(targets))
    if not len(rest):
        notice("This method learns from documents with no label, but there are none.")
    _, first, groups = np.unique(duplicate_groups(rows), return_index=True, return_inverse=True)
    folds = assign_folds(targets.members, FOLDS, training.seed, first[groups])  # whatever the order of the columns
    held_out = _trial(estimator, rows, targets, rest, folds, training.wanted)
    return clone(estimator).fit(rows, targets, rest if more is None else more), held_out


def without_selection(estimator: Any) -> Any:
    if isinstance(estimator, FeatureSelection):
        raise InputError("This method does not go with feature selection. Leave out select and n_features.")
    return estimator


def _split(everything: SparseRows, labelled: int) -> tuple[SparseRows, SparseRows]:
    rest = everything.slice(labelled, len(everything))
    return everything.slice(0, labelled), rest.take(np.flatnonzero(rest.lengths))


def _trial(
    estimator: Any, rows: SparseRows, targets: Targets, rest: SparseRows, folds: np.ndarray, wanted: int
) -> HeldOut:
    some = rest.slice(0, min(len(rest), _TRIAL_DOCUMENTS))

    def score(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return clone(estimator).fit(rows.take(train), targets.take(train), some).scores(rows.take(test))

    return hold_out(score, targets, folds, wanted)


def enough_unlabeled(count: int, targets: Targets) -> bool:
    """Whether so many unlabelled documents could add something to these labels."""
    return count >= max(_FEWEST_UNLABELED, len(targets))


def learn_safely(training: Training) -> tuple[Scorer, HeldOut]:
    """Blend the supervised model with one from EM, as far as held-out labels show that this helps.

    EM assumes that classes are clusters of known sizes. Where they are not, it does harm, and so it gets no weight.
    """
    supervised, held_out = learn_supervised(replace(training, unlabeled=None))
    targets = training.labels.targets
    spare = len(training.docs) - len(targets) + (0 if training.unlabeled is None else len(training.unlabeled))
    if spare and targets.weights is not None:
        notice("With sample_weight, documents that have no label or no weight are not used.")
        return supervised, held_out
    if not enough_unlabeled(spare, targets) or len(held_out.rows) < 2:
        if spare:
            training.tell_unused(
                f"The unlabelled documents are not used: {spare:,} beside {len(targets):,} labels are too few to help."
            )
        return supervised, held_out

    texts = supervised.vectorizer.texts(all_documents(training))
    texts = texts.take(chosen_rows(training, len(texts)))
    some = texts.take(np.arange(len(targets), len(texts))[:_COUNTED_DOCUMENTS])
    shares = _class_shares(targets, held_out, supervised.scores(some))
    words = Vectorizer("sublinear", language=supervised.vectorizer.language, fields=supervised.vectorizer.fields)
    try:
        rows, rest = _split(sized(words.set_params(stop_words=True), len(texts)).fit_rows(texts), len(targets))
    except InputError:  # no word is shared
        return supervised, held_out
    em = ExpectationMaximization(_TRIAL_ROUNDS, proportions=shares, svm_cost=_SVM_COST)
    trial = _trial(em, rows, targets, rest, held_out.folds, training.wanted).scores
    if not (weight := _em_weight(targets, held_out, trial, shares)):
        training.tell_unused(
            "The unlabelled documents are not used: they did not help to predict the labels that were held out."
        )
        return supervised, held_out
    em = ExpectationMaximization(proportions=shares, svm_cost=_SVM_COST).fit(rows, targets, rest)
    scorer = BlendedScorer(supervised, Scorer(words, em, targets), weight)
    return scorer, held_out._replace(scores=_blend(held_out.scores, trial, weight))


def _class_shares(targets: Targets, held_out: HeldOut, unlabeled_scores: np.ndarray) -> np.ndarray:
    """The classes' shares of the unlabelled documents.

    Those of the labels move towards those of the predictions, as far as the two differ by more than chance. Labels
    that come in equal numbers were not drawn at random, so they are trusted less.
    """
    calibration, labelled = Calibration(held_out.scores, held_out.truth, targets), memberships(targets).mean(axis=0)

    def predicted(scores: np.ndarray) -> np.ndarray:
        best = for_each_class(calibration.decisions(scores), targets.multilabel).argmax(axis=1)
        return (np.bincount(best, minlength=len(labelled)) + labelled + 0.01) / (len(best) + 1)

    found = predicted(unlabeled_scores)
    chi_square = len(targets) * min(
        (2 * (found - expected) ** 2 / (found + expected)).sum() for expected in (labelled, predicted(held_out.scores))
    )
    by_chance = (len(labelled) - 1) * (1 if np.median(targets.sizes) >= 0.9 * targets.sizes.max() else 3)
    return _blend(labelled, found, 1 - by_chance / max(chi_square, by_chance))


def _em_weight(targets: Targets, held_out: HeldOut, trial: np.ndarray, shares: np.ndarray) -> float:
    """The weight with the lowest held-out Brier score, once a standard error of its gain over no EM is added.

    A weight that makes more mistakes than no EM is not taken.
    """
    truth, members = held_out.truth.indicators(), memberships(held_out.truth)
    counts = members @ (shares / np.maximum(members.mean(axis=0), 1e-9))  # as if they had been drawn at random
    losses, mistakes = [], []
    for weight in _EM_WEIGHTS.tolist():
        scores = _blend(held_out.scores, trial, weight)
        calibration = Calibration(scores, held_out.truth, targets)
        losses.append(np.square(calibration.probabilities(scores) - truth).sum(axis=1))
        mistakes.append(counts @ calibration.mistakes(scores, held_out.truth))
    changes = (np.array(losses) - losses[0]) * counts
    risks = changes.mean(axis=1) + changes.std(axis=1) / np.sqrt(len(counts))
    return float(_EM_WEIGHTS[np.argmin(np.where(np.array(mistakes) > mistakes[0] + 1e-6, np.inf, risks))])

"""Measures a classifier on documents that it has not learnt from."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.core.progress import logger, progress
from textlode.core.protocols import DocumentsLike, LabelsLike
from textlode.evaluate.classification import ClassificationReport
from textlode.evaluate.splitting import assign_folds, duplicate_groups
from textlode.models.classifier.classifier import Classifier
from textlode.models.classifier.labels import Labels, check_trainable, label_key, label_values, read_labels
from textlode.models.classifier.methods import find_method
from textlode.models.documents import Documents, partitioned_texts, take_documents
from textlode.models.vectorizer import Vectorizer
from textlode.vectors.batch import Texts
from textlode.vectors.estimator import clone

_FOLDS = 5
_ENOUGH = 1500  # held-out documents; accuracy is then known to about a point


def measure(
    model: Classifier, docs: DocumentsLike, labels: LabelsLike, beta: float = 1.0
) -> tuple[ClassificationReport, np.ndarray]:
    """A fitted ``model``'s report, with F at ``beta``, on the documents that have labels, and their places."""
    docs, truth = find_method(model.method).held(docs), read_labels(labels, model.classes_)
    if truth.total != len(docs) or not len(truth.rows):
        raise InputError(f"There are {len(docs):,} documents but {len(truth.rows):,} labels to compare with.")
    chosen, probabilities = (answer[truth.rows] for answer in _answers(model, docs, truth.classes))
    multilabel = model.multilabel_ or truth.targets.multilabel
    report = ClassificationReport(
        truth.classes.tolist(), truth.targets.indicators(), chosen, probabilities, multilabel, beta
    )
    return report, truth.rows


def cross_validate(
    model: Classifier, docs: DocumentsLike, labels: LabelsLike, folds: int | None = None, beta: float = 1.0
) -> tuple[ClassificationReport | None, np.ndarray]:
    """A report from copies of a ``model`` that are each trained without one fold, and the documents that it covers.

    Duplicates of a text share a fold. By default there are five ``folds``, and only as many are run as it takes to
    cover 1,500 documents. The report is None if there are too few documents to hold any out. F is at ``beta``.
    """
    if folds is not None and folds < 2:
        raise InputError(f"Cross-validation needs 2 folds or more, not {folds}.")
    docs, values, known, fold_of = _split(model, docs, labels, folds or _FOLDS)
    tested, answers = np.empty(0, int), []
    with progress("Measuring", None if folds is None else folds) as advance:
        for fold in np.unique(fold_of):
            test = np.flatnonzero(fold_of == fold)
            if (folds or len(tested) < _ENOUGH) and (fitted := _fit_without(model, docs, values, known, test)):
                answers.append(_answers(fitted, take_documents(docs, known.rows[test]), known.classes))
                tested = np.append(tested, test)
                advance(1)
    if not answers:
        return None, tested
    chosen, probabilities = map(np.concatenate, zip(*answers, strict=True))
    truth, multilabel = known.targets.take(tested).indicators(), known.targets.multilabel
    report = ClassificationReport(known.classes.tolist(), truth, chosen, probabilities, multilabel, beta)
    return report, known.rows[tested]


def learning_curve(model: Classifier, docs: DocumentsLike, labels: LabelsLike, points: int = 6) -> list[dict[str, Any]]:
    """A ``model``'s scores on one held-out fifth, at up to ``points`` sizes: all the rest, half of it and so on."""
    docs, values, known, fold_of = _split(model, docs, labels, _FOLDS)
    test, rest = np.flatnonzero(fold_of == 0), np.flatnonzero(fold_of != 0)
    rest, curve = np.random.default_rng(model.random_state).permutation(rest), []
    for size in sorted({len(rest) >> halvings for halvings in range(points)}):
        if fitted := _fit_without(model, docs, values, known, np.append(test, rest[size:])):
            rows = known.rows[test]
            summary = measure(fitted, take_documents(docs, rows), [values[row] for row in rows])[0].summary
            curve.append({"documents": size} | {name: summary.get(name, 0) for name in ("micro_f1", "macro_f1")})
    return curve


def _split(model: Classifier, docs: Documents, labels: Any, folds: int) -> tuple[Any, list, Labels, np.ndarray]:
    docs, values = find_method(model.method).held(docs), label_values(labels)
    with _quietly():
        known = read_labels(values)
    check_trainable(known, len(docs))
    mains = partitioned_texts(docs, model.fields).take(known.rows).map(_longest_fields)
    groups = Vectorizer("boolean", language="none").fit_partitions(mains).joined(duplicate_groups)
    return docs, values, known, assign_folds(known.targets.members, folds, model.random_state or 0, groups)


def _longest_fields(texts: Texts) -> Texts:
    """Documents count as duplicates if these have the same words."""
    return Texts(texts.longest_fields(), texts.weights[:1])


def _fit_without(model: Classifier, docs: Any, values: list, known: Labels, left_out: np.ndarray) -> Classifier | None:
    """A copy trained without some of the labelled documents, unless that leaves too few classes."""
    sizes = known.targets.sizes - known.targets.take(left_out).sizes
    if np.count_nonzero(sizes) < 2 - known.targets.multilabel:
        return None
    rows = np.delete(np.arange(len(values)), known.rows[left_out])
    with _quietly():
        try:
            return clone(model).fit(take_documents(docs, rows), [values[row] for row in rows])
        except InputError:
            if len(rows) >= _ENOUGH:
                raise
            return None  # a few documents may hold no word, or one class


def _answers(model: Classifier, docs: Documents, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Predictions and probabilities with a column for each of ``classes``, which hold the model's."""
    scores, column_of = model.scores(docs), {label_key(name): place for place, name in enumerate(classes.tolist())}
    columns = [column_of[label_key(name)] for name in model.classes_.tolist()]
    chosen, probabilities = np.zeros((len(scores), len(classes)), bool), np.zeros((len(scores), len(classes)))
    chosen[:, columns], probabilities[:, columns] = model.chosen(scores), model.calibration_.probabilities(scores)
    return chosen, probabilities


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back this thread's notices, which would be repeated for each fold."""
    thread = threading.get_ident()

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    logger.addFilter(from_elsewhere)
    try:
        yield
    finally:
        logger.removeFilter(from_elsewhere)

"""Naive Bayes with Bernoulli, multinomial and Poisson event models (McCallum and Nigam 1998; Lewis 1998)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textlode.classify.base import contrast
from textlode.classify.linear import LinearClassifier
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.probabilities import sigmoid, softmax
from textlode.documents.partitions import ByRow
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.vectors.estimator import Matrix
from textlode.vectors.targets import Targets

EVENT_MODELS = ("multinomial", "bernoulli", "poisson")


@dataclass
class ClassCounts:
    """All that Naive Bayes learns from. The counts of two sets of documents add up to those of both."""

    features: np.ndarray  # features × classes
    documents: np.ndarray  # one a class

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        return ClassCounts(self.features + other.features, self.documents + other.documents)


class NaiveBayes(LinearClassifier):
    """With n the sum of a feature over a class's N documents, and a its ``alpha``:

    - ``multinomial``: P(word | class) = (n + a) / Σ (n + a)
    - ``bernoulli``: P(word occurs | class) = (n + a) / (N + 2a), where n counts documents
    - ``poisson``: the word's rate in a document is (n + a) / (N + 1)

    ``alpha`` is the Dirichlet prior, one number or one a feature; ``class_alpha`` is added to each N for P(class).
    ``fit`` is ``update(accumulate(X, memberships))``, and those two steps take soft labels.
    """

    by_partition = True

    def __init__(self, event_model: str = "multinomial", *, alpha: Any = 1.0, class_alpha: float = 1.0) -> None:
        self.event_model, self.alpha, self.class_alpha = event_model, alpha, class_alpha

    def accumulate(self, X: Matrix, memberships: np.ndarray | Targets) -> ClassCounts:
        """Count documents, given how much each belongs to each class as a documents × classes matrix."""
        rows = self.inputs(SparseRows.of(X))
        if rows.data.min(initial=0) < 0:
            raise InputError("Negative values in data: Naive Bayes needs counts or weights from zero up.")
        if isinstance(memberships, Targets):
            return ClassCounts(memberships.sums(rows), memberships.weighted_sizes)
        return ClassCounts(rows.transposed.dot(memberships), memberships.sum(axis=0, dtype=float))

    def update(self, counts: ClassCounts) -> Self:
        """Set the model from counts of classes that exclude each other. New classes are numbered from 0."""
        features, classes = counts.features.shape
        known = getattr(self, "classes_", ())
        self._describe(features, np.asarray(known) if len(known) == classes else np.arange(classes), False)
        weights, intercept = self._log_terms(counts)
        self._set_weights(contrast(weights, False), contrast(intercept, False))
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        scores = self._decisions(X)
        if scores.ndim == 1:
            return sigmoid(np.column_stack([-scores, scores]))
        return sigmoid(scores) if self.multilabel_ else softmax(scores)

    @property
    def decision_function(self) -> Any:
        raise AttributeError("Naive Bayes has predict_proba in place of decision_function, as scikit-learn's has.")

    def inputs(self, rows: SparseRows) -> SparseRows:
        return rows.with_data(np.sign(rows.data)) if self.event_model == "bernoulli" else rows

    def _fit(self, rows: SparseRows | RowPartitions, targets: Targets) -> None:
        partitions = RowPartitions.of(rows)
        if not targets.multilabel:
            self.update(partitions.sum(self.accumulate, ByRow(targets)))
            return
        whole = partitions.sum(self.accumulate, ByRow(targets.pooled()))
        inputs = partitions.map(self.inputs).map(_with_targets, ByRow(targets)).keep()

        def train(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            inside = ClassCounts(inputs.sum(_class_sums, classes), targets.weighted_sizes[classes])
            rest = ClassCounts(np.maximum(whole.features - inside.features, 0), whole.documents - inside.documents)
            yes, no = self._log_terms(inside), self._log_terms(rest)
            return yes[0] - no[0], yes[1] - no[1]

        self._fit_blocks(rows.n_columns, targets, train)

    def _log_terms(self, counts: ClassCounts) -> tuple[np.ndarray, np.ndarray]:
        """ln P(document, class) as weights and an intercept, up to what all classes share."""
        check_choice("event_model", self.event_model, EVENT_MODELS)
        check_number("class_alpha", self.class_alpha, zero=True)
        alpha = np.asarray(self.alpha, np.float32).reshape(-1, 1)
        if len(alpha) not in (1, len(counts.features)) or not (alpha > 0).all():
            raise InputError("alpha must be above zero: one number, or one for each feature.")
        smoothed, documents = counts.features + alpha, counts.documents.astype(np.float32)
        prior = np.log(np.maximum(counts.documents + self.class_alpha, 1e-10))
        if self.event_model == "bernoulli":
            absent = np.maximum(documents - counts.features, 0) + alpha
            return np.log(smoothed / absent), prior - np.log1p(smoothed / absent).sum(axis=0, dtype=float)
        if self.event_model == "poisson":
            rates = smoothed / (documents + 1)
            return np.log(rates), prior - rates.sum(axis=0, dtype=float)
        smoothed /= smoothed.sum(axis=0, dtype=float).astype(np.float32)
        return np.log(smoothed, out=smoothed), prior

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags


def _with_targets(rows: SparseRows, targets: Targets) -> tuple[SparseRows, Targets]:
    return rows, targets


def _class_sums(labelled: tuple[SparseRows, Targets], classes: np.ndarray) -> np.ndarray:
    return labelled[1].sums(labelled[0], classes)

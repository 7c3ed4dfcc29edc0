"""Documents in, labels out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypedDict, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from textlode.analysis import Analyzer
from textlode.classify.calibration import Calibration
from textlode.classify.feature_selection import FeatureSelection
from textlode.classify.learners import takes_weights
from textlode.core.display import Records, Section, counted
from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.core.protocols import DocumentsLike, EstimatorLike, LabelsLike, StrPath
from textlode.core.saveable import require, require_array
from textlode.models.base import EmbeddingModel, Embeddings, check_embeddings
from textlode.models.classifier.labels import Labels, check_trainable, label_key, label_values, listed, read_labels
from textlode.models.classifier.learning import HeldOut, Scorer, Training
from textlode.models.classifier.methods import MethodName, find_method
from textlode.models.documents import Fields, held, language_of, partitioned
from textlode.models.vectorizer import Vectorizer

# Held-out documents that are enough to fit a temperature; to set a threshold or weigh unlabelled text; to set many.
_HELD_OUT = 400, 1500, 8000
Measure = Literal["information-gain", "chi-square", "markov-blanket"]

# What ``predict`` gives. A type checker learns which from the labels of ``fit``. Defaults need Python 3.13 to run.
if TYPE_CHECKING:
    import typing_extensions

    _Either = np.ndarray[tuple[int, ...], np.dtype[np.generic]] | list[list[str]] | list[list[int]]
    Answers = typing_extensions.TypeVar("Answers", covariant=True, default=_Either)
else:
    Answers = TypeVar("Answers", covariant=True)


class ClassifierOptions(TypedDict, total=False):
    """The arguments of ``Classifier``, for the calls that pass them on."""

    method: MethodName | EstimatorLike
    language: str | Analyzer | None
    fields: Fields
    vectors: Mapping[str, object] | None
    select: Measure | None
    n_features: int | Sequence[int] | None
    precision: float | None
    positive: object
    embeddings: Embeddings
    random_state: int


class Classifier(EmbeddingModel, Generic[Answers]):
    """Learns to label documents. It needs no tuning, and its probabilities are calibrated on held-out documents.

    Args:
        method: a name, or a scikit-learn classifier.
        language: a language, or an ``Analyzer``. Default: the index's, or else ``auto``, which is each document's own.
        fields: the fields of a record to read, or a mapping from them to how much their words count.
            Default: ``title`` three times, and ``text``.
        vectors: options of ``Vectorizer`` to use in place of the method's, such as ``{"phrases": ["free money"]}``.
        select: train on the best features by this measure.
        n_features: how many to select, or a list of numbers to try. Default: chosen by cross-validation.
        precision: the share of its answers that should be right. Of two classes it holds for ``positive``, by
            default the rarer; of more, a document gets None when no class is sure enough; of several labels, for each.
        embeddings: also learn from what the documents mean, which helps most with short texts and few labels: True, a
            model's name or folder, or a function from a list of texts to their vectors.

    Attributes:
        classes_: the labels, in the order of the columns of ``predict_proba``.

    Example:
        >>> texts = ["refund my money", "money back please", "parcel is late", "late delivery"]
        >>> model = tl.Classifier().fit(texts, ["billing", "billing", "shipping", "shipping"])
        >>> model.predict(["my parcel came late"]).tolist()
        ['shipping']
    """

    _kind = "classifier"
    columns_: dict[str, Any]  # where a table held the labels and the text, if it was trained from one

    def __init__(
        self,
        method: MethodName | EstimatorLike = "auto",
        *,
        language: str | Analyzer | None = None,
        fields: Fields = None,
        vectors: Mapping[str, object] | None = None,
        select: Measure | None = None,
        n_features: int | Sequence[int] | None = None,
        precision: float | None = None,
        positive: object = None,
        embeddings: Embeddings = False,
        random_state: int = 0,
    ) -> None:
        self.method, self.language, self.fields, self.vectors = method, language, fields, vectors
        self.select, self.n_features, self.precision, self.positive = select, n_features, precision, positive
        self.embeddings, self.random_state = embeddings, random_state

    @overload
    def fit(
        self,
        docs: DocumentsLike,
        labels: Iterable[str | int | None],
        unlabeled: DocumentsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "Classifier[np.ndarray]": ...
    @overload
    def fit(
        self,
        docs: DocumentsLike,
        labels: Iterable[list[str] | tuple[str, ...] | set[str]],
        unlabeled: DocumentsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "Classifier[list[list[str]]]": ...
    @overload
    def fit(
        self,
        docs: DocumentsLike,
        labels: LabelsLike,
        unlabeled: DocumentsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self: ...
    def fit(
        self,
        docs: DocumentsLike,
        labels: LabelsLike,
        unlabeled: DocumentsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "Classifier[Any]":
        """Learn from ``docs`` and their ``labels``, and return the model.

        Args:
            unlabeled: more documents, for the methods that learn from unlabelled text.
            sample_weight: how many times each document counts, for the linear methods that learn from labels alone.

        Raises:
            InputError: there are fewer than two classes, or not as many labels as documents.
        """
        self._check_seed()
        check_embeddings(self.embeddings)
        if self.precision is not None and not (isinstance(self.precision, Real) and 0 < self.precision <= 1):
            raise InputError(f"precision is a share above 0 and up to 1, such as 0.99, not {self.precision!r}.")
        method, known, language = find_method(self.method), read_labels(labels), language_of(docs, self.language)
        docs, unlabeled = method.held(docs), None if unlabeled is None else method.held(unlabeled)
        check_trainable(known, len(docs))
        known = known if sample_weight is None else known.weighted(sample_weight)
        targets, positive = known.targets, self._positive(known)
        if lone := known.classes[targets.sizes == 1].tolist():
            names = ", ".join(map(str, lone[:5])) + (f" and {len(lone) - 5} more" if len(lone) > 5 else "")
            notice(f"Only one example of: {names}. Add more to have such a class found reliably.")
        estimator = method.estimator(targets)
        if self.select is not None or self.n_features is not None:
            estimator = FeatureSelection(
                estimator, measure=self.select or "information-gain", n_features=self.n_features
            )
        if sample_weight is not None and not (method.weighs and takes_weights(estimator, targets)):
            raise InputError(
                f"{self!r} cannot use sample_weight. Choose auto, svm, hinge-svm, crammer-singer, perceptron, "
                "naive-bayes, bernoulli, poisson or rocchio, without select and n_features."
            )
        plain = self.method == "auto" and targets.count > 2 and len(targets) == len(docs) and unlabeled is None
        most = targets.multilabel or self.precision or self.embeddings
        training = Training(
            docs,
            known,
            unlabeled,
            self._vectorizer(method.vector_options(len(targets)) | {"language": language}),
            estimator,
            self.random_state or 0,
            _HELD_OUT[2 if most else 0 if plain else 1],
        )
        if self.embeddings:
            from textlode.models.classifier.embedded import learn_with_embeddings

            scorer, held_out = learn_with_embeddings(training, method.learn, self.embeddings)
        else:
            scorer, held_out = method.learn(training)
        self._keep(scorer, held_out, known, positive)
        return self

    def fit_names(
        self, classes: Iterable[str] | Mapping[str, str], unlabeled: DocumentsLike | None = None
    ) -> "Classifier[np.ndarray]":
        """Learn with no labels at all, by embeddings, and return the model. Its probabilities are not calibrated.

        Args:
            classes: their names, or a mapping from each name to a description of its documents.
            unlabeled: documents like those to be classified. The classes' meanings are fitted to them.

        Raises:
            InputError: there are fewer than two names, or one is blank or repeated.
        """
        from textlode.models.classifier.names import described, learn_from_names

        self._check_seed()
        check_embeddings(self.embeddings)
        if self.method != "auto" or self.precision or self.select or self.n_features:
            raise InputError("With no labels, nothing can be measured. Leave out method, precision and select.")
        known, descriptions = described(classes)
        method, docs = find_method(self.method), [] if unlabeled is None else held(unlabeled)
        options = method.vector_options(len(docs)) | {"language": language_of(docs, self.language)}
        estimator = method.estimator(known.targets)
        training = Training(descriptions, known, docs, self._vectorizer(options), estimator, self.random_state or 0, 0)
        self._keep(*learn_from_names(training, self.embeddings or True), known, self._positive(known))
        self.examples_ = 0
        return cast("Classifier[np.ndarray]", self)

    def _keep(self, scorer: Scorer, held_out: HeldOut, known: Labels, positive: int) -> None:
        """Calibrate a scorer, and set all that ``fit`` learns."""
        targets = known.targets
        self.scorer_: Any = scorer
        self._held_out = held_out  # not saved
        self.calibration_ = Calibration(held_out.scores, held_out.truth, targets)
        if self.precision is not None:
            self.calibration_.aim_at_precision(self.precision, held_out.scores, held_out.truth, positive)
        self.classes_, self.multilabel_, self.form_ = known.classes, targets.multilabel, known.form
        self.examples_ = len(targets)
        self.positive_ = known.classes.tolist()[positive] if targets.binary else None

    @property
    def _embedder(self) -> Any:
        return getattr(vars(self).get("scorer_"), "embedder", None)

    @classmethod
    def pretrained(
        cls, model: StrPath = "sentiment", *, languages: str | Iterable[str] | None = None
    ) -> "Classifier[np.ndarray]":
        """A classifier that needs no training. Its model is downloaded once, and needs the ``embeddings`` extra.

        Args:
            model: ``sentiment``, for ``negative`` or ``positive`` in English, or another model's name or folder.
            languages: those that the model knows. Documents in others are reported. Default: for another model, all.
        """
        from textlode.models.classifier.pretrained import EncoderScorer

        classifier: Any = cls()
        vars(classifier).update(EncoderScorer(model, languages).learnt())
        return classifier

    @property
    def rules_(self) -> list[dict[str, Any]]:
        """The rules of the methods that learn them, each with how often it was right and wrong in training."""
        scorer: Any = self.scorer_
        return scorer.rules_

    def held_out_results(self, first: int | None = None) -> np.ndarray:
        """Whether each document that ``fit`` held out got exactly its labels. A loaded model does not keep this.

        With ``first``, only those count that are among so many of the first labelled documents.
        """
        right = (self.chosen(self._held_out.scores) == self._held_out.truth.indicators()).all(axis=1)
        return right if first is None else right[self._held_out.rows < first]

    def predict(self, docs: DocumentsLike) -> Answers:
        """Labels in the form that ``fit`` was given: an array, lists with the likeliest first, or a 0/1 matrix."""
        return cast(Answers, self.labels_from(self.scores(docs)))

    def predict_proba(self, docs: DocumentsLike) -> np.ndarray:
        """A column for each of ``classes_``. Rows sum to one, unless a document may have several labels."""
        scores = self.scores(docs)
        return self.calibration_.probabilities(scores)

    def decision_function(self, docs: DocumentsLike) -> np.ndarray:
        """Log-odds less the threshold: a column for each class, or one value a document for the second of two."""
        scores = self.scores(docs)
        decisions = self.calibration_.decisions(scores).astype(float)
        return decisions[:, 0] if decisions.shape[1] == 1 and not self.multilabel_ else decisions

    def explain(self, docs: DocumentsLike, labels: object = None, k: int = 5) -> list[list[tuple[str, float]]]:
        """For each document, the ``k`` words and weights that speak most for its predicted label, or its ``labels``."""
        docs = held(docs)
        self._check_fitted("scorer_")
        numbers: list[int | None]
        if labels is None:
            best = self.best_classes(self.scores(docs))
            numbers = [number if number >= 0 else None for number in best.tolist()]
        else:
            labels = [labels] * len(docs) if np.isscalar(labels) else label_values(labels)
            if len(labels) != len(docs):
                raise InputError(f"There are {len(docs):,} documents but {len(labels):,} labels to explain.")
            numbers = [None if label is None else _class_number(self.classes_, label) for label in labels]
        ranked = (sorted(credit.items(), key=lambda pair: -pair[1]) for credit in self.scorer_.words(docs, numbers))
        return _Reasons([pair for pair in pairs[:k] if pair[1] > 0] for pairs in ranked)

    def score(self, docs: DocumentsLike, labels: LabelsLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the labelled documents, by ``sample_weight``, whose labels are predicted exactly."""
        chosen = self.chosen(self.scores(docs))
        truth = read_labels(labels, self.classes_)
        if truth.total != len(chosen) or not len(truth.rows):
            raise InputError(f"There are {len(chosen):,} documents but {len(truth.rows):,} labels to score them by.")
        chosen = np.pad(chosen[truth.rows], [(0, 0), (0, len(truth.classes) - len(self.classes_))])
        weights = None if sample_weight is None else np.asarray(sample_weight)[truth.rows]
        return float(np.average((chosen == truth.targets.indicators()).all(axis=1), weights=weights))

    def scores(self, docs: DocumentsLike) -> np.ndarray:
        """Scores before calibration. The methods below start from them, so that documents are read once."""
        self._check_fitted("scorer_")
        partitions = None if self.scorer_.reads_links else partitioned(docs)
        return self.scorer_.scores(docs) if partitions is None else partitions.joined(self.scorer_.scores)

    def best_classes(self, scores: np.ndarray) -> np.ndarray:
        """The number of each document's first label, or -1 if it gets none."""
        decisions, least = self.calibration_.decisions(scores), self.calibration_.least_probability
        if self.multilabel_:
            return np.where(decisions.max(axis=1) > 0, decisions.argmax(axis=1), -1)
        best = (decisions[:, 0] > 0).astype(int) if len(self.classes_) == 2 else decisions.argmax(axis=1)
        return np.where(self.calibration_.probabilities(scores).max(axis=1) >= least, best, -1) if least else best

    def chosen(self, scores: np.ndarray) -> np.ndarray:
        """The predictions as a documents × classes matrix of bools."""
        if self.multilabel_:
            return self.calibration_.decisions(scores) > 0
        return self.best_classes(scores)[:, None] == np.arange(len(self.classes_))

    def labels_from(self, scores: np.ndarray) -> np.ndarray | list[list[Any]]:
        """``predict``, from the scores."""
        if self.form_ == "matrix":
            return self.chosen(scores).astype(int)
        if self.multilabel_:
            return listed(self.calibration_.decisions(scores), self.classes_)
        best = self.best_classes(scores)
        labels = np.append(self.classes_, [None])[best] if self.calibration_.least_probability else self.classes_[best]
        return [[] if label is None else [label] for label in labels.tolist()] if self.form_ == "list" else labels

    def _learnt(self) -> Iterator[Section]:
        title = f"{self!r}, learnt from {counted(self.examples_, 'labelled document')}"
        title = title if self.examples_ else "A Classifier that needed no labels"
        yield title, [{"class": name} for name in self.classes_.tolist()]
        if rules := getattr(self, "rules_", None):
            yield "Rules", rules

    def _vectorizer(self, options: dict[str, Any]) -> Vectorizer:
        options |= {} if self.fields is None else {"fields": self.fields}
        if unknown := set(self.vectors or ()) - set(Vectorizer().get_params()):
            raise InputError(f"vectors takes the options of Vectorizer, and {min(unknown)!r} is not one of them.")
        options.update(self.vectors or {})
        return Vectorizer(**options)

    def _positive(self, labels: Labels) -> int:
        if self.positive is None:
            return int(labels.targets.sizes[-1] <= labels.targets.sizes[0])
        if not labels.targets.binary:
            raise InputError("positive names one of two classes, but these labels are not two classes. Leave it out.")
        return _class_number(labels.classes, self.positive)

    def _try_out(self) -> None:
        if not isinstance(self.scorer_, Scorer):
            from textlode.models.classifier.pretrained import EncoderScorer

            require(isinstance(self.scorer_, EncoderScorer))  # whose model is loaded on first use
            return
        scores = self.scores(self._sample)
        require_array(self.classes_, np.generic, self.scorer_.classes)
        require_array(self.calibration_.probabilities(scores), np.floating, len(self._sample), len(self.classes_))
        require(self.calibration_.decisions(scores).shape == scores.shape)
        require(self.multilabel_ is self.scorer_.multilabel is self.calibration_.multilabel)
        self.labels_from(scores)


class _Reasons(Records[list[tuple[str, float]]]):
    def sections(self) -> Iterator[Section]:
        lines = (", ".join(f"{word} ({weight:.2f})" for word, weight in pairs) for pairs in self)
        yield "", [{"document": place, "words": line} for place, line in enumerate(lines)]


def _class_number(classes: np.ndarray, label: Any) -> int:
    keys = list(map(label_key, classes.tolist()))
    if label_key(label) not in keys:
        raise InputError(f"There is no class {label!r}. The classes are: {', '.join(map(str, classes[:30]))}.")
    return keys.index(label_key(label))

"""The named methods of ``Classifier``: each is a kind of vector, an estimator, and a way of learning."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

from textlode import classify, links
from textlode.core.errors import InputError, check_choice
from textlode.core.protocols import EstimatorLike
from textlode.models.classifier.learning import Learn, learn_supervised
from textlode.models.documents import Documents, held, partitioned
from textlode.vectors.targets import Targets

FIELDS = {"title": 3.0, "text": 1.0}
_MANY_DOCUMENTS = 2000  # from here on, features that occur once cost more than they tell


@dataclass(frozen=True)
class Method:
    estimator: Callable[[Targets], Any]
    vectors: dict[str, Any] = field(default_factory=lambda: {"weighting": "sublinear"})  # options of Vectorizer
    learn: Learn = learn_supervised
    by_partition: bool = False  # whether ``learn`` works on partitioned documents where they are

    @property
    def weighs(self) -> bool:
        """Whether ``learn`` heeds the documents' weights, if the estimator does."""
        return self.learn in (learn_supervised, _SAFELY)

    def held(self, docs: Documents) -> Documents:
        partitions = partitioned(docs) if self.by_partition else None
        return held(docs) if partitions is None else partitions

    def vector_options(self, documents: int) -> dict[str, Any]:
        many = documents >= _MANY_DOCUMENTS and "features" in self.vectors
        return {"fields": FIELDS, "min_df": 2 if many else 1, "punctuation": True} | self.vectors


def _on_best_words(estimator: Any, targets: Targets, words: int) -> Any:
    """Trees are slow on all the words, and no better."""
    if targets.multilabel:
        return classify.OneAgainstAll(classify.FeatureSelection(estimator, n_features=words))
    return classify.FeatureSelection(estimator, n_features=words * min(targets.count, 10))


def _tuned_svm(targets: Targets) -> Any:
    return classify.LinearSVM(1.5, balance=0.5, ratio_smoothing=0.025, tol=0.5)


def _learner(module: str, name: str, **options: Any) -> Learn:
    """A way of learning that is imported when it is used."""
    return lambda training: getattr(import_module(f"textlode.models.classifier.{module}"), name)(training, **options)


def _foil(targets: Targets) -> Any:
    return links.FOIL()


_SAFELY = _learner("unlabeled", "learn_safely")
_WITH_UNLABELED = _learner("unlabeled", "learn_with_unlabeled")
_PAGES = {"weighting": "sublinear", "features": ["words", "words:2"], "fields": FIELDS | {"headings": 2.0}}
_PRESENCE = {"weighting": "boolean", "stop_words": True}
_RICH = {"weighting": "sublinear", "features": {"words": 1.0, "words:2": 1.0, "chars:4": 1.2}}
_TOPICAL = {"weighting": "sublinear", "stop_words": True}
_COUNTS = {"weighting": "count", "stop_words": True}

MethodName = Literal[
    "auto", "svm", "hinge-svm", "crammer-singer", "all-pairs", "output-codes", "polynomial-svm", "rbf-svm",
    "perceptron", "naive-bayes", "bernoulli", "poisson", "rocchio", "knn", "tree", "boosting", "em", "tsvm", "lsi",
    "co-training", "collective", "markov-network", "phits", "foil", "foil-bayes",
]  # fmt: skip
METHODS = {
    "auto": Method(_tuned_svm, _RICH, _SAFELY),
    "svm": Method(lambda _: classify.LinearSVM(tol=0.01)),
    "hinge-svm": Method(lambda _: classify.LinearSVM(loss="hinge", tol=0.01)),
    "crammer-singer": Method(lambda _: classify.LinearSVM(loss="crammer_singer", tol=0.01)),
    "all-pairs": Method(lambda _: classify.AllPairs()),
    "output-codes": Method(lambda _: classify.OutputCodes()),
    "polynomial-svm": Method(lambda _: classify.KernelSVM("polynomial")),
    "rbf-svm": Method(lambda _: classify.KernelSVM("rbf")),
    "perceptron": Method(lambda _: classify.Perceptron()),
    "naive-bayes": Method(lambda _: classify.NaiveBayes(alpha=0.1), _COUNTS, by_partition=True),
    "bernoulli": Method(lambda _: classify.NaiveBayes("bernoulli", alpha=0.1), _COUNTS, by_partition=True),
    "poisson": Method(lambda _: classify.NaiveBayes("poisson", alpha=0.1), _COUNTS, by_partition=True),
    "rocchio": Method(lambda _: classify.Rocchio(), _TOPICAL),
    "knn": Method(lambda _: classify.NearestNeighbors(), _TOPICAL),
    "tree": Method(lambda targets: _on_best_words(classify.DecisionTree(), targets, 300), _COUNTS),
    "boosting": Method(lambda targets: _on_best_words(classify.BoostedTrees(), targets, 300), _COUNTS),
    "em": Method(lambda _: classify.ExpectationMaximization(), _TOPICAL, _WITH_UNLABELED, by_partition=True),
    "tsvm": Method(lambda _: classify.TransductiveSVM(), _TOPICAL, _WITH_UNLABELED),
    "lsi": Method(lambda _: classify.LatentFeatures(), _TOPICAL, _WITH_UNLABELED),
    "co-training": Method(
        lambda _: classify.CoTraining(),
        _TOPICAL | {"fields": FIELDS | {"anchors": 1.0}},
        _learner("co_training", "learn_co_training"),
    ),
    "collective": Method(_tuned_svm, _PAGES, _learner("linked", "learn_iterative")),
    "markov-network": Method(_tuned_svm, _PAGES, _learner("linked", "learn_markov")),
    "phits": Method(
        lambda _: classify.LinearSVM(balance=0.5, tol=0.1), _PAGES, _learner("link_topics", "learn_link_topics")
    ),
    "foil": Method(_foil, _PRESENCE, _learner("rules", "learn_rules")),
    "foil-bayes": Method(_foil, _PRESENCE, _learner("rules", "learn_rules", bayes=True)),
}


def find_method(method: Any) -> Method:
    """The method of that name, or the plain one around a user's estimator."""
    if isinstance(method, str):
        name = method.strip().lower().replace("_", "-")
        check_choice("method", name, METHODS)
        return METHODS[name]
    if not isinstance(method, EstimatorLike):
        raise InputError(f"method is a name or a scikit-learn classifier, not {method!r}. Try 'auto'.")
    return Method(lambda _: method)

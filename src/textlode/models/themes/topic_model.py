"""Documents to topics."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from textlode.analysis import Analyzer
from textlode.classify.stacking import beside
from textlode.cluster.bottleneck import natural_count
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.progress import notice
from textlode.core.protocols import DocumentsLike, EstimatorLike
from textlode.core.saveable import require_array
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows, inverse
from textlode.links.phits import PHITS
from textlode.models.base import Embeddings, check_embeddings
from textlode.models.documents import Documents, Fields
from textlode.models.themes.sampling import within_budget
from textlode.models.themes.themes import Theme, ThemeModel, add_columns
from textlode.models.themes.word_counts import top_words
from textlode.topics.base import MOST_TOPICS
from textlode.topics.lda import LDA
from textlode.topics.lsi import LSI
from textlode.topics.mixtures import proportions
from textlode.topics.plsa import PLSA
from textlode.vectors.estimator import MatrixEstimator, clone

METHODS = {"lda": LDA, "plsa": PLSA, "lsi": LSI, "phits": PHITS}
_LANDMARKS = 50
_SHORT = 20  # a document of so many words is half as typical as a long one with the same mixture


class TopicOptions(TypedDict, total=False):
    """The keywords of ``TopicModel`` that do not depend on the documents."""

    method: Literal["lda", "plsa", "lsi", "phits"] | EstimatorLike
    ignore: Sequence[str]
    embeddings: Embeddings
    random_state: int | None


class TopicModel(ThemeModel):
    """Finds the topics of a collection, and each document's mixture of them.

    Args:
        n_topics: how many. Default: chosen from the documents.
        method: a name, or your own transformer of word counts that has ``components_``. ``phits`` is PLSA of words and
            links. With ``lsi`` a document gets signed coordinates in place of a mixture.
        language: a language, or an ``Analyzer``. Default: the index's, or else ``auto``, which is each document's own.
        fields: the fields of a record to read. Default: ``title`` and ``text``.
        ignore: words to leave out, besides the language's stop words.
        embeddings: also go by the documents' meaning, which is far better for short ones: True, a model's name or
            folder, or a function from a list of texts to their vectors. It is for ``lda`` and ``plsa``.

    Attributes:
        mixtures_: training documents × topics. A document with no known word has zeros.
        labels_: each training document's main topic, or -1.

    Example:
        >>> model = tl.TopicModel(3).fit(tl.read("examples/articles.jsonl"))
        >>> model.transform(["flour and water"]).shape
        (1, 3)
    """

    kind = "topic"

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        method: Literal["lda", "plsa", "lsi", "phits"] | EstimatorLike = "lda",
        language: str | Analyzer | None = None,
        fields: Fields = None,
        ignore: Sequence[str] = (),
        embeddings: Embeddings = False,
        random_state: int | None = 0,
    ) -> None:
        self.n_topics, self.method, self.language, self.fields = n_topics, method, language, fields
        self.ignore, self.embeddings, self.random_state = ignore, embeddings, random_state

    @property
    def topics_(self) -> list[Theme]:
        """Each topic's description, the largest first."""
        return self._described()

    @property
    def n_topics_(self) -> int:
        """How many topics there are."""
        return len(self.topics_)

    @property
    def components_(self) -> np.ndarray:
        """Topics × terms: p(term | topic), or LSI's ΣVᵀ. ``vectorizer_`` names the terms."""
        self._check_fitted("themes_")
        return self.term_weights_.T if self.signed_ else proportions(self.term_weights_.T)

    @property
    def _wanted(self) -> int | None:
        return self.n_topics

    @property
    def _samples(self) -> bool:
        return self.method == "lda" and not self.embeddings

    def _check(self) -> None:
        if self.n_topics is not None:
            check_number("n_topics", self.n_topics, whole=True, most=MOST_TOPICS)
        if not isinstance(self.method, EstimatorLike):
            check_choice("method", self.method, METHODS)
        check_embeddings(self.embeddings)
        if self.embeddings and self.method not in ("lda", "plsa"):
            raise InputError(f"embeddings go with the methods lda and plsa, not {self.method}.")

    def _learn(self, docs: Documents, language: str | Analyzer) -> None:
        counts, texts = self._count(docs := self._held(docs), language)
        links = self._links(docs, counts, learn=True)
        self.estimator_ = self._new_estimator(counts)
        vectors = self._learn_neighborhoods(docs, getattr(self.estimator_, "n_components", 1))
        rows = counts if vectors is None else RowPartitions.of(self._with_neighbors(counts.whole(), vectors))
        if self._samples:
            self.estimator_.fit(within_budget(rows, self.estimator_.n_components, self.random_state))
        else:
            self.estimator_.fit(rows if self.method == "plsa" else self._input(rows.whole()), **links)
        terms = np.asarray(self.estimator_.components_, np.float32).T[: counts.n_columns]
        self.signed_ = bool(terms.min() < 0) or isinstance(self.estimator_, LSI)
        self.groups_ = np.arange(terms.shape[1])
        mixtures = self._mixtures(rows.whole(), links) if links else rows.joined(self._for_workers()._mixtures, {})
        self.lengths_ = counts.joined(SparseRows.row_sums).astype(np.float32)
        if self.signed_:
            order, self.term_weights_ = self.groups_, terms * np.linalg.norm(mixtures, axis=0)
        else:
            order = np.argsort(-mixtures.sum(axis=0, dtype=float), kind="stable")
            self.term_weights_ = (proportions(terms.T).T * (self.lengths_ @ mixtures))[:, order]
            self.term_weights_[self.ignored_] = 0
        self.groups_, self.mixtures_ = np.argsort(order), mixtures[:, order]
        self.labels_ = self.main_topics(self.mixtures_)
        self._describe(texts)

    def _assign(self, counts: RowPartitions) -> None:
        self.mixtures_ = counts.joined(self._for_workers()._mixtures, {})
        self.lengths_ = counts.joined(SparseRows.row_sums).astype(np.float32)
        self.labels_ = self.main_topics(self.mixtures_)

    def fit_transform(self, docs: DocumentsLike, y: object = None) -> np.ndarray:
        """``fit``, and return ``mixtures_``."""
        return self._as_output(self.fit(docs).mixtures_.copy(), docs)

    def _scores(self, counts: SparseRows, docs: Documents) -> np.ndarray:
        rows = self._with_neighbors(counts, self.embedder_(docs)) if self.embedder_ else counts
        return self._mixtures(rows, self._links(docs, counts))

    def _with_neighbors(self, counts: SparseRows, vectors: np.ndarray) -> SparseRows:
        """The landmarks near a document are more words of it, which a short one shares with those of like meaning."""
        near = self.neighborhoods_.counts(vectors, _LANDMARKS)
        return beside(counts, near.with_data(np.ceil(near.data)))

    def _labels(self, counts: SparseRows, docs: Documents) -> np.ndarray:
        return self.main_topics(self._scores(counts, docs))

    @staticmethod
    def main_topics(mixtures: np.ndarray) -> np.ndarray:
        """``predict``, from the result of ``transform``."""
        return np.where(mixtures.any(axis=1), mixtures.argmax(axis=1), -1)

    def related_terms(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """The ``count`` words that are spread over the topics most as ``word`` is, with scores up to 1."""
        check_number("count", count, whole=True)
        self._check_fitted("themes_")
        terms = np.setdiff1d(self._terms_of(word), self.ignored_)
        if not len(terms):
            raise InputError(f"The topics do not hold {word!r}: it is missing, too rare, too common or a stop word.")
        profiles = self.term_weights_ if self.signed_ else np.sqrt(self.term_weights_)
        profiles = profiles * inverse(np.linalg.norm(profiles, axis=1, keepdims=True))
        frequencies = self.vectorizer_.document_frequencies_
        scores = profiles @ profiles[terms].mean(axis=0) * frequencies / (frequencies + frequencies[terms].min() / 10)
        scores[terms], (words, fit) = 0, self._words()
        return [(words[term], float(scores[term])) for term in top_words(scores, count, words, fit)]

    def _new_estimator(self, counts: RowPartitions) -> Any:
        if isinstance(self.method, EstimatorLike):
            own = clone(self.method)
            return own if self.n_topics is None else own.set_params(n_components=self.n_topics)
        count = self.n_topics or natural_count(counts, self.random_state)
        if count > (most := min(int(counts.filled.sum()), counts.n_columns)):
            notice(f"There are too few documents or words for {count} topics, so there will be {most}.")
        return METHODS[self.method](min(count, most), random_state=self.random_state)

    def _input(self, counts: SparseRows) -> Any:
        if isinstance(self.estimator_, LSI):
            return self._weights(counts)
        return counts if isinstance(self.estimator_, MatrixEstimator) else counts.to_scipy()

    def _mixtures(self, counts: SparseRows, links: dict[str, SparseRows]) -> np.ndarray:
        mixtures = add_columns(np.asarray(self.estimator_.transform(self._input(counts), **links)), self.groups_)
        mixtures[counts.lengths == 0] = 0
        return mixtures if self.signed_ else proportions(mixtures)

    def _regroup(self, new: np.ndarray) -> None:
        if self.signed_:
            raise InputError("LSI's dimensions are directions, which cannot be merged. Use the method lda or plsa.")
        self.mixtures_ = add_columns(self.mixtures_, new)
        self.labels_ = self.main_topics(self.mixtures_)

    def _shares(self, rows: np.ndarray) -> np.ndarray:
        totals = (np.square(self.mixtures_[rows]) if self.signed_ else self.mixtures_[rows]).sum(axis=0, dtype=float)
        return totals * inverse(totals.sum())

    def _typical(self, number: int) -> np.ndarray:
        return self.mixtures_[:, number] * self.lengths_ / (self.lengths_ + _SHORT)

    def _term_scores(self) -> np.ndarray:
        return self.term_weights_ if self.signed_ else super()._term_scores()

    def _try_out(self) -> None:
        require_array(self.mixtures_, np.floating, len(self.labels_), self.scores(self._sample).shape[1])

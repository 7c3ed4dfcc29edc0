"""Documents to clusters."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, get_args

import numpy as np

from textlode.analysis import Analyzer
from textlode.classify.stacking import beside
from textlode.cluster.agglomerative import LINKS, Agglomerative, Distance
from textlode.cluster.base import MatrixClusterer, by_size
from textlode.cluster.bottleneck import InformationBottleneck, natural_count
from textlode.cluster.kmeans import SphericalKMeans
from textlode.cluster.landmarks import MOST_NEAREST, find_landmarks, landmark_counts
from textlode.cluster.mixture import MultinomialMixture
from textlode.core.errors import InputError, check_choice, check_number
from textlode.core.protocols import ClustererLike, DocumentsLike
from textlode.core.saveable import require, require_array
from textlode.documents.partitions import ByRow
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows, inverse
from textlode.links.phits import PHITS
from textlode.models.base import Embeddings, check_embeddings
from textlode.models.documents import Documents, Fields
from textlode.models.themes.sampling import within_budget
from textlode.models.themes.themes import Theme, ThemeModel, add_columns
from textlode.topics.lsi import LSI
from textlode.vectors.estimator import clone

FLAT = {"sib": InformationBottleneck, "kmeans": SphericalKMeans, "em": MultinomialMixture}
MethodName = Literal["auto", "sib", "kmeans", "em", "phits", "agglomerative", "average", "complete", "single", "ward"]
METHODS = get_args(MethodName)


class ClusterOptions(TypedDict, total=False):
    """The keywords of ``Clusterer`` that do not depend on the documents."""

    method: MethodName | ClustererLike
    ignore: Sequence[str]
    lsi: int | None
    distance: Distance | Literal["html"] | None
    canopies: bool
    embeddings: Embeddings
    random_state: int | None


class Clusterer(ThemeModel):
    """Sorts documents into clusters, and names the clusters.

    Args:
        n_clusters: how many. Default: chosen from the documents.
        method: ``sib`` (the sequential information bottleneck, which ``auto`` takes), ``kmeans``, ``em``,
            ``phits`` (each page's main topic in a model of words and links),
            ``agglomerative``, one of its links (``average``, ``complete``, ``single``, ``ward``), or your own
            clusterer of tf-idf vectors.
        language: a language, or an ``Analyzer``. Default: the index's, or else ``auto``, which is each document's own.
        fields: the fields of a record to read. Default: ``title`` and ``text``.
        ignore: words to leave out, besides the language's stop words.
        lsi: cluster in an LSI space of so many dimensions. There ``auto`` takes ``kmeans``.
        distance: for agglomerative clustering, a function of two documents (strings, or dicts for records), or
            ``"html"`` for the edit distance between their tags.
        canopies: group near neighbours cheaply first. It is faster for many documents, and a little less exact.
        embeddings: compare documents by their meaning, which is far better for short ones: True, a model's name or
            folder, or a function from a list of texts to their vectors. Words still name the clusters.

    Attributes:
        labels_: each training document's cluster, or -1 if it has no known word or, with embeddings, no text.
        scores_: each training document's cosine to the centre of its cluster, from 0 to 1.

    Example:
        >>> model = tl.Clusterer(3).fit(tl.read("examples/articles.jsonl"))
        >>> len(model.names_)
        3
    """

    kind = "cluster"
    _kind = "clusterer"
    landmarks_: tuple[np.ndarray, int] | None = None  # in LSI space, for the methods that need counts

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: MethodName | ClustererLike = "auto",
        language: str | Analyzer | None = None,
        fields: Fields = None,
        ignore: Sequence[str] = (),
        lsi: int | None = None,
        distance: Distance | Literal["html"] | None = None,
        canopies: bool = False,
        embeddings: Embeddings = False,
        random_state: int | None = 0,
    ) -> None:
        self.n_clusters, self.method, self.language, self.fields = n_clusters, method, language, fields
        self.ignore, self.lsi, self.distance = ignore, lsi, distance
        self.canopies, self.embeddings, self.random_state = canopies, embeddings, random_state

    @property
    def clusters_(self) -> list[Theme]:
        """Each cluster's description, the largest first."""
        return self._described()

    @property
    def n_clusters_(self) -> int:
        """How many clusters there are."""
        return len(self.clusters_)

    @property
    def _wanted(self) -> int | None:
        return self.n_clusters

    @property
    def _samples(self) -> bool:
        return self.method in ("auto", "sib") and not (self.lsi or self.distance or self.canopies or self.embeddings)

    def _learn(self, docs: Documents, language: str | Analyzer) -> None:
        items = None
        if self.distance:
            docs, items = _items(docs, html=self.distance == "html")
        counts, texts = self._count(docs := self._held(docs), language)
        more = {"items": items} if items else self._links(docs, counts, learn=True)
        weights = counts.map(self._for_workers()._weights).keep()
        self.space_ = LSI(self.lsi, random_state=self.random_state).fit(weights) if self.lsi else None
        self.estimator_ = self._new_estimator(counts)
        filled, groups = counts.filled | bool(items), getattr(self.estimator_, "n_clusters", None)
        if (vectors := self._learn_neighborhoods(docs, groups or 1)) is not None:
            filled, weights = vectors.any(axis=1), RowPartitions.of(SparseRows.of(vectors))
            found = self.estimator_.fit_predict(self._by_neighbors(counts.whole(), vectors))
        elif self._samples:
            found = self.estimator_.fit_predict(within_budget(counts, self.estimator_.n_clusters, self.random_state))
            if len(found) < len(counts):
                found = counts.joined(self.estimator_.predict)
        elif isinstance(self.estimator_, MatrixClusterer) and not self.lsi:
            found = self.estimator_.fit_predict(counts if self.estimator_.needs_counts else weights, **more)
        else:
            found = self.estimator_.fit_predict(self._input(counts.whole(), weights.whole(), learn=True), **more)
        self.labels_, own = by_size(np.where(filled, found, -1))
        if not len(own):
            raise InputError("The method put no document in any cluster. Change its settings.")
        self.groups_ = np.zeros(own.max() + 1, np.int64)
        self.groups_[own] = np.arange(len(own))
        self.term_weights_, self.sums_ = (
            rows.sum(SparseRows.group_sums, ByRow(self.labels_), len(own))[:, : len(own)]
            for rows in (counts.map(_presence), weights)
        )
        self.scores_ = weights.joined(_cosines, ByRow(self.labels_), self._centres())
        self._describe(texts)

    def _assign(self, counts: RowPartitions) -> None:
        light = self._for_workers()
        self.labels_ = counts.joined(light._labels, None)
        self.scores_ = counts.map(light._weights).joined(_cosines, ByRow(self.labels_), self._centres())

    def fit_predict(self, docs: DocumentsLike, y: object = None) -> np.ndarray:
        """``fit``, and return ``labels_``."""
        return self.fit(docs).labels_

    def fit_transform(self, docs: DocumentsLike, y: object = None) -> np.ndarray:
        """``fit``, then ``transform`` the same documents."""
        return self.fit(docs).transform(docs)

    def _labels(self, counts: SparseRows, docs: Documents) -> np.ndarray:
        vectors = self.embedder_(docs) if self.embedder_ else None
        weights = self._weights(counts) if vectors is None else SparseRows.of(vectors)
        if links := self._links(docs, counts):
            mixtures = self.estimator_.transform(self._input(counts, weights), **links)
            labels = self.groups_[mixtures[:, : len(self.groups_)].argmax(axis=1)]
        elif isinstance(self.estimator_, MatrixClusterer):
            rows = self._input(counts, weights) if vectors is None else self._by_neighbors(counts, vectors)
            labels = np.append(self.groups_, -1)[self.estimator_.predict(rows)]
        else:
            labels = weights.best_columns(self._centres(), self.n_clusters_)[0]
        return np.where(weights.lengths > 0, labels, -1)

    def _scores(self, counts: SparseRows, docs: Documents) -> np.ndarray:
        weights = SparseRows.of(self.embedder_(docs)) if self.embedder_ else self._weights(counts)
        return weights.dot(self._centres())[:, : self.n_clusters_]

    def _by_neighbors(self, counts: SparseRows, vectors: np.ndarray) -> Any:
        """Embeddings in the form that the estimator takes. As counts, they stand beside the words."""
        if getattr(self.estimator_, "needs_counts", False):
            return beside(counts, self.neighborhoods_.counts(vectors))
        points = self.neighborhoods_.points(vectors)
        return SparseRows.of(points) if isinstance(self.estimator_, MatrixClusterer) else points

    def _check(self) -> None:
        for name, value in ("n_clusters", self.n_clusters), ("lsi", self.lsi):
            check_number(name, 1 if value is None else value, whole=True)
        if not isinstance(self.method, ClustererLike):
            check_choice("method", self.method, METHODS)
        if self.distance and self.method not in ("auto", "agglomerative", *LINKS):
            raise InputError(f"A distance is for agglomerative clustering, so the method cannot be {self.method}.")
        check_embeddings(self.embeddings)
        if self.embeddings and (self.lsi or self.distance or self.method == "phits"):
            raise InputError("embeddings, lsi, distance and phits each say which documents are alike. Choose one.")

    def _new_estimator(self, counts: RowPartitions) -> Any:
        if isinstance(self.method, ClustererLike):
            own = clone(self.method)
            return own if self.n_clusters is None else own.set_params(n_clusters=self.n_clusters)
        count = self.n_clusters or natural_count(counts, self.random_state)
        if self.method == "phits":
            return PHITS(count, random_state=self.random_state)
        settings: dict[str, Any] = {"canopies": self.canopies, "random_state": self.random_state}
        if self.method in FLAT or (self.method == "auto" and not self.distance):
            return FLAT.get(self.method, SphericalKMeans if self.lsi else InformationBottleneck)(count, **settings)
        link = self.method if self.method in LINKS else "average" if self.distance else "ward"
        return Agglomerative(count, link=link, distance=self.distance, **settings)

    def _input(self, counts: SparseRows, weights: SparseRows, learn: bool = False) -> Any:
        ours = isinstance(self.estimator_, MatrixClusterer)
        needs_counts = getattr(self.estimator_, "needs_counts", False)
        if self.space_ is None:
            return counts if needs_counts else weights if ours else weights.to_scipy()
        points = self.space_.transform(weights)
        points *= inverse(np.linalg.norm(points, axis=1, keepdims=True))
        if not needs_counts:
            return points
        if learn:
            clusters = getattr(self.estimator_, "n_clusters", None) or self.estimator_.n_components
            self.landmarks_ = find_landmarks(points, clusters, self.random_state)
        if self.landmarks_ is None:  # a saved model with none has a word for each direction of each dimension
            return 30 * np.square(np.hstack([np.maximum(points, 0), np.minimum(points, 0)]))
        return landmark_counts(points, *self.landmarks_)

    def _centres(self) -> np.ndarray:
        return padded(self.sums_ * inverse(np.linalg.norm(self.sums_, axis=0)))

    def _regroup(self, new: np.ndarray) -> None:
        self.labels_, self.sums_ = np.append(new, -1)[self.labels_], add_columns(self.sums_, new)
        if self._counts is not None:
            weights = self._counts.map(self._for_workers()._weights)
            if self._vectors is not None:
                weights = RowPartitions.of(SparseRows.of(self._vectors))
            self.scores_ = weights.joined(_cosines, ByRow(self.labels_), self._centres())

    def _shares(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels_[rows] + 1, minlength=self.sums_.shape[1] + 1)[1:] / len(rows)

    def _typical(self, number: int) -> np.ndarray:
        return np.where(self.labels_ == number, self.scores_ + 1e-6, 0)

    def _try_out(self) -> None:
        features = self.embedder_.dimensions if self.embedder_ else len(self.term_weights_)
        require_array(self.sums_, np.floating, features, self.term_weights_.shape[1])
        require_array(self.scores_, np.floating, len(self.labels_))
        require(self.landmarks_ is None or 0 < self.landmarks_[1] <= MOST_NEAREST)
        self.predict(self._sample)


def _presence(counts: SparseRows) -> SparseRows:
    return counts.with_data(counts.data > 0)


def _cosines(weights: SparseRows, labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each document's cosine to its own cluster's centre."""
    labels = np.repeat(labels, weights.lengths)
    products = weights.data * centres[weights.indices, labels] * (labels >= 0)
    return weights.with_data(products).row_sums().clip(0, 1).astype(np.float32)


def _items(docs: Documents, html: bool) -> tuple[Documents, list[Any]]:
    """The documents, which can now be read again, and what a distance is given for each."""
    from textlode.documents.batches import to_table
    from textlode.documents.columns import to_records

    if isinstance(docs, list | tuple) and all(isinstance(doc, str) for doc in docs):
        return docs, list(docs)
    table = to_table(docs)
    if not html:
        return table, to_records(table)
    if "html" not in table.column_names:
        raise InputError("The html distance needs pages: records with an html field, or strings of HTML.")
    return table, [page or "" for page in table["html"].to_pylist()]

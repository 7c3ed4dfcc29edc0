"""What topics and clusters share: descriptions, names, merging and trends. Both are called themes here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from textlode import links
from textlode.analysis import Analyzer
from textlode.cluster.hierarchy import Hierarchy, merge_groups
from textlode.core.display import Records, Section, counted
from textlode.core.errors import InputError
from textlode.core.protocols import ArrowColumn, DocumentsLike
from textlode.core.saveable import Saveable, require_array
from textlode.documents.groups import group_values
from textlode.documents.periods import Period
from textlode.documents.row_partitions import RowPartitions
from textlode.evaluate.coherence import npmi
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows
from textlode.models.base import EmbeddingModel
from textlode.models.documents import Documents, Fields, held, language_of, partitioned, partitioned_texts
from textlode.models.themes.sampling import sample_rows
from textlode.models.themes.word_counts import count_words, readability, telling_scores, top_terms, top_words
from textlode.topics.start import damped_weights
from textlode.vectors.estimator import MatrixEstimator
from textlode.vectors.transformer import Transformer

WORDS = 10
DOCUMENTS = 10
_WORDS_IN_NAME = 3
_MOST_SHARING = 2  # a word that more themes list is the last choice for a name


@dataclass
class Theme(Saveable):
    """A topic or a cluster."""

    number: int
    name: str
    words: list[str]  # those that best tell it from the others
    share: float  # of the documents; for a topic, the mean of their mixtures
    size: int  # the documents in the cluster, or whose main topic it is
    coherence: float | None  # NPMI of its words in the training documents, from -1 to 1
    documents: list[int]  # the positions of its most typical training documents, best first
    sentences: list[str] = field(default_factory=list)  # up to three typical ones, best first
    sentence_documents: list[int] = field(default_factory=list)  # the position of each one's document
    background: bool = False  # it holds words that go with any subject

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Theme(**state)))


@dataclass
class Trend:
    """The themes of the documents that have one value."""

    value: Any
    documents: int
    shares: list[float]  # one a theme


class ThemeModel(EmbeddingModel, Transformer):
    """A subclass sets ``labels_``, ``term_weights_`` (terms × themes) and ``groups_``, and calls ``_describe``.

    ``groups_`` gives the theme of each of the estimator's own components, and follows merges.
    """

    kind: str
    language: str | Analyzer | None
    fields: Fields
    ignore: Sequence[str]
    labels_: np.ndarray
    groups_: np.ndarray
    term_weights_: np.ndarray
    own_names_: dict[int, str]
    method: Any
    estimator_: Any
    citations_: Any  # for the method that reads links
    random_state: int | None
    embedder_: Any = None  # with embeddings: a ``DocumentEmbedder``, and the documents' ``Neighborhoods``
    neighborhoods_: Any = None
    _counts: RowPartitions | None = None  # the training documents, which are not saved
    _vectors: np.ndarray | None = None  # and their embeddings

    @property
    def _embedder(self) -> Any:
        return self.embedder_

    @property
    def names_(self) -> list[str]:
        """Each theme's name."""
        return [theme.name for theme in self._described()]

    def fit(self, docs: DocumentsLike, y: object = None) -> Self:
        """Find the themes of ``docs``, and return the model.

        The default method learns from a seeded sample of a large collection, and then assigns every document.
        """
        self._check()
        self._check_seed()
        language = language_of(docs, self.language)
        if not self._samples:
            self._learn(docs, language)
            return self
        texts = partitioned_texts(docs, self.fields)
        rows = sample_rows(len(texts), self._wanted, self.random_state)
        self._learn(texts.take(rows), language)
        return self if len(rows) == len(texts) else self.extend(texts, rows)

    def extend(self, docs: DocumentsLike, rows: Sequence[int] | np.ndarray) -> Self:
        """Assign all of ``docs``, after a fit to those at the positions ``rows``, and return the model.

        The themes keep their names, words and sentences. Their sizes, shares, order and typical documents, and all that
        the model says of training documents, are then those of ``docs``.
        """
        self._check_fitted("themes_")
        if len(rows) != len(self.labels_) or self.method == "phits" or self.embedder_:
            raise InputError("A model is extended from the rows that it was fitted to, and by words alone.")
        self._counts = RowPartitions.cast(
            partitioned_texts(docs, self.fields).map(self._for_workers()._rows).keep(), len(self.term_weights_)
        )
        self._assign(self._counts)
        self.themes_ = [
            replace(theme, sentence_documents=[int(rows[row]) for row in theme.sentence_documents])
            for theme in self.themes_
        ]
        self._arrange()
        return self

    def scores(self, docs: DocumentsLike) -> np.ndarray:
        """``transform``, always as an array."""
        return self._answers(type(self)._scores, docs)

    def predict(self, docs: DocumentsLike) -> np.ndarray:
        """Each document's cluster or main topic, or -1 if it has no known word."""
        return self._answers(type(self)._labels, docs)

    def transform(self, docs: DocumentsLike) -> np.ndarray:
        """Documents × themes: each document's mixture of topics, or its cosine to each cluster's centre."""
        return self._as_output(self.scores(docs), docs)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """``names_``, as the names of the columns that ``transform`` gives."""
        return np.array(self.names_, object)

    def rename(self, theme: int | str, name: str) -> Self:
        """Give a ``theme``, known by its number or name, a ``name`` of your own. Returns the model."""
        number, name = self._number(theme), str(name).strip()
        if not name:
            raise InputError(f"A {self.kind}'s name cannot be blank.")
        if name in self.names_ and self.names_.index(name) != number:
            raise InputError(f"Another {self.kind} is named {name!r}. Merge the two, or choose another name.")
        self.own_names_[number] = self.themes_[number].name = name
        return self

    def merge(self, *groups: Iterable[int | str]) -> Self:
        """Join ``groups`` of topics or clusters, as in ``merge([3, 7], [1, 2, 5])``, and return the model.

        Each group takes its lowest number and the first name of your own in it, and the numbers close up.
        """
        lowest = np.arange(len(self.names_))
        for group in groups:
            numbers = [self._number(theme) for theme in group] if not isinstance(group, str | Integral) else []
            if len(numbers) < 2:
                raise InputError(f"To merge {self.kind}s, give a list of two or more, such as [3, 7], not {group!r}.")
            lowest[np.isin(lowest, lowest[numbers])] = lowest[numbers].min()
        new = np.unique(lowest, return_inverse=True)[1]
        self._regroup(new)
        self.groups_, self.term_weights_ = new[self.groups_], add_columns(self.term_weights_, new)
        self.own_names_ = {int(new[old]): name for old, name in sorted(self.own_names_.items(), reverse=True)}
        self._describe()
        return self

    def trends(self, values: Iterable[object], by: Period | None = None) -> list[Trend]:
        """Each theme's share among the training documents that have each value.

        Args:
            values: one for each training document: a date, a number, a name, or a list of those.
            by: for dates, ``decade``, ``year``, ``quarter``, ``month``, ``week`` or ``day``. Default: as suits them.
        """
        self._check_fitted("themes_")
        listed = values.to_pylist() if isinstance(values, ArrowColumn) else list(values)
        if isinstance(values, str) or len(listed) != len(self.labels_):
            raise InputError(f"Give one value for each of the {len(self.labels_):,} training documents.")
        groups = group_values(listed, by).table()
        return [Trend(value, len(rows), self._shares(np.array(rows)).tolist()) for value, rows in groups.items()]

    def hierarchy(self) -> tuple[Hierarchy, list[str]]:
        """The themes joined into a tree by how alike their words are, and a name for each node.

        ``tree.draw(names)`` gives the tree as text.
        """
        names, weights = self.names_, np.maximum(self.term_weights_, 0)
        tree = merge_groups(padded(weights), len(names))
        columns, overall, (words, fit) = list(weights.T), weights.sum(axis=1), self._words()
        for left, right in tree.children:
            columns.append(columns[left] + columns[right])
            scores = telling_scores(np.column_stack([columns[-1], np.maximum(overall - columns[-1], 0)]))[:, 0]
            names.append(", ".join(words[top_words(scores, _WORDS_IN_NAME, words, fit)]))
        return tree, [*names[:-1], "all documents"] if len(tree) > 1 else names

    def _learnt(self) -> Iterator[Section]:
        rows = [
            {self.kind: theme.number, "name": theme.name, "size": theme.size, "share": f"{theme.share:.1%}"}
            | {"coherence": theme.coherence and round(theme.coherence, 3)}
            | {"more words": " ".join(word for word in theme.words if word not in theme.name.split(", "))}
            for theme in self.themes_
        ]
        yield f"{counted(len(rows), self.kind)} of {counted(len(self.labels_), 'document')}", rows

    def _count(self, docs: Documents, language: str | Analyzer) -> RowPartitions:
        self.vectorizer_, counts = count_words(docs, language, self.fields)
        ignored = self.ignore if isinstance(self.ignore, str) else " ".join(self.ignore or ())
        self.ignored_ = self._terms_of(ignored)
        self._counts = counts.map(_without, self.ignored_).keep()
        if not sum(self._counts.entries):
            raise InputError("The documents have no words besides those to ignore.")
        self.own_names_ = {}
        self.n_documents_ = len(self._counts)
        return self._counts

    def _held(self, docs: Documents) -> Documents:
        return held(docs) if self.method == "phits" or self.embeddings else docs

    def _learn_neighborhoods(self, docs: Documents, groups: int) -> np.ndarray | None:
        """With embeddings, find the neighbourhoods for about so many ``groups``, and return the documents' vectors."""
        for name in ("embedder_", "neighborhoods_", "_vectors"):
            vars(self).pop(name, None)
        if self.embeddings:
            from textlode.cluster.neighborhoods import Neighborhoods
            from textlode.models.embedder import DocumentEmbedder

            self.embedder_ = DocumentEmbedder(self.embeddings, docs, self.fields, self.vectorizer_.space_.analysis)
            self._vectors = vectors = self.embedder_(docs)
            self.neighborhoods_ = Neighborhoods(vectors, groups, self.random_state)
        return self._vectors

    def _links(self, docs: Documents, counts: SparseRows | RowPartitions, learn: bool = False) -> dict[str, SparseRows]:
        """What the estimator takes besides the counts. The documents come from ``_held``."""
        if self.method != "phits":
            return {}
        lengths = RowPartitions.of(counts).joined(SparseRows.row_sums)
        if learn:
            self.citations_ = links.Citations(docs, lengths)
        return {"links": self.citations_.rows(None if learn else docs, lengths)}

    def _for_workers(self) -> Self:
        """A copy that knows nothing of the training documents but their number, and so is small."""
        light = copy(self)
        for name in ("_counts", "_vectors", "labels_", "mixtures_", "lengths_", "scores_"):
            vars(light).pop(name, None)
        if isinstance(vars(self).get("estimator_"), MatrixEstimator):
            light.estimator_ = copy(self.estimator_)
            vars(light.estimator_).pop("labels_", None)
        return light

    def _answers(self, answer: Callable[[Self, SparseRows, Documents], np.ndarray], docs: Documents) -> np.ndarray:
        """Call ``answer`` with the documents' counts, where the documents are. Linked pages are taken together."""
        self._check_fitted("themes_")
        if self.method != "phits" and (partitions := partitioned(docs)) is not None:
            return partitions.joined(partial(self._for_workers()._answers, answer))
        docs = held(docs) if self.embedder_ else self._held(docs)
        return answer(self, self._rows(docs), docs)

    def _rows(self, docs: Documents) -> SparseRows:
        return _without(self.vectorizer_.rows(docs), self.ignored_)

    @property
    def _wanted(self) -> int | None:
        """The number of themes that was asked for."""
        raise NotImplementedError

    @property
    def _samples(self) -> bool:
        """Whether the method learns from a sample of a large collection."""
        raise NotImplementedError

    def _check(self) -> None:
        raise NotImplementedError

    def _learn(self, docs: Documents, language: str | Analyzer) -> None:
        raise NotImplementedError

    def _assign(self, counts: RowPartitions) -> None:
        """Take these as the training documents, and give each its themes."""
        raise NotImplementedError

    def _scores(self, counts: SparseRows, docs: Documents) -> np.ndarray:
        raise NotImplementedError

    def _labels(self, counts: SparseRows, docs: Documents) -> np.ndarray:
        raise NotImplementedError

    def _described(self) -> list[Theme]:
        self._check_fitted("themes_")
        return Records(self.themes_)

    def _weights(self, counts: SparseRows) -> SparseRows:
        """Counts as unit vectors for cosines, with the training documents' idf."""
        return damped_weights(counts, self.vectorizer_.document_frequencies_, self.n_documents_)

    def _words(self) -> tuple[np.ndarray, np.ndarray]:
        """Each term's word, and how fit that is for a name."""
        space = self.vectorizer_.space_
        words = np.array(space.names(), object)
        return words, readability(words, space.analysis)

    def _terms_of(self, words: str) -> np.ndarray:
        """The terms that some words have in any of the training documents' languages."""
        space = self.vectorizer_.space_
        return np.unique(space.transform(space.analysis.in_each_language(words)).indices)

    def _regroup(self, new: np.ndarray) -> None:
        """Bring what is known of each document up to date when theme ``k`` becomes ``new[k]``."""
        raise NotImplementedError

    def _shares(self, rows: np.ndarray) -> np.ndarray:
        """Each theme's share of these training documents."""
        raise NotImplementedError

    def _typical(self, number: int) -> np.ndarray:
        """How typical each training document is of one theme: zero if not at all."""
        raise NotImplementedError

    def _term_scores(self) -> np.ndarray:
        return telling_scores(self.term_weights_)

    def _describe(self) -> None:
        (words, fit), count = self._words(), self.term_weights_.shape[1]
        terms = [top_words(scores, WORDS, words, fit) for scores in np.ascontiguousarray(self._term_scores().T)]
        coherences = [None] * count if self._counts is None else npmi(terms, self._counts).tolist()
        shares = self._shares(np.arange(len(self.labels_))).tolist()
        sizes = np.bincount(self.labels_ + 1, minlength=count + 1)[1:].tolist()
        self.themes_: list[Theme] = []
        taken, listed = set(self.own_names_.values()), np.bincount(np.concatenate(terms), minlength=len(words))
        for number in range(count):
            top = words[terms[number]].tolist()
            own_first = words[terms[number][np.argsort(listed[terms[number]] > _MOST_SHARING, kind="stable")]]
            tried = [", ".join(own_first[:length]) for length in range(_WORDS_IN_NAME, WORDS) if top]
            spare = f"{tried[0] if top else self.kind} ({number})"
            name = self.own_names_.get(number) or next((name for name in tried if name not in taken), spare)
            taken.add(name)
            best = top_terms(self._typical(number), DOCUMENTS).tolist()
            self.themes_.append(Theme(number, name, top, shares[number], sizes[number], coherences[number], best))

    def _arrange(self) -> None:
        """Number the themes from the largest down, with any background last, and bring their figures up to date."""
        shares = self._shares(np.arange(len(self.labels_)))
        order = np.lexsort((-shares, [theme.background for theme in self.themes_]))
        if (order != np.arange(len(order))).any():
            new = np.argsort(order)
            self._regroup(new)
            self.groups_, self.term_weights_ = new[self.groups_], self.term_weights_[:, order]
            self.own_names_ = {int(new[old]): name for old, name in self.own_names_.items()}
        sizes = np.bincount(self.labels_ + 1, minlength=len(order) + 1)[1:].tolist()
        self.themes_ = [
            replace(
                self.themes_[old],
                number=number,
                share=float(shares[old]),
                size=sizes[number],
                documents=top_terms(self._typical(number), DOCUMENTS).tolist(),
            )
            for number, old in enumerate(order.tolist())
        ]

    def _number(self, theme: int | str) -> int:
        names, given = self.names_, str(theme).strip()
        if given.isdecimal() and int(given) < len(names):
            return int(given)
        if given not in names:
            raise InputError(f"There is no {self.kind} {theme!r}. Give a name, or a number from 0 to {len(names) - 1}.")
        return names.index(given)

    def _verify(self) -> None:
        count = len(self.names_)
        require_array(self.term_weights_, np.floating, len(self.vectorizer_.space_), count)
        require_array(self.labels_, np.integer, None, within=range(-1, count))
        require_array(self.groups_, np.integer, None, within=range(count))


def _without(counts: SparseRows, terms: np.ndarray) -> SparseRows:
    return counts.keep(~np.isin(counts.indices, terms)) if len(terms) else counts


def add_columns(matrix: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Column ``g`` of the result is the sum of the columns whose group is ``g``."""
    result = np.zeros((len(matrix), groups.max() + 1), np.float32)
    for column, group in enumerate(groups):
        result[:, group] += matrix[:, column]
    return result

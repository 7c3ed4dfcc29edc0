"""What topics and clusters share: descriptions, names, merging and trends. Both are called themes here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from numbers import Integral
from typing import Any, Self

import numpy as np

from textlode import links
from textlode.analysis import Analyzer
from textlode.cluster.hierarchy import Hierarchy, merge_groups
from textlode.core.display import Records, Section, counted
from textlode.core.errors import InputError
from textlode.core.protocols import ArrowColumn, DocumentsLike
from textlode.core.saveable import Saveable, require, require_array
from textlode.documents.groups import group_values
from textlode.documents.partitions import Partitions
from textlode.documents.periods import Period
from textlode.documents.row_partitions import RowPartitions
from textlode.evaluate.coherence import npmi
from textlode.kernels.simd import padded
from textlode.kernels.sparse import SparseRows
from textlode.models.base import EmbeddingModel
from textlode.models.documents import Documents, Fields, held, language_of, partitioned, partitioned_texts
from textlode.models.themes.boilerplate import Boilerplate
from textlode.models.themes.describing import BACKGROUND, WORDS, describe, distinct_name
from textlode.models.themes.excerpts import theme_excerpts
from textlode.models.themes.name_words import readability
from textlode.models.themes.sampling import sample_rows
from textlode.models.themes.typical_sentences import SENTENCES
from textlode.models.themes.word_counts import count_terms, subject_texts, telling_scores, top_terms, top_words
from textlode.topics.start import damped_weights
from textlode.vectors.estimator import MatrixEstimator
from textlode.vectors.transformer import Transformer

DOCUMENTS = 10
_WORDS_IN_NAME = 3
_ASSIGNED_AT_ONCE = 200_000  # documents, and up to twice as many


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
    themes_: list[Theme]
    own_names_: dict[int, str]
    method: Any
    estimator_: Any
    citations_: Any  # for the method that reads links
    random_state: int | None
    embedder_: Any = None  # with embeddings: a ``DocumentEmbedder``, and the documents' ``Neighborhoods``
    neighborhoods_: Any = None
    boilerplate_: Boilerplate | None = None  # A model of textlode 0.1 has none.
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
        texts = partitioned_texts(docs, self.fields)
        texts = texts.cut(len(texts) // _ASSIGNED_AT_ONCE)
        self._counts = RowPartitions.cast(texts.map(self._for_workers()._rows).keep(), len(self.term_weights_))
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

        Each group takes its lowest number, and the first name of your own in it or else those of its two largest
        members. The numbers close up.
        """
        lowest = np.arange(len(self.names_))
        for group in groups:
            numbers = [self._number(theme) for theme in group] if not isinstance(group, str | Integral) else []
            if len(numbers) < 2:
                raise InputError(f"To merge {self.kind}s, give a list of two or more, such as [3, 7], not {group!r}.")
            lowest[np.isin(lowest, lowest[numbers])] = lowest[numbers].min()
        new = np.unique(lowest, return_inverse=True)[1]
        self._renumber(new)
        (words, fit), scores, before, self.themes_ = self._words(), self._term_scores(), self.themes_, []
        for number in range(scores.shape[1]):
            members = [before[old] for old in np.flatnonzero(new == number)]
            if len(members) > 1:
                listed = np.isin(words, [word for theme in members for word in theme.words])
                members = [self._merged(members, top_words(scores[:, number] * listed, WORDS, words, fit), words)]
            self.themes_ += members
        self._measure()
        self._name_apart()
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
            | {
                "more words": " ".join(
                    word for word in theme.words if word not in theme.name.lower().replace(",", "").split()
                )
            }
            for theme in self.themes_
        ]
        yield f"{counted(len(rows), self.kind)} of {counted(len(self.labels_), 'document')}", rows

    def _count(self, docs: Documents, language: str | Analyzer) -> tuple[RowPartitions, Partitions]:
        """Learn the terms. Returns their counts, and the documents' ``Texts``."""
        texts, whole_texts, self.boilerplate_ = subject_texts(docs, language, self.fields)
        self.vectorizer_, counts = count_terms(texts, language, self.fields)
        ignored = self.ignore if isinstance(self.ignore, str) else " ".join(self.ignore or ())
        self.ignored_ = self._terms_of(ignored)
        self._counts = counts.map(_without, self.ignored_).keep()
        if not sum(self._counts.entries):
            raise InputError("The documents have no words besides those to ignore.")
        self.own_names_ = {}
        self.n_documents_ = len(self._counts)
        return self._counts, whole_texts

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
        texts = self.vectorizer_.texts(docs)
        if self.boilerplate_:
            texts = self.boilerplate_.removed_from(texts)
        return _without(self.vectorizer_.rows(texts), self.ignored_)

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

    def _describe(self, texts: Partitions) -> None:
        """Set ``themes_``, given the training documents' ``Texts``."""
        assert self.boilerplate_ and self._counts is not None
        words, count = np.array(self.vectorizer_.space_.names(), object), self.term_weights_.shape[1]
        sizes = np.bincount(self.labels_ + 1, minlength=count + 1)[1:].tolist()
        ranked = [top_terms(self._typical(number), max(size, DOCUMENTS)) for number, size in enumerate(sizes)]
        excerpts, chosen = theme_excerpts(texts, ranked, self.boilerplate_, self.vectorizer_.space_, self.ignored_)
        typicality = np.concatenate([self._typical(number)[rows] for number, rows in enumerate(chosen)])
        rows, weights = np.concatenate(chosen).tolist(), np.maximum(self.term_weights_, 0)
        found = describe(excerpts, rows, typicality, weights, self._term_scores(), words)
        coherences = npmi([each.terms for each in found], self._counts).tolist()
        self.themes_ = [
            Theme(number, each.name, words[each.terms].tolist(), 0, 0, coherence, [], background=each.background)
            for number, (each, coherence) in enumerate(zip(found, coherences, strict=True))
        ]
        for theme, each in zip(self.themes_, found, strict=True):
            theme.sentences = [sentence for sentence, _ in each.sentences]
            theme.sentence_documents = [row for _, row in each.sentences]
        self._arrange()
        self._name_apart()

    def _name_apart(self) -> None:
        """Give each theme a name that no other has. One that no phrase fits takes its words."""
        taken = {name.casefold() for name in self.own_names_.values()}
        for theme in sorted(self.themes_, key=lambda theme: not theme.name):
            by_words = [", ".join(theme.words[:length]) for length in range(1, _WORDS_IN_NAME + 1)]
            wanted = [BACKGROUND] if theme.background else [theme.name, *by_words, f"{self.kind} {theme.number}"]
            theme.name = self.own_names_.get(theme.number) or distinct_name(wanted, taken)

    def _merged(self, members: list[Theme], terms: np.ndarray, words: np.ndarray) -> Theme:
        """One theme with these ``terms``, named after its two largest members, and with a sentence of each in turn."""
        members = sorted(members, key=lambda theme: (theme.background, -theme.share))
        name = ", ".join([theme.name.split(", ")[0] for theme in members if not theme.background][:2])
        own = [zip(theme.sentences, theme.sentence_documents, strict=True) for theme in members]
        sentences = [pair for pairs in zip_longest(*own) for pair in pairs if pair][:SENTENCES]
        coherence = None if self._counts is None else float(npmi([terms], self._counts)[0])
        texts, rows = [sentence for sentence, _ in sentences], [row for _, row in sentences]
        return Theme(0, name, words[terms].tolist(), 0, 0, coherence, [], texts, rows, members[0].background)

    def _arrange(self) -> None:
        """Number the themes from the largest down, with any background last."""
        if not getattr(self, "signed_", False):  # LSI's dimensions have an order of their own
            shares = self._shares(np.arange(len(self.labels_)))
            order = np.lexsort((-shares, np.array([theme.background for theme in self.themes_])))
            if (order != np.arange(len(order))).any():
                self._renumber(np.argsort(order))
                self.themes_ = [self.themes_[old] for old in order]
        self._measure()

    def _renumber(self, new: np.ndarray) -> None:
        """Theme ``k`` becomes ``new[k]``."""
        self._regroup(new)
        self.groups_, self.term_weights_ = new[self.groups_], add_columns(self.term_weights_, new)
        self.own_names_ = {int(new[old]): name for old, name in sorted(self.own_names_.items(), reverse=True)}

    def _measure(self) -> None:
        """Bring each theme's number, size, share and typical documents up to date."""
        shares = self._shares(np.arange(len(self.labels_))).tolist()
        sizes = np.bincount(self.labels_ + 1, minlength=len(shares) + 1)[1:].tolist()
        self.themes_ = [
            replace(theme, number=number, share=share, size=size)
            for number, (theme, share, size) in enumerate(zip(self.themes_, shares, sizes, strict=True))
        ]
        for theme in self.themes_:
            theme.documents = top_terms(self._typical(theme.number), DOCUMENTS).tolist()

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
        require(self.boilerplate_ is None or isinstance(self.boilerplate_, Boilerplate))
        require_array(self.groups_, np.integer, None, within=range(count))


def _without(counts: SparseRows, terms: np.ndarray) -> SparseRows:
    return counts.keep(~np.isin(counts.indices, terms)) if len(terms) else counts


def add_columns(matrix: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Column ``g`` of the result is the sum of the columns whose group is ``g``."""
    result = np.zeros((len(matrix), groups.max() + 1), np.float32)
    for column, group in enumerate(groups):
        result[:, group] += matrix[:, column]
    return result

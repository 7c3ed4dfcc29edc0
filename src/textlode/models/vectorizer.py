"""Documents to a sparse matrix."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from textlode.analysis import Analyzer
from textlode.core.display import Section, counted
from textlode.core.errors import InputError
from textlode.core.protocols import DocumentsLike
from textlode.core.saveable import require
from textlode.documents.partitions import Partitions
from textlode.documents.row_partitions import RowPartitions
from textlode.kernels.sparse import SparseRows
from textlode.models.base import SAMPLE, TextModel
from textlode.models.documents import (
    Documents,
    Fields,
    analyzer_of,
    field_weights,
    partitioned_texts,
    positive_weights,
    read_texts,
)
from textlode.vectors.batch import Texts
from textlode.vectors.features import CharacterGrams, Features, WordGrams
from textlode.vectors.own_features import Metadata, Patterns, Phrases
from textlode.vectors.space import Block, VectorSpace
from textlode.vectors.transformer import Transformer
from textlode.vectors.weighting import Weighting

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_OWN_WEIGHT = 0.3  # among unit-length blocks, where one matched phrase would otherwise outweigh all the words


class Vectorizer(TextModel, Transformer):
    """Turns documents into the rows of a float32 ``scipy.sparse.csr_matrix``.

    Args:
        weighting: how a feature's count becomes its value.
        features: ``"words"``, ``"words:2"`` for pairs, ``"chars:4"`` for runs of four characters, and so on. Give
            one, a list, or a mapping to weights.
        language: a language, or an ``Analyzer``. Default: the index's, or else ``auto``, which is each document's own.
        fields: the fields of a record to read, or a mapping from them to how much their words count.
            Default: ``title`` and ``text``.
        stop_words: True drops the language's stop words; a list drops those words.
        min_df, max_df: keep n-grams found in at least and at most so many documents. A float is a share.
        max_features: keep so many n-grams of each kind, those found in the most documents.
        idf: ``smooth`` 1 + ln((1 + N) / (1 + df)), ``log`` ln(N / df), ``ratio`` N / df, ``bm25`` or ``none``.
        unit_length: scale rows to length 1. Default: for ``tfidf`` and ``sublinear``.
        phrases, patterns, metadata: your own features: phrases, regular expressions (a list, or a mapping from
            names), and fields whose values are features as they stand.
        punctuation: signs, currencies, arrows and a text's last ``?`` or ``!`` are words, as emoticons always are.

    Example:
        >>> tl.Vectorizer("count").fit_transform(["rye bread", "bread, more bread"]).sum(axis=1).tolist()
        [[2.0], [3.0]]
    """

    punctuation = False  # for a stored model that lacks the setting

    def __init__(
        self,
        weighting: Literal[
            "boolean", "count", "tf", "tfidf", "tfidf-max", "sublinear", "bm25", "conditional"
        ] = "tfidf",
        *,
        features: str | Sequence[str] | Mapping[str, float] = "words",
        language: str | Analyzer | None = None,
        fields: Fields = None,
        stop_words: bool | Sequence[str] = False,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        idf: Literal["smooth", "log", "ratio", "bm25", "none"] | None = None,
        unit_length: bool | None = None,
        phrases: Sequence[str] = (),
        patterns: Sequence[str] | Mapping[str, str] = (),
        metadata: Sequence[str] = (),
        punctuation: bool = False,
    ) -> None:
        self.weighting, self.features, self.language, self.fields = weighting, features, language, fields
        self.stop_words, self.min_df, self.max_df, self.max_features = stop_words, min_df, max_df, max_features
        self.idf, self.unit_length = idf, unit_length
        self.phrases, self.patterns, self.metadata = phrases, patterns, metadata
        self.punctuation = punctuation

    def fit(self, docs: DocumentsLike, y: object = None) -> Self:
        """Learn the features of ``docs`` and their frequencies, and return the model."""
        self.fit_partitions(docs)
        return self

    def fit_transform(self, docs: DocumentsLike, y: object = None) -> "csr_matrix":
        """``fit``, and return the documents' rows."""
        return self._as_output(_matrix(self.fit_rows(docs)), docs)

    def transform(self, docs: DocumentsLike) -> "csr_matrix":
        """A row for each document. Features that ``fit`` did not see are left out."""
        return self._as_output(_matrix(self.rows(docs)), docs)

    def fit_rows(self, docs: Documents) -> SparseRows:
        """``fit_transform``, in the form that textlode's own estimators take without checking."""
        return self.fit_partitions(docs).whole()

    def fit_partitions(self, docs: Documents) -> RowPartitions:
        """``fit_rows``, with the rows left where the documents are."""
        space, texts = self._new_space(analyzer_of(docs, self.language)), self.text_parts(docs)
        if not len(texts):
            raise InputError("There are no documents to learn from.")
        rows = space.fit(texts.map(_with_metadata, _listed(self.metadata)))
        if not len(space):
            cause = "stop words and cut-offs leave none" if len(space.terms) else "check which field holds the text"
            raise InputError(f"The documents have no words to learn from: {cause}.")
        self.space_ = space
        return RowPartitions.cast(rows, len(space))

    def rows(self, docs: Documents) -> SparseRows:
        """``transform``, in that same form."""
        self._check_fitted("space_")
        return self.space_.transform(self.texts(docs))

    def texts(self, docs: Documents) -> Texts:
        """The parts of the documents that this reads. The result can stand in for them, and be cut with ``take``."""
        return read_texts(docs, self.fields, _listed(self.metadata))

    def text_parts(self, docs: Documents) -> Partitions:
        """``texts``, left where the documents are."""
        return partitioned_texts(docs, self.fields, _listed(self.metadata))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Each column's name. A term is shown as its most frequent word, never as a stem.

        Where languages stem one word in two ways, the second column's name ends in " (2)".
        """
        self._check_fitted("space_")
        return np.array(_numbered(self.space_.names()), object)

    @property
    def document_frequencies_(self) -> np.ndarray:
        """For each column, how many training documents have its feature."""
        return np.concatenate([block.frequencies for block in self.space_.blocks])

    @property
    def idf_(self) -> np.ndarray:
        """Each column's inverse document frequency."""
        return np.concatenate([block.idf for block in self.space_.blocks])

    def _learnt(self) -> Iterator[Section]:
        names, counts = self.get_feature_names_out(), self.document_frequencies_
        rows = [{"feature": names[n], "documents": int(counts[n])} for n in np.argsort(-counts, kind="stable")[:10]]
        yield f"{self!r}, with {counted(len(names), 'feature')}. The commonest:", rows

    def _new_space(self, analyzer: Analyzer) -> VectorSpace:
        for name, cut in (("min_df", self.min_df), ("max_df", self.max_df)):
            if not (0 <= cut <= 1 if isinstance(cut, float) else isinstance(cut, Integral) and cut >= 0):
                raise InputError(f"{name} is a whole number of documents or a share from 0.0 to 1.0, not {cut!r}.")
        if self.max_features is not None and not (isinstance(self.max_features, Integral) and self.max_features > 0):
            raise InputError(f"max_features is a whole number from 1 up, not {self.max_features!r}.")
        weighting = Weighting(self.weighting, self.idf, self.unit_length)
        kinds = positive_weights(self.features, "features", "{'words': 1, 'chars:4': 0.5}")
        cuts = self.min_df, self.max_df, self.max_features
        blocks = [Block(_grams(name), weight, *cuts) for name, weight in kinds.items()]
        own = [
            self.phrases and Phrases(_listed(self.phrases)),
            self.patterns and Patterns(_listed(self.patterns)),
            self.metadata and Metadata(),
        ]
        weight = _OWN_WEIGHT if weighting.unit_length else 1
        blocks += [Block(kind, weight) for kind in own if isinstance(kind, Features)]

        if self.stop_words and self.stop_words is not True:
            settings: dict[str, Any] = analyzer.settings | {"stop_words": self.stop_words}
            analyzer = Analyzer(**settings)
        return VectorSpace(analyzer, blocks, weighting, bool(self.stop_words), bool(self.punctuation))

    def _verify(self) -> None:
        require(all(isinstance(name, str) for name in [*field_weights(self.fields), *_listed(self.metadata)]))

    def _try_out(self) -> None:
        self.rows(SAMPLE)


def _with_metadata(texts: Texts, names: Sequence[str]) -> Texts:
    if missing := [name for name in names if name not in texts.metadata and len(texts)]:
        raise InputError(f"The documents have no field named {missing[0]!r}. Check the names in metadata.")
    return texts


def _numbered(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        seen: Counter[str] = Counter()
        for place, name in enumerate(names):
            seen[name] += 1
            names[place] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _matrix(rows: SparseRows) -> "csr_matrix":
    from scipy.sparse import csr_matrix

    return csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)


def _listed(values: Any) -> Any:
    return [values] if isinstance(values, str) else values or ()


def _grams(name: str) -> Features:
    match = re.fullmatch(r"words(?::([1-9]))?|chars:([1-9])", str(name))
    if not match:
        raise InputError(f"Unknown features {name!r}. Use words, words:N or chars:N, with N from 1 to 9.")
    return CharacterGrams(int(match[2])) if match[2] else WordGrams(int(match[1] or 1))

"""PLSA with PHITS (Cohn and Hofmann 2001): one mixture of topics explains both a page's words and its links.

    L = Σ_d [ Σ_w n(d, w) ln Σₖ p(w | k) p(k | d)  +  λ Σ_c a(d, c) ln Σₖ p(c | k) p(k | d) ]

This is PLSA on the words and the citations side by side, with each of the two normalised on its own.
"""

from typing import Any, Self

import numpy as np

from textlode.classify.stacking import beside, columns
from textlode.core.errors import InputError, check_number
from textlode.core.saveable import Saveable, require_array
from textlode.kernels.sparse import SparseRows, inverse
from textlode.links.graph import LinkGraph
from textlode.links.memory import PageMemory
from textlode.topics.plsa import PLSA
from textlode.vectors.estimator import Matrix


class Citations(Saveable):
    """Gives each page a one for every address that it links to, and for every page that links to it.

    Only those count that two training pages have in common.
    """

    def __init__(self, docs: Any, sizes: np.ndarray) -> None:
        self.memory = PageMemory(docs, sizes)
        rows = self._all(self.memory.graph)
        self.shared = rows.column_sums() > 1

    def rows(self, docs: Any = None, sizes: Any = None) -> SparseRows:
        """For new documents with the lengths of their texts, or for the training pages."""
        if docs is None:
            return columns(self._all(self.memory.graph), self.shared)
        graph, kept, _ = self.memory.join(docs, sizes)
        return columns(self._all(graph).slice(len(kept), len(graph)), self.shared)

    def _all(self, graph: LinkGraph) -> SparseRows:
        width, citing = len(self.memory.graph.addresses), graph.homes[graph.sources]
        pages = np.concatenate([graph.owners, np.arange(len(graph)), graph.targets]).astype(np.int64)
        places = np.concatenate([graph.leads, graph.homes, citing])  # a page stands with those that cite it
        offsets = np.repeat([0, width], [len(places) - len(citing), len(citing)])
        pairs = np.unique((pages << 32 | places + offsets)[(places >= 0) & (places < width)])
        indptr = np.searchsorted(pairs >> 32, np.arange(len(graph) + 1))
        return SparseRows(indptr, (pairs & 0xFFFFFFFF).astype(np.int32), np.ones(len(pairs), np.float32), 2 * width)

    def _verify(self) -> None:
        require_array(self.shared, np.bool_, 2 * len(self.memory.graph.addresses))


class PHITS(PLSA):
    """Takes a pages × words matrix of counts, and a pages × citations matrix as ``links``.

    Args:
        link_weight: the links' share of the evidence, from 0 to below 1. It sets λ.

    Attributes:
        components_, citations_: p(word | topic) and p(citation | topic), a row for each topic.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        link_weight: float = 0.3,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        super().__init__(n_components, random_state=random_state, threads=threads)
        self.link_weight = link_weight

    def fit(self, X: Matrix, y: Any = None, links: Matrix | None = None) -> Self:
        self.fit_transform(X, links=links)
        return self

    def fit_transform(self, X: Matrix, y: Any = None, links: Matrix | None = None) -> np.ndarray:
        check_number("link_weight", self.link_weight, zero=True, most=0.99)
        words = SparseRows.of(X, non_negative=True)
        cited = SparseRows.of(np.zeros((len(words), 0)) if links is None else links, non_negative=True)
        self.n_words_, self.n_citations_ = words.n_columns, cited.n_columns
        odds = self.link_weight / (1 - self.link_weight)
        self.lambda_ = float(odds * words.data.sum(dtype=float) / max(cited.data.sum(dtype=float), 1))
        return self._as_output(super().fit_transform(self._joined(words, cited)), X)

    def fit_predict(self, X: Matrix, y: Any = None, links: Matrix | None = None) -> np.ndarray:
        """Each page's main topic."""
        return np.asarray(self.fit(X, links=links).transform(X, links)).argmax(axis=1)

    def transform(self, X: Matrix, links: Matrix | None = None) -> np.ndarray:
        self._check_fitted("term_vectors_")
        words = SparseRows.of(X, self.n_words_)
        none = SparseRows(np.zeros(len(words) + 1, np.int64), words.indices[:0], words.data[:0], self.n_citations_)
        cited = none if links is None else SparseRows.of(links, self.n_citations_)
        return self._as_output(super().transform(self._joined(words, cited)), X)

    @property
    def components_(self) -> np.ndarray:
        return super().components_[:, : self.n_words_]

    @property
    def citations_(self) -> np.ndarray:
        return super().components_[:, self.n_words_ :]

    def _joined(self, words: SparseRows, cited: SparseRows) -> SparseRows:
        if len(words) != len(cited):
            raise InputError(
                f"There are {len(words):,} rows of words but {len(cited):,} of links. Give both for each page."
            )
        cited = cited.with_data(cited.data * self.lambda_)
        return beside(words, cited.keep(cited.data > 0))

    def _set_topics(self, term_counts: np.ndarray, smoothing: float) -> None:
        super()._set_topics(term_counts, smoothing)
        for part in np.split(self._padded, [self.n_words_]):
            part *= inverse(np.einsum("tk->k", part))

    def _verify(self) -> None:
        super()._verify()
        check_number("lambda_", self.lambda_, zero=True)

    def _try_out(self) -> None:
        self.transform(SparseRows.of(np.ones((1, self.n_words_))))

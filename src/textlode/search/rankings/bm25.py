"""BM25 (Robertson and Walker 1994), with field weights as in BM25F (Robertson, Zaragoza and Taylor 2004)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from textlode.core.errors import InputError
from textlode.index import fields
from textlode.index.snapshot import Snapshot
from textlode.kernels.jit import helper, kernel
from textlode.search.execution.binding import smooth_idf
from textlode.search.execution.collection import Holders, Length, Total
from textlode.search.execution.leaves import term_score
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.execution.ranker import fits_a_plan
from textlode.search.query.restrictions import resolve_field
from textlode.search.query.tree import Boolean, Node, is_phrase, leaf_language, leaves
from textlode.search.rankings.base import Contribution, Ranking, RankingContext


@helper(forceinline=True)
def _norm(length: float, k1: float, b: float, mean: float) -> np.float32:
    return np.float32(k1 * (1 - b + b * length / mean))


@kernel
def _score(
    weight: float, tf: np.ndarray, lengths: np.ndarray, k1: float, b: float, mean: float, out: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = term_score(np.float32(weight), tf[i], _norm(np.float64(lengths[i]), k1, b, mean))


@dataclass(frozen=True)
class BM25(Ranking):
    """Σ idf · (k1 + 1) · tf / (tf + k1 · (1 − b + b · length / mean length)), over the query's words and phrases.

    ``tf`` and ``length`` count each field by its weight; ``field:word`` counts that field alone. A phrase's idf is
    the sum of its words'. idf = ln(1 + (N − df + 0.5) / (df + 0.5)); ``smooth=False`` drops the 1, so a word in
    over half of the documents counts against them. ``weights`` overrides the index's field weights, which is slower.
    N, df and the mean length are those of the document's language.
    """

    k1: float = 1.2
    b: float = 0.75
    weights: Mapping[str, float] | None = None
    smooth: bool = True

    def __post_init__(self) -> None:
        if not (0 <= self.k1 <= 1e6 and 0 <= self.b <= 1 and all(0 <= w <= 1e6 for w in (self.weights or {}).values())):
            raise InputError("BM25 takes b from 0 to 1, and k1 and weights from 0 to a million.")

    @property
    def prunes(self) -> bool:
        """Whether the stored bounds hold for these settings, in float32 too, so that a plan can be pruned."""
        return self.smooth and not self.weights and 1e-9 < self.k1 <= 20 and 0 < self.b < 1

    def norms(self, lengths: np.ndarray, means: np.ndarray) -> np.ndarray:
        return _norm.py_func(lengths, self.k1, self.b, means)

    def _idf(self, df: int, documents: int) -> float:
        idf: float = smooth_idf.py_func(df, documents)
        return idf if self.smooth else math.log(math.expm1(idf))

    def _field_weights(self, snapshot: Snapshot) -> dict[str, float] | None:
        if not self.weights:
            return None
        given = {resolve_field(name, snapshot.fields): weight for name, weight in self.weights.items()}
        if others := [name for name in given if snapshot.fields[name] != fields.TEXT]:
            raise InputError(f"Only text fields have weights, and {others[0]!r} is not one.")
        visible = {name: 1 for reader in snapshot.segments for name in reader.segment.visible}
        return {**visible, **snapshot.field_weights, **given}

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        snapshot, collection = matcher.snapshot, matcher.collection
        weights = self._field_weights(snapshot)
        holders = [(leaf, Holders.of(leaf, weights)) for leaf in leaves(query, hints=True)]
        counted = {leaf.field: {leaf.field: 1.0} if leaf.field else weights for leaf, _ in holders}
        tokens = {field: Length(tuple(own.items())) for field, own in counted.items() if own}
        phrased = [term for leaf, _ in holders if is_phrase(leaf) for term in leaf.terms]
        totals = collection.totals(matcher, [*(df for _, df in holders), *tokens.values(), *phrased])
        lengths = {field: snapshot.lengths(own) for field, own in counted.items()}
        populations = collection.sizes.populations
        for leaf, df in holders:
            docs, tf = matcher.frequencies(leaf, weights)
            if not len(docs):
                continue
            language = leaf_language(leaf)
            sums = totals[tokens[leaf.field]] if leaf.field in tokens else collection.sizes.tokens
            mean = sums[language] / collection.sizes.documents.item(language)
            counts: Sequence[Total] = leaf.terms if is_phrase(leaf) else [df]
            length, scores = lengths[leaf.field].take(docs), np.empty(len(docs), np.float32)
            idf = sum(self._idf(totals[own], populations.item(language)) for own in counts)
            _score((self.k1 + 1) * idf * leaf.weight, tf, length, float(self.k1), float(self.b), mean or 1.0, scores)
            details = {"tf": tf, "df": totals[df], "idf": idf, "length": length, "mean_length": float(mean)}
            yield Contribution(f"{leaf.field}:{leaf.label}" if leaf.field else leaf.label, docs, scores, details)

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        words, ranker = leaves(query, hints=True), searcher.ranking(self, None)[1]
        if not ranker or not fits_a_plan(words):
            return super().selector(searcher, matcher, query)
        return partial(ranker.best, matcher, Boolean(optional=tuple(words)), "")

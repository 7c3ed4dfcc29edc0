"""BM25 (Robertson and Walker 1994), with field weights as in BM25F (Robertson, Zaragoza and Taylor 2004)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textlode.core.errors import InputError
from textlode.index import fields, layout
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot
from textlode.search.candidates import term_score
from textlode.search.collection import Collection, Holders, Length, Total
from textlode.search.matching import Matcher
from textlode.search.query import Leaf, Node, Words, leaves
from textlode.search.ranking import Contribution, Ranking
from textlode.search.restrictions import resolve_field
from textlode.search.top_k import smooth_idf


@dataclass(frozen=True)
class BM25(Ranking):
    """Σ idf · (k1 + 1) · tf / (tf + k1 · (1 − b + b · length / mean length)), over the query's words and phrases.

    ``tf`` and ``length`` count each field by its weight; ``field:word`` counts that field alone. A phrase's idf is
    the sum of its words'. idf = ln(1 + (N − df + 0.5) / (df + 0.5)); ``smooth=False`` drops the 1, so a word in
    over half of the documents counts against them. ``weights`` overrides the index's field weights, which is slower.
    """

    k1: float = 1.2
    b: float = 0.75
    weights: Mapping[str, float] | None = None
    smooth: bool = True
    by_shard = True

    def __post_init__(self) -> None:
        if not (0 <= self.k1 <= 1e6 and 0 <= self.b <= 1 and all(0 <= w <= 1e6 for w in (self.weights or {}).values())):
            raise InputError("BM25 takes b from 0 to 1, and k1 and weights from 0 to a million.")

    @property
    def prunes(self) -> bool:
        """Whether the stored bounds hold for these settings, so that the top-k kernel can serve them."""
        return self.smooth and not self.weights and self.k1 > 0 and 0 < self.b < 1

    def norms(self, lengths: np.ndarray, mean: float) -> np.ndarray:
        return (self.k1 * (1 - self.b + self.b * lengths / (mean or 1))).astype(np.float32)

    def _idf(self, df: int, documents: int) -> float:
        idf: float = smooth_idf.py_func(df, documents)
        return idf if self.smooth else math.log(math.expm1(idf))

    def _field_weights(self, snapshot: Snapshot) -> dict[str, float] | None:
        if not self.weights:
            return None
        given = {resolve_field(name, snapshot.fields): weight for name, weight in self.weights.items()}
        if others := [name for name in given if snapshot.fields[name] != fields.TEXT]:
            raise InputError(f"Only text fields have weights, and {others[0]!r} is not one.")
        return {**snapshot.field_weights, **given}

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        snapshot, collection = matcher.snapshot, matcher.collection
        weights = self._field_weights(snapshot)
        holders = [(leaf, Holders.of(leaf, weights)) for leaf in leaves(query)]
        counted = {leaf.field: {leaf.field: 1.0} if leaf.field else weights for leaf, _ in holders}
        tokens = {field: Length(tuple(own.items())) for field, own in counted.items() if own}
        phrased = [term for leaf, _ in holders if _is_phrase(leaf) for term in leaf.terms]
        totals = collection.totals(matcher, [*(df for _, df in holders), *tokens.values(), *phrased])
        lengths = {field: snapshot.lengths(own) for field, own in counted.items()}
        for leaf, df in holders:
            docs, tf = matcher.frequencies(leaf, weights)
            if not len(docs):
                continue
            mean = totals[tokens[leaf.field]] / collection.documents if leaf.field in tokens else collection.mean_length
            parts: Sequence[Total] = leaf.terms if _is_phrase(leaf) else [df]
            length, idf = lengths[leaf.field][docs], sum(self._idf(totals[own], collection.documents) for own in parts)
            weight = np.float32((self.k1 + 1) * idf * leaf.weight)
            scores = term_score.py_func(weight, tf, self.norms(length.astype(np.float64), mean))
            details = {"tf": tf, "df": totals[df], "idf": idf, "length": length, "mean_length": float(mean)}
            yield Contribution(f"{leaf.field}:{leaf.label}" if leaf.field else leaf.label, docs, scores, details)


def _is_phrase(leaf: Leaf) -> bool:
    return isinstance(leaf, Words) and len(leaf.terms) > 1


class PrunedBM25:
    """The segments' table, filled in for the top-k kernel under one setting of BM25."""

    def __init__(self, ranking: BM25, postings: Postings, collection: Collection) -> None:
        snapshot, self._table = postings.snapshot, postings.table.copy()
        mean = collection.mean_length or 1
        self._norms = [ranking.norms(part.segment.length_values, mean) for part in snapshot.parts]
        for row, norms, part in zip(self._table, self._norms, snapshot.parts, strict=True):
            # Bounds were made with other norms. Ours are at least ``share`` of those at any length, so ours
            # saturate to at most 1 / share of what those did.
            slope = ranking.k1 * ranking.b / mean * (part.segment.file.info["mean_length"] or 1)
            share = min(1, ranking.k1 * (1 - ranking.b) / layout.NORM_BASE, slope / layout.NORM_SLOPE)
            row["norms"], row["slack"] = norms.ctypes.data, 1 / share
        self.arguments = (self._table.ctypes.data, len(self._table), collection.documents, float(ranking.k1 + 1))

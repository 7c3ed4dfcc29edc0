"""Relevance feedback: a query gains the words of documents that are marked as relevant, or that rank first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from textlode.core.errors import InputError, check_number
from textlode.index import bitsets
from textlode.index.snapshot import Ids, Snapshot, id_strings
from textlode.search.execution import ordering
from textlode.search.execution.matching import Matcher
from textlode.search.execution.ordering import Selector
from textlode.search.query.tree import EVERYTHING, NOTHING, Boolean, Leaf, Node, Query, Words, leaves, with_ids
from textlode.search.rankings.base import (
    Contribution,
    Ranking,
    RankingContext,
    Strategy,
    TakesFeedback,
    marked_documents,
)
from textlode.search.rankings.bm25 import BM25
from textlode.search.rankings.examples import term_counts

MARKED_WEIGHT = 2.0  # of the words from documents that are marked as relevant, beside 1 for the query's
MOST = 1000  # for any setting: documents, terms or a weight
_REJECTED_WEIGHT = 0.25  # of the centre of the documents that are not relevant, beside 1 for the others'
_NEGLIGIBLE = 0.01  # of the best example's weight
_CLOSEST, _CLOSE_SHARE = 5, 1 / 3  # a close document scores this share of the median of so many of the closest
_COMMON_DOCUMENTS, _COMMON_SHARE = 10_000, 0.05  # a term in more than both tells little, and is slow to score


def idf(df: np.ndarray, documents: np.ndarray | int) -> np.ndarray:
    """BM25's idf, for many terms at once."""
    return np.log1p((documents - df + 0.5) / (df + 0.5))


class Feedback(NamedTuple):
    """Documents to learn from. The weights of the good ones add up to 1. The others are left out of the hits."""

    docs: np.ndarray
    weights: np.ndarray

    @property
    def rejected(self) -> np.ndarray:
        return self.docs[self.weights <= 0]

    def joined(self, others: "Feedback") -> "Feedback":
        return Feedback(np.append(self.docs, others.docs), np.append(self.weights, others.weights))


def weighted(keys: np.ndarray, sharpness: float) -> Feedback:
    """Hits as examples, weighted by their scores to the power of ``sharpness``."""
    docs, scores = ordering.from_keys(keys)
    docs, best = docs[scores > 0], scores[scores > 0]
    weights = (best / best.max(initial=0)) ** sharpness
    kept = weights > _NEGLIGIBLE
    return Feedback(docs[kept], weights[kept] / weights[kept].sum())


def expansion(
    searcher: RankingContext,
    examples: Feedback,
    words: Sequence[Leaf],
    count: int,
    weight: float = 1,
    by_idf: bool = True,
) -> list[Leaf]:
    """The ``count`` strongest terms of the examples, which together weigh ``weight`` times the query's ``words``.

    A term's strength is the examples' weighted sum of its ln(1 + tf) · idf in unit vectors or, if not ``by_idf``, of
    its share of their tokens. Very common terms are passed over, and so are those that no other document has.
    """
    if not (count and weight and examples.weights.max(initial=0) > 0):
        return []
    known, labels, owners, terms, tf = term_counts(searcher.snapshot, examples.docs)
    df = searcher.collection.df(known)
    values = np.log1p(tf) * idf(df, searcher.collection.documents_of(known))[terms] if by_idf else tf
    lengths = np.sqrt(np.bincount(owners, values * values)) if by_idf else np.bincount(owners, values)
    useful = (df > 1) & (df <= max(_COMMON_DOCUMENTS, _COMMON_SHARE * searcher.snapshot.count))
    strengths = np.bincount(terms, examples.weights[owners] * values / lengths[owners], len(df)) * useful
    chosen = np.argsort(-strengths, kind="stable")[: min(count, np.count_nonzero(strengths > 0))]
    shares = strengths[chosen] / strengths[chosen].sum() * weight * (sum(leaf.weight for leaf in words) or 1)
    spellings = known.take(chosen).tolist()
    return [
        Words((term,), f"[{labels[number]}]", weight=share)
        for term, number, share in zip(spellings, chosen.tolist(), shares.tolist(), strict=True)
    ]


def has_rules(node: Node) -> bool:
    """Whether a clause, or any of its alternatives, requires or excludes something."""
    return isinstance(node, Boolean) and bool(node.must or node.must_not or any(map(has_rules, node.should)))


def loosened(query: Query) -> Node:
    """What a document must still match when its meaning may stand in for the query's bare words.

    Required and excluded words and restrictions stay, and so do alternatives that are all quoted or tied to fields.
    Alternatives also stay if one has rules of its own, or a document that breaks those would come in by another.
    """
    quoted = set(map(id, query.quoted))

    def loosen(node: Node) -> Node:
        if id(node) in quoted:
            return node
        if isinstance(node, Boolean):
            ruled = len(node.should) > 1 and any(map(has_rules, node.should))
            should = node.should if ruled else tuple(map(loosen, node.should))
            return Boolean(node.must, () if EVERYTHING in should else should, node.must_not)
        return EVERYTHING if isinstance(node, Leaf) and not node.field else node

    return EVERYTHING if query.root is NOTHING else loosen(query.root)


@dataclass(frozen=True, kw_only=True)
class Learning(TakesFeedback):
    """Learns from the ids of documents that are ``relevant``, and of some that are not, which it leaves out."""

    relevant: Sequence[str] = ()
    not_relevant: Sequence[str] = ()
    left_out: Sequence[str] = field(default=(), repr=False)  # never found, whether or not they are learnt from

    def __post_init__(self) -> None:
        for name in ("relevant", "not_relevant"):
            object.__setattr__(self, name, tuple(id_strings(getattr(self, name)).tolist()))

    def with_relevant(self, ids: Ids) -> Self:
        return replace(self, relevant=id_strings(ids).tolist())

    def like(self, id: str) -> Self:
        return replace(self, relevant=[id, *self.relevant], left_out=[id])

    @property
    def rejected(self) -> Node:
        return with_ids([*self.not_relevant, *self.left_out])

    def marked(self, snapshot: Snapshot) -> Feedback:
        if not self.relevant and not self.not_relevant:
            return Feedback(np.zeros(0, np.int64), np.zeros(0))
        good, bad = marked_documents(snapshot, self.relevant, self.not_relevant)
        weights = np.repeat([1 / (len(good) or 1), -_REJECTED_WEIGHT / (len(bad) or 1)], [len(good), len(bad)])
        left_out = snapshot.require(self.left_out)
        return Feedback(np.append(good, bad), weights).joined(Feedback(left_out, np.zeros(len(left_out))))

    def expanded(self, searcher: RankingContext, base: Ranking, query: Query, related: list[Leaf]) -> "Expanded":
        """The query with ``related`` words. Marked documents do not say what is close, as they would stand alone."""
        least = 0.0
        if related:
            others = Boolean((loosened(query),), tuple(related), (self.rejected, with_ids(self.relevant)))
            closest = ordering.from_keys(searcher.best(base, Query(others), _CLOSEST))[1]
            least = _CLOSE_SHARE * float(np.median(closest)) if len(closest) else 0.0
        return Expanded(base, query, related, self.rejected, least)


@dataclass(frozen=True)
class Rocchio(Learning):
    """The query, plus the centre of the relevant documents, less a quarter of that of the others (Rocchio 1971).

    That sum's ``terms`` strongest words are added, with ``weight`` times the query's weight in all. ``base`` scores
    the new query. ``search(query, relevant=ids)`` does this under the rankings bm25 and tfidf.
    """

    terms: int = 40
    weight: float = MARKED_WEIGHT
    base: Ranking = field(default_factory=BM25)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("terms", self.terms, zero=True, whole=True, most=MOST)
        check_number("weight", self.weight, zero=True, most=MOST)

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        examples = self.marked(searcher.snapshot)
        related = expansion(searcher, examples, leaves(query.root), self.terms, self.weight)
        return self.expanded(searcher, self.base, query, related)


def taking_feedback(strategy: Strategy) -> TakesFeedback:
    return strategy if isinstance(strategy, TakesFeedback) else Rocchio(base=cast(Ranking, strategy))


def with_options(strategy: Strategy, **options: Any) -> Strategy:
    """A strategy with those of a search's options that only some strategies have, where they are not None."""
    given = {name: value for name, value in options.items() if value is not None}
    own: Any = taking_feedback(strategy) if "not_relevant" in given else strategy
    for name in given.keys() - vars(own):
        raise InputError(
            f"{type(strategy).__name__} has no use for {name}. Choose the ranking 'hybrid' or 'embedding'."
        )
    return replace(own, **given)


@dataclass(frozen=True)
class RM3(Learning):
    """The query, mixed with a relevance model of its best hits (Lavrenko and Croft 2001; Abdul-Jaleel et al. 2004).

    p(w | R) ∝ Σ score(d)⁸ · tf(w, d) / length(d), over the best ``documents``, or over the ``relevant`` ones alike.
    Its ``terms`` likeliest words get 1 − ``original`` of the weight. ``base`` scores both queries.
    """

    documents: int = 10
    terms: int = 30
    original: float = 0.6
    base: Ranking = field(default_factory=BM25)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("documents", self.documents, zero=True, whole=True, most=MOST)
        check_number("terms", self.terms, zero=True, whole=True, most=MOST)
        check_number("original", self.original, most=1)

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        examples = self.marked(searcher.snapshot)
        if not self.relevant:
            first = searcher.best(Expanded(self.base, query, [], self.rejected), query, self.documents)
            examples = weighted(first, 8).joined(examples)
        words, weight = leaves(query.root), 1 / self.original - 1
        related = expansion(searcher, examples, words, self.terms, weight, by_idf=False)
        return self.expanded(searcher, self.base, query, related)


def close_or_found(keys: np.ndarray, least: float, best: Selector, found: np.ndarray, k: int) -> np.ndarray:
    """Those of the best k ``keys`` that score over ``least``, then the ``best`` others of the bit set ``found``."""
    docs, scores = ordering.from_keys(keys)
    if (is_close := scores > least).all():
        return keys
    rest = found & ~bitsets.of(docs[is_close], 8 * len(found))
    return np.append(keys[is_close], best(rest, k - int(is_close.sum())))


@dataclass
class Expanded(Ranking):
    """One query with words added. Those find documents too, within the query's rules, that score over ``least``."""

    base: Ranking
    query: Query
    related: list[Leaf]
    rejected: Node
    least: float = 0.0

    def _found(self, matcher: Matcher, query: Node) -> np.ndarray:
        return matcher.bits(query if self.rejected == NOTHING else Boolean((query,), must_not=(self.rejected,)))

    def contenders(self, matcher: Matcher, query: Node) -> np.ndarray:
        if self.related:
            query = Boolean(should=(query, Boolean((loosened(self.query),), tuple(self.related))))
        return self._found(matcher, query)

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        if not self.related:
            return self._found(matcher, query)
        close = bitsets.from_mask(self.scores(matcher, query).astype(np.float32) > self.least)
        return close & self.contenders(matcher, query) | self._found(matcher, query)

    def selector(self, searcher: RankingContext, matcher: Matcher, query: Node) -> Selector:
        best = self.base.selector(searcher, matcher, Boolean(should=(query, *self.related)))
        if not self.related:
            return best
        found = self._found(matcher, query)
        return lambda allowed, k: close_or_found(best(allowed, k), self.least, best, allowed & found, k)

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        return self.base.contributions(matcher, Boolean(should=(query, *self.related)))

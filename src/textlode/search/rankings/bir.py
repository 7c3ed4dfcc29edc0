"""The binary independence model (Robertson and Spärck Jones 1976)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textlode.index.snapshot import Ids, id_strings
from textlode.search.execution.collection import Holders
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Boolean, Node, Query, leaf_language, leaves, with_ids
from textlode.search.rankings.base import Contribution, Ranking, RankingContext, TakesFeedback, marked_documents


@dataclass(frozen=True)
class BIR(Ranking, TakesFeedback):
    """Σ ln(1 + θ(1 − η) / (η(1 − θ))), over the distinct words that the query and the document share.

    θ = (r + 0.5) / (R + 1) is the chance of the word in a relevant document, and η = (df − r + 0.5) / (N − R + 1)
    in any other, where r of the R ``relevant`` ids have it. With none, θ is ½. ``smooth=False`` drops the 1.
    The ``not_relevant`` ids count among the others, and are left out of the hits.
    """

    relevant: Sequence[str] = ()
    smooth: bool = True
    not_relevant: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("relevant", "not_relevant"):
            object.__setattr__(self, name, tuple(dict.fromkeys(id_strings(getattr(self, name)).tolist())))

    def with_relevant(self, ids: Ids) -> Ranking:
        return replace(self, relevant=id_strings(ids).tolist())

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        if self.relevant or self.not_relevant:
            marked_documents(searcher.snapshot, self.relevant, self.not_relevant)
        return self

    def matches(self, matcher: Matcher, query: Node) -> np.ndarray:
        return matcher.bits(Boolean((query,), must_not=(with_ids(self.not_relevant),)) if self.not_relevant else query)

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        relevant, collection = tuple(self.relevant), matcher.collection
        words = {replace(leaf, label=""): leaf for leaf in leaves(query)}.values()
        totals = collection.totals(matcher, [Holders.of(leaf, None, ids) for leaf in words for ids in (None, relevant)])
        for leaf in words:
            docs, _ = matcher.frequencies(leaf)
            df, shared = totals[Holders.of(leaf)], totals[Holders.of(leaf, None, relevant)]
            theta = (shared + 0.5) / (len(relevant) + 1)
            others = collection.sizes.documents.item(leaf_language(leaf)) - len(relevant)
            eta = (df - shared + 0.5) / (max(others, df - shared) + 1)  # the relevant ones may be of other languages
            weight = math.log(self.smooth + theta * (1 - eta) / (eta * (1 - theta)))
            yield Contribution(leaf.label, docs, np.full(len(docs), weight), {"df": df, "theta": theta, "eta": eta})

"""The binary independence model (Robertson and Spärck Jones 1976)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from textlode.index.snapshot import Ids, id_strings
from textlode.search.collection import Holders
from textlode.search.matching import Matcher
from textlode.search.query import Node, Query, leaves
from textlode.search.ranking import Contribution, Ranking

if TYPE_CHECKING:
    from textlode.search.searcher import Searcher


@dataclass(frozen=True)
class BIR(Ranking):
    """Σ ln(1 + θ(1 − η) / (η(1 − θ))), over the distinct words that the query and the document share.

    θ = (r + 0.5) / (R + 1) is the chance of the word in a relevant document, and η = (df − r + 0.5) / (N − R + 1)
    in any other, where r of the R ``relevant`` ids have it. With none, θ is ½. ``smooth=False`` drops the 1.
    """

    relevant: Sequence[str] = ()
    smooth: bool = True
    by_shard = True

    def with_relevant(self, ids: Ids) -> Ranking:
        return replace(self, relevant=id_strings(ids).tolist())

    def for_query(self, searcher: "Searcher", query: Query) -> Ranking:
        searcher.snapshot.require(self.relevant)
        return self

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        relevant, collection = tuple(dict.fromkeys(id_strings(self.relevant).tolist())), matcher.collection
        words = {replace(leaf, label=""): leaf for leaf in leaves(query)}.values()
        totals = collection.totals(matcher, [Holders.of(leaf, None, ids) for leaf in words for ids in (None, relevant)])
        for leaf in words:
            docs, _ = matcher.frequencies(leaf)
            df, shared = totals[Holders.of(leaf)], totals[Holders.of(leaf, None, relevant)]
            theta = (shared + 0.5) / (len(relevant) + 1)
            eta = (df - shared + 0.5) / (collection.documents - len(relevant) + 1)
            weight = math.log(self.smooth + theta * (1 - eta) / (eta * (1 - theta)))
            yield Contribution(leaf.label, docs, np.full(len(docs), weight), {"df": df, "theta": theta, "eta": eta})

"""The binary independence model (Robertson and Spärck Jones 1976)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from textlode.index.snapshot import Ids, id_strings
from textlode.search.matching import Matcher
from textlode.search.query import Node, leaves
from textlode.search.ranking import Contribution, Ranking


@dataclass(frozen=True)
class BIR(Ranking):
    """Σ ln(1 + θ(1 − η) / (η(1 − θ))), over the distinct words that the query and the document share.

    θ = (r + 0.5) / (R + 1) is the chance of the word in a relevant document, and η = (df − r + 0.5) / (N − R + 1)
    in any other, where r of the R ``relevant`` ids have it. With none, θ is ½. ``smooth=False`` drops the 1.
    """

    relevant: Sequence[str] = ()
    smooth: bool = True

    def with_relevant(self, ids: Ids) -> Ranking:
        return replace(self, relevant=id_strings(ids).tolist())

    def contributions(self, matcher: Matcher, query: Node) -> Iterator[Contribution]:
        snapshot = matcher.snapshot
        relevant = np.unique(snapshot.require(self.relevant))
        for leaf in {replace(leaf, label=""): leaf for leaf in leaves(query)}.values():
            docs, _ = matcher.frequencies(leaf)
            shared = int(np.isin(relevant, docs).sum())
            theta = (shared + 0.5) / (len(relevant) + 1)
            eta = (len(docs) - shared + 0.5) / (snapshot.count - len(relevant) + 1)
            weight = math.log(self.smooth + theta * (1 - eta) / (eta * (1 - theta)))
            details = {"df": len(docs), "theta": theta, "eta": eta}
            yield Contribution(leaf.label, docs, np.full(len(docs), weight), details)

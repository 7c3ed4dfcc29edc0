"""Ranking in a latent space alone: LSI (Deerwester et al. 1990) and PLSA (Hofmann 1999)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textlode.core.errors import check_number
from textlode.index.vector_store.quantized import unit
from textlode.index.vector_store.vector_index import Cosines
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Leaf, Query, leaves
from textlode.search.rankings.base import Ranking, RankingContext
from textlode.search.rankings.feedback import Learning, idf
from textlode.search.rankings.meaning.fusion import Fusion
from textlode.search.rankings.meaning.spaces import LsiSpace, PlsaSpace, Space

MOST_DIMENSIONS = 1000
EXAMPLES_SHARE = 0.75


def moved(query: np.ndarray, centre: np.ndarray, share: float = EXAMPLES_SHARE) -> np.ndarray:
    """A query's vector, moved towards the centre of its examples (Rocchio 1971)."""
    return (1 - share) * unit(query) + share * centre


@dataclass(frozen=True)
class _Latent(Learning):
    dimensions: int | None = None
    _space: ClassVar[type[Space]]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dimensions is not None:
            check_number("dimensions", self.dimensions, whole=True, most=MOST_DIMENSIONS)

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        matcher, words, examples = Matcher(searcher.postings), leaves(query.root), self.marked(searcher.snapshot)
        fusion = Fusion(matcher, query)
        fusion.exclude(examples)
        if searcher.snapshot.count and (words or len(examples.docs)):
            space = self._space.of(searcher, self.dimensions)
            vector, unknown = space.locate(words)
            vector = moved(vector, space.vector_index.centre(*examples, len(vector)))
            share = _squares(matcher, unknown) / (_squares(matcher, words) or 1) if unknown else 0
            share *= 1 - EXAMPLES_SHARE if self.relevant and vector.any() else 1
            cosines = Cosines(space.vector_index.cosines(vector))
            fusion.add_cosines(f"[{space.name}]", cosines, 1 - share, scaled=False)
            fusion.add_words(unknown, share)
        return fusion


def _squares(matcher: Matcher, words: list[Leaf]) -> float:
    """The squared length of the tf-idf vector of those words that some document has."""
    df = np.array([len(matcher.frequencies(leaf)[0]) for leaf in words])
    return float(np.square(idf(df, matcher.snapshot.count) * (df > 0) * [leaf.weight for leaf in words]).sum())


@dataclass(frozen=True)
class LSI(_Latent):
    """The cosine between the query and a document in the index's LSI space: 96 ``dimensions``, or fewer if it is small.

    Words that the space does not know, being new or rare, are scored by BM25 and get their share of the query's weight.
    """

    _space = LsiSpace


@dataclass(frozen=True)
class PLSA(_Latent):
    """Σₖ √(p(k | query) · p(k | document)), over 64 topics (``dimensions``), or fewer in a small index.

    Words that the topics do not know are scored as in ``LSI``.
    """

    _space = PlsaSpace

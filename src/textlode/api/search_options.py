"""The options that ``Index.search`` shares with other calls."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from textlode.core.errors import checks_options
from textlode.core.protocols import Embedder, Reranker, StrPath
from textlode.index.snapshot import Ids
from textlode.search.context import Where
from textlode.search.rankings.base import Strategy

RankingName = Literal["bm25", "tfidf", "bir", "rm3", "lsi", "plsa", "blend", "hybrid", "embedding"]


class SearchOptions(TypedDict, total=False):
    """``Index.search`` describes each."""

    where: Where
    ranking: RankingName | Strategy
    plain: bool
    keep_stop_words: bool
    offset: int
    sort: str | Sequence[str]
    collapse: str | bool
    relevant: Ids | None
    not_relevant: Ids | None
    embed: StrPath | Embedder | None
    vector: ArrayLike | None
    exact: bool
    min_score: float | None
    rerank: bool | StrPath | Reranker | None


takes_search_options = checks_options(*SearchOptions.__annotations__)

"""The blend, with sentence embeddings as well."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textlode.core.errors import InputError, check_number
from textlode.search.execution.matching import Matcher
from textlode.search.query.tree import Query, leaves
from textlode.search.rankings.base import Ranking, RankingContext
from textlode.search.rankings.feedback import MOST, has_rules
from textlode.search.rankings.meaning.blend import Blend
from textlode.search.rankings.meaning.embeddings import Embeddings, Model, as_vectors
from textlode.search.rankings.meaning.fusion import Fusion
from textlode.search.rankings.meaning.latent import EXAMPLES_SHARE, moved

_HITS_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Hybrid(Blend):
    """``Blend``, plus ``embeddings`` times the cosine between the query and a document's nearest passage.

    That cosine, divided by its maximum, counts as much as BM25 in choosing the examples, and the query's vector then
    moves 0.35 of the way to theirs. ``embed`` is a model's name or folder, or a function from a list of texts to their
    vectors; by default, whichever made the index's vectors, or else all-MiniLM-L6-v2. ``vector`` is the query's
    vector, if you have made it yourself.
    """

    embeddings: float = 1.3
    embed: Model | None = field(default=None, kw_only=True)
    vector: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("embeddings", self.embeddings, zero=True, most=MOST)

    def for_query(self, searcher: RankingContext, query: Query) -> Ranking:
        fusion, text = Fusion(Matcher(searcher.postings), query), _query_text(query)
        if not searcher.snapshot.count or not (text or self.relevant or self.vector is not None):
            self._fuse(searcher, query, fusion)
            return fusion
        embeddings, vector = self._embedded(searcher, text)
        cosines = None if self.relevant else embeddings.vector_index.cosines(vector)
        examples = self._fuse(searcher, query, fusion, cosines)
        if cosines is None or len(examples.docs):
            centre = embeddings.vector_index.centre(*examples, len(vector))
            share = EXAMPLES_SHARE if self.relevant else _HITS_SHARE
            cosines = embeddings.vector_index.cosines(moved(vector, centre, share))
        fusion.add_cosines("[embedding]", cosines, self.embeddings)
        return fusion

    def _embedded(self, searcher: RankingContext, text: str) -> tuple[Embeddings, np.ndarray]:
        """The documents' vectors, with none missing that can be made, and the query's."""
        with searcher.building:
            embeddings = searcher.vectors(Embeddings, lambda: Embeddings(searcher.snapshot, searcher.directory))
            if self.vector is not None and self.embed is None and not embeddings.info:
                raise InputError("The index has no vectors to compare with. Give them first, with index.embed.")
            function = embeddings.function(self.embed)
            if text and self.vector is None and not function:
                raise InputError(
                    "The index's vectors came from you, so the query's must too. Search with embed=FUNCTION or "
                    "vector=, or name the model that made them (--model)."
                )
            embeddings.fill(function)
        if self.vector is not None:
            return embeddings, embeddings.check(as_vectors(self.vector, None, "The query's vector"))[0]
        if text and function:
            return embeddings, embeddings.embed(function, [text])[0]
        return embeddings, np.zeros(embeddings.info["dimensions"], np.float32)


def _query_text(query: Query) -> str:
    """What the model reads: the query as it was typed or, if it has filters or excluded words, its other words."""
    words = leaves(query.root)
    if words and query.text and (has_rules(query.root) or any(leaf.field for leaf in words)):
        return " ".join(leaf.label.rstrip("*~") for leaf in words)
    return query.text if words else ""

"""A query's embedding, for the rankings that compare it with the documents'."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.search.query.tree import Query, leaves
from textlode.search.rankings.base import RankingContext
from textlode.search.rankings.feedback import Learning, has_rules
from textlode.search.rankings.meaning.embeddings import Embeddings, Function, Model, as_vectors


@dataclass(frozen=True, eq=False, kw_only=True)
class UsesEmbeddings(Learning):
    """``embed`` is a model's name or folder, or a function. ``vector`` is the query's, if the user has made it."""

    embed: Model | None = None
    vector: Any = field(default=None, repr=False)

    def _has_vector(self, searcher: RankingContext, text: str) -> bool:
        return bool(searcher.snapshot.count and (text or self.relevant or self.vector is not None))

    def _embedded(self, searcher: RankingContext, text: str) -> tuple[Embeddings, Function | None, np.ndarray]:
        """The documents' vectors, with none missing that can be made, what makes them, and the query's."""
        with searcher.building:
            embeddings: Embeddings = searcher.vectors(Embeddings, searcher.open_embeddings)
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
            return embeddings, function, embeddings.check(as_vectors(self.vector, None, "The query's vector"))[0]
        if text and function:
            return embeddings, function, embeddings.embed_query(function, text)
        return embeddings, function, np.zeros(embeddings.info["dimensions"], np.float32)


def query_text(query: Query) -> str:
    """What a model reads: the query as it was typed or, if it has filters or excluded words, its other words."""
    words = leaves(query.root)
    if words and query.text and (has_rules(query.root) or any(leaf.field for leaf in words)):
        return " ".join(leaf.label.rstrip("*~") for leaf in words)
    return query.text if words else ""

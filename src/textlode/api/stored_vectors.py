"""What an index's embeddings are, for a program that brings or compares its own."""

from typing import Any, cast

import numpy as np

from textlode.api.index import Index
from textlode.core.errors import InputError
from textlode.index.vector_store.names import EMBEDDINGS
from textlode.index.vector_store.store import VectorStore
from textlode.search.context import SearchContext
from textlode.search.rankings.meaning.embeddings import Embeddings
from textlode.search.results.hits import Hits


def embedding_info(index: Index) -> dict[str, Any]:
    """The vectors' ``dimensions``, their ``model`` and whether they are the user's ``own``. Empty if there are none."""
    header = VectorStore(index.directory, index.snapshot, EMBEDDINGS).header
    return header.info if header else {}


def hit_vectors(hits: Hits, dimensions: int) -> list[list[float]]:
    """The unit vector of each hit of a ranking by embeddings."""
    vectors = _embeddings(cast(SearchContext, hits.request.searcher)).vector_index
    return [vectors.centre(np.array([hit.doc]), np.ones(1), dimensions).tolist() for hit in hits]


def query_vector(index: Index, query: str) -> list[float]:
    """What the index's own model makes of a query."""
    with (searcher := index.searcher).building:
        embeddings = _embeddings(searcher)
        if not (function := embeddings.function(None)):
            raise InputError("The index's vectors came from you. Give the model that made them.")
        return embeddings.embed_query(function, query).tolist()


def _embeddings(searcher: SearchContext) -> Embeddings:
    return searcher.vectors(Embeddings, searcher.open_embeddings)

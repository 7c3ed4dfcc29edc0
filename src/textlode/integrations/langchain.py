"""LangChain's retriever and vector store, over an ``Index``."""

import json
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from textlode.api.citing import LAYOUT_FIELDS, body_field, layout_fields
from textlode.api.index import Index
from textlode.api.stored_vectors import embedding_info, hit_vectors, query_vector
from textlode.core.errors import InputError, import_extra
from textlode.core.overwriting import is_index
from textlode.core.protocols import StrPath
from textlode.core.threads import Mutex
from textlode.core.values import cell_text, json_line
from textlode.search.context import Where
from textlode.search.rankings.meaning.embeddings import as_vectors
from textlode.search.results.hits import Hits

import_extra("langchain_core", "langchain")

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun  # noqa: E402
from langchain_core.documents import Document  # noqa: E402
from langchain_core.embeddings import Embeddings  # noqa: E402
from langchain_core.retrievers import BaseRetriever  # noqa: E402
from langchain_core.runnables.config import run_in_executor  # noqa: E402
from langchain_core.vectorstores import VectorStore  # noqa: E402
from langchain_core.vectorstores.utils import maximal_marginal_relevance  # noqa: E402
from pydantic import ConfigDict, field_validator  # noqa: E402

_METADATA = "langchain_metadata"  # a stored field of JSON, since fields lose None, and the index adds some of its own
_TAKEN = frozenset(("id", "text", _METADATA, *LAYOUT_FIELDS))


def _field(key: str) -> str:
    """The field that a key of metadata is filtered by."""
    return f"metadata_{key}" if key in _TAKEN or key.startswith("_") else key


def _document(fields: Mapping[str, Any], types: Mapping[str, str]) -> Document:
    body = body_field(fields, types) or ""
    if _METADATA in fields:
        metadata = json.loads(fields[_METADATA])
    else:
        left_out = {"id", body, *layout_fields(fields)}
        kept = {name: value for name, value in fields.items() if name not in left_out}
        metadata = {"source": fields.get("path") or fields.get("url") or fields["id"]} | json.loads(json_line(kept))
    return Document(cell_text(fields.get(body)), id=fields["id"], metadata=metadata)


def _documents(hits: Hits) -> list[Document]:
    return [_document(hit.fields, hits.request.snapshot.fields) for hit in hits]


class TextlodeRetriever(BaseRetriever):
    """Finds an index's documents or passages for a question, which is read as plain words, in its newest commit.

    A document's metadata has its other fields, and its path or URL as ``source``. ``invoke`` takes ``k``, ``where``,
    ``ranking`` and any other option of ``Index.search`` for one call.

    Attributes:
        index: an ``Index``, or the path of one.
        k: how many documents.
        where: a filter.
        ranking: by default ``hybrid`` if a model has embedded the index, and otherwise ``blend``.
        search_kwargs: other options of ``Index.search``, such as ``rerank`` or ``collapse``.
    """

    model_config = ConfigDict(extra="forbid")  # A misnamed filter that was passed over would give a wrong answer.

    index: Index
    k: int = 4
    where: str | dict[str, Any] | None = None
    ranking: Any = None
    search_kwargs: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)

    @field_validator("index", mode="before")
    @classmethod
    def _opened(cls, index: Any) -> Any:
        return Index.open(index) if isinstance(index, str | os.PathLike) else index

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        self.index.refresh()
        options.pop("verbose", None)  # LangChain's own
        options = {"where" if name == "filter" else name: value for name, value in options.items()}
        usual = {"k": self.k, "where": self.where, "ranking": self.ranking, "plain": True}
        options = usual | self.search_kwargs | options
        if options["ranking"] is None:
            options["ranking"] = "hybrid" if embedding_info(self.index).get("model") else "blend"
        return _documents(self.index.search(query, **options))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        manager = run_manager.get_sync()
        return await run_in_executor(None, self._get_relevant_documents, query, run_manager=manager, **options)


class TextlodeVectorStore(VectorStore):
    """Keeps LangChain's documents and their vectors in an index. Scores are cosines, so higher is nearer.

    Searches take a ``filter``, which is a ``where`` on the metadata, and any other option of ``Index.search``, such as
    ``ranking="hybrid"``.

    Args:
        embedding: LangChain's. By default, the index's own model, as for ``Index.embed``.
        index: an ``Index``, or a path, where one is made if there is none. By default it is in memory.
    """

    def __init__(self, embedding: Embeddings | None = None, index: Index | StrPath | None = None) -> None:
        if not (embedding is None or isinstance(embedding, Embeddings)):
            raise InputError("The first argument is LangChain's Embeddings. Give an index or its path as index=.")
        self._embedding = embedding
        self._function = embedding.embed_documents if embedding else None
        if not isinstance(index, Index):
            index = Index.open(index) if index is not None and is_index(index) else Index.create(index)
        self.index = index
        self._adding = Mutex()  # A search between a document's commit and its vector's would embed it again.

    @property
    def embeddings(self) -> Embeddings | None:
        """The ``embedding`` that was given."""
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> Self:
        """A store with these ``texts``. ``options`` may name its ``index``."""
        store = cls(embedding, **options)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **_: Any,
    ) -> list[str]:
        """Add ``texts``, in place of any documents with the same ``ids``, and return their ids."""
        texts = list(texts)
        metadatas, ids = metadatas or [{}] * len(texts), ids or [None] * len(texts)
        if not len(texts) == len(metadatas) == len(ids):
            raise InputError(f"There are {len(texts):,} texts, {len(metadatas):,} metadatas and {len(ids):,} ids.")
        named = [str(uuid.uuid4()) if id in (None, "") else str(id) for id in ids]
        records = {
            id: {_field(str(key)): value for key, value in json.loads(encoded).items()}
            | {"id": id, "text": text, _METADATA: encoded}
            for id, text, encoded in zip(named, texts, map(json_line, metadatas), strict=True)
        }
        if records:
            self._add(list(records.values()))
        return named

    def _add(self, records: list[dict[str, Any]]) -> None:
        self.index.refresh()
        info, vectors = embedding_info(self.index), None
        if self._function and info.get("own", True):  # first, so that a service that fails leaves nothing half added
            vectors = as_vectors(self._function([own["text"] for own in records]), len(records), "The embeddings")
            if info.get("dimensions") not in (None, 0, vectors.shape[1]):
                raise InputError(
                    f"The index's vectors have {info['dimensions']:,} numbers. Use the model that made them."
                )
        with self._adding:
            self.index.add(records, types={"text": "text", _METADATA: "stored"}, replace=True)
            if vectors is None:
                self.index.embed(self._function)
            else:
                self.index.embed(vectors=vectors, ids=[own["id"] for own in records])

    def delete(self, ids: list[str] | None = None, filter: Where = None, **_: Any) -> bool:
        """Delete the documents with these ``ids``, or those that match a ``filter``. Unknown ids are passed over."""
        self.index.delete(ids, where=_where(filter))
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """The documents that have these ``ids``."""
        self.index.refresh()
        return [_document(fields, self.index.fields) for fields in map(self.index.get, ids) if fields]

    def _search(self, query: str, k: int, filter: Where = None, **options: Any) -> Hits:
        self.index.refresh()
        options = {"ranking": "embedding", "plain": True, "where": _where(filter), **options}
        if not len(self.index):  # It has no fields yet for a filter to name.
            return self.index.search("", k)
        if self._embedding and options["ranking"] in ("embedding", "hybrid"):
            options["embed"] = self._function  # for documents that were added in another way
            if "vector" not in options:
                options["vector"] = self._embedding.embed_query(query)
        with self._adding:
            return self.index.search(query, k, **options)

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        """The ``k`` documents nearest to a ``query``."""
        return _documents(self._search(query, k, **options))

    def similarity_search_with_score(self, query: str, k: int = 4, **options: Any) -> list[tuple[Document, float]]:
        """``similarity_search``, with each document's cosine to the query, whatever ranking has put them in order."""
        if options.get("ranking", "embedding") == "embedding" and not options.get("rerank"):
            hits = self._search(query, k, **options)
            return list(zip(_documents(hits), hits.scores, strict=True))
        if not (hits := self._search(query, k, **options)):
            return []
        vector = np.array(options.get("vector") or self._embedded(query))
        cosines = hit_vectors(hits, len(vector)) @ vector / (np.linalg.norm(vector) or 1)
        return list(zip(_documents(hits), cosines.tolist(), strict=True))

    def _embedded(self, query: str) -> list[float]:
        return self._embedding.embed_query(query) if self._embedding else query_vector(self.index, query)

    def similarity_search_by_vector(self, embedding: list[float], k: int = 4, **options: Any) -> list[Document]:
        """The ``k`` documents nearest to an ``embedding``."""
        return self.similarity_search("", k, vector=embedding, **options)

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return lambda score: min(max(score, 0.0), 1.0)

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """``k`` of the ``fetch_k`` documents nearest to a ``query``, chosen to differ more as ``lambda_mult`` falls."""
        return self.max_marginal_relevance_search_by_vector(self._embedded(query), k, fetch_k, lambda_mult, **options)

    def max_marginal_relevance_search_by_vector(
        self, embedding: list[float], k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """``max_marginal_relevance_search`` for an ``embedding``."""
        hits = self._search("", max(k, fetch_k), vector=embedding, **options)
        documents, vectors = _documents(hits), hit_vectors(hits, len(embedding))
        return [documents[place] for place in maximal_marginal_relevance(np.array(embedding), vectors, lambda_mult, k)]


def _where(filter: Where) -> Where:
    return {_field(key): value for key, value in filter.items()} if isinstance(filter, Mapping) else filter

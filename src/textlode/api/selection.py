"""Some of an index's documents, chosen as a search chooses them, at one commit."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from textlode.api.document_sets import DocumentSets
from textlode.api.index import Index
from textlode.core.display import Record
from textlode.core.errors import InputError
from textlode.core.threads import chunks
from textlode.documents.names import text_fields
from textlode.index.document_languages import LANGUAGE
from textlode.index.fields import ID
from textlode.search.context import Where
from textlode.search.query.tree import Boolean, with_ids
from textlode.search.request import Request
from textlode.search.results.hits import Hits

if TYPE_CHECKING:
    import pyarrow as pa

_DOCUMENTS_A_BATCH = 10_000
_FEWEST_SAMPLED = 100
_LAST_WORD = re.compile(r"(?<=[^\W\d_]{2})(?=\)*$)")  # where it ends


class Selection:
    """The matches of ``query``, or every document if it is blank.

    Args:
        filters: each is a ``where`` of ``Index.search``, and all must hold.
        ids: only these documents. Unknown ids are passed over.
        sets: only the documents that are in each of these sets, by the keys that ``keep`` gave.
        complete: if the query finds nothing in the whole index, read its last word as the start of a word,
            unless words are to be ``exact``.
        options: the other options of ``Index.search``. Marks of documents that are gone are passed over.
    """

    def __init__(
        self,
        index: Index,
        query: str = "",
        filters: Sequence[Where] = (),
        ids: Sequence[str] | None = None,
        *,
        sets: Sequence[str] = (),
        complete: bool = False,
        **options: Any,
    ) -> None:
        self.index, self.searcher, self.options = index, index.searcher, options
        self.snapshot = self.searcher.snapshot
        self.typed = self.query = query if query.strip() else "" if options.get("relevant") else "*"
        for name in ("relevant", "not_relevant"):
            if marked := options.get(name):
                options[name] = [id for id in marked if self.snapshot.find_one(str(id)) >= 0] or None
        if not self.query and options.get("ranking") == "bir":  # It weighs a query's words, and adds none.
            options["ranking"] = "bm25"
        if self.query == "*":  # Nothing has a score.
            options |= {"min_score": None, "rerank": False}
        if complete and not options.get("exact") and (longer := _LAST_WORD.sub("*", query, 1)) != query:
            finds = self.searcher.request(0).count
            self.query = longer if not finds(query) and finds(longer) else query
        restrictions = [self.searcher.restriction(where) for where in (options.pop("where", None), *filters) if where]
        restrictions += [] if ids is None else [with_ids(ids)]
        restrictions += [with_ids(DocumentSets.of(index).get(key).ids) for key in sets]
        self._where = Boolean(must=tuple(restrictions)) if restrictions else None

    def request(self, k: int = 10, offset: int = 0, **changed: Any) -> Request:
        return self.searcher.request(k, offset=offset, where=self._where, **(self.options | changed))

    def hits(self, k: int = 10, offset: int = 0, **changed: Any) -> Hits:
        """A page of the matches, by the selection's options but for those that are ``changed``."""
        return self.request(k, offset, **changed).search(self.query)

    def mask(self) -> np.ndarray:
        request = self.request(rerank=False)
        return request.matches(request.parse(self.query))

    def docs(self) -> np.ndarray:
        """The documents' numbers. There must be some."""
        docs = np.flatnonzero(self.mask())
        if not len(docs):
            raise InputError("No document is selected. Change the search, or remove a filter.")
        return docs

    def keep(self, name: str, docs: np.ndarray) -> Record:
        """Keep documents, by their numbers, as a set. Returns its ``key``, ``name`` and count of ``documents``."""
        ids = self.snapshot.cells(np.unique(docs), [ID])[ID]
        return DocumentSets.of(self.index).keep(name, ids).summary()

    @property
    def text_fields(self) -> list[str]:
        """The fields that models read. There must be at least one."""
        if not (found := text_fields(self.snapshot.fields)):
            raise InputError("These documents have no text field. Index them again, and name one with --text.")
        return found

    @property
    def language_fields(self) -> list[str]:
        """The field that tells models each document's language, if the index has one."""
        return [name for name in self.snapshot.fields if name.lower() == LANGUAGE]

    @property
    def body_field(self) -> str:
        """The field ``text`` or, if there is none, the text field with the most words."""
        names = self.text_fields
        return "text" if "text" in names else max(names, key=lambda name: self.snapshot.lengths({name: 1}).sum())

    def sample(self, docs: np.ndarray, most: int, most_words: int) -> np.ndarray:
        """As many of ``docs`` as the limits allow, in order. The choice is random, but the same every time."""
        chosen = docs if len(docs) <= 1 else np.random.default_rng(0).choice(docs, min(most, len(docs)), replace=False)
        words = np.cumsum(self.snapshot.lengths()[chosen], dtype=float)
        return np.sort(chosen[: max(int(np.searchsorted(words, most_words, "right")), _FEWEST_SAMPLED)])

    def table(self, docs: np.ndarray, more: Sequence[str] = ()) -> "pa.Table":
        """The ids, the text fields and ``more`` fields of some documents."""
        return self.snapshot.table(docs, list(dict.fromkeys([ID, *self.text_fields, *more])))

    def batches(self, docs: np.ndarray, more: Sequence[str] = ()) -> Iterator["pa.Table"]:
        return (self.table(docs[start:stop], more) for start, stop in chunks(len(docs), _DOCUMENTS_A_BATCH))

"""Search results. Whatever takes reading the index is loaded when it is asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import getitem
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Protocol, overload

import numpy as np

from textlode.analysis.analyzer import Analyzer
from textlode.core.display import MOST_ROWS, Section, Shown, counted
from textlode.core.errors import InputError, import_extra
from textlode.core.lazy import on_demand
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot
from textlode.search.execution.ordering import from_keys, listed_keys
from textlode.search.query.tree import Leaf, Query
from textlode.search.results.explanation import Explanation
from textlode.search.results.facets import Facet
from textlode.search.results.page_numbers import pages
from textlode.search.results.snippets import Highlighter, Snippet

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow as pa


class HitReader(Protocol):
    """What hits use of the ``SearchContext`` that they came from."""

    @property
    def postings(self) -> Postings: ...
    def correct(self, query: Query) -> str | None: ...
    def table(self, docs: np.ndarray, fields: Sequence[str] | None) -> "pa.Table": ...
    def packed_table(self, docs: np.ndarray) -> "pa.Table": ...


class HitSource(Protocol):
    """What hits use of the ``Request`` that found them."""

    snapshot: Snapshot
    sort: Sequence[str]

    @property
    def searcher(self) -> HitReader: ...
    def parse(self, query: str | Query) -> Query: ...
    def leaves(self, query: str | Query, language: int) -> Iterable[Leaf]: ...
    def count(self, query: str | Query) -> int: ...
    def facets(self, query: str | Query, facets: Sequence[Facet]) -> list[dict[Any, int]]: ...
    def explain(self, query: Query, doc: int) -> Explanation: ...


class _Tabular(Shown):
    """What one hit and many can be turned into."""

    def _as_hits(self) -> "Hits":
        raise NotImplementedError

    def to_dicts(self) -> list[dict[str, Any]]:
        """Each hit's fields and its ``score``, which is named ``_score`` if a field has that name."""
        return [hit._record for hit in self._as_hits()]

    def to_arrow(self, fields: Sequence[str] | None = None, *, typed: bool = False) -> "pa.Table":
        """A table with a row for each hit. Its columns are as in ``to_dicts``, or only these ``fields`` of them."""
        import pyarrow as pa

        from textlode.documents.written import public

        hits = self._as_hits()
        name, scores = hits._score_name, pa.array(hits.scores, pa.float64())
        if not fields:
            return public(hits.stored_table(fields), typed).append_column(name, scores)
        names = [fields] if isinstance(fields, str) else list(fields)
        if not (stored := [other for other in names if other != name]):
            return pa.table({name: scores})
        table = public(hits.stored_table(stored), typed)
        return table.add_column(names.index(name), name, scores) if name in names else table

    def to_pandas(self, fields: Sequence[str] | None = None, *, typed: bool = False) -> "pandas.DataFrame":
        """``to_arrow`` of these ``fields``, as a pandas frame."""
        import_extra("pandas")
        return self.to_arrow(fields, typed=typed).to_pandas()

    def to_polars(self, fields: Sequence[str] | None = None, *, typed: bool = False) -> "polars.DataFrame":
        """``to_arrow`` of these ``fields``, as a polars frame."""
        return import_extra("polars").DataFrame(self.to_arrow(fields, typed=typed))


class Hit(_Tabular, Mapping[str, Any]):
    """One document found, with its ``score``. Its other parts are read when they are asked for.

    It is also a mapping of what ``to_dicts`` gives, so ``pandas.DataFrame(hits)`` has a row for each hit.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, hits: "Hits", doc: int, score: float) -> None:
        self._hits, self.doc, self.score = hits, doc, score

    @property
    def id(self) -> str:
        """The document's id."""
        return self._hits.request.snapshot.id(self.doc)

    @on_demand
    def cells(self) -> dict[str, bytes]:
        """The fields as they are stored."""
        return self._hits.request.snapshot.row(self.doc)

    @on_demand
    def fields(self) -> dict[str, Any]:
        """The document's fields, as ``Index.get`` gives them."""
        return self._hits.request.snapshot.document(self.doc, self.cells)

    @on_demand
    def snippet(self) -> Snippet:
        """The passage that best matches the query."""
        return self._hits.highlighter(self.doc).snippet(self.doc, self.cells)

    @property
    def highlights(self) -> dict[str, list[tuple[int, int]]]:
        """For each field with a match, the (start, stop) character offsets of them all."""
        passages = self._hits.highlighter(self.doc).passages(self.doc, self.cells)
        return {str(whole.field): whole.matches for whole in passages}

    @property
    def page(self) -> int | None:
        """The page that the snippet's first match is on, if the document has pages."""
        if "pages" not in self.cells and "page" not in self.cells:
            return None
        snippet = self.snippet
        return next(pages(self.cells, snippet.field, [snippet.offset + (snippet.matches or [(0, 0)])[0][0]]))

    def explain(self) -> Explanation:
        """What each part of the query adds to the score."""
        return self._hits.request.explain(self._hits.query, self.doc)

    @on_demand
    def _record(self) -> dict[str, Any]:
        return self.fields | {self._hits._score_name: self.score}

    def __getitem__(self, name: str) -> Any:
        return self._record[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)

    def _as_hits(self) -> "Hits":
        place = self._hits._decoded[0].index(self.doc)
        return self._hits[place : place + 1]

    def __reduce__(self) -> tuple[Any, ...]:
        return getitem, (self._as_hits(), 0)

    def _line(self) -> dict[str, Any]:
        known = {"id": self.id, "score": self.score, "title": self.fields.get("title"), "page": self.page}
        return {name: value for name, value in known.items() if value is not None} | {"snippet": self.snippet}

    def sections(self) -> Iterator[Section]:
        yield "", [self._line()]
        yield "", [{"field": name, "value": value} for name, value in self.fields.items()]

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"


class Hits(_Tabular, Sequence[Hit]):
    """The hits of one query, best first: a sequence of ``Hit``. They keep the commit that they came from.

    Pickled hits carry their documents and snippets, and need no index. Only ``facets`` and ``explain`` then fail.

    Example:
        >>> index = tl.Index.create()
        >>> _ = index.add({"id": "a", "text": "Rye bread"})
        >>> index.search("rye").to_arrow().column_names
        ['id', 'text', 'language', 'score']
    """

    hit_type = Hit

    def __init__(self, request: HitSource, query: str | Query, keys: np.ndarray) -> None:
        self.request, self._query, self.ranked = request, query, keys

    @property
    def analyzer(self) -> Analyzer:
        """The index's, which a model reads these documents with."""
        return self.request.snapshot.analyzer

    @on_demand
    def query(self) -> Query:
        """The query, parsed."""
        return self.request.parse(self._query)

    @on_demand
    def _highlighters(self) -> dict[int, Highlighter]:
        return {}

    def highlighter(self, doc: int) -> Highlighter:
        """Finds the query's words in a hit. It serves all those of one language."""
        snapshot = self.request.snapshot
        language = snapshot.language(doc) if snapshot.languages[1:] else snapshot.languages[0]
        if not (found := self._highlighters.get(language)):
            words = self.request.leaves(self._query, language)
            found = self._highlighters[language] = Highlighter(self.request.searcher.postings, words)
        return found

    def __len__(self) -> int:
        return len(self.ranked)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> "Hits": ...
    def __getitem__(self, place: int | slice) -> "Hit | Hits":
        if isinstance(place, slice):
            return self._only(self.ranked[place].copy())
        docs, scores = self._decoded
        return self.hit_type(self, docs[place], scores[place])

    def _only(self, keys: np.ndarray) -> "Hits":
        return type(self)(self.request, self._query, keys)

    def _as_hits(self) -> "Hits":
        return self

    @on_demand
    def _score_name(self) -> str:
        return "_score" if "score" in self.request.snapshot.names else "score"

    def __reduce__(self) -> tuple[Any, ...]:
        facts = {name: getattr(self, name) for name in ("analyzer", "total", "notes", "did_you_mean", "_score_name")}
        kept = {
            hit.doc: {name: getattr(hit, name) for name in ("id", "fields", "snippet", "highlights", "page")}
            for hit in self
        }
        return _DetachedHits, (self.ranked, kept, self.stored_table(), facts)

    def __iter__(self) -> Iterator[Hit]:
        return map(self.hit_type, repeat(self), *self._decoded)

    def __eq__(self, other: object) -> bool:
        """Hits are equal if they have the same ids and scores. No hits also equal an empty list."""
        if isinstance(other, Hits):
            return self.ids == other.ids and self.scores == other.scores
        return not self and other == []

    @on_demand
    def _decoded(self) -> tuple[list[int], list[float]]:
        return listed_keys(self.ranked)

    @property
    def ids(self) -> list[str]:
        """Each hit's id."""
        return list(map(self.request.snapshot.id, self._decoded[0]))

    @property
    def scores(self) -> list[float]:
        """Each hit's score."""
        return list(self._decoded[1])

    @property
    def notes(self) -> list[str]:
        """What looked like an operator but was read as words."""
        return self.query.notes

    @on_demand
    def total(self) -> int:
        """How many documents match in all."""
        return self.request.count(self._query)

    @on_demand
    def did_you_mean(self) -> str | None:
        """The query with its unknown words corrected, if there are any that can be."""
        return self.request.searcher.correct(self.query)

    def facets(
        self, field: str, top: int | None = None, by: Literal["year", "month", "day"] | None = None
    ) -> dict[Any, int]:
        """How many of all the matches have each value of a ``field``, or each of its ``top`` commonest.

        Dates may be counted ``by`` period.
        """
        return self.request.facets(self._query, [Facet(field, top, by)])[0]

    def stored_table(self, fields: Sequence[str] | None = None) -> "pa.Table":
        """``to_arrow`` in the package's own column types, which keep each cell's text and its value."""
        return self.request.searcher.table(from_keys(self.ranked)[0], fields)

    def packed_table(self) -> "pa.Table":
        """``stored_table`` of all fields, with the rare ones packed so that they cost no more than their values."""
        return self.request.searcher.packed_table(from_keys(self.ranked)[0])

    def sections(self) -> Iterator[Section]:
        lines = [hit._line() for hit in self[:MOST_ROWS]]
        names = [name for name in ("id", "score", "title", "page", "snippet") if any(name in line for line in lines)]
        title = f"{len(lines):,} of {counted(self.total, 'match', 'matches')}" if self.total else "No document matches"
        yield title, [{name: line.get(name) for name in names} for line in lines]
        yield from ((note, []) for note in self.notes)
        if self.did_you_mean:
            yield f"Did you mean: {self.did_you_mean}", []

    def __repr__(self) -> str:
        shown = ", ".join([*map(repr, self[:10]), *(["..."] if len(self) > 10 else [])])
        return f"Hits([{shown}])"


class _DetachedHit(Hit):
    id: Any = None
    highlights: Any = None
    page: Any = None

    def __init__(self, hits: Any, doc: int, score: float) -> None:
        super().__init__(hits, doc, score)
        vars(self).update(hits.kept[doc])


class _DetachedHits(Hits):
    """Hits that were pickled. ``kept`` has each document's values, in the order of the rows of ``table``."""

    hit_type = _DetachedHit
    analyzer: Any = None
    notes: Any = None

    def __init__(self, keys: np.ndarray, kept: dict[int, Any], table: "pa.Table", facts: dict[str, Any]) -> None:
        vars(self).update(facts, ranked=keys)
        self.kept, self._table, self._facts = kept, table, facts

    @on_demand
    def request(self) -> NoReturn:  # type: ignore[override]
        raise InputError("Hits that were pickled have no index to ask. Ask before you pickle them, or search again.")

    @property
    def ids(self) -> list[str]:
        return [hit.id for hit in self]

    def _only(self, keys: np.ndarray) -> Hits:
        return _DetachedHits(keys, self.kept, self._table, self._facts)

    def stored_table(self, fields: Sequence[str] | None = None) -> "pa.Table":
        from textlode.documents.names import find_field

        row_of = {doc: row for row, doc in enumerate(self.kept)}
        table = self._table.take(np.array([row_of[doc] for doc in self._decoded[0]], np.int64))
        return table if fields is None else table.select([find_field(table.column_names, name) for name in fields])

    def packed_table(self) -> "pa.Table":
        return self.stored_table()

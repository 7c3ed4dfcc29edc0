"""What the searches of one commit share: its postings, statistics, filters and vectors, each built on first use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from textlode.core.errors import QueryError
from textlode.core.lazy import on_demand
from textlode.core.progress import notice
from textlode.core.threads import Mutex
from textlode.documents import origin
from textlode.index import bitsets
from textlode.index.directory import Directory, Memory
from textlode.index.postings import Postings
from textlode.index.snapshot import Derived, Snapshot
from textlode.search.execution.collection import CollectionStatistics
from textlode.search.execution.matching import Matcher
from textlode.search.execution.plain_plans import PlainPlans
from textlode.search.execution.ranker import Ranker
from textlode.search.execution.replaced_cells import ReplacedCells
from textlode.search.query.builder import QueryBuilder
from textlode.search.query.parser import Parser
from textlode.search.query.paths import with_real_paths
from textlode.search.query.restrictions import read_conditions, resolve_field
from textlode.search.query.tree import EVERYTHING, Boolean, Query
from textlode.search.query.vocabulary import Vocabulary
from textlode.search.rankings.base import Ranking, Strategy
from textlode.search.rankings.bm25 import BM25
from textlode.search.rankings.cutoff import Cutoff
from textlode.search.rankings.feedback import taking_feedback
from textlode.search.rankings.registry import ranking_class
from textlode.search.results.ambiguity import other_spellings, several_values

if TYPE_CHECKING:
    import pyarrow as pa

    from textlode.search.rankings.meaning.embeddings import Embeddings

Where: TypeAlias = str | Mapping[str, Any] | Boolean | None

_FILTERS_KEPT = 16
_MAX_CORRECTIONS = 8  # each scans the vocabulary


class Filter:
    """The documents that a search may find. ``only`` is their bit set, at ``address``, or None if that is all."""

    def __init__(self, snapshot: Snapshot, bits: np.ndarray | None = None) -> None:
        self._snapshot = snapshot
        has_deletions = any(live.deletions for live in snapshot.segments)
        self.only = snapshot.live_bits if bits is None and has_deletions else bits
        self.address = 0 if self.only is None else self.only.ctypes.data

    @property
    def bits(self) -> np.ndarray:
        return self._snapshot.live_bits if self.only is None else self.only

    @on_demand
    def mask(self) -> np.ndarray:
        return bitsets.to_mask(self.bits)


class SearchContext(ABC):
    def __init__(self, snapshot: Snapshot, directory: Directory | None = None) -> None:
        """Rankings cache their vectors in ``directory``, and hold ``building`` while they make them."""
        self.snapshot, self.directory = snapshot, directory or Memory(snapshot.manifest)
        self.building = Mutex()
        self.builder = QueryBuilder(Vocabulary(snapshot))
        self._vectors: dict[Hashable, Any] = {}
        self._filters: dict[str, Filter] = {}
        self._rankings: dict[str | BM25, tuple[Strategy, Ranker | None]] = {}
        self._last: tuple[Strategy, Query, Ranking] | None = None

    @on_demand
    def postings(self) -> Postings:
        return Postings(self.snapshot)

    @on_demand
    def collection(self) -> CollectionStatistics:
        return CollectionStatistics(self.postings)

    @on_demand
    def _plain_plans(self) -> PlainPlans:
        return PlainPlans(self.builder)

    def vectors(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        """A ranking's vectors, built once. In ``snapshot.derived`` they would form a reference cycle."""
        with self.building:
            return self._vectors[key] if key in self._vectors else self._vectors.setdefault(key, build())

    def open_embeddings(self) -> "Embeddings":
        """The documents' embeddings as they are stored now."""
        from textlode.search.rankings.meaning.embeddings import Embeddings

        return Embeddings(self.snapshot, self.directory)

    def matcher(self) -> Matcher:
        return Matcher(self.postings, self.collection)

    @abstractmethod
    def best(self, ranking: Ranking, query: Query, k: int) -> np.ndarray:
        """The keys of a query's best ``k`` hits."""

    @on_demand
    def unfiltered(self) -> Filter:
        return Filter(self.snapshot)

    def parse(
        self, text: str, plain: bool = False, keep_stop_words: bool = False, strict: bool = False, exact: bool = False
    ) -> Query:
        parser = Parser(text, self.builder, self.snapshot, keep_stop_words, strict, exact)
        query = parser.plain() if plain else parser.parse()
        if ":" in text:
            query.root = with_real_paths(query.root, self.snapshot, folders=True)
        return query

    def restriction(self, where: Where) -> Boolean:
        """Parse a ``where`` into a query tree."""
        if where is None or (isinstance(where, str) and not where.strip()):
            return EVERYTHING
        if isinstance(where, str):
            root = self.parse(where, strict=True).root
            matcher = Matcher(self.postings)
            for sentence in (*several_values(matcher, root), *other_spellings(matcher, root)):
                notice(sentence)
            return Boolean(must=(root,))
        if isinstance(where, Mapping):
            conditions = with_real_paths(read_conditions(self.snapshot, where), self.snapshot, folders=False)
            return cast(Boolean, conditions)
        if isinstance(where, Boolean):
            return where
        raise QueryError(f"A filter is a query string or a dict, not {type(where).__name__}.")

    def filter(self, where: Where) -> Filter:
        """The documents that a ``where`` allows. The last few are kept, since paging and typing repeat them."""
        if where is None or (isinstance(where, str) and not where.strip()):
            return self.unfiltered
        plain = isinstance(where, Mapping) and all(type(value) in (str, int, float, bool) for value in where.values())
        key = repr(where if isinstance(where, str) or (plain and type(where) is dict) else self.restriction(where))
        if not (found := self._filters.get(key)):
            found = Filter(self.snapshot, Matcher(self.postings).bits(self.restriction(where)))
            self._filters = dict([*self._filters.items(), (key, found)][-_FILTERS_KEPT:])
        return found

    def ranking(self, ranking: str | Strategy, relevant: Iterable[str] | None) -> tuple[Strategy, Ranker | None]:
        """A ranking, and what runs its plans, if it is one that the kernel serves."""
        if relevant is not None:
            ranking = ranking if isinstance(ranking, Strategy) else ranking_class(ranking)()
            return taking_feedback(ranking).with_relevant(relevant), None
        key = ranking if isinstance(ranking, str) or (type(ranking) is BM25 and ranking.weights is None) else None
        if key is None or not (found := self._rankings.get(key)):
            made = ranking if isinstance(ranking, Strategy) else ranking_class(ranking)()
            found = made, self._ranker(made) if type(made) is BM25 and made.prunes else None
            if key:
                self._rankings = dict([*self._rankings.items(), (key, found)][-_FILTERS_KEPT:])
        return found

    def refined(self, ranking: Strategy, min_score: float | None, rerank: Any, where: Where) -> Strategy:
        """A ranking under a search's ``min_score``, and then its ``rerank``."""
        if min_score is not None:
            ranking = Cutoff(ranking, min_score)
        if rerank:
            from textlode.search.rankings.meaning.rerank import Rerank

            ranking = Rerank(ranking, rerank, self.filter(where).bits)
        return ranking

    def _ranker(self, ranking: BM25) -> Ranker | None:
        return Ranker(ranking.k1, ranking.b, ranking.norms, self.postings, self.collection, self._plain_plans)

    def settle(self, strategy: Strategy, query: Query) -> Ranking:
        """The ranking that a strategy chooses for a query. The last is kept, since facets and paging ask again."""
        if isinstance(strategy, Ranking):
            return strategy.for_query(self, query)
        if not (last := self._last) or last[0] is not strategy or last[1] != query:
            last = self._last = strategy, query, strategy.for_query(self, query)
        return last[2]

    def table(self, docs: np.ndarray, fields: Sequence[str] | None) -> "pa.Table":
        known = dict.fromkeys(self.snapshot.names, "") | self.snapshot.fields
        names = [fields] if isinstance(fields, str) else fields
        table = self.snapshot.table(docs, names and [resolve_field(name, known, stored_too=True) for name in names])
        return table.replace_schema_metadata(self._origin)

    def packed_table(self, docs: np.ndarray) -> "pa.Table":
        return self.snapshot.packed_table(docs).replace_schema_metadata(self._origin)

    @on_demand
    def _origin(self) -> dict[bytes, bytes]:
        return origin.describe(self.snapshot.analyzer.settings, self.directory.path, self.directory)

    def _nearest_word(self, typed: str) -> str | None:
        """The vocabulary still has the words of values that ``update`` replaced, which may find nothing."""
        replaced = ReplacedCells.of(self.snapshot)
        words = (word for word, _, _ in self.builder.vocabulary.near(typed))
        return next((word for word in words if not replaced.have_words([word]) or self.filter(word).bits.any()), None)

    def correct(self, query: Query) -> str | None:
        """The query's text, with unknown fields and words changed to the nearest that the index has."""
        in_fields = {at for start, stop, _ in query.mended for at in range(start, stop)}
        tokens = [token for token in query.tokens if token.word.isalpha() and token.start not in in_fields]
        terms = [self.builder.terms(token.word) for token in tokens]
        df = iter(self.collection.df([term for own in terms for term in own]).tolist())
        counts = [sum(islice(df, len(own))) for own in terms]
        unknown = [token for token, count in zip(tokens, counts, strict=True) if not count][:_MAX_CORRECTIONS]
        text, changes = query.text, set(query.mended[:_MAX_CORRECTIONS])
        for token in set(unknown):
            if nearest := self._nearest_word(token.word):
                changes.add((token.start, token.stop, nearest))
        for start, stop, meant in sorted(changes, reverse=True):
            text = text[:start] + meant + text[stop:]
        return text if text != query.text else None

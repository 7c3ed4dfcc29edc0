"""The index: add documents, search them, and take selections to mine."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Never, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from textlode.analysis.analyzer import Analyzer, Synonyms
from textlode.api import query_lists
from textlode.api.search_options import RankingName, SearchOptions, takes_search_options
from textlode.core.display import Records, Section, Shown, counted
from textlode.core.errors import InputError, StorageError, check_number, check_options
from textlode.core.protocols import DocumentsLike, Embedder, Reranker, StrPath
from textlode.core.threads import Mutex
from textlode.index import bitsets
from textlode.index.columns import spelled
from textlode.index.directory import Directory, Folder, Memory
from textlode.index.manifest import FORMAT_VERSION, new_manifest
from textlode.index.own_files import protect_files
from textlode.index.snapshot import Ids, Snapshot, id_strings
from textlode.search.context import Where
from textlode.search.rankings.base import Strategy
from textlode.search.rankings.similar import like
from textlode.search.request import Request
from textlode.search.results.concordance import Line
from textlode.search.results.explanation import Explanation
from textlode.search.results.hits import Hits
from textlode.search.searcher import Searcher

if TYPE_CHECKING:
    from threading import Event

    import pyarrow as pa

    from textlode.distributed.cluster import Cluster
    from textlode.distributed.shard_client import Servers
    from textlode.documents.table_partitions import TablePartitions
    from textlode.index.writer import Changes, Writer
    from textlode.ingest.sync_run import SyncResult
    from textlode.reading.reader import Documents
    from textlode.search.results.ids import IdsLike

FieldTypes = Mapping[str, Literal["text", "keyword", "number", "date", "stored"]]
_REQUESTS_KEPT = 8


class Index(Shown):
    """A collection of documents that can be searched. Make one with ``create``, or ``open`` one.

    An Index shows one commit: its own latest, or the one that ``open`` or ``refresh`` found. Any number of threads
    and processes may search while one writes. Another process, as in a pool, can be given an index on disk: it opens
    the newest commit, without a cluster. A call that writes raises ``LockedError`` if another writer holds the index.

    Example:
        >>> index = tl.Index.create()
        >>> index.add([{"id": "a", "text": "Rye bread"}, {"id": "b", "text": "Pea soup"}]).added
        2
        >>> index.search("breads").ids
        ['a']
    """

    def __init__(self, directory: Directory, cluster: "Cluster | None" = None) -> None:
        if isinstance(directory, str | os.PathLike):
            raise InputError("Open an index with Index.open(path), or make one with Index.create(path).")
        self.directory, self.cluster = directory, cluster
        self._servers: Servers | None = None
        self._moving = Mutex()
        self._show(Snapshot.latest(directory))
        protect_files(self.snapshot)

    @classmethod
    def create(
        cls,
        path: StrPath | None = None,
        language: str = "auto",
        *,
        stop_words: Iterable[str] | None = None,
        synonyms: Synonyms | None = None,
        stem: bool = True,
        fold_accents: bool = True,
        types: FieldTypes | None = None,
        weights: Mapping[str, int] | None = None,
        codec: Literal["packed", "gamma"] = "packed",
        ray: str | None = None,
    ) -> Self:
        """Make an index in a new or empty folder or, with no ``path``, in memory.

        Args:
            language, stop_words, synonyms, stem, fold_accents: see ``textlode.Analyzer``.
            types: fields' types, where they should not be inferred.
            weights: how many times a text field's words count, from 1 to 7. The title's count twice by default.
            codec: how gaps between documents are stored: "packed", or "gamma" for Elias γ.
            ray: see ``open``.

        Raises:
            StorageError: the folder holds something already.
        """
        analyzer = Analyzer(language, stem=stem, stop_words=stop_words, synonyms=synonyms, fold_accents=fold_accents)
        manifest = new_manifest(analyzer.settings, analyzer.fingerprint, codec, weights or {}, types or {})
        if path is None:
            if ray is not None:
                raise InputError("A cluster cannot reach an index in memory. Give it a path that every node can see.")
            return cls(Memory(manifest))
        folder, cluster = Folder(path), _cluster(ray)
        folder.create(manifest)
        return cls(folder, cluster)

    @classmethod
    def open(cls, path: StrPath, *, ray: str | None = None) -> Self:
        """Open the index at ``path``.

        Args:
            ray: the address of a Ray cluster, or "local". That cluster then reads files, searches and mines.

        Raises:
            StorageError: there is no index there, or it is damaged.
        """
        directory: Directory = Folder(path)
        if directory.read_manifest().version < FORMAT_VERSION:
            from textlode.ingest.migration import migrated

            directory = migrated(directory, may_copy=ray is None)
        return cls(directory, _cluster(ray))

    @property
    def snapshot(self) -> Snapshot:
        """The commit that this index shows."""
        return self.searcher.snapshot

    @property
    def path(self) -> Path | None:
        """The index's folder, or None if it is in memory."""
        return self.directory.path

    @property
    def analyzer(self) -> Analyzer:
        """What turns the documents and the queries into terms."""
        return self.snapshot.analyzer

    @property
    def fields(self) -> dict[str, str]:
        """Each field's type."""
        return dict(self.snapshot.fields)

    def _show(self, snapshot: Snapshot) -> None:
        self._stored = snapshot
        self._usual_requests: dict[tuple[int, bool], Request] = {}
        if snapshot.manifest.fingerprint != snapshot.analyzer.fingerprint:
            from textlode.index.reanalysis import reanalyzed

            snapshot = reanalyzed(self.directory, snapshot)
            if snapshot.directory is self.directory:  # and not a copy in memory
                self._stored = snapshot
        if self.cluster is None:
            self.searcher = Searcher(snapshot, self.directory)
            return
        if snapshot.directory is not self.directory:
            raise StorageError(f"{self.path} must be rebuilt for this stemmer. Open it once where it can be written.")
        from textlode.distributed.coordinator import Coordinator
        from textlode.distributed.shard_client import Servers

        self._servers = self._servers or Servers(self.cluster, self.directory)
        self.searcher = (
            Coordinator(snapshot, self._servers) if snapshot.segments else Searcher(snapshot, self.directory)
        )

    def _move(self, known: Snapshot | None = None) -> bool:
        with self._moving:
            latest = Snapshot.latest(self.directory, known or self._stored)
            moved = latest.manifest != self._stored.manifest
            if moved:
                self._show(latest)
            return moved

    def refresh(self) -> bool:
        """Move to the newest commit, and return whether there was a newer one."""
        return self._move()

    @contextmanager
    def writing(self, threads: int | None = None) -> Iterator["Writer"]:
        """Hold the writer for a job of several steps, which is committed at its end."""
        from textlode.index.writer import writing
        from textlode.ingest.anchors import AnchorKeeper

        kind = None
        if self.cluster:
            from textlode.distributed.writer import ClusterWriter

            kind = partial(ClusterWriter, self.cluster)
        try:
            with writing(self.directory, self.snapshot, threads, kind) as writer:
                writer.hooks.append(AnchorKeeper(writer))
                yield writer
        except BaseException:
            with suppress(StorageError):
                self.refresh()  # the job may have committed some of its work
            raise
        self._move(writer.committed)

    def add(
        self,
        docs: DocumentsLike,
        *,
        types: FieldTypes | None = None,
        replace: bool = False,
        passages: int | None = None,
        overlap: int | None = None,
        threads: int | None = None,
    ) -> "Changes":
        """Add documents, all or none, and commit. Returns the numbers ``added`` and ``replaced``.

        A known id from the same source replaces its document.

        Args:
            types: the types of new fields, where they should not be inferred.
            replace: also replace a document whose id another source holds, which is otherwise an error.
            passages, overlap: as for ``read``. A record's passages replace all those that it had.
        """
        from textlode.ingest.adding import add_documents
        from textlode.ingest.record_passages import in_passages

        if passages is not None or overlap is not None:
            docs = in_passages(docs, passages, overlap)
        return add_documents(partial(self.writing, threads), docs, types or {}, replace, bool(self.cluster))

    def sync(
        self,
        documents: "Documents | None" = None,
        *,
        types: FieldTypes | None = None,
        replace: bool = False,
        reread: bool = False,
        allow_empty: bool = False,
        reset_options: bool = False,
        threads: int | None = None,
    ) -> "SyncResult":
        """Bring the index up to date with files: read new and changed ones, and drop those that are gone.

        Values set by ``update``, and vectors, follow their documents. A long run commits in batches, so an
        interrupted one resumes. Returns counts of the documents and files, and what was ``skipped``.

        Args:
            documents: ``textlode.read(...)``, or None for every source that the index was ever synced with. Reading
                options that are not given are those that each source had last time.
            types, replace: as for ``add``.
            reread: read unchanged files too.
            allow_empty: drop the documents of a folder that is now empty or missing.
            reset_options: forget the reading options that these sources were given before.
        """
        from textlode.ingest.sync import sync
        from textlode.ingest.sync_run import SyncOptions

        options = SyncOptions(types or {}, replace, reread, allow_empty, reset_options)
        return sync(partial(self.writing, threads), documents, options, bool(self.cluster))

    def watch(
        self,
        documents: "Documents | None" = None,
        *,
        stop: "Event | None" = None,
        poll: float | None = None,
        types: FieldTypes | None = None,
        replace: bool = False,
        reread: bool = False,
        allow_empty: bool = False,
        reset_options: bool = False,
        threads: int | None = None,
    ) -> "Generator[SyncResult, None, None]":
        """``sync``, and then keep the index and its vectors current as files change, for as long as you iterate.

        Yields the result of that sync, and another after each change. What would make ``sync`` fail for one source,
        such as a disk that is away, is in a result's ``problems`` until it is mended.

        Args:
            documents, types, replace, allow_empty, threads: as for ``sync``.
            reread, reset_options: as for ``sync``, and only for the first.
            stop: a ``threading.Event`` that ends the iteration, for a watcher in a thread of its own.
            poll: look at every file at least this often, in seconds. A network share tells of no changes.
        """
        from textlode.ingest.embedding import top_up_vectors
        from textlode.ingest.sync import checked, committed_run
        from textlode.ingest.sync_run import Run, SyncOptions
        from textlode.ingest.watching import Watcher

        def sync(documents: "Documents", options: SyncOptions) -> Run:
            self.refresh()  # If the index's own disk is away, taking its lock would make its folder.
            return committed_run(partial(self.writing, threads), documents, options, bool(self.cluster))

        def embed() -> None:
            if top_up_vectors(self.directory, self.snapshot):
                self.refresh()

        options = SyncOptions(types or {}, replace, reread, allow_empty, reset_options)
        return Watcher(sync, embed, checked(documents), options, poll, stop).results()

    def orphans(self) -> "pa.Table":
        """The values set by ``update`` whose documents a sync has lost, a row for each such document.

        A row has the ``id``, ``source`` and ``excerpt`` that the document had, and a column for each field.
        """
        from textlode.ingest.orphans import Orphans

        return Orphans.stored(self.snapshot).to_arrow()

    def clear_orphans(self) -> int:
        """Discard the ``orphans``, and commit. Returns how many there were."""
        from textlode.ingest import orphans

        with self.writing() as writer:
            if count := orphans.count(writer.draft):
                writer.attach(orphans.ATTACHMENT, None)
        return count

    def delete(self, ids: "IdsLike | None" = None, *, where: Where = None) -> int:
        """Delete some documents, or those that match a filter, and commit. Returns how many there were.

        ``ids`` is an id, a hit or a record, several of those, or a table with an ``id`` column.
        """
        from textlode.search.results.ids import ids_of

        if (ids is None) == (not where.strip() if isinstance(where, str) else not where):
            raise InputError("Say what to delete: either ids or a filter. The filter * matches every document.")
        with self.writing() as writer:
            if ids is None:
                docs = bitsets.members(Searcher(writer.draft).filter(where).bits)
                writer.delete(writer.draft.cells(docs, ["id"])["id"])
            else:
                writer.delete(id_strings(ids_of(ids)))
        return writer.changes.deleted

    def update(self, ids: "IdsLike", /, **values: object) -> None:
        """Set fields of the documents with these ``ids``, which are as for ``delete`` and must exist, and commit.

        Each of the ``values`` is one for every id, or a sequence with a value an id. They outlive merges and the
        replacement of their documents. New fields of strings are keywords.
        """
        from textlode.ingest.updating import update
        from textlode.search.results.ids import ids_of

        try:
            update(self.directory, self.snapshot, self.writing, ids_of(ids), values)
        finally:
            self.refresh()

    def compact(self) -> None:
        """Rewrite the segments that hold deleted documents, so that none of their text is left on disk."""
        from textlode.index.erasure import erase_old_files
        from textlode.ingest import orphans

        with self.writing() as writer:
            writer.rebuild(only_with_deletions=True)
            if orphans.count(writer.draft):
                writer.attach(orphans.ATTACHMENT, orphans.Orphans.stored(writer.draft).without_text().contents())
        del writer  # Windows removes no file that is still mapped
        erase_old_files(self.directory)

    def embed(
        self,
        model: StrPath | Embedder | None = None,
        *,
        vectors: ArrayLike | Mapping[str, ArrayLike] | None = None,
        ids: Ids | None = None,
        replace: bool = False,
    ) -> int:
        """Store vectors for the rankings ``hybrid`` and ``embedding``, which otherwise make them when first used.

        Returns how many documents got theirs.

        Args:
            model: a name on Hugging Face, a folder, or a function from a list of texts to their vectors. It embeds
                the documents that have no vector, and later on queries. By default it is the index's own, or else
                an English or a multilingual one, as the documents are.
            vectors: your own: a matrix with a row for each of ``ids`` (by default all, in the order of ``select``),
                a mapping from ids, or the name of a field. An id may be repeated, once for each passage.
            replace: first drop the vectors that are there, as a change of model requires.
        """
        from textlode.ingest.embedding import make_vectors, store_vectors

        if ids is not None and (vectors is None or isinstance(vectors, str | Mapping)):
            raise InputError("ids name the rows of a matrix of vectors. Give that too, or leave them out.")
        count = 0 if vectors is None else store_vectors(self.snapshot, self.writing, model, vectors, ids, replace)
        self.refresh()
        try:
            if vectors is None or model is not None:
                count += make_vectors(
                    self.directory, self.searcher.open_embeddings(), model, replace and vectors is None
                )
        finally:
            self.refresh()
        return count

    def __len__(self) -> int:
        return self.snapshot.count

    def __contains__(self, id: str | int) -> bool:
        return self.snapshot.find_one(spelled(id)) >= 0

    def get(self, id: str | int) -> dict[str, Any] | None:
        """The fields of the document with this ``id``, or None if there is none."""
        return self.searcher.snapshot.get(id if type(id) is str else spelled(id))

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        where: Where = None,
        ranking: RankingName | Strategy = "bm25",
        plain: bool = False,
        keep_stop_words: bool = False,
        offset: int = 0,
        sort: str | Sequence[str] = (),
        collapse: str | bool = False,
        relevant: Ids | None = None,
        not_relevant: Ids | None = None,
        embed: StrPath | Embedder | None = None,
        vector: ArrayLike | None = None,
        exact: bool = False,
        min_score: float | None = None,
        rerank: bool | StrPath | Reranker | None = None,
        **_mistyped: Never,
    ) -> Hits:
        """The best ``k`` documents for a ``query``, best first. What cannot be read as an operator is read as words.

        Args:
            ranking: a name, or an object from ``textlode.search`` such as ``BM25(k1=0.9, b=0.4)``.
            plain: read the query as words alone, with no operators.
            exact: let each word find only its own form, as one word in quotation marks does.
            keep_stop_words: score bare stop words too.
            offset: skip this many hits, for paging.
            sort: a field, ``-field`` for descending order, or a list of those. Scores break ties.
            collapse: keep only the best hit for each value of this field; True keeps one passage a document.
            relevant, not_relevant: ids of documents to find more like, and of some to leave out and steer away from.
            embed, vector: for ``hybrid`` and ``embedding``, a model or a function, and the query's own vector.
            min_score: documents that the ranking scores below this do not match.
            rerank: have a cross-encoder read the best 30 hits again: True, a model's name or folder, or a function.

        Example:
            >>> index = tl.Index.create()
            >>> _ = index.add([{"text": "Rye bread", "year": 2023}, {"text": "Bread and butter", "year": 2024}])
            >>> [hit.snippet for hit in index.search("bread", where="year:2024")]
            ['Bread and butter']
        """
        if _mistyped:
            check_options(Index.search, _mistyped)
        is_usual = self.cluster is where is relevant is not_relevant is embed is vector is min_score is None
        is_usual = is_usual and ranking == "bm25"
        if is_usual and type(k) is int and not (plain or offset or sort or collapse or exact or rerank):
            # Checking the options again would add a fifth to a short search.
            request = self._usual_requests.get(key := (k, not keep_stop_words))
            if not request or request.searcher is not self.searcher:
                request = self.searcher.request(k, keep_stop_words=keep_stop_words)
                self._usual_requests = dict([*self._usual_requests.items(), (key, request)][-_REQUESTS_KEPT:])
            return request.search(query)
        rare = offset, sort, collapse, relevant, not_relevant, embed, vector, exact, min_score, rerank
        return self.searcher.request(k, where, ranking, plain, keep_stop_words, *rare).search(query)

    @takes_search_options
    def search_many(
        self,
        queries: Iterable[str],
        k: int = 10,
        *,
        phrases: bool = False,
        threads: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> list[Hits]:
        """The best ``k`` hits for each of the ``queries``. Takes ``search``'s ``options``.

        With ``phrases``, each is read as if it stood in quotation marks.
        """
        texts, rest = query_lists.listed(queries, phrases, options)
        return self.searcher.request(k, **rest).search_many(texts, threads)

    @takes_search_options
    def count_many(
        self, queries: Iterable[str], *, phrases: bool = False, **options: Unpack[SearchOptions]
    ) -> list[int]:
        """How many documents match each of the ``queries``. ``phrases`` and ``options`` are as for ``search_many``.

        Example:
            >>> index = tl.Index.create()
            >>> _ = index.add([{"text": "Brandt, Willy"}, {"text": "Ada King met Willy"}])
            >>> index.count_many(["Brandt, Willy", "King, Ada"], phrases=True)
            [1, 0]
        """
        texts, rest = query_lists.listed(queries, phrases, options)
        return query_lists.counts(self.searcher.request(**rest), texts)

    @takes_search_options
    def count(self, query: str = "*", **options: Unpack[SearchOptions]) -> int:
        """How many documents match a ``query``. Takes ``search``'s ``options``."""
        return self.searcher.request(**options).count(query)

    def select(self, where: Where = None, fields: Sequence[str] | None = None, *, typed: bool = False) -> "pa.Table":
        """The documents that match a filter, or all, as a table in the order in which they were added.

        ``fields`` names its columns, which are by default all.
        """
        from textlode.documents.written import public

        return public(self.stored_table(where, fields), typed)

    def stored_table(self, where: Where = None, fields: Sequence[str] | None = None) -> "pa.Table":
        """``select`` in the package's own column types, which keep each cell's text and its value."""
        searcher = self.searcher
        return searcher.table(bitsets.members(searcher.filter(where).bits), fields)

    def packed_table(self, where: Where = None) -> "pa.Table":
        """``stored_table`` of all fields, with the rare ones packed so that they cost no more than their values."""
        searcher = self.searcher
        return searcher.packed_table(bitsets.members(searcher.filter(where).bits))

    def shards(self, where: Where = None, fields: Sequence[str] | None = None) -> "TablePartitions | pa.Table":
        """``select`` of some ``fields``, left on the cluster if there is one. Models take it as they take a table."""
        if self.cluster is None:
            return self.select(where, fields)
        from textlode.distributed.documents import tables

        searcher = self.searcher
        names = searcher.table(np.zeros(0, np.int64), fields).column_names
        return tables(self.cluster, searcher.snapshot, searcher.restriction(where), names)

    def to_arrow(self, *, typed: bool = False) -> "pa.Table":
        """All the documents, as ``select`` gives them."""
        return self.select(typed=typed)

    @takes_search_options
    def similar(self, id: str | int, k: int = 10, **options: Unpack[SearchOptions]) -> Hits:
        """The ``k`` documents most like the one with this ``id``, which must exist. Takes ``search``'s ``options``."""
        searcher = self.searcher
        request, doc = searcher.request(k, **options), int(searcher.snapshot.require([id])[0])
        request.ranking = request.ranking.like(searcher.snapshot.id(doc))
        return request.search(like(searcher, doc))

    def links(self, id: str | int) -> dict[str, list[dict[str, Any]]]:
        """The links ``in`` and ``out`` of the page ``id``, with anchor text and the other page's id, title and url."""
        from textlode.ingest.page_table import page_links

        return page_links(self.snapshot, id)

    @takes_search_options
    def explain(self, query: str, id: str | int, **options: Unpack[SearchOptions]) -> Explanation:
        """What each part of a ``query`` adds to the score of the document ``id``. Takes ``search``'s ``options``."""
        request = self.searcher.request(**options)
        return request.explain(request.parse(query), int(request.snapshot.require([id])[0]))

    @takes_search_options
    def concordance(
        self, query: str, limit: int | None = 100, width: int = 40, **options: Unpack[SearchOptions]
    ) -> list[Line]:
        """A ``query``'s first ``limit`` matches, amid ``width`` characters a side. Takes ``search``'s ``options``.

        Beside fields, ``sort`` takes "left", "match" and "right", to order all the lines by those words.
        """
        check_number("limit", 0 if limit is None else limit, zero=True, whole=True)
        check_number("width", width, zero=True, whole=True)
        return Records(self.searcher.request(**options).concordance(query, limit, width))

    def info(self) -> dict[str, Any]:
        """Counts of documents, segments, bytes and commits, with the settings and the fields.

        ``skipped`` has what could not be read of its files, in groups with ``format``, ``reason``, ``files`` (their
        number) and ``paths``.
        """
        from textlode.ingest import kept_report, orphans

        snapshot = self.snapshot
        manifest = snapshot.manifest
        return {
            "documents": snapshot.count,
            "deleted": sum(reader.segment.count - reader.live_count for reader in snapshot.segments),
            "orphans": orphans.count(snapshot),
            "segments": len(snapshot.segments),
            "bytes": sum(file.size for file in manifest.files()),
            "commits": manifest.generation,
            "format": FORMAT_VERSION,
            "language": snapshot.analyzer.language,
            "codec": manifest.codec,
            "fields": self.fields,
            "weights": snapshot.field_weights,
            "skipped": kept_report.groups(snapshot),
        }

    def sections(self) -> Iterator[Section]:
        facts = self.info()
        fields, weights = facts.pop("fields"), facts.pop("weights")
        skipped = facts.pop("skipped")
        yield repr(self)[1:-1], [facts]
        yield "Fields", [{"field": name, "type": kind, "weight": weights.get(name)} for name, kind in fields.items()]
        if skipped:
            for group in skipped:
                group["path"] = group.pop("paths")[0]
            yield "Skipped, in whole or in part, with the first file of each kind", skipped

    def check(self) -> None:
        """Read every byte of the newest commit, and raise ``DamagedFileError`` for the first file that is not whole."""
        from textlode.index.check import check

        check(self.directory)

    def __getstate__(self) -> dict[str, Any]:
        """The path, and whatever a subclass has added."""
        if self.path is None:
            raise InputError("An index in memory cannot be pickled or copied. Make it with Index.create(path).")
        opened = ("directory", "cluster", "searcher", "_servers", "_moving", "_stored", "_usual_requests")
        return {name: value for name, value in vars(self).items() if name not in opened} | {"directory": self.path}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | vars(Index.open(state["directory"])))

    def __repr__(self) -> str:
        return f"<Index of {counted(len(self), 'document')} {f'at {self.path}' if self.path else 'in memory'}>"


def _cluster(address: str | None) -> "Cluster | None":
    if address is None:
        return None
    from textlode.distributed.cluster import Cluster

    return Cluster(address)

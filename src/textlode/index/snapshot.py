"""One commit of an index, as a reader holds it. Later commits never change what it shows."""

import json
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np

from textlode.analysis import Analyzer
from textlode.analysis.markup import shown_text
from textlode.core.errors import DamagedFileError, InputError, StorageError
from textlode.core.lazy import on_demand
from textlode.core.protocols import ArrowColumn
from textlode.index import bitsets, cells, fields
from textlode.index.array_file import ArrayFile, FileRef
from textlode.index.columns import spelled
from textlode.index.directory import Directory
from textlode.index.field_values import FieldValues, Layer
from textlode.index.filled import Filled
from textlode.index.joined_text import OWN_TEXT, TEXT
from textlode.index.languages import Sizes
from textlode.index.manifest import Manifest, SegmentRef
from textlode.index.marked_up import is_marked_up
from textlode.index.segment import Segment, SegmentReader
from textlode.index.side_columns import SideFile
from textlode.index.string_lists import StringLists
from textlode.kernels.strings import PADDING, Strings

if TYPE_CHECKING:
    import pyarrow as pa


Ids: TypeAlias = str | int | Iterable[str | int] | Strings
Derived = TypeVar("Derived")
_MOST_RECENT = 64


def id_strings(ids: Ids) -> Strings:
    """One id or many, as the index keeps them: the number 7 is the id "7"."""
    if isinstance(ids, Strings):
        return ids
    if isinstance(ids, str):
        return _one_string(ids)
    if str(getattr(ids, "type", "")) in ("string", "large_string"):
        return Strings.of(cast("pa.Array", ids))
    listed = ids.to_pylist() if isinstance(ids, ArrowColumn) else ids
    each = listed if isinstance(listed, Iterable) else [listed]
    return Strings.of([id if type(id) is str else spelled(id) for id in each])


def _one_string(text: str) -> Strings:
    """``Strings.of([text])`` in a third of its time."""
    content = bytearray(text.encode(errors="replace") + bytes(PADDING))
    return Strings(np.frombuffer(content, np.uint8), np.array([0, len(content) - PADDING]))


@lru_cache(8)
def _analyzer_with(settings: str) -> Analyzer:
    """Indexes share one, since making its languages' stemmers takes as long as the rest of an opening."""
    return Analyzer(**json.loads(settings))


class Snapshot:
    """Documents are numbered in the order in which they were added, across segments.

    Each segment starts at a multiple of 64, so one bit set serves them all. A *mask* is a bool array of ``size``.
    """

    def __init__(self, directory: Directory, manifest: Manifest, *earlier: "Snapshot | None") -> None:
        """Map every file at once, which reads none of it, so that a later commit may remove them.

        Whatever ``earlier`` snapshots have loaded from the same files is shared.
        """
        self.manifest, self.directory = manifest, directory
        self._opened: dict[Hashable, Any] = {}
        self._known = {key: value for other in earlier if other for key, value in other._opened.items()}
        self.segments = [self._reader(entry) for entry in manifest.segments]
        self.side = {name: self._open(file, SideFile) for name, file in manifest.side_columns.items()}
        self.attachments = {name: self._open(file, lambda own: own) for name, file in manifest.attachments.items()}
        self.analyzer = self._analyzer()
        self._known.clear()
        self.bases = [0]
        for reader in self.segments:
            self.bases.append(self.bases[-1] + (reader.segment.count + 63 & -64))
        self.size = self.bases.pop()
        self.count = sum(reader.live_count for reader in self.segments)
        self._derived: dict[Hashable, Any] = {}
        self._recent: dict[Hashable, Any] = {}

    def _analyzer(self) -> Analyzer:
        try:
            return _analyzer_with(json.dumps(self.manifest.analyzer))
        except (TypeError, ValueError) as error:
            raise StorageError(f"{self.directory.path} has settings that this textlode lacks: {error}") from error

    def _shared(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        self._opened[key] = self._known[key] if key in self._known else build()
        return self._opened[key]

    def _open(self, file: FileRef, reader: Callable[[ArrayFile], Derived]) -> Derived:
        return self._shared(file, lambda: reader(self.directory.open(file)))

    def _reader(self, entry: SegmentRef) -> SegmentReader:
        segment, deleted = self._open(entry.file, Segment), entry.deleted
        return self._shared(entry, lambda: SegmentReader(segment, self.directory.open(deleted) if deleted else None))

    @classmethod
    def latest(cls, directory: Directory, previous: "Snapshot | None" = None) -> "Snapshot":
        """The newest commit. It shares whatever ``previous`` has loaded from files that are still current."""
        manifest = directory.read_manifest()
        while not (previous and previous.manifest == manifest):
            try:
                return cls(directory, manifest, previous)
            except DamagedFileError:
                stale, manifest = manifest, directory.read_manifest()
                if manifest == stale:  # else a commit removed the file just now
                    raise
        return previous

    @property
    def fields(self) -> dict[str, str]:
        return self.manifest.fields

    @property
    def field_weights(self) -> dict[str, float]:
        return {name: self.manifest.weight(name) for name, kind in self.fields.items() if kind == fields.TEXT}

    @on_demand
    def sizes(self) -> Sizes:
        return Sizes.summed(row for reader in self.segments for row in reader.size_rows)

    @property
    def mean_length(self) -> float:
        return int(self.sizes.tokens.sum()) / (self.count or 1)

    @on_demand
    def languages(self) -> list[int]:
        """Those of the live documents, the commonest first. An empty index has number 0."""
        counts = {language: documents for language, documents, _ in self.sizes.rows}
        return sorted(counts, key=lambda language: -counts[language]) or [0]

    @on_demand
    def doc_languages(self) -> np.ndarray:
        """Each document's language (uint8)."""
        found = np.zeros(self.size, np.uint8)
        for span, reader in self.spans():
            found[span] = reader.segment.length_languages[reader.segment.length_codes]
        return found

    def language(self, doc: int) -> int:
        number, local = self.locate(doc)
        segment = self.segments[number].segment
        return int(segment.length_languages.item(segment.length_codes.item(local)))

    def derived(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        """Something computed from this commit, kept for as long as the commit is held."""
        if key not in self._derived:
            self._derived.setdefault(key, build())  # Another thread may hold the address of what it has put there.
        return self._derived[key]

    def recent(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        """``derived`` for what any number of fields may each need. Only so many of those are kept."""
        if (found := self._recent.get(key)) is None:
            if len(self._recent) >= _MOST_RECENT:
                self._recent = {}
            found = self._recent[key] = build()
        return cast(Derived, found)

    def lengths(self, weights: Mapping[str, float] | None = None) -> np.ndarray:
        """Each live document's length in tokens (float32): over the fields given, or else by the index's weights."""

        def measure() -> np.ndarray:
            lengths = np.zeros(self.size, np.float32)
            for span, reader in self.spans():
                if weights is None:
                    lengths[span] = reader.segment.length_values[reader.segment.length_codes]
                else:
                    lengths[span] = reader.segment.lengths(weights)
            return lengths * self.live

        return self.recent(("lengths", *weights.items()), measure) if weights else self.derived("lengths", measure)

    def spans(self) -> Iterator[tuple[slice, SegmentReader]]:
        """Each segment, with its documents' place in the numbering."""
        for base, reader in zip(self.bases, self.segments, strict=True):
            yield slice(base, base + reader.segment.count), reader

    def by_segment(self, docs: np.ndarray) -> Iterator[tuple[Segment, np.ndarray, np.ndarray]]:
        """For each segment that has some of the documents: their own numbers there, ascending, and their places."""
        order = np.argsort(docs, kind="stable")
        ascending = docs[order]
        for span, reader in self.spans():
            first, stop = np.searchsorted(ascending, [span.start, span.stop])
            if first < stop:
                yield reader.segment, ascending[first:stop] - span.start, order[first:stop]

    @on_demand
    def live_bits(self) -> np.ndarray:
        """The bit set of the documents that exist."""
        return np.concatenate([np.zeros(0, np.uint8), *(reader.live_bits for reader in self.segments)])

    @on_demand
    def live(self) -> np.ndarray:
        """The mask of the documents that exist."""
        live = bitsets.to_mask(self.live_bits)
        live.flags.writeable = False
        return live

    def locate(self, doc: int) -> tuple[int, int]:
        """A document's segment, and its number there."""
        number = bisect_right(self.bases, doc) - 1
        return number, doc - self.bases[number]

    @on_demand
    def _ids(self) -> StringLists:
        live = [reader.live_bits.ctypes.data if reader.deletions else 0 for reader in self.segments]
        return StringLists([reader.segment.id_list for reader in self.segments], self.bases, live)

    def find(self, ids: Strings) -> np.ndarray:
        """Each id's document, or -1."""
        docs, (places, found) = np.full(len(ids), -1), self._ids.find(ids).T
        docs[places] = found
        return docs

    def find_one(self, id: str) -> int:
        """An id's document, or -1."""
        return self._ids.find_one(id)

    def get(self, id: str) -> dict[str, Any] | None:
        """The ``document`` that has an id."""
        if (doc := self._ids.find_one(id)) < 0:
            return None
        number = bisect_right(self.bases, doc) - 1
        return self._decoded(id, self.segments[number].segment.store.row(doc - self.bases[number]))

    def docs_from(self, sources: Iterable[str]) -> np.ndarray:
        """The live documents that came from these files."""
        return bitsets.members(self.values(fields.SOURCE).equal_to(Strings.of(list(sources))) & self.live_bits)

    def require(self, ids: Ids) -> np.ndarray:
        """Each id's document. An unknown id is an error."""
        strings = id_strings(ids)
        docs = self.find(strings)
        if len(unknown := np.flatnonzero(docs < 0)):
            others = f", nor {len(unknown) - 1:,} of the others" if len(unknown) > 1 else ""
            raise InputError(f"No document has the id {strings[unknown[0]]!r}{others}. Search results show the ids.")
        return docs

    def id(self, doc: int) -> str:
        number = bisect_right(self.bases, doc) - 1
        return self.segments[number].segment.id(doc - self.bases[number])

    def row(self, doc: int) -> dict[str, bytes]:
        """A document's cells as they were indexed, without the missing ones."""
        number = bisect_right(self.bases, doc) - 1
        return self.segments[number].segment.store.row(doc - self.bases[number])

    def texts(self, doc: int) -> list[tuple[str, int]]:
        """The cells of text fields that a document was indexed by, each with its weight."""
        number, local = self.locate(doc)
        segment = self.segments[number].segment
        row = segment.store.row(local)
        if OWN_TEXT in row:
            row[TEXT] = row[OWN_TEXT]
        for name in [name for name in segment.text_weights if name in row and is_marked_up(row, name)]:
            row[name] = shown_text(row[name].decode()).encode()
        names, extents = segment.text_fields, segment.extents
        kinds = [kind for kind in extents.kinds(local) if names[kind >> 1] not in segment.visible]
        return [(cells.as_text(row.get(names[kind >> 1], b"")), extents.copies.item(kind)) for kind in kinds]

    def document(self, doc: int, row: dict[str, bytes] | None = None) -> dict[str, Any]:
        """A document's fields, without the missing ones. Pass its ``row`` if that is at hand."""
        return self._decoded(self.id(doc), self.row(doc) if row is None else row)

    def _decoded(self, id: str, row: dict[str, bytes]) -> dict[str, Any]:
        if self.side:
            ids = id_strings(id)
            row = row | {name: own.content.cell(ids, row.get(name, cells.NULL)) for name, own in self.side.items()}
        document, hidden = {fields.ID: id}, self._hidden
        for name, cell in row.items():
            if name not in hidden:
                if cell < cells.LIST:
                    document[name] = cell.decode()
                elif cell != cells.NULL:
                    document[name] = cells.decode(cell)
        return document

    @on_demand
    def _hidden(self) -> set[str]:
        stored = (name for reader in self.segments for name in reader.segment.names)
        return set(filter(self.is_hidden, {*self.side, *stored}))

    def is_hidden(self, name: str) -> bool:
        return name.startswith("_") and name not in self.fields

    def cells(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Strings]:
        """Some fields of documents, in the order given."""
        return dict(self._each_field(docs, names))

    def _filled(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Filled]:
        """``Segment.filled``, across segments."""
        runs = [(int(places[0]), segment.filled(own, names)) for segment, own, places in self.by_segment(docs)]
        if len(runs) == 1:
            return runs[0][1]
        return {name: Filled.concatenate((first, own.pop(name)) for first, own in runs) for name in names}

    def _each_field(self, docs: np.ndarray, names: Sequence[str]) -> Iterator[tuple[str, Strings]]:
        """``cells``, a field at a time, so that only one has its missing cells in memory."""
        distinct, places = np.unique(docs, return_inverse=True) if np.any(docs[1:] <= docs[:-1]) else (docs, None)
        found = self._filled(distinct, list(dict.fromkeys([fields.ID, *names])))
        ids = found[fields.ID].cells
        for name in dict.fromkeys(names):
            column = found.pop(name).dense(len(distinct))
            if name in self.side:
                column = self.side[name].content.apply(ids, column)
            yield name, column if places is None else column.take(places)

    @property
    def names(self) -> list[str]:
        """The fields that users see, with ``id`` first."""
        stored = (name for reader in self.segments for name in reader.segment.names)
        return [name for name in dict.fromkeys([fields.ID, *stored, *self.fields]) if not self.is_hidden(name)]

    def table(self, docs: np.ndarray, names: Sequence[str] | None = None) -> "pa.Table":
        import pyarrow as pa

        found = self._each_field(docs, self.names if names is None else names)
        return pa.table({name: cells.to_arrow(column) for name, column in found})

    def packed_table(self, docs: np.ndarray) -> "pa.Table":
        """All fields of distinct documents, with the rare ones packed as ``documents.sparse`` does."""
        from textlode.documents import sparse

        names, order = self.names, np.argsort(docs, kind="stable")
        if len(names) <= sparse.MANY_FIELDS:
            return self.table(docs)
        found = self._filled(docs[order], [name for name in names if name not in self.side])
        rare = sparse.rare_names({name: len(column.docs) for name, column in found.items()}, len(docs))
        columns = {name: found[name].renumbered(order) for name in rare}
        packed = [sparse.Field(name, own.docs, cells.to_arrow(own.cells)) for name, own in columns.items()]
        return sparse.pack(self.table(docs, [name for name in names if name not in columns]), packed)

    def values(self, name: str) -> FieldValues:
        """A field's values, side column included."""
        return self.recent(
            (FieldValues, name), lambda: FieldValues(self._layers(name), self.bases, self.size, self.fields.get(name))
        )

    def _layers(self, name: str) -> list[Layer]:
        kind = self.fields.get(name)
        if name not in self.side:
            return [reader.segment.layer(name, kind) for reader in self.segments]
        side, file = self.side[name].content, self.manifest.side_columns[name]
        known = [reader.overlaid.get(name) for reader in self.segments]
        layers = [own[1] if own and own[0] == file else None for own in known]
        if not all(layers):
            above = {segment: own for segment, *own in self.by_segment(self.find(side.ids.strings))}
            for number, reader in enumerate(self.segments):
                if not layers[number]:
                    layer = reader.segment.layer(name, kind)
                    if reader.segment in above:
                        docs, places = above[reader.segment]
                        column = reader.segment.column(name, kind, (docs, side.column.take(places)))
                        layer = Layer(reader.segment.count, None, column)
                    layers[number], reader.overlaid[name] = layer, (file, layer)
        return cast(list[Layer], layers)

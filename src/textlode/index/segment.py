"""A segment: an immutable run of documents, and which of them have since been deleted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textlode.core.lazy import on_demand
from textlode.index import bitsets, content, fields
from textlode.index.array_file import ArrayFile, Contents, FileRef
from textlode.index.columns import Column
from textlode.index.extents import EXTENTS, SECTIONS, Extents
from textlode.index.field_values import Layer
from textlode.index.filled import Filled, common
from textlode.index.joined_text import kind_weights
from textlode.index.languages import COUNT, Sizes
from textlode.index.lexicon import MAX_DOCS
from textlode.index.rows import Rows
from textlode.index.store import Store
from textlode.index.string_lists import StringList, sorted_hashes
from textlode.index.words import StoredWords
from textlode.kernels.strings import PADDING, Strings

ADDRESSES = "docs slot_count offset postings pages breaks slots entries text length_codes".split()  # noqa: SIM905
_NOT_STORED = (fields.ID, fields.SOURCE, fields.CONTENT)
_FEW_FIELDS = 32  # for more than these, the rows of a few documents are read sooner than the columns


class _StoredIds(StringList):
    def __init__(self, file: ArrayFile, count: int) -> None:
        self._file, self.count = file, count

    @on_demand
    def strings(self) -> Strings:
        return self._file.strings("ids")

    @on_demand
    def hashes(self) -> np.ndarray:
        return self._file.array("ids.keys") if "ids.keys" in self._file.sections else sorted_hashes(self.strings)


class Segment:
    """Reads a segment file. Each part is loaded when it is first needed. Documents are numbered from 0."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        self.count: int = file.info.get("count", 0)
        self.weights: dict[str, int] = file.info.get("text", ())  # the fields with words, in the order of positions
        file.require(type(self.count) is int and 0 < self.count <= MAX_DOCS and type(self.weights) is dict)
        self._layers: dict[str, Layer] = {}

    @on_demand
    def visible(self) -> dict[str, int]:
        """The fields with words that are not text."""
        with self.file.parsing():
            return dict.fromkeys(self.file.info["visible"], 1)

    @on_demand
    def text_fields(self) -> list[str]:
        return list(self.weights)

    @on_demand
    def text_weights(self) -> dict[str, int]:
        return {name: weight for name, weight in self.weights.items() if name not in self.visible}

    @on_demand
    def store(self) -> Store:
        return Store(self.file)

    @on_demand
    def id_list(self) -> StringList:
        return _StoredIds(self.file, self.count)

    @on_demand
    def ids(self) -> Strings:
        return self.id_list.strings

    @on_demand
    def _id_views(self) -> tuple[memoryview, memoryview]:
        return self.ids.data.data, self.ids.offsets.data

    def id(self, doc: int) -> str:
        """``ids[doc]`` in half its time."""
        text, offsets = self._id_views
        return str(text[offsets[doc] : offsets[doc + 1]], "utf-8")

    @on_demand
    def length_codes(self) -> np.ndarray:
        return self.file.array("lengths.codes")

    @on_demand
    def length_values(self) -> np.ndarray:
        return self.file.array("lengths.values")

    @on_demand
    def length_languages(self) -> np.ndarray:
        """The language that goes with each length code."""
        return self.file.array("lengths.languages")

    @on_demand
    def length_table(self) -> np.ndarray:
        """A row of the ``length_values`` and one of the ``length_languages``."""
        return np.array([self.length_values, self.length_languages], np.int64)

    @on_demand
    def addresses(self) -> tuple[int, ...]:
        """What kernels know of it: its ``ADDRESSES``."""
        file = self.file
        slots, postings = file.span("terms.slots")[1] // 4, file.offset("postings")
        tables = (file.address + file.offset(name) for name in ("terms.slots", "terms.entries", "terms.text"))
        codes = file.checked_address("lengths.codes")
        breaks = file.checked_address("breaks") if "breaks" in file.sections else 0
        return self.count, slots, postings, file.address + postings, file.states, breaks, *tables, codes

    @on_demand
    def words(self) -> StoredWords:
        return StoredWords(self.file)

    @property
    def term_count(self) -> int:
        return self.file.span("terms.entries")[1] // 8 - 1

    @on_demand
    def terms(self) -> Strings:
        start, length = self.file.span("terms.text")
        text = self.file.read(start, start + length + PADDING).copy()
        return Strings(text, self.file.array("terms.entries")[::2].astype(np.int64))

    @on_demand
    def names(self) -> list[str]:
        hashed = [fields.CONTENT] if "content" in self.file.sections else []
        return [fields.ID, fields.SOURCE, *hashed, *self.file.info["stored"]]

    @property
    def content_hashes(self) -> np.ndarray:
        """The hash of each document's content, or 0 for one that came from no file."""
        return self.file.array("content") if "content" in self.file.sections else np.zeros(self.count, np.int64)

    @on_demand
    def filled_names(self) -> set[str]:
        """The fields in which some document has a value."""
        return set(self.names) - set(self.file.info["unfilled"])

    @on_demand
    def _column_sections(self) -> dict[str, str]:
        """Of the columns that are stored."""
        sections = ((name, f"column{number}") for number, name in enumerate(self.file.info["columns"]))
        return {name: section for name, section in sections if f"{section}.codes" in self.file.sections}

    def has_column(self, name: str) -> bool:
        """Whether a field's ``layer`` is quick to get, as that of a long text is not."""
        return self._is_apart(name) or name in self.file.info["columns"]

    def _is_apart(self, name: str) -> bool:
        """Whether a field's cells are known without reading the stored fields."""
        return name in (fields.ID, fields.CONTENT) or name in self._column_sections or name not in self.filled_names

    def layer(self, name: str, kind: str | None = None) -> Layer:
        """A field's values. ``kind`` is its type, which a column that has to be made from the stored fields needs."""
        if name not in self.filled_names:
            return self._empty_layer
        return self._layers.get(name) or self._layers.setdefault(name, Layer(self.count, *self._column(name, kind)))

    @on_demand
    def _empty_layer(self) -> Layer:
        none = np.zeros(0, np.int64)
        return Layer(self.count, none, Column(Strings.of([]), none))

    def _column(self, name: str, kind: str | None) -> tuple[np.ndarray | None, Column]:
        """The documents that may have a field, or None for all, and a column of just those."""
        if name == fields.ID:
            return None, Column(self.ids, np.arange(self.count))
        if section := self._column_sections.get(name):
            gaps = self.file.array(f"{section}.gaps") if f"{section}.gaps" in self.file.sections else None
            return None if gaps is None else np.cumsum(gaps, dtype=np.int64), Column.read(self.file, section)
        docs, cells = self.filled(np.arange(self.count), [name])[name]
        return np.ascontiguousarray(docs, np.int64) if len(docs) < self.count else None, Column.of(cells, kind)

    def column(self, name: str, kind: str | None = None, *above: tuple[np.ndarray, Column]) -> Column:
        """A field's values for every document, with those of some documents set ``above`` their own."""
        layer = self.layer(name, kind)
        if layer.holders is None and not above:
            return layer.column
        own = slice(None) if layer.holders is None else layer.holders
        return Column.overlay(self.count, [(own, layer.column), *above])

    def filled(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Filled]:
        """Distinct fields of ascending, distinct documents, each of which is known by its place in ``docs``."""
        from_store = not all(map(self._is_apart, names)) or len(names) > len(docs) + _FEW_FIELDS
        stored = [name for name in names if name in self.filled_names and name not in _NOT_STORED]
        found = self.store.filled(docs, stored) if from_store else {}
        return {name: found[name] if name in found else self._from_column(docs, name) for name in names}

    def _from_column(self, docs: np.ndarray, name: str) -> Filled:
        if name == fields.ID:
            return Filled.of(self.ids.take(docs))
        if name == fields.CONTENT:
            return Filled.of(content.as_cells(self.content_hashes[docs]))
        if name not in self.filled_names:
            return Filled.of(Strings.of([]))
        layer = self.layer(name)
        places, own = (np.arange(len(docs)), docs) if layer.holders is None else common(docs, layer.holders)
        return Filled(places, layer.column.cells(own)).without_nulls()

    def cells(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Strings]:
        """Some fields of ascending, distinct documents."""
        return {name: column.dense(len(docs)) for name, column in self.filled(docs, list(dict.fromkeys(names))).items()}

    def rows(self, docs: np.ndarray) -> Rows:
        """Ascending, distinct documents, without the fields that only others have."""
        columns: dict[str, Strings | Filled] = {}
        for name, column in self.filled(docs, self.names).items():
            if len(column.docs) or name not in self.filled_names:
                columns[name] = column.cells if len(column.docs) == len(docs) else column
        return Rows(columns)

    @on_demand
    def extents(self) -> Extents:
        return Extents(self.count, list(map(self.file.array, SECTIONS)), kind_weights(self.weights, self.weights))

    @on_demand
    def all_extents(self) -> tuple[int, np.ndarray]:
        """The address of the ``EXTENTS`` record for all fields, and its memory."""
        own = np.array([self.extents.record()], EXTENTS)
        return own.ctypes.data, own

    def lengths(self, weights: Mapping[str, float]) -> np.ndarray:
        """Each document's tokens in some text fields, each counted by its weight."""
        counted = {name: weight for name, weight in weights.items() if name not in self.visible}
        return self.extents.lengths(kind_weights(self.weights, counted))


def _is_size_row(row: Any) -> bool:
    return type(row) is list and list(map(type, row)) == [int, int, int] and min(row) >= 0 and row[0] < COUNT


class SegmentReader:
    """A segment as one commit sees it."""

    def __init__(self, segment: Segment, deletions: ArrayFile | None = None) -> None:
        self.segment, self.deletions = segment, deletions
        if deletions:
            deletions.require(type(gone := deletions.info.get("count")) is int and 0 <= gone <= segment.count)
        file = deletions or segment.file
        self.size_rows: list[list[int]] = file.info.get("languages", ())  # the ``Sizes.rows`` of the live documents
        file.require(type(self.size_rows) is list and all(map(_is_size_row, self.size_rows)))
        self.live_count = segment.count - (deletions.info["count"] if deletions else 0)
        self.overlaid: dict[str, tuple[FileRef, Layer]] = {}  # for a field, its latest side column laid over its own

    @on_demand
    def live_bits(self) -> np.ndarray:
        """A bit for each document that is not deleted, padded with zeros to a multiple of 64."""
        count = self.segment.count
        bits = np.zeros((count + 63 >> 6) * 8, np.uint8)
        bits[: count + 7 >> 3] = ~self.deletions.array("deleted") if self.deletions else 0xFF
        bits[count - 1 >> 3] &= 0xFF >> (-count & 7)
        return bits

    @on_demand
    def live(self) -> np.ndarray:
        """A mask of the documents that are not deleted."""
        return bitsets.to_mask(self.live_bits)[: self.segment.count]

    @on_demand
    def live_df(self) -> np.ndarray:
        """Room for the kernels to keep each term's count of live documents."""
        return np.zeros(self.segment.term_count, np.int32)

    @property
    def addresses(self) -> tuple[int, int]:
        """Those of ``live_bits`` and ``live_df``, or zeros if no document is deleted."""
        return (self.live_bits.ctypes.data, self.live_df.ctypes.data) if self.deletions else (0, 0)

    @on_demand
    def live_counts(self) -> np.ndarray:
        """The same for each word's occurrences."""
        return np.zeros(self.segment.words.firsts[-1], np.int32)

    @property
    def total_length(self) -> int:
        return sum(tokens for _, _, tokens in self.size_rows)

    def deleting(self, docs: np.ndarray) -> Contents:
        """The file that records the deletions so far, and those of some more documents, which are live and distinct."""
        segment, deleted = self.segment, ~self.live_bits[: self.segment.count + 7 >> 3]
        bitsets.include(deleted, docs)
        codes, before = segment.length_codes[docs], Sizes.summed(self.size_rows)
        gone = Sizes.of(segment.length_languages[codes], segment.length_values[codes])
        left = Sizes(before.documents - gone.documents, before.tokens - gone.tokens)
        contents = Contents({"count": segment.count - self.live_count + len(docs), "languages": left.rows})
        contents.put("deleted", deleted, compress=True)
        return contents

"""A segment: an immutable run of documents, and which of them have since been deleted."""

from collections.abc import Sequence

import numpy as np

from textlode.core.lazy import on_demand
from textlode.core.strings import PADDING, Strings
from textlode.index import bitsets, cells, content, extents, fields
from textlode.index.array_file import ArrayFile, Contents
from textlode.index.columns import Column
from textlode.index.lexicon import MAX_DOCS, match_keys, sorted_keys
from textlode.index.rows import Rows
from textlode.index.store import Store


class Segment:
    """Reads a segment file. Each part is loaded when it is first needed. Documents are numbered from 0."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        with file.parsing():
            self.count: int = file.info["count"]
            self.weights: dict[str, int] = file.info["text"]  # the text fields, in the order of their positions
            file.require(type(self.count) is int and 0 < self.count <= MAX_DOCS and isinstance(self.weights, dict))
        self.text_fields = list(self.weights)
        self._columns: dict[str, Column] = {}

    @on_demand
    def store(self) -> Store:
        return Store(self.file)

    @on_demand
    def ids(self) -> Strings:
        return self.file.strings("ids")

    @on_demand
    def length_codes(self) -> np.ndarray:
        return self.file.array("lengths.codes")

    @on_demand
    def length_values(self) -> np.ndarray:
        return self.file.array("lengths.values")

    @on_demand
    def _id_keys(self) -> np.ndarray:
        return self.file.array("ids.keys") if "ids.keys" in self.file.sections else sorted_keys(self.ids)

    @property
    def term_count(self) -> int:
        return len(self.file.array("terms.entries")) // 2 - 1

    @property
    def terms(self) -> Strings:
        start, length = self.file.sections["terms.text"][:2]
        text = self.file.read(start, start + length + PADDING).copy()
        return Strings(text, self.file.array("terms.entries")[::2].astype(np.int64))

    @property
    def names(self) -> list[str]:
        hashed = [fields.CONTENT] if "content" in self.file.sections else []
        return [fields.ID, fields.SOURCE, *hashed, *self.file.info["stored"]]

    @property
    def content_hashes(self) -> np.ndarray:
        """The hash of each document's content, or 0 for one that came from no file."""
        return self.file.array("content") if "content" in self.file.sections else np.zeros(self.count, np.int64)

    def with_keys(self, keys: np.ndarray) -> np.ndarray:
        """A row (place, document) for each of some ``id_keys`` that a document has. Two ids may share a key."""
        pairs = np.empty((len(keys), 2), np.int64)
        while (size := match_keys(self._id_keys.ctypes.data, self.count, keys, pairs)) > len(pairs):
            pairs = np.empty((size, 2), np.int64)
        return pairs[:size]

    def has_column(self, name: str) -> bool:
        """Whether ``column`` can answer without reading the stored fields."""
        return name in (fields.ID, fields.CONTENT) or name in self.file.info["columns"] or name not in self.names

    def column(self, name: str, kind: str | None = None) -> Column:
        if name == fields.ID:
            return Column(self.ids, np.arange(self.count))
        if name not in self._columns:
            saved = self.file.info["columns"]
            if name in saved:
                self._columns[name] = Column.read(self.file, f"column{saved.index(name)}")
            else:
                self._columns[name] = Column.of(self.cells(np.arange(self.count), [name])[name], kind)
        return self._columns[name]

    def cells(self, docs: np.ndarray, names: Sequence[str]) -> dict[str, Strings]:
        """Some fields of documents, which are in ascending order."""
        stored = [name for name in names if not self.has_column(name)]
        found = self.store.columns(docs, stored) if stored else {}
        for name in names:
            if name == fields.ID:
                found[name] = self.ids.take(docs)
            elif name == fields.CONTENT:
                found[name] = content.as_cells(self.content_hashes[docs])
            elif name not in found:
                found[name] = self.column(name).cells(docs) if name in self.names else cells.nulls(len(docs))
        return {name: found[name] for name in names}

    def rows(self, docs: np.ndarray) -> Rows:
        return Rows(self.cells(docs, self.names))

    def field_lengths(self, name: str) -> np.ndarray:
        """Each document's tokens in a text field."""
        return self.file.array(f"lengths{self.text_fields.index(name)}")

    @on_demand
    def field_starts(self) -> np.ndarray:
        return extents.field_starts(map(self.field_lengths, self.weights), list(self.weights.values()), self.count)

    @on_demand
    def _field_weights(self) -> np.ndarray:
        return np.array(list(self.weights.values()), np.int32)

    @on_demand
    def all_extents(self) -> tuple[int, np.ndarray]:
        """The address of ``extents(None)`` as a record, and its memory."""
        own = np.array([self.extents(None)], extents.EXTENTS)
        return own.ctypes.data, own

    def extents(self, name: str | None) -> tuple[int, int, int, int]:
        """The ``EXTENTS`` record for searching one field, or all."""
        if name is not None and name not in self.weights:
            return 0, 0, 0, extents.ABSENT
        field = extents.ALL if name is None else self.text_fields.index(name)
        return self.field_starts.ctypes.data, self._field_weights.ctypes.data, len(self.weights), field


class LiveSegment:
    """A segment as one commit sees it."""

    def __init__(self, segment: Segment, deletions: ArrayFile | None = None) -> None:
        self.segment, self.deletions = segment, deletions
        if deletions:
            deletions.require(type(gone := deletions.info.get("count")) is int and 0 <= gone <= segment.count)
        self.live_count = segment.count - (deletions.info["count"] if deletions else 0)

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

    @on_demand
    def total_length(self) -> int:
        segment = self.segment
        if not self.deletions:
            return round(segment.file.info["mean_length"] * segment.count)
        return int(self.deletions.info["live_length"])

    def deleting(self, docs: np.ndarray) -> Contents:
        """The file that records the deletions so far, and those of some more documents, which are live and distinct."""
        segment, deleted = self.segment, ~self.live_bits[: self.segment.count + 7 >> 3]
        np.bitwise_or.at(deleted, docs >> 3, (1 << (docs & 7)).astype(np.uint8))
        length = self.total_length - int(segment.length_values[segment.length_codes[docs]].sum())
        contents = Contents({"count": segment.count - self.live_count + len(docs), "live_length": length})
        contents.put("deleted", deleted, compress=True)
        return contents

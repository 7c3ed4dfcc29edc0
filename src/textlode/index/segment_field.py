"""Text fields, made ready for the kernels to search. What a segment needs for that outlasts a commit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from textlode.index import layout
from textlode.index.field_lists import FIELD, LACKING, PART, WHOLE
from textlode.index.joined_text import kind_weights
from textlode.index.languages import COUNT
from textlode.index.length_codes import LengthCodes, length_codes
from textlode.index.segment import Segment, SegmentReader

Weights = Mapping[str, float] | None  # of the fields to search. None is all of them, each with its copies.
_FIELDS_KEPT = 64


class FieldLengths(NamedTuple):
    """A field's lengths, and for each of their codes:"""

    coded: LengthCodes
    counts: np.ndarray  # how many documents have it,
    norms: np.ndarray  # the greatest norm that the bounds of terms' own lists assume for those,
    listed_norms: np.ndarray  # and the same for the lists by field


def _stored_norms(coded: LengthCodes, counts: np.ndarray) -> np.ndarray:
    documents, tokens = (np.bincount(coded.languages, own) for own in (counts, counts * coded.values))
    means = np.where(tokens > 0, tokens / np.maximum(documents, 1), 1.0)
    return layout.stored_norms(coded.values / means[coded.languages])


class SegmentField:
    def __init__(self, segment: Segment, weights: Weights) -> None:
        copies = kind_weights(segment.weights, segment.weights)
        own = copies if weights is None else kind_weights(segment.weights, weights)
        used = np.flatnonzero(segment.file.array("extents.counts"))
        is_whole = len(used) == 1 and copies[used[0]] == own[used[0]] == 1
        self.share = WHOLE if is_whole else PART if own[used].any() else LACKING
        self.record = np.zeros(1, FIELD)
        self.record["share"] = self.share
        self._chosen = segment.extents.chosen(own) if self.share == PART and weights is not None else None
        if self.share == PART:
            self.record[["firsts", "extents", "chosen"]] = segment.extents.record(self._chosen)
        self._weights = dict(weights or {})
        self.lists: tuple[int, int, int] | None = None  # as a ``SEGMENT`` has them: entries, postings and their offset
        if self.share == PART and list(self._weights.values()) == [1] and segment.file.info["main"] >= 0:
            self._find_lists(segment, *self._weights)
        self._lengths: FieldLengths | None = None

    def _find_lists(self, segment: Segment, name: str) -> None:
        file, self.list_count = segment.file, 0
        if name not in segment.text_weights:
            return
        number, self.lists = segment.text_fields.index(name), (0, 0, 0)
        self.record["is_main"] = number == file.info["main"]
        if "fields.firsts" in file.sections:
            firsts, offset = file.array("fields.firsts"), file.offset("fields.postings")
            self.record[["first_list", "stop_list"]] = firsts[number], firsts[number + 1]
            self.record[["first_bounds", "stop_bounds"]] = firsts[-2], firsts[-1]
            self.lists, self.list_count = (
                (file.checked_address("fields.entries"), file.address + offset, offset),
                firsts[-1],
            )

    def lengths(self, segment: Segment) -> FieldLengths:
        if not self._lengths:
            coded = whole = LengthCodes(segment.length_codes, segment.length_values, segment.length_languages)
            counts = np.bincount(whole.codes, minlength=len(whole.values))
            greatest = stored = _stored_norms(whole, counts)
            if self._chosen is not None:
                coded = length_codes(segment.lengths(self._weights).astype(np.int64), whole.languages[whole.codes])
                counts = np.bincount(coded.codes)
                greatest, having = np.zeros(len(counts)), self._chosen["weight"][: segment.count] > 0
                np.maximum.at(greatest, coded.codes[having], stored[whole.codes[having]])
            self._lengths = FieldLengths(coded, counts, greatest, _stored_norms(coded, counts))
        return self._lengths

    def tokens(self, reader: SegmentReader) -> np.ndarray:
        """For each language, the words that the live documents have in the field."""
        if self.share == LACKING:
            return np.zeros(COUNT)
        coded, counts, *_ = self.lengths(reader.segment)
        if reader.deletions:
            counts = counts - np.bincount(coded.codes[~reader.live], minlength=len(counts))
        return np.bincount(coded.languages, counts * coded.values, COUNT)


_made: WeakKeyDictionary[Segment, dict[object, SegmentField]] = WeakKeyDictionary()


def _segment_field(segment: Segment, weights: Weights) -> SegmentField:
    known, key = _made.get(segment, {}), weights and tuple(weights.items())
    if not (found := known.get(key)):
        found = SegmentField(segment, weights)
        _made[segment] = dict([*known.items(), (key, found)][-_FIELDS_KEPT:])
    return found


class FieldTable:
    """A ``FIELD`` for each of some segments."""

    def __init__(self, readers: Sequence[SegmentReader], table: np.ndarray, weights: Weights) -> None:
        """``table`` has each one's ``SEGMENT``."""
        self.segments = [_segment_field(reader.segment, weights) for reader in readers]
        self.table = np.frombuffer(bytearray().join(own.record.data for own in self.segments), FIELD)
        self.address: int = self.table.ctypes.data
        self._lists, self._live_df = table.copy(), []
        for number, own in enumerate(self.segments):
            if own.lists:
                self._live_df.append(np.zeros(own.list_count if readers[number].deletions else 0, np.int32))
                self._lists[["entries", "postings", "offset", "live_df"]][number] = (
                    *own.lists,
                    self._live_df[-1].ctypes.data,
                )
                self.table["lists"][number] = self._lists[number:].ctypes.data

"""Text fields, made ready for the kernels to search. What a segment needs for that outlasts a commit."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from textlode.index import layout
from textlode.index.field_lists import FIELD, LACKING, PART, WHOLE
from textlode.index.joined_text import kind_weights
from textlode.index.languages import COUNT, Sizes
from textlode.index.length_codes import LengthCodes, length_codes
from textlode.index.segment import Segment, SegmentReader

Weights = Mapping[str, float] | None  # of the fields to search. None is all of them, each with its copies.
_FIELDS_KEPT = 64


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
        self._lengths: tuple[LengthCodes, np.ndarray, np.ndarray] | None = None

    def lengths(self, segment: Segment) -> tuple[LengthCodes, np.ndarray, np.ndarray]:
        """The field's lengths; for each code, how many documents have it, and the greatest norm that bounds assume."""
        if not self._lengths:
            coded = whole = LengthCodes(segment.length_codes, segment.length_values, segment.length_languages)
            means = Sizes.summed(segment.file.info["languages"]).mean_lengths
            greatest = stored = layout.NORM_BASE + layout.NORM_SLOPE * whole.values / means[whole.languages]
            if self._chosen is not None:
                coded = length_codes(segment.lengths(self._weights).astype(np.int64), whole.languages[whole.codes])
                greatest, having = np.zeros(len(coded.values)), self._chosen["weight"][: segment.count] > 0
                np.maximum.at(greatest, coded.codes[having], stored[whole.codes[having]])
            self._lengths = coded, np.bincount(coded.codes, minlength=len(coded.values)), greatest
        return self._lengths

    def tokens(self, reader: SegmentReader) -> np.ndarray:
        """For each language, the words that the live documents have in the field."""
        if self.share == LACKING:
            return np.zeros(COUNT)
        coded, counts, _ = self.lengths(reader.segment)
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

    def __init__(self, readers: Sequence[SegmentReader], weights: Weights) -> None:
        self.segments = [_segment_field(reader.segment, weights) for reader in readers]
        self.table = np.frombuffer(bytearray().join(own.record.data for own in self.segments), FIELD)
        self.address: int = self.table.ctypes.data

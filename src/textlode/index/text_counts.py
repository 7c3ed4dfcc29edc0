"""How often a segment's documents have each term in their text alone, for rankings that compare whole documents."""

import numpy as np

from textlode.index.field_lists import FIELD
from textlode.index.occurrences import read_terms, scratch_bytes
from textlode.index.postings import Postings
from textlode.index.segment_field import SegmentField


def text_counts(postings: Postings, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``Postings.of_segment``, without what live documents have in their visible fields."""
    docs, frequencies, sizes = postings.of_segment(number)
    reader = postings.snapshot.segments[number]
    segment = reader.segment
    if not len(segment.extents.table) or np.all(segment.extents.table["kind"] < 2 * len(segment.text_weights)):
        return docs, frequencies, sizes
    # Counting the visible fields twice leaves out no posting, and exceeds each frequency by just their share.
    doubled = SegmentField(segment, segment.weights | dict.fromkeys(segment.visible, 2))
    fields = np.zeros(len(postings.table), FIELD)
    fields[number] = doubled.record[0]
    lists = np.full((len(fields), len(sizes)), -1)
    lists[number] = np.arange(len(sizes))
    found, counts = np.empty(len(docs) + 1, np.int64), np.empty(len(docs) + 1, np.float32)
    size = read_terms(postings.address, lists, fields.ctypes.data, np.empty(scratch_bytes(1), np.uint8), found, counts)
    live = reader.live[docs]
    frequencies[live] = 2 * frequencies[live] - counts[:size].astype(np.int32)
    kept = frequencies > 0
    return docs[kept], frequencies[kept], np.add.reduceat(kept, np.cumsum(sizes) - sizes, dtype=np.int64)

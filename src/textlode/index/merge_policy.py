"""Which segments to merge. Only neighbours merge, so documents keep the order in which they were added."""

from collections.abc import Sequence

from textlode.index.lexicon import MAX_DOCS

SEGMENT_BYTES = 128 << 20  # of documents; building a segment takes about six times this in memory
_MIN_RUN = 4
_SMALL = 16 << 10  # segments below this size count as equal
# The share of a segment that may be deleted. A commit that adds nothing makes no file larger and no search slower,
# so it rewrites a segment only if little is left to write.
_MAX_DELETED, _MAX_DELETED_IF_NOT_GROWING = 0.25, 0.875

Run = tuple[int, int]  # of segments: start and stop


def next_merges(segments: Sequence[tuple[int, int, int]], is_growing: bool = True) -> list[Run]:
    """Runs that do not overlap, so that they can be merged at once."""
    runs, done = [], 0
    while run := next_merge(segments[done:], is_growing):
        runs.append((done + run[0], done := done + run[1]))
    return runs


def next_merge(segments: Sequence[tuple[int, int, int]], is_growing: bool = True) -> Run | None:
    """The run (start, stop) to merge next, given each segment's bytes, documents and live documents.

    A run qualifies if no member is over half of it, so a merge at least doubles the segment that a document
    is in, and no document is rewritten more than about 13 times. A segment with many deletions is rewritten alone.
    """
    sizes = [max(size * live // count, _SMALL) for size, count, live in segments]
    for start in range(len(segments) if is_growing else 0):
        total = docs = largest = 0
        best = None
        for stop in range(start + 1, len(segments) + 1):
            total, docs, largest = total + sizes[stop - 1], docs + segments[stop - 1][2], max(largest, sizes[stop - 1])
            if total > SEGMENT_BYTES or docs > MAX_DOCS:
                break
            if stop - start >= _MIN_RUN and 2 * largest <= total:
                best = start, stop
        if best:
            return best
    share = _MAX_DELETED if is_growing else _MAX_DELETED_IF_NOT_GROWING
    has_deletions = (number for number, (_, count, live) in enumerate(segments) if count - live > share * count)
    return next(((number, number + 1) for number in has_deletions), None)

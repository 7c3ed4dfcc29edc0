"""Reads all of an index, to find damage that no search has met yet, and files whose parts disagree.

A search trusts a file whose checksums fit. This trusts nothing, so it is safe to run on an index from anywhere.
"""

import numpy as np

from textlode.core.progress import progress
from textlode.core.threads import chunks
from textlode.index import cells, extents
from textlode.index.array_file import ArrayFile
from textlode.index.check_postings import postings_are_sound
from textlode.index.columns import Column
from textlode.index.directory import Directory
from textlode.index.joined_text import kind_weights
from textlode.index.languages import COUNT, Sizes
from textlode.index.layout import MAX_FORM
from textlode.index.lexicon import TERM_MASK
from textlode.index.manifest import MAX_WEIGHT
from textlode.index.postings import Postings
from textlode.index.segment import Segment, SegmentReader
from textlode.index.snapshot import Snapshot
from textlode.index.string_lists import sorted_hashes
from textlode.kernels.strings import Strings

_DOCS_A_STEP = 1 << 14


def check(directory: Directory) -> None:
    """Check every page of the newest commit, and that its postings, lengths, ids and stored fields agree."""
    snapshot = Snapshot.latest(directory)
    for file in snapshot.attachments.values():
        file.read(0, file.reference.footer)
    for side in snapshot.side.values():
        with side.file.parsing():
            side.file.read(0, side.file.reference.footer)
            side.content.ids.strings.tolist()
            _check_column(side.file, side.content.column, len(side.content.ids))
    with progress("Checking", len(snapshot.segments)) as advance:
        for reader in snapshot.segments:
            with reader.segment.file.parsing():
                reader.segment.file.read(0, reader.segment.file.reference.footer)
                _check_words(reader.segment)
                _check_terms(reader.segment, *_check_lengths(reader.segment))
                _check_fields(reader.segment)
            _check_deletions(reader)
            advance(1)
    postings = Postings(snapshot)  # from here on, the kernels of a search are safe
    for number, (span, reader) in enumerate(snapshot.spans()):
        segment, live = reader.segment, np.flatnonzero(reader.live)
        segment.file.require(np.array_equal(snapshot.find(segment.ids.take(live)), live + span.start))
        segment.file.require(np.array_equal(postings.find(segment.terms).numbers[number], range(segment.term_count)))


def _within(values: np.ndarray, stop: int) -> bool:
    return values.dtype.kind in "iu" and (not len(values) or 0 <= values.min() <= values.max() < stop)


def _check_lengths(segment: Segment) -> tuple[np.ndarray, np.ndarray]:
    """Returns each document's number of tokens, and of positions: those, and the gaps after its fields."""
    file, codes, values = segment.file, segment.length_codes, segment.length_values
    file.require((codes.dtype, values.dtype, len(codes)) == ("u2", "i8", segment.count) and _within(values, 1 << 31))
    file.require(not file.sections["lengths.codes"][3])
    file.require(all(weight in range(1, MAX_WEIGHT + 1) for weight in segment.weights.values()))
    counts, steps, sizes = map(file.array, extents.SECTIONS)
    file.require(len(counts) == 2 * len(segment.weights) and _within(counts, segment.count + 1))
    file.require(counts.sum() == len(steps) == len(sizes) and _within(steps, segment.count) and _within(sizes, 1 << 28))
    file.require(steps.dtype.isnative and sizes.dtype.isnative)
    counts, sums = counts.astype(np.int64), np.cumulative_sum(steps, dtype=np.int64, include_initial=True)
    owners = sums[1:] - np.repeat(sums[np.cumsum(counts) - counts], counts)
    copies = np.repeat(kind_weights(segment.weights, segment.weights).astype(np.int64), counts)
    file.require(_within(owners, segment.count))
    lengths = np.bincount(owners, copies * sizes.astype(np.int64), segment.count).astype(np.int64)
    gaps = np.bincount(owners, copies, segment.count).astype(np.int64)
    unit, owners = np.gcd.reduce(values) or 1, segment.length_languages  # lengths may have been rounded to a unit
    file.require(np.array_equal(segment.lengths(segment.weights) // unit * unit, values[codes]))
    file.require(owners.dtype == "u1" and len(owners) == len(values) and _within(owners, COUNT))
    file.require(file.info["languages"] == Sizes.of(owners[codes], values[codes]).rows and file.info["size"] >= 0)
    if "breaks" in file.sections:
        breaks = file.array("breaks")
        file.require(breaks.dtype == "i4" and not file.sections["breaks"][3] and len(breaks) > segment.count)
        file.require(_within(breaks[: segment.count + 1], len(breaks) + 1))
    return lengths, lengths + gaps


def _check_terms(segment: Segment, tokens: np.ndarray, positions: np.ndarray) -> None:
    file = segment.file
    slots, entries, text, lists = map(file.array, ("terms.slots", "terms.entries", "terms.text", "postings"))
    file.require((slots.dtype, entries.dtype, text.dtype, lists.dtype) == ("u4", "u4", "u1", "u1"))
    file.require(not any(file.sections[name][3] for name in ("terms.slots", "terms.entries", "terms.text", "postings")))
    file.require(not slots.all() and _within((slots[slots > 0] & TERM_MASK).astype(np.int64) - 1, segment.term_count))
    starts = entries.reshape(-1, 2).astype(np.int64)
    file.require((np.diff(starts, axis=0) >= 0).all() and starts[-1].tolist() == [len(text), len(lists)])
    segment.terms.tolist()
    forms = np.minimum(np.diff(segment.words.firsts), MAX_FORM + 1)
    file.require(len(forms) == segment.term_count and postings_are_sound(lists, starts[:, 1], forms, tokens, positions))
    _check_field_lists(segment, positions)


def _check_field_lists(segment: Segment, positions: np.ndarray) -> None:
    file = segment.file
    file.require(file.info["main"] in range(-1, len(segment.text_weights)))
    if "fields.firsts" not in file.sections:
        return
    firsts, entries, lists = map(file.array, ("fields.firsts", "fields.entries", "fields.postings"))
    file.require((entries.dtype, lists.dtype) == ("u4", "u1") and len(firsts) == len(segment.text_weights) + 2)
    file.require(not (file.sections["fields.entries"][3] or file.sections["fields.postings"][3]))
    starts = entries.reshape(-1, 2)[:, 1].astype(np.int64)
    file.require(_within(firsts, len(starts)) and (np.diff(firsts) >= 0).all() and firsts[-1] == len(starts) - 1)
    file.require((np.diff(starts) >= 0).all() and starts[-1] == len(lists))
    starts = np.unique(starts[: firsts[-2] + 1])  # without the empty lists, and the bounds
    file.require(postings_are_sound(lists, starts, np.ones(len(starts), np.int64), None, positions))


def _check_words(segment: Segment) -> None:
    file, forms = segment.file, segment.file.array("words.forms")
    words, counts, unusual = file.strings("words").tolist(), file.array("words.counts"), file.array("words.unusual")
    file.require(all(words) and len(counts) == len(words) == forms.sum() and counts.dtype == forms.dtype == "i4")
    file.require(forms.min(initial=1) > 0 and counts.min(initial=0) >= 0)
    file.require(_within(unusual, len(words)) and len(file.strings("words.folded").tolist()) == len(unusual))


def _check_fields(segment: Segment) -> None:
    file, store = segment.file, segment.store
    file.require(len(segment.ids.tolist()) == segment.count == file.array("store.counts").sum())
    file.require(
        "ids.keys" not in file.sections or file.array("ids.keys").tobytes() == sorted_hashes(segment.ids).tobytes()
    )
    file.require(segment.content_hashes.dtype == np.int64 and len(segment.content_hashes) == segment.count)
    file.require(store.names and all(isinstance(name, str) for name in [*store.names, *file.info["columns"]]))
    file.require(len(set(segment.names)) == len(segment.names) and set(file.info["unfilled"]) <= set(store.names))
    file.require({*segment.weights, *file.info["columns"]} <= set(segment.names))
    file.require(store.row_counts() == file.array("store.counts").tolist())
    for name in file.info["columns"]:
        docs, column = segment.layer(name).holders, segment.layer(name).column
        file.require(docs is None or (_within(docs, segment.count) and np.all(docs[1:] > docs[:-1])))
        _check_column(file, column, segment.count if docs is None else len(docs))
    segment.rows(np.arange(1))
    for span in chunks(segment.count, _DOCS_A_STEP):
        for docs, cells_of_field in store.filled(np.arange(*span), store.names).values():
            file.require(np.all(docs[1:] > docs[:-1]))
            _decode(cells_of_field)


def _check_column(file: ArrayFile, column: Column, count: int) -> None:
    file.require(len(column.codes) == count and _within(column.codes, len(column.values)))
    file.require(column.magnitudes is None or len(column.magnitudes) == len(column.values))
    _decode(column.values)


def _decode(column: Strings) -> None:
    for cell in set(cells.split(column)):
        cells.decode(cell)


def _check_deletions(reader: SegmentReader) -> None:
    if file := reader.deletions:
        with file.parsing():
            file.read(0, file.reference.footer)
            codes = reader.segment.length_codes[reader.live]
            sizes = Sizes.of(reader.segment.length_languages[codes], reader.segment.length_values[codes])
            file.require((len(codes), sizes.rows) == (reader.live_count, reader.size_rows))

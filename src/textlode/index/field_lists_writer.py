"""Writes the lists by field of a segment's frequent terms. ``field_lists`` says what they are for."""

from collections.abc import Sequence

import numpy as np

from textlode.core.threads import parallel_map, thread_count
from textlode.index.array_file import Contents
from textlode.index.extents import EXTENTS, Extents, extent_number, extents_of
from textlode.index.field_lists import LONG_LIST
from textlode.index.joined_text import TEXT, kind_weights
from textlode.index.languages import COUNT, Sizes
from textlode.index.layout import (
    BLOCK,
    BLOCK_BITS,
    DENSE_SHARE,
    FORM_SHIFT,
    RANGE_BITS,
    impact,
    range_count,
    stored_norms,
)
from textlode.index.lexicon import DOC_BITS, MAX_DOCS, TERM_BITS, TERM_MASK
from textlode.index.postings_writer import write_postings
from textlode.kernels.jit import helper, kernel
from textlode.kernels.pointers import Record, address, copy_bytes, int64, prefetch, record
from textlode.kernels.strings import PADDING, Strings

# A *key* is a field's number, a term and a document, from the highest bits down.
_FIELD_SHIFT = TERM_BITS + DOC_BITS
_MOST_FIELDS = (1 << 63 - _FIELD_SHIFT) - 1
_PLACE, _POSITION = (1 << FORM_SHIFT) - 1, 0xFFFFFFFF
_OCCURRENCES_A_JOB = 1 << 18


@helper(forceinline=True)
def _text_extent(extents: Record, number: int, stop: int, position: int, text_count: int) -> int:
    """From extent ``number`` on, the last of a text field that starts by ``position``.

    ``number_at`` would also search a wide row's hundreds of other cells, and miss the cache at each step.
    """
    step = 1
    while step:
        later = extent_number(extents, min(number + step, stop - 1))
        if number + step < stop and later.start <= position and later.kind >> 1 < text_count:
            number, step = number + step, 2 * step
        else:
            step >>= 1
    return number


@kernel
def _find_keys(
    occurrences: np.ndarray,
    starts: np.ndarray,
    terms: np.ndarray,
    extents: int,
    is_main: np.ndarray,
    main: int,
    text_count: int,
    norms: np.ndarray,
    out: np.ndarray,
    in_main: np.ndarray,
    bounds: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Write a key for each occurrence in another text field, and for each document that the main one's list needs.

    The former fill ``out[0]`` and the latter ``out[1]``, whose counts are left in the last column. A term that the main
    field never has gets no such documents, and ``in_main`` False. Any other's bounds in that field, by its ``norms``,
    go to ``bounds``, which is all zeros, and ``ends`` gets where they end.
    """
    own, others, lacking, size = record(extents, EXTENTS), 0, 0, 0
    ranges = np.zeros(range_count(len(norms)), np.uint8)
    for i in range(len(terms)):
        head, at, stop, df = terms[i] << DOC_BITS, starts[terms[i]], starts[terms[i] + 1], 0
        first_other, first_lacking, may_be_dense = others, lacking, (stop - at) * DENSE_SHARE >= len(norms)
        for place in range(len(ranges) if may_be_dense else 0):
            ranges[place] = 0
        while at < stop:
            doc, before, tf = (occurrences[at] & _PLACE) >> 32, -1, 0
            number, last = extents_of(own, doc)
            while at < stop and (occurrences[at] & _PLACE) >> 32 == doc:
                prefetch(own.firsts + 4 * ((occurrences[min(at + 8, stop - 1)] & _PLACE) >> 32))
                position = occurrences[at] & _POSITION
                number = _text_extent(own, number, last, position, text_count)
                extent = extent_number(own, number)
                if position != before and position < extent.stop:  # and not in a later copy
                    field = int64(extent.kind >> 1)
                    out[0, others] = field << _FIELD_SHIFT | head | doc
                    others += field != main and field < text_count
                    tf += is_main[extent.kind]
                at, before = at + 1, position
            out[1, lacking] = main << _FIELD_SHIFT | head | doc
            lacking += tf == 0
            bound, block = impact(np.float32(tf), norms[doc]), size + 1 + (df >> BLOCK_BITS)
            bounds[size] = max(bound, int64(bounds[size]))
            bounds[block] = max(bound, int64(bounds[block]))
            ranges[doc >> RANGE_BITS] = max(bound, int64(ranges[doc >> RANGE_BITS]))
            df += 1
        is_listed = df > LONG_LIST and lacking - first_lacking < df
        in_main[i] = df <= LONG_LIST or is_listed
        others = others if df > LONG_LIST else first_other
        lacking = lacking if is_listed else first_lacking
        stop = size + 1 + ((df + BLOCK - 1) >> BLOCK_BITS)
        for place in range(size, size if is_listed else stop):
            bounds[place] = 0
        size = stop if is_listed else size
        if is_listed and df * DENSE_SHARE >= len(norms):
            copy_bytes(address(bounds) + size, address(ranges), len(ranges))
            size += len(ranges)
        ends[i + 1] = size
    out[0, -1], out[1, -1] = others, lacking


class FieldLists:
    def __init__(self, contents: Contents, sections: Sequence[np.ndarray], languages: np.ndarray) -> None:
        """Choose the main field. ``contents`` has its ``info`` on fields, and ``sections`` are those of its extents."""
        self._contents, self._sections, fields = contents, sections, contents.info["text"]
        self._languages = languages
        self._text_count = len(fields) - len(contents.info["visible"])
        counts, _, lengths = sections
        names, used = list(fields)[: self._text_count], np.flatnonzero(counts)
        tokens = np.zeros(len(counts), np.int64)
        tokens[used] = np.add.reduceat(lengths, (np.cumsum(counts) - counts)[used], dtype=np.int64) if len(used) else 0
        self._main, self._is_main = -1, np.ones(len(counts), np.bool_)
        if 0 < len(names) <= _MOST_FIELDS:
            has_parts = TEXT in names and tokens[1::2].any()  # which count for it, and for their own fields
            self._main = names.index(TEXT) if has_parts else int(tokens[: 2 * len(names) : 2].argmax())
            self._is_main = kind_weights(fields, {names[self._main]: 1}) > 0
        contents.info["main"] = self._main
        self.other_kinds = (counts > 0) & (np.arange(len(counts)) >> 1 != self._main) & (self._main >= 0)

    def write(self, occurrences: np.ndarray, starts: np.ndarray, terms: np.ndarray, threads: int | None) -> None:
        """``terms`` are those that occur in the ``other_kinds``."""
        sizes, info = starts[terms + 1] - starts[terms], self._contents.info
        terms, totals = terms[sizes > LONG_LIST], np.cumsum(sizes[sizes > LONG_LIST])
        if not len(terms):
            return
        extents = Extents(info["count"], self._sections, kind_weights(info["text"], info["text"]))
        table, lengths = np.array([extents.record()], EXTENTS), extents.lengths(self._is_main.astype(np.float32))
        norms = stored_norms(lengths / Sizes.of(self._languages, lengths).mean_lengths[self._languages])
        given = table.ctypes.data, self._is_main, self._main, self._text_count, norms.astype(np.float32)

        def find(own: np.ndarray) -> tuple[np.ndarray, np.ndarray, Strings]:
            count = int((starts[own + 1] - starts[own]).sum())
            out, in_main = np.empty((2, count + 2), np.int64), np.empty(len(own), np.bool_)
            bounds = Strings(np.zeros(3 * count + 4 * len(own) + PADDING, np.uint8), np.zeros(len(own) + 1, np.int64))
            _find_keys(occurrences, starts, own, *given, out, in_main, bounds.data, bounds.offsets)
            return np.concatenate([out[0, : out[0, -1]], out[1, : out[1, -1]]]), own[~in_main], bounds

        jobs = min(4 * thread_count(threads), int(totals[-1]) // _OCCURRENCES_A_JOB + 1)
        shares = np.split(terms, np.searchsorted(totals, totals[-1] * np.arange(1, jobs) // jobs))
        keys, never, bounds = zip(*parallel_map(find, shares, threads), strict=True)
        heads, lists, offsets = _encoded(np.sort(np.concatenate(keys)), self._least_lengths(extents), threads)
        places = np.searchsorted(heads, empty := self._main << TERM_BITS | np.concatenate(never))
        heads, offsets = np.insert(heads, places, empty), np.insert(offsets, places, offsets[places])
        self._put(np.append(heads, self._text_count << TERM_BITS | terms), lists, offsets, Strings.concatenate(bounds))

    def _put(self, heads: np.ndarray, lists: list[np.ndarray], offsets: np.ndarray, bounds: Strings) -> None:
        """``heads`` has each list's field and term. The ``bounds`` follow the lists, as if of one more field."""
        entries = np.append(heads & TERM_MASK, 0), np.append(offsets[:-1], offsets[-1] + bounds.offsets)
        firsts = np.searchsorted(heads >> TERM_BITS, np.arange(self._text_count + 2))
        self._contents.put("fields.postings", *lists, bounds.data[: bounds.offsets[-1]])
        self._contents.put("fields.entries", np.column_stack(entries).astype(np.uint32))
        self._contents.put("fields.firsts", firsts, compress=True)

    def _least_lengths(self, extents: Extents) -> np.ndarray:
        """Each document's shortest field but the main one, as a share of that field's mean in its language."""
        table, languages = extents.table, self._languages
        docs, fields = np.repeat(np.arange(len(languages)), np.diff(extents.firsts)), table["kind"] >> 1
        listed = np.flatnonzero((fields != self._main) & (fields < self._text_count))
        docs, lengths = docs[listed], table["stop"][listed] - table["start"][listed] - 1
        groups = fields[listed] * COUNT + languages[docs]
        means = np.bincount(groups, lengths)[groups] / np.bincount(languages)[languages[docs]]
        least = np.full(len(languages), np.inf)
        np.minimum.at(least, docs, lengths / means)
        return least


def _encoded(
    keys: np.ndarray, lengths: np.ndarray, threads: int | None
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Sorted keys as lists with no gaps between positions: each one's field and term, their bytes and their offsets."""
    firsts, numbers = np.flatnonzero(np.diff(keys >> DOC_BITS, prepend=-1)), np.arange(len(keys))
    if not len(keys):
        return keys, [], np.zeros(1, np.int64)
    repeats = numbers - np.maximum.accumulate(np.where(np.diff(keys, prepend=-1), numbers, 0))
    forms = np.arange(len(firsts) + 1), np.ones(len(firsts), np.int32)
    given = (keys & MAX_DOCS - 1) << 32 | repeats, np.append(firsts, len(keys)), forms, lengths
    return keys[firsts] >> DOC_BITS, *write_postings(*given, "packed", threads)

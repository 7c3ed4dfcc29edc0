"""Writes the lists by field of a segment's frequent terms. ``field_lists`` says what they are for."""

from collections.abc import Sequence

import numpy as np

from textlode.core.threads import parallel_map, thread_count
from textlode.index.array_file import Contents
from textlode.index.extents import EXTENTS, Extents, extent_number, extents_of
from textlode.index.field_lists import LONG_LIST
from textlode.index.joined_text import TEXT, kind_weights
from textlode.index.languages import COUNT
from textlode.index.layout import FORM_SHIFT
from textlode.index.lexicon import DOC_BITS, MAX_DOCS, TERM_BITS, TERM_MASK
from textlode.index.postings_writer import write_postings
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import int64, prefetch, record

# A *key* is a field's number, a term and a document, from the highest bits down.
_FIELD_SHIFT = TERM_BITS + DOC_BITS
_MOST_FIELDS = 1 << 63 - _FIELD_SHIFT
_PLACE, _POSITION = (1 << FORM_SHIFT) - 1, 0xFFFFFFFF
_OCCURRENCES_A_JOB = 1 << 18


@kernel
def _find_keys(
    occurrences: np.ndarray,
    starts: np.ndarray,
    terms: np.ndarray,
    extents: int,
    is_main: np.ndarray,
    main: int,
    text_count: int,
    out: np.ndarray,
    in_main: np.ndarray,
) -> None:
    """Write a key for each occurrence in another text field, and for each document that the main one's list needs.

    The former fill ``out[0]`` and the latter ``out[1]``, whose counts are left in the last column. A term that the main
    field never has gets no such documents, and ``in_main`` False.
    """
    own, others, lacking = record(extents, EXTENTS), 0, 0
    for i in range(len(terms)):
        head, stop, df = terms[i] << DOC_BITS, starts[terms[i] + 1], 0
        first_other, first_lacking, before, number, last, is_held = others, lacking, -1, 0, 0, True
        for at in range(starts[terms[i]], stop):
            place = occurrences[at] & _PLACE
            prefetch(own.firsts + 4 * ((occurrences[min(at + 8, stop - 1)] & _PLACE) >> 32))
            if (place ^ before) >> 32:
                number, last = extents_of(own, place >> 32)
                out[1, lacking] = main << _FIELD_SHIFT | head | place >> 32
                df, lacking, is_held = df + 1, lacking + 1, False
            while number + 1 < last and extent_number(own, number + 1).start <= place & _POSITION:
                number += 1
            extent = extent_number(own, number)
            if place != before and place & _POSITION < extent.stop:  # and not in a later copy
                lacking -= is_main[extent.kind] and not is_held
                is_held |= is_main[extent.kind]
                field = int64(extent.kind >> 1)
                out[0, others] = field << _FIELD_SHIFT | head | place >> 32
                others += field != main and field < text_count
            before = place
        in_main[i] = df <= LONG_LIST or lacking - first_lacking < df
        others = others if df > LONG_LIST else first_other
        lacking = lacking if df > LONG_LIST and in_main[i] else first_lacking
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
        terms, ends = terms[sizes > LONG_LIST], np.cumsum(sizes[sizes > LONG_LIST])
        if not len(terms):
            return
        extents = Extents(info["count"], self._sections, kind_weights(info["text"], info["text"]))
        table = np.array([extents.record()], EXTENTS)
        given = table.ctypes.data, self._is_main, self._main, self._text_count

        def find(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            out = np.empty((2, (starts[own + 1] - starts[own]).sum() + 2), np.int64)
            _find_keys(occurrences, starts, own, *given, out, in_main := np.empty(len(own), np.bool_))
            return np.concatenate([out[0, : out[0, -1]], out[1, : out[1, -1]]]), own[~in_main]

        jobs = min(4 * thread_count(threads), int(ends[-1]) // _OCCURRENCES_A_JOB + 1)
        shares = np.split(terms, np.searchsorted(ends, ends[-1] * np.arange(1, jobs) // jobs))
        keys, never = map(np.concatenate, zip(*parallel_map(find, shares, threads), strict=True))
        keys.sort()
        empty = self._main << TERM_BITS | never
        _write(self._contents, keys, empty, self._text_count, self._least_lengths(extents), threads)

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


def _write(
    contents: Contents, keys: np.ndarray, empty: np.ndarray, text_count: int, lengths: np.ndarray, threads: int | None
) -> None:
    """Encode sorted keys as lists with no gaps between positions. The ``empty`` lists take no bytes."""
    firsts = np.flatnonzero(np.diff(keys >> DOC_BITS, prepend=-1))
    heads, numbers = keys[firsts] >> DOC_BITS, np.arange(len(keys))
    repeats = numbers - np.maximum.accumulate(np.where(np.diff(keys, prepend=-1), numbers, 0))
    forms = np.arange(len(heads) + 1), np.ones(len(heads), np.int32)
    given = (keys & MAX_DOCS - 1) << 32 | repeats, np.append(firsts, len(keys)), forms, lengths
    lists, offsets = write_postings(*given, "packed", threads) if len(keys) else ([], np.zeros(1, np.int64))
    places = np.searchsorted(heads, empty)
    heads, offsets = np.insert(heads, places, empty), np.insert(offsets, places, offsets[places])
    contents.put("fields.postings", np.zeros(0, np.uint8), *lists)
    contents.put("fields.entries", np.column_stack([np.append(heads & TERM_MASK, 0), offsets]).astype(np.uint32))
    contents.put("fields.firsts", np.searchsorted(heads >> TERM_BITS, np.arange(text_count + 1)), compress=True)

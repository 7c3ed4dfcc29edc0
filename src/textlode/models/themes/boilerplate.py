"""The sentences and lines that a collection repeats, and its texts without them or what else names no subject.

What repeats is learnt from a sample, and saved with the model. Quoted replies are kept for the model, since they tie a
thread together, and are left out of names.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from textlode.core.saveable import Saveable, require, require_array
from textlode.core.threads import parallel_map
from textlode.documents.partitions import Partitions
from textlode.kernels.jit import kernel
from textlode.kernels.pointers import pointer
from textlode.kernels.strings import Strings, StringTable
from textlode.models.themes.message_parts import (
    CONTINUES,
    QUOTED,
    SIGN_OFF,
    SPARE,
    WHOLE_LINE,
    WRITER,
    fill,
    split_messages,
)
from textlode.vectors.batch import Texts

_LETTER = re.compile(r"[^\W\d]")
_SAMPLE, _CHECKED = 1500, 100  # documents
_FEWEST, _LEAST_SHARE = 4, 0.005  # of the documents, that a repeated segment is in
_WRITERS_SHARE = 0.02  # A word that fewer documents are signed with links one writer's texts, and can make no theme.
_TIMES_COMMONER = 3
_SHORT, _LONG = 12, 40  # bytes
_CLOSING = 3  # segments
_BYTES_AT_ONCE = 1 << 19


class Boilerplate(Saveable):
    """Learns the segments, which are sentences and lines, that many of some ``Texts`` have.

    In a text, such a segment is boilerplate only if it is three times as common as the text's rarest. So a stock
    answer keeps its words, and loses only its footer.
    """

    def __init__(self, texts: Partitions) -> None:
        sample = texts.take(np.arange(0, len(texts), 1 + len(texts) // _SAMPLE))
        table, pairs = StringTable(), []
        for first, (segments, documents) in zip(sample.bounds, sample.each(_segments_of), strict=False):
            pairs.append((documents + first) << 32 | table.add(segments))
        found = np.sort(np.concatenate(pairs))
        counts = np.bincount(found[np.diff(found, prepend=-1) > 0] & 0xFFFFFFFF)
        repeated = np.flatnonzero(counts >= max(_FEWEST, _LEAST_SHARE * len(sample)))
        self.many = max(_FEWEST, int(_WRITERS_SHARE * len(sample)))
        self.segments, self.counts = StringTable(table.strings.take(repeated)), counts[repeated]
        self.keeps_all = False
        few = sample.take(np.arange(0, len(sample), 1 + len(sample) // _CHECKED)).keep()
        # Nothing is removed if most texts would be left with no words, as in a list of addresses.
        self.keeps_all = 2 * few.map(self.removed_from).sum(_with_letters) < few.sum(_with_letters)

    def removed_from(self, texts: Texts, quotations: bool = False) -> Texts:
        """The texts with blanks for boilerplate, signatures, headers and addresses, and for ``quotations`` if asked."""
        if self.keeps_all:
            return texts
        source = texts.strings
        offsets = source.offsets - source.offsets[0]
        data = np.zeros(offsets[-1] + SPARE, np.uint8)
        counts, unwanted = np.append(self.counts, 1), SIGN_OFF | (WRITER | QUOTED) * quotations

        def clean(span: tuple[int, int]) -> None:
            own = offsets[span[0] : span[1] + 1]
            data[own[0] : own[-1]] = source.data[source.offsets[span[0]] : source.offsets[span[1]]]
            segments, firsts = split_messages(data, own)
            numbers = self.segments.find(Strings(data, np.append(segments[:, :2], own[-1])))[::2]
            _blank(data, segments, firsts, counts[numbers], self.many, unwanted)

        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _BYTES_AT_ONCE))
        parallel_map(clean, pairwise(sorted({*cuts.tolist(), len(source)})))
        return replace(texts, strings=Strings(data, offsets), marked_up=None)

    def _verify(self) -> None:
        require(isinstance(self.segments, StringTable) and type(self.many) is int)
        require_array(self.counts, np.int64, len(self.segments))


def _with_letters(texts: Texts) -> int:
    fields = texts.strings.tolist()
    return sum(any(map(_LETTER.search, fields[row :: len(texts)])) for row in range(len(texts)))


def _segments_of(texts: Texts) -> tuple[Strings, np.ndarray]:
    """Every segment, and its document."""
    offsets = texts.strings.offsets
    data = np.append(texts.strings.data[offsets[0] : offsets[-1]], np.zeros(SPARE, np.uint8))
    segments, firsts = split_messages(data, offsets - offsets[0])
    documents = np.repeat(np.tile(np.arange(len(texts)), len(texts.weights)), np.diff(firsts))
    return Strings(data, np.append(segments[:, :2], 0)).take(np.arange(0, 2 * len(segments), 2)), documents


@kernel
def _blank(
    data: np.ndarray, segments: np.ndarray, firsts: np.ndarray, counts: np.ndarray, many: int, unwanted: int
) -> None:
    """Blank boilerplate, given how many documents have each segment, and the segments of ``unwanted`` kinds."""
    for text in range(len(firsts) - 1):
        rarest, was_blanked = 1 << 40, False
        for segment in range(firsts[text], firsts[text + 1]):
            if segments[segment, 1] - segments[segment, 0] >= _SHORT and not segments[segment, 2] & (SIGN_OFF | WRITER):
                rarest = min(rarest, counts[segment])
        for segment in range(firsts[text], firsts[text + 1]):
            start, stop, kind = segments[segment, 0], segments[segment, 1], segments[segment, 2]
            # A short piece may be a heading or the end of any sentence, unless it closes the text or is a greeting.
            is_closing = segment >= firsts[text + 1] - _CLOSING and (stop - start >= _SHORT or kind & WHOLE_LINE > 0)
            is_greeting = segment == firsts[text] and kind & WHOLE_LINE > 0 and data[stop - 1] == ord(",")
            stands_alone = not kind & CONTINUES and (stop - start >= _LONG or is_closing or is_greeting)
            is_repeated = counts[segment] >= _TIMES_COMMONER * rarest and (stands_alone or was_blanked)
            was_blanked = kind & unwanted > 0 or (counts[segment] >= many if kind & WRITER else is_repeated)
            if was_blanked:
                fill(pointer(data, np.uint8), start, stop, ord("\n"))

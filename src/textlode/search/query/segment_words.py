"""One segment's words as they were written, and how often its live documents have each."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from textlode.analysis import folding
from textlode.core.lazy import on_demand
from textlode.index import bitsets
from textlode.index.array_file import ArrayFile
from textlode.index.inversion import TextCells, TokenRun
from textlode.index.segment import Segment, SegmentReader
from textlode.kernels.strings import Strings, StringTable
from textlode.search.query.spelling import WordList


class _Spellings:
    """A segment's words and counts, deleted documents included, so that every commit can share them."""

    def __init__(self, file: ArrayFile) -> None:
        self._file = file
        self._unusual, self._folded = file.array("words.unusual"), file.strings("words.folded")  # those not ASCII
        # A bit set of deleted documents, and the words' counts without them.
        self.discounted: tuple[np.ndarray, np.ndarray] | None = None

    @on_demand
    def words(self) -> Strings:
        return self._file.strings("words")

    @on_demand
    def counts(self) -> np.ndarray:
        return self._file.array("words.counts")

    @on_demand
    def table(self) -> StringTable:
        return StringTable(self.words)

    @on_demand
    def keys(self) -> WordList:
        """Each word with its case and accents folded."""
        if not len(self._unusual):
            return WordList(self.words)
        choice = np.arange(len(self.words))
        choice[self._unusual] = len(self.words) + np.arange(len(self._unusual))
        return WordList(Strings.concatenate([self.words, self._folded]).take(choice))

    @on_demand
    def unusual_keys(self) -> frozenset[str]:
        return frozenset(self._folded.tolist())


_loaded: WeakKeyDictionary[Segment, _Spellings] = WeakKeyDictionary()


class SegmentWords:
    """Looks up a segment's live words, which are given and returned normalised. A *key* is a word without accents."""

    def __init__(self, live: SegmentReader, holders: Callable[[list[str]], np.ndarray]) -> None:
        """``holders`` gives the bit set of the segment's documents that may have some words, deleted ones too."""
        self._live, self._holders = live, holders
        self._all = _loaded.get(live.segment) or _loaded.setdefault(live.segment, _Spellings(live.segment.file))

    def _counts(self, words: list[str]) -> np.ndarray:
        """Word counts, exact for these words: deleted documents that may have them are analysed and subtracted."""
        if not self._live.deletions or not words:
            return self._all.counts
        segment, live, known = self._live.segment, self._live.live_bits, self._all.discounted
        done, counts = known if known and not (known[0] & live).any() else (np.zeros_like(live), self._all.counts)
        if (due := self._holders(words) & ~(live | done)).any():
            texts = TextCells.of(segment.rows(bitsets.members(due)), segment.field_numbers, segment.visible)
            gone, counts = TokenRun([texts], segment.extents.copies), counts.copy()
            counts[self._all.table.find(gone.words.strings)] -= gone.counts
            self._all.discounted = done | due, counts
        return counts

    def _listed(self, numbers: np.ndarray) -> list[tuple[str, int, int]]:
        """The live ones of some words, each with its count and its place in ``numbers``."""
        if not len(numbers):
            return []
        words = list(map(folding.normalize, self._all.words.take(numbers).tolist()))
        rows = zip(words, self._counts(words)[numbers].tolist(), range(len(words)), strict=True)
        return [row for row in rows if row[1] > 0 and row[0][0] != "<"]

    def starting_with(self, key: str) -> list[str]:
        return [word for word, _, _ in self._listed(self._all.keys.starting_with(key))]

    def near(self, key: str, limit: int) -> list[tuple[int, str, int]]:
        """The distance, spelling and count of each word within ``limit`` edits."""
        numbers, distances = self._all.keys.near(key, limit)
        return [(distances.item(place), word, count) for word, count, place in self._listed(numbers)]

    def spelled_like(self, key: str) -> list[tuple[str, int]]:
        """The words that have a key, with their counts."""
        return [(word, count) for word, count, _ in self._listed(self._all.keys.equal_to(key))]

    def accented(self, keys: Sequence[str]) -> list[str]:
        """Those of some keys that belong to a non-ASCII word, even a deleted one."""
        return list(self._all.unusual_keys.intersection(keys))

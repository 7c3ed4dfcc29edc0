"""Where a query's words stand in a document, and the passage that shows them best."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from textlode.analysis.tokenizer import word_spans
from textlode.index import cells
from textlode.index.postings import Postings
from textlode.search.passage import ANY, find_passage
from textlode.search.query import Leaf, Words

SNIPPET_LENGTH = 200  # characters
_LAST_RESORTS = ("title", "anchors")  # one is shown anyway, and the other is what other pages say
_WHOLE = 1 << 40


class Snippet(str):
    """A passage of one field, exactly as stored. ``snippet[start:stop]`` is a match for each pair in ``matches``.

    ``offset`` is where the passage starts in the text of ``field``.
    """

    field: str | None = None
    offset: int = 0
    _edges: Sequence[int] = ()

    @property
    def matches(self) -> list[tuple[int, int]]:
        """In order, and with those that overlap joined."""
        joined: list[tuple[int, int]] = []
        for start, stop in sorted(zip(self._edges[::2], self._edges[1::2], strict=True)):
            if joined and start < joined[-1][1]:
                joined[-1] = joined[-1][0], max(stop, joined[-1][1])
            else:
                joined.append((start, stop))
        return joined


class Highlighter:
    """Finds one query's matches in documents, from the positions in the index."""

    def __init__(self, postings: Postings, leaves: Iterable[Leaf]) -> None:
        self.postings, self.leaves = postings, list(leaves)
        terms = dict.fromkeys([term for leaf in self.leaves for term in leaf.terms])
        self._numbers = dict(zip(terms, range(len(terms)), strict=True))
        self._lists = postings.find(list(terms))
        self._has_address = "<" in "".join(terms)
        self._patterns: dict[str, np.ndarray] = {}

    def _pattern(self, field: str) -> np.ndarray:
        if field not in self._patterns:
            pattern = []
            for leaf in self.leaves:
                if leaf.field in (None, field):
                    slop = leaf.slop if isinstance(leaf, Words) else ANY
                    pattern += [len(leaf.terms), slop, *map(self._numbers.__getitem__, leaf.terms)]
            self._patterns[field] = np.array(pattern, np.int64)
        return self._patterns[field]

    def _passage(self, field: str, cell: bytes, keys: np.ndarray, base: int, length: int) -> tuple[int, Snippet]:
        text = cells.as_text(cell)
        spans, words = word_spans(text, self._has_address)
        found = find_passage(keys, base, self._pattern(field), len(self._numbers), spans, words, len(text), length)
        shown, start, stop, *edges = found.tolist()
        snippet = Snippet(text[start:stop])
        snippet.field, snippet.offset, snippet._edges = field, start, edges
        return shown, snippet

    def passages(self, doc: int, row: dict[str, bytes], length: int = _WHOLE) -> Iterator[tuple[int, Snippet]]:
        """For each field with a match, how many of the query's parts its best passage shows, and that passage."""
        number, local = self.postings.snapshot.locate(doc)
        segment = self.postings.snapshot.parts[number].segment
        keys = self.postings.positions(self._lists, number, local)
        ordered = sorted(keys.tolist())
        extents = pairwise(segment.field_starts[:, local].tolist())
        for field, (base, stop) in zip(segment.weights, extents, strict=True):
            if bisect_left(ordered, base << 32) < bisect_left(ordered, stop << 32):
                passage = self._passage(field, row[field], keys, base, length)
                if passage[0]:
                    yield passage

    def snippet(self, doc: int, row: dict[str, bytes], length: int = SNIPPET_LENGTH) -> Snippet:
        """The passage with the most different matches."""
        passages = list(self.passages(doc, row, length))
        if len(passages) > 1:
            passages.sort(key=lambda own: (own[1].field in _LAST_RESORTS, -own[0], -len(own[1])))
        if passages:
            return passages[0][1]
        snapshot = self.postings.snapshot
        filled = [name for name in snapshot.parts[snapshot.locate(doc)[0]].segment.weights if cells.as_text(row[name])]
        field = max(filled, key=lambda name: (name not in _LAST_RESORTS, len(row[name])), default="")
        return self._passage(field, row[field], np.zeros(0, np.int64), 0, length)[1] if field else Snippet()

"""Where a query's words stand in a document, and the passage that shows them best."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textlode.analysis.tokenizer import word_spans
from textlode.index import cells
from textlode.index.postings import Postings
from textlode.search.query import Node, Words, leaves

SNIPPET_LENGTH = 200  # characters


class Snippet(str):
    """A passage of one field, exactly as stored. ``snippet[start:stop]`` is a match for each pair in ``matches``.

    ``offset`` is where the passage starts in the text of ``field``.
    """

    field: str | None = None
    offset: int = 0
    matches: tuple[tuple[int, int], ...] = ()


class Marked(NamedTuple):
    """A field's text, its tokens' spans, and its matches as (start, stop, which leaf), in order."""

    field: str
    text: str
    spans: np.ndarray
    matches: list[tuple[int, int, int]]


class Highlighter:
    """Finds one query's matches in documents, from the positions in the index."""

    def __init__(self, postings: Postings, query: Node) -> None:
        self.postings, self.leaves = postings, list(dict.fromkeys(leaves(query)))
        self.terms = list(dict.fromkeys(term for leaf in self.leaves for term in leaf.terms))
        self.lists = postings.find(self.terms)

    def _runs(self, keys: list[int], start: int, field: str) -> Iterator[tuple[int, int, int]]:
        """Each match in a field as its first token, its last token, and which leaf it is."""
        places: dict[str, list[int]] = defaultdict(list)
        for key in keys:
            places[self.terms[key & 0xFFFFFFFF]].append((key >> 32) - start)
        for number, leaf in enumerate(self.leaves):
            if leaf.field not in (None, field):
                continue
            if not isinstance(leaf, Words) or len(leaf.terms) == 1:
                yield from ((at, at, number) for term in leaf.terms if term in places for at in places[term])
            elif leaf.slop:
                yield from ((at, at, number) for at in _near(places, leaf))
            else:
                firsts = set.intersection(*({at - i for at in places[term]} for i, term in enumerate(leaf.terms)))
                yield from ((at, at + len(leaf.terms) - 1, number) for at in firsts)

    def marks(self, doc: int, row: dict[str, bytes]) -> list[Marked]:
        """The fields of a document that have a match."""
        number, local = self.postings.snapshot.locate(doc)
        segment, keys, marked = (
            self.postings.snapshot.parts[number].segment,
            self.postings.positions(self.lists, doc),
            [],
        )
        for field in segment.weights if keys else ():
            if row[field] == cells.NULL:
                continue
            starts, lengths = segment.extent(field)
            start = starts.item(local)
            own = keys[bisect_left(keys, start << 32) : bisect_left(keys, (start + lengths.item(local)) << 32)]
            if own and (runs := list(self._runs(own, start, field))):
                text = cells.as_text(row[field])
                spans, words = word_spans(text, addresses=True)
                matches = sorted((spans.item(first, 0), spans.item(last, 1), leaf) for first, last, leaf in runs)
                marked.append(Marked(field, text, spans[:words], matches))
        return marked

    def snippet(self, doc: int, row: dict[str, bytes], length: int = SNIPPET_LENGTH) -> Snippet:
        """The passage with the most different matches. The title is the last resort, since it is shown anyway."""
        choices = [(*_best_window(own.matches, length), own) for own in self.marks(doc, row)]
        if not choices:
            segment = self.postings.snapshot.parts[self.postings.snapshot.locate(doc)[0]].segment
            field = max(segment.weights, key=lambda name: len(row[name]), default=None)
            text = cells.as_text(row[field])[: 2 * length] if field else ""
            choices = [(0, 0, 0, Marked(field or "", text, word_spans(text)[0], []))]
        _, start, stop, best = max(choices, key=lambda own: (own[3].field != "title", own[0], len(own[3].text)))
        start, stop = _widen(best, start, stop, length)
        snippet = Snippet(best.text[start:stop])
        snippet.field, snippet.offset = best.field or None, start
        inside = ((first - start, last - start) for first, last, _ in best.matches if start <= first and last <= stop)
        snippet.matches = tuple(disjoint(inside))
        return snippet


def disjoint(spans: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted spans, with those that overlap joined."""
    joined: list[tuple[int, int]] = []
    for start, stop in spans:
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(stop, joined[-1][1])
        else:
            joined.append((start, stop))
    return joined


def _near(places: dict[str, list[int]], leaf: Words) -> set[int]:
    """The tokens in some window that has all of a loose phrase's words."""
    needed, found = Counter(leaf.terms), set()
    tokens = sorted(at for term in needed for at in places[term])
    marked = 0
    for first, start in enumerate(tokens):
        stop = start + len(leaf.terms) + leaf.slop
        if all(bisect_left(places[term], stop) - bisect_left(places[term], start) >= n for term, n in needed.items()):
            last = bisect_left(tokens, stop)
            found.update(tokens[max(first, marked) : last])
            marked = last
    return found


def _best_window(matches: list[tuple[int, int, int]], length: int) -> tuple[int, int, int]:
    """The earliest stretch of at most ``length`` with the most different leaves: their number, its start and stop."""
    best, first = (0, 0, 0), 0
    inside: dict[int, int] = {}
    for _, stop, leaf in matches:
        inside[leaf] = inside.get(leaf, 0) + 1
        while stop - matches[first][0] > length and sum(inside.values()) > 1:
            gone = matches[first][2]
            inside[gone] -= 1
            if not inside[gone]:
                del inside[gone]
            first += 1
        if len(inside) > best[0]:
            best = len(inside), matches[first][0], stop
    return best


def _widen(marked: Marked, start: int, stop: int, length: int) -> tuple[int, int]:
    """Grow a stretch to about ``length``, a third of the room before it and the rest after, ending between words."""
    size = len(marked.text)
    if size <= length:
        return 0, size
    first = max(0, min(start - max(length - (stop - start), 0) // 3, size - length, start))
    last = max(first + length, stop)
    edges = marked.spans.ravel()
    before, after = edges.searchsorted((first, last + 1)).tolist()
    if first:
        first = min(start, edges.item(before + before % 2)) if before + before % 2 < len(edges) else start
    if last < size and after > 1 and edges.item(after - 1 - after % 2) > first:
        last = max(stop, edges.item(after - 1 - after % 2))
    return first, min(last, size)

"""Keyword in context: every match of a query, with the text on each side."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from textlode.analysis.folding import normalize, strip_marks
from textlode.index.postings import Postings
from textlode.index.snapshot import Snapshot
from textlode.search.execution.ordering import sort_ranks
from textlode.search.query.tree import Node, leaves
from textlode.search.results.page_numbers import pages
from textlode.search.results.snippets import Highlighter


class Line(NamedTuple):
    """One match in the document ``id``. ``start`` is its character offset in ``field``.

    ``page`` is the one that it is on, or None if the document has no pages.
    """

    id: str
    field: str
    start: int
    left: str
    match: str
    right: str
    page: int | None = None


def concordance(postings: Postings, query: Node, matches: np.ndarray, width: int) -> Iterator[Line]:
    snapshot, highlighter = postings.snapshot, Highlighter(postings, leaves(query))
    for doc in np.flatnonzero(matches).tolist() if highlighter.leaves else ():
        id, row = snapshot.id(doc), snapshot.row(doc)
        for whole in highlighter.passages(doc, row):
            spans = whole.matches
            for (start, stop), page in zip(spans, pages(row, whole.field, [start for start, _ in spans]), strict=True):
                left, right = whole[max(start - width, 0) : start], whole[stop : stop + width]
                yield Line(id, str(whole.field), start, left, whole[start:stop], right, page)


def sorted_lines(lines: Iterable[Line], keys: Sequence[str], snapshot: Snapshot) -> list[Line]:
    """Lines in the order of some keys: a part of the line, or else a field of its document. ``-key`` descends."""
    ordered = list(lines)
    for key in reversed(keys):
        if part := _PARTS.get(key.removeprefix("-").lower()):
            ordered.sort(key=part, reverse=key.startswith("-"))
        else:
            ranks = sort_ranks(snapshot, key)(snapshot.require([line.id for line in ordered]).astype(np.int64))
            ordered = [ordered[place] for place in np.argsort(ranks, kind="stable").tolist()]
    return ordered


def _words(text: str) -> list[str]:
    """Words without case or accents. A character of Chinese or Japanese is one, so that the nearest decides."""
    return _WORD.findall(text.lower() if text.isascii() else strip_marks(normalize(text)))


_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0900-\u0963\u0966-\u0dff]|\b'\b)+")
_PARTS: dict[str, Callable[[Line], Any]] = {
    "left": lambda line: _words(line.left)[::-1],
    "match": lambda line: _words(line.match),
    "right": lambda line: _words(line.right),
}

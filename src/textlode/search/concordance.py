"""Keyword in context: every match of a query, with the text on each side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textlode.search.query import leaves
from textlode.search.request import Request
from textlode.search.snippets import Highlighter


class Line(NamedTuple):
    """One match. ``start`` is its character offset in the field."""

    id: str
    field: str
    start: int
    left: str
    match: str
    right: str


def concordance(request: Request, text: str, width: int) -> Iterator[Line]:
    """The lines in the order in which their documents were added."""
    query, snapshot = request.parse(text), request.snapshot
    highlighter = Highlighter(request.searcher.postings, leaves(query.root))
    for doc in np.flatnonzero(request.matches(query)).tolist() if highlighter.leaves else ():
        for _, whole in highlighter.passages(doc, snapshot.row(doc)):
            for start, stop in whole.matches:
                left, right = whole[max(start - width, 0) : start], whole[stop : stop + width]
                yield Line(snapshot.id(doc), str(whole.field), start, left, whole[start:stop], right)

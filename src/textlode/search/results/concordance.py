"""Keyword in context: every match of a query, with the text on each side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textlode.index.postings import Postings
from textlode.search.query.tree import Node, leaves
from textlode.search.results.snippets import Highlighter


class Line(NamedTuple):
    """One match. ``start`` is its character offset in the field."""

    id: str
    field: str
    start: int
    left: str
    match: str
    right: str


def concordance(postings: Postings, query: Node, matches: np.ndarray, width: int) -> Iterator[Line]:
    snapshot, highlighter = postings.snapshot, Highlighter(postings, leaves(query))
    for doc in np.flatnonzero(matches).tolist() if highlighter.leaves else ():
        for whole in highlighter.passages(doc, snapshot.row(doc)):
            for start, stop in whole.matches:
                left, right = whole[max(start - width, 0) : start], whole[stop : stop + width]
                yield Line(snapshot.id(doc), str(whole.field), start, left, whole[start:stop], right)

"""Records whose fields may hold HTML. They have the hidden field ``_markup``, and are indexed as a browser shows them.

A file's reader has removed its markup, so what still looks like markup in its text is there to be seen.
"""

from collections.abc import Mapping

import numpy as np

from textlode.analysis.markup import may_have_markup, without_markup
from textlode.index import cells
from textlode.index.filled import Filled
from textlode.index.rows import Rows
from textlode.kernels.strings import Strings

MARKUP = "_markup"


def mark_markup(rows: Rows) -> None:
    """Give ``_markup`` to the new records that need it. Those with an ``html`` field have been read as pages."""
    is_marked = np.zeros(len(rows), np.bool_)
    for name in rows.columns:
        if name not in ("id", "html", "path") and not name.startswith("_"):
            column = rows.filled(name)
            is_marked[column.docs[may_have_markup(column.cells)]] = True
    if "html" in rows.columns:
        is_marked[rows.filled("html").without_nulls().docs] = False
    if len(docs := np.flatnonzero(is_marked)):
        rows.columns[MARKUP] = Filled(docs, Strings.of([""]).take(np.zeros(len(docs), np.int64)))


def as_shown(rows: Rows, kinds: list[tuple[int, Filled]]) -> list[tuple[int, Filled]]:
    """Some documents' cells of text fields, without the markup of those that are marked."""
    if MARKUP not in rows.columns:
        return kinds
    is_marked = np.zeros(len(rows), np.bool_)
    is_marked[rows.filled(MARKUP).without_nulls().docs] = True
    return [(kind, Filled(docs, without_markup(texts, is_marked[docs]))) for kind, (docs, texts) in kinds]


def is_marked_up(row: Mapping[str, bytes], name: str) -> bool:
    """Whether one document's text field was indexed without its markup. Lists and numbers never are."""
    return MARKUP in row and row.get(name, b"") < cells.LIST

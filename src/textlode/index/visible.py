"""What bare words find besides a document's text: its file's name, and its keywords, numbers and dates as written.

Such a *visible* field is laid down like a text field of weight 1, but adds nothing to the document's length. So a
score does not depend on where a file is kept, or on how many columns stand beside a text.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from textlode.documents.names import FILE_NAME, MAIL_KEYWORDS, TABLE_NAME, WORKBOOK_DATED
from textlode.index import cells, fields
from textlode.index.filled import Filled
from textlode.index.rows import Rows
from textlode.kernels.strings import Strings

_NEVER = ("label", "labels", "language", "filetype", "heading_spans")
# A reader makes these up. In a table they are columns like any other.
_OF_A_FILE = ("date", "url", "pages", "thread", *MAIL_KEYWORDS)
_OF_A_PLACE = ("path", "folder")
_OF_A_PASSAGE = ("parent", "anchor", "start", "end", "page", fields.ID)
_SHOWN_TYPES = (fields.KEYWORD, fields.NUMBER, fields.DATE)


def visible_fields(names: Iterable[str], types: Mapping[str, str]) -> list[str]:
    """Those of some fields, with the id among them, that may have visible cells."""
    return [
        name
        for name in names
        if name in (FILE_NAME, TABLE_NAME) or (types.get(name) in _SHOWN_TYPES and name.lower() not in _NEVER)
    ]


def _having(rows: Rows, *names: str) -> np.ndarray:
    mask = np.zeros(len(rows), np.bool_)
    for name in rows.columns.keys() & names:
        mask[rows.filled(name).without_nulls().docs] = True
    return mask


def _are_codes(ids: Strings, sources: Strings) -> np.ndarray:
    """Which ids a table spells with a letter. Digits alone number its rows, and a made id starts with its path."""
    text = ids.data[ids.offsets[0] : ids.offsets[-1]]
    letters = np.cumulative_sum(text >= ord("A"), include_initial=True)[ids.offsets - ids.offsets[0]]
    starts, sizes = ids.offsets[:-1], np.diff(sources.offsets)
    hopeful = (np.diff(letters) > 0) & (sizes > 0)
    if not hopeful.any():
        return hopeful
    return hopeful & ~cells.substrings(ids, starts, np.minimum(starts + sizes, ids.offsets[1:])).equals(sources)


def visible_cells(rows: Rows, names: Iterable[str]) -> dict[str, Filled]:
    """The cells to index of some ``visible_fields``. Flags, and marks such as n/a, are not among them."""
    is_placed = _having(rows, FILE_NAME, TABLE_NAME, "filetype")
    is_file = is_placed & ~_having(rows, TABLE_NAME)
    is_passage = _having(rows, "parent") & _having(rows, "start")
    found = {}
    for name in names:
        column = rows.filled(name)
        shown = cells.first_bytes(column.cells) < cells.JSON[0]
        if name in _OF_A_FILE:
            shown &= ~is_file[column.docs]
        if name == "date":
            shown &= ~_having(rows, WORKBOOK_DATED)[column.docs]
        if name in _OF_A_PLACE:
            shown &= ~is_placed[column.docs] & ~column.cells.equals(rows[fields.SOURCE].take(column.docs))
        if name in _OF_A_PASSAGE:
            shown &= ~is_passage[column.docs]
        if name == fields.ID:
            shown &= _are_codes(column.cells, rows[fields.SOURCE])
        if shown.any():
            found[name] = column.where(shown)
    return found

"""A field's value as JSON, as a table's cell, and as a cell that a spreadsheet will not run."""

import json
import math
import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from textlode.core.unicode import normalized

# A sign starts no formula if only a number follows, with its unit or exponent.
_FORMULA = re.compile(r"[\t\r]|\s*(?![+-][$€£¥₹]?[\d.,' ]*(?:[eE][-+]?\d+|[%$€£¥₹])?\Z)[=+\-@]")
_WORD = re.compile(r"\w+")
_CELL = r'(?:"(?>[^"]|"")*+"|[^",;\t\r\n]*+)'
_MARKED = re.compile(
    rf'(?=(?:{_CELL}[,;\t])*?"\w+"[,;\t\r])'  # a quoted word
    rf"(?:{_CELL}[,;\t])*?(?:[^\W\d]|')"  # and a heading with no quotes
    rf'|"\w+"\r\n(?:{_CELL}\r\n)*?(?!NA\r)[^"\d\r\n+-]'  # or, in the only column, a text with none
)
PAGE_BREAK = "\f"  # between the pages in the text of a document that has the field ``pages``
_SIMPLE = {str, int, bool, type(None)}
_JSON = [json.JSONEncoder(ensure_ascii=only, default=str).encode for only in (False, True)]


class Written(str):
    """A cell's text as it was written, such as ``$1,200.50``, with the number, date or flag that it stands for.

    ``value`` is None for a text that stands for no value, such as ``n/a`` among numbers.
    """

    __slots__ = ("value",)
    value: int | float | date | None

    def __new__(cls, text: str, value: int | float | date | None = None) -> "Written":
        written = super().__new__(cls, text)
        written.value = value
        return written


def value_of(cell: Any) -> Any:
    """What a cell stands for: the ``value`` of a ``Written``, and otherwise the cell itself."""
    return cell.value if type(cell) is Written else cell


def tidy(text: str) -> str:
    """One spelling for values that look alike: no spaces around, and an accented letter as one character."""
    return normalized("NFC", text.strip(" \t\r\n\xa0"))


def from_iso(text: str) -> date:
    """The date, or the date and time, whose ``isoformat`` this is."""
    return (datetime if "T" in text else date).fromisoformat(text)


def _plain(value: Any) -> Any:
    """A value that JSON can hold. NaN is a missing value, and infinity is text."""
    if type(value) in _SIMPLE:
        return value
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, date):
        return value.isoformat()
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def json_line(record: Any, ascii_only: bool = False) -> str:
    return _JSON[ascii_only](_plain(record))


def cell_text(value: Any) -> str:
    """A value in one cell. A list of labels is joined with "; ", or is JSON if one of them holds a semicolon."""
    if type(value) is str:
        return value
    plain = _plain(value)
    if isinstance(plain, list) and all(isinstance(item, str | int) and ";" not in str(item) for item in plain):
        return "; ".join(map(str, plain))
    return "" if plain is None else json_line(plain) if isinstance(plain, list | dict) else str(plain)


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run a CSV cell."""
    return bool(_FORMULA.match(text))


def guarded(text: str) -> str:
    """The text with an apostrophe first if it starts like a formula.

    One that has apostrophes before such a start gets another, so that taking one off always gives the text back.
    """
    return f"'{text}" if _FORMULA.match(text.lstrip("'")) else text


def unguarded(text: str) -> str:
    """The text that ``guarded`` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text.lstrip("'")) else text


def marked_header(headings: list[str], separator: str) -> str:
    """The first line of a CSV file whose cells are ``guarded``.

    Its first heading of one word is quoted, with no need. No parser minds that, and other programs quote either every
    heading or only those that need it, so ``is_marked`` can tell our apostrophes from those that people typed.
    """
    first = next((place for place, heading in enumerate(headings) if _WORD.fullmatch(heading)), None)
    cells = [
        '"{}"'.format(heading.replace('"', '""')) if place == first or re.search(r'[",;\t\r\n]', heading) else heading
        for place, heading in enumerate(headings)
    ]
    return separator.join(cells) + "\r\n"


def is_marked(head: str) -> bool:
    """Whether a CSV file that starts so has a ``marked_header``."""
    return bool(_MARKED.match(head))

"""A field's value as JSON, as a table's cell, and as a cell that a spreadsheet will not run."""

import json
import math
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

# Apostrophes that are there already get one more, so that taking one off again always gives the text back.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![+-]?[\d.,]*\Z)[=+\-@])")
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


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if type(value) in _SIMPLE:
        return value
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    return _plain(value.tolist()) if hasattr(value, "tolist") else value


def json_line(record: Any, ascii_only: bool = False) -> str:
    return _JSON[ascii_only](_plain(record))


def cell_text(value: Any) -> str:
    """A value in one cell. A list of labels is joined with "; "."""
    if type(value) is str:
        return value
    plain = _plain(value)
    if isinstance(plain, list) and all(isinstance(item, str | int) for item in plain):
        return "; ".join(map(str, plain))
    return "" if plain is None else json_line(plain) if isinstance(plain, list | dict) else str(plain)


def guarded(text: str) -> str:
    """A spreadsheet would run a CSV cell that starts like a formula, unless an apostrophe goes first."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The text that ``guarded`` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text

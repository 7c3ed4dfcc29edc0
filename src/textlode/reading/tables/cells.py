"""Turns columns of strings into numbers, dates and flags, where that is what they hold."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textlode.reading.columns import array, from_values, is_string, with_column
from textlode.reading.options import ReadOptions
from textlode.reading.tables.spellings import BLANK, kind_of, read_date, read_day_number, read_number

_SAMPLE = 100
_SHORT = 48  # mean bytes of a column of names or categories
_VERBATIM = ("id", "text", "html", "path", "url")
_MAJORITY = 0.75
_AS_WRITTEN = re.compile(r"id|text|title|labels?|url|path|html|(.*_)?(zip|zipcode|postcode|phone|isbn|version)(_.*)?")
_DATE_NAME = re.compile(r"(.*_)?(date|datum|fecha)(_.*)?|(creat|updat|modifi|open|clos|publish|receiv)ed(_at|_on)?")
_CODE = r"^(0\d+|\d{16,})$"
_WHOLE, _DECIMAL = r"^-?(0|[1-9]\d{0,14})$", r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d\d?)?$"
_ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.{0,20})?$"
Readings = tuple[Any, Any]  # a cell's value under each of its kind's two conventions, or None
_READ: dict[str, Callable[[str], Readings]] = {
    "number": read_number,
    "date": read_date,
    "day number": lambda cell: (read_day_number(cell),) * 2,
    "flag": lambda cell: ({"true": True, "false": False}.get(cell.lower()),) * 2,
}
_CONVENTIONS = {"number": ("point", "comma"), "date": ("dmy", "mdy"), "day number": ("", ""), "flag": ("", "")}
_ADVICE = {
    "number": "--decimal point or --decimal comma (decimal= in Python)",
    "date": "--dates dmy or --dates mdy (dates= in Python)",
}


def sample(column: pa.ChunkedArray) -> list[Any]:
    """Some of a column's values, from all along it."""
    present = column.drop_null() if column.null_count else column
    if len(present) < _SAMPLE:
        return present.to_pylist()
    return present.take(array(range(0, len(present), len(present) // _SAMPLE + 1), pa.int64())).to_pylist()


def _all_match(column: pa.ChunkedArray, pattern: str) -> bool:
    """Arrow compiles the pattern on each call, and the first cell often settles it."""
    if len(column) and (first := column[0].as_py()) is not None and not re.search(pattern, first):
        return False
    return bool(pc.all(pc.match_substring_regex(column, pattern)).as_py())


def quoted_numbers(table: pa.Table) -> list[str]:
    """The columns of strings that all are plain numbers, as many programs write them in JSON."""
    return [
        name
        for name, column in zip(table.column_names, table.columns, strict=True)
        if is_string(column) and not _AS_WRITTEN.fullmatch(name.lower())
        if _all_match(column, _DECIMAL)
    ]


def _tidy_values(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """One spelling for values that look the same: no padding, and accents composed."""
    column = pc.utf8_trim_whitespace(column)
    return column if pc.all(pc.string_is_ascii(column)).as_py() else pc.utf8_normalize(column, "NFC")


class CellReader:
    """Reads the parts of one table alike. A convention is settled by the first cells that allow only one.

    ``typed`` says that the format has numbers of its own, so that only dates are looked for in its strings.
    ``decimal`` is the mark to assume when no cell settles it.
    """

    def __init__(self, options: ReadOptions, note: Callable[[str], None], typed: bool, decimal: str | None) -> None:
        self.note, self.typed = note, typed
        self.given = {"number": options.decimal, "date": options.dates}
        self.usual = {"number": decimal}
        self.kinds: dict[str, str] = {}
        self.conventions: dict[str, str] = {}

    def __call__(self, table: pa.Table, keep: list[str]) -> pa.Table:
        """Convert all but the columns named in ``keep``."""
        distinct: dict[str, tuple[pa.Array, list[str], list[Readings]]] = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name in keep or name in _VERBATIM or not is_string(column) or column.null_count == len(column):
                continue
            if name not in self.kinds:
                self.kinds[name] = self._kind(name, column)
            if self.kinds[name] == "text":
                if column.nbytes < _SHORT * len(column):
                    table = with_column(table, name, _tidy_values(column))
                continue
            if (plain := self._plain(name, column)) is not None:
                table = with_column(table, name, plain)
            else:
                coded = column.combine_chunks().dictionary_encode()
                cells = coded.dictionary.to_pylist()
                distinct[name] = coded.indices, cells, list(map(_READ[self.kinds[name]], cells))
                self._settle(name, distinct[name][2])
        for name, (codes, cells, readings) in distinct.items():
            if (values := self._choose(name, cells, readings)) is not None:
                table = with_column(table, name, from_values(values).take(codes))
        return table

    def _kind(self, name: str, column: pa.ChunkedArray) -> str:
        if _AS_WRITTEN.fullmatch(name.lower()):
            return "text"
        votes = Counter(kind_of(cell) for cell in sample(column) if not BLANK.fullmatch(cell))
        kind, count = votes.most_common(1)[0] if votes else ("text", 0)
        if count < _MAJORITY * votes.total() or (self.typed and kind != "date"):
            return "text"
        if kind == "number" and _DATE_NAME.fullmatch(name) and all(map(read_day_number, sample(column))):
            return "day number"
        return "text" if kind == "number" and pc.any(pc.match_substring_regex(column, _CODE)).as_py() else kind

    def _plain(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The column as Arrow itself reads it, if it is spelled as programs spell it."""
        if self.kinds[name] == "number":
            if _all_match(column, _WHOLE):
                return column.cast(pa.int64())
            if _all_match(column, _DECIMAL) and not _all_match(column, r"^-?([1-9]\d?\d?\.\d{3}|\d+)$"):
                self.conventions.setdefault(name, "point")
                return column.cast(pa.float64())
        elif self.kinds[name] == "date" and _all_match(column, _ISO):
            if self.typed:
                return column
            for kind in (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
                with suppress(pa.ArrowInvalid):
                    return column.cast(kind) if kind == pa.date32() else column.cast(kind).cast(pa.timestamp("us"))
        return None

    def _settle(self, name: str, readings: list[Readings]) -> None:
        if name not in self.conventions:
            conventions = _CONVENTIONS[self.kinds[name]]
            if proofs := {conventions[one is None] for one, other in readings if (one is None) != (other is None)}:
                self.conventions[name] = proofs.pop() if len(proofs) == 1 else "mixed"

    def _choose(self, name: str, cells: list[str], readings: list[Readings]) -> list[Any] | None:
        """The value of each cell, or None if the column is ambiguous. A cell of another kind stays as it is."""
        kind = self.kinds[name]
        first, second = _CONVENTIONS[kind]
        others = {convention for other, convention in self.conventions.items() if self.kinds[other] == kind}
        own, given = self.conventions.get(name), self.given.get(kind)
        if own == "mixed":
            convention = given
        else:
            convention = own or given or (others.pop() if others in ({first}, {second}) else self.usual.get(kind))
        values = []
        for cell, (one, other) in zip(cells, readings, strict=True):
            if one is None and other is None:
                values.append(None if BLANK.fullmatch(cell) else cell)
            elif one is None or other is None or one == other:
                values.append(other if one is None else one)
            elif convention:
                values.append(other if convention == second else one)
            else:
                self.kinds[name] = "text"
                self.conventions.pop(name, None)
                self.note(
                    f"{cell!r} in the column {name!r} could be {one} or {other}, so the column is read as text. "
                    f"Say which with {_ADVICE[kind]}."
                )
                return None
        return values

"""Finds the numbers, dates and flags in columns of strings.

A column whose cells all print back from their values becomes those values. Any other keeps its text beside them.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textlode.core.progress import notice
from textlode.core.values import cell_text
from textlode.documents import patterned
from textlode.documents.columns import (
    CELLS,
    HOLDS,
    KINDS,
    Column,
    from_values,
    is_string,
    kinds_and_texts,
    whole,
    with_column,
)
from textlode.documents.patterned import Patterned
from textlode.documents.sparse import filled_columns
from textlode.documents.spellings import BLANK, CONVENTIONS, READERS, Readings, kind_of, read_day_number
from textlode.documents.written import CONVENTION, cells_of, float_texts, mixed_numbers

_SAMPLE = 100
_MANY_CELLS = 300  # distinct ones, from which a column is read by patterns
_BY_PATTERN = {"number": patterned.numbers, "date": patterned.dates}
_VERBATIM = ("id", "text", "html", "path", "url")
_MAJORITY = 0.75
_AS_WRITTEN = re.compile(r"id|text|title|labels?|url|path|html|(.*_)?(zip|zipcode|postcode|phone|isbn|version)(_.*)?")
_DATE_NAME = re.compile(r"(.*_)?(date|datum|fecha)(_.*)?|(creat|updat|modifi|open|clos|publish|receiv)ed(_at|_on)?")
_BIRTH_NAME = re.compile(r"(?i).*(birth|geburt|naissance|nacimiento).*|(.*_)?(dob|d_o_b|born|geboren)(_.*)?")
_CODE_NAME = re.compile(r"(?i).*(id|no|nr|num|number|code|ref|reference|key|card|account|order|serial|tracking)")
_CODE, _LONG_CODE = r"^(0\d+|\d{21,})$", r"^(0\d+|\d{16,})$"
_WHOLE, _DECIMAL = r"^(0|-?[1-9]\d*)$", r"^-?(0|[1-9]\d{0,18})(\.\d+)?([eE][-+]\d\d?)?$"
_FRACTION = r"^(0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,14})\.\d+)$"
_ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.{0,20})?$"
_ISO_DAY = r"^[1-9]\d{3}-\d\d-\d\d$"
_ISO_TIME = r"^[1-9]\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{3}|\.\d{6})?(Z|[-+]\d\d:\d\d)?$"
_ISO_DAY_OR_TIME = r"^[1-9]\d{3}-\d\d-\d\d(T\d\d:\d\d:\d\d)?$"
_ADVICE = {
    "number": "--decimal point or --decimal comma (decimal= in Python)",
    "date": "--dates dmy or --dates mdy (dates= in Python)",
}


def sample(column: pa.ChunkedArray) -> list[Any]:
    """Some of a column's values, from all along it."""
    present = column.drop_null() if column.null_count else column
    if len(present) < _SAMPLE:
        return present.to_pylist()
    return present.take(pa.array(range(0, len(present), len(present) // _SAMPLE + 1), pa.int64())).to_pylist()


def _all_match(column: pa.ChunkedArray, pattern: str) -> bool:
    """Arrow compiles the pattern on each call, and the first cell often settles it."""
    if len(column) and (first := column[0].as_py()) is not None and not re.search(pattern, first):
        return False
    return bool(pc.all(pc.match_substring_regex(column, pattern)).as_py())


def _are_short_integers(column: pa.ChunkedArray) -> bool:
    """Whether all cells are under 16 digits, with no sign or leading zero. A pattern takes ten times as long."""
    data, offsets = patterned.string_bytes(whole(column))
    if not len(data) or data.min() < ord("0") or data.max() > ord("9"):
        return False
    lengths = np.diff(offsets)
    starts_with_zero = data.take(offsets[:-1], mode="clip") == ord("0")
    is_filled = len(lengths) - np.count_nonzero(lengths) <= column.null_count
    return bool(is_filled and lengths.max() < 16 and not (starts_with_zero & (lengths > 1)).any())


def quoted_numbers(table: pa.Table) -> list[str]:
    """The columns of strings that all are plain numbers, as many programs write them in JSON."""
    return [
        name
        for name, column in zip(table.column_names, table.columns, strict=True)
        if is_string(column) and not _AS_WRITTEN.fullmatch(name.lower())
        if _all_match(column, _DECIMAL)
    ]


def _same(one: Column, other: Column) -> bool:
    return bool(pc.all(pc.equal(one, other)).as_py())


def _fractions(column: pa.ChunkedArray) -> Column:
    """Numbers with and without a decimal point."""
    floats = column.cast(pa.float64())
    printed = float_texts(floats)
    if _same(printed, column):
        return floats
    values = pc.if_else(pc.match_substring(column, "."), printed, column)
    is_bare = _same(values, column) and not pc.any(pc.ends_with(column, ".0")).as_py()
    return cells_of(None if is_bare else column, "number", values)


def _times(column: pa.ChunkedArray) -> Column:
    """Times in ISO 8601. Raises ArrowInvalid if one is impossible, or if only some have an offset."""
    values = pc.replace_substring(pc.replace_substring(column, " ", "T"), "Z", "+00:00")
    if pc.any(pc.match_substring(values, ".")).as_py():
        values = pc.replace_substring(pc.replace_substring_regex(values, r"(\.\d{3})\b", r"\1000"), ".000000", "")
    is_zoned = values.drop_null()[0].as_py()[-6] in "+-"
    times = values.cast(pa.timestamp("us", "UTC" if is_zoned else None))
    if not _same(values, column):
        return cells_of(column, "date", values)
    return cells_of(None, "date", values) if is_zoned else times


def _as_written(cells: pa.Array, values: list[Any]) -> pa.Array:
    """The values if they tell how all the distinct cells were written, and otherwise the cells with their values."""
    pairs = zip(cells, values, strict=True)
    prints_back = all(type(value) is not str and cell_text(value) == cell.as_py() for cell, value in pairs)
    if prints_back and len(set(values)) == len(values):
        return from_values(values)
    return pa.StructArray.from_arrays([cells.cast(pa.string()), *kinds_and_texts(values)], fields=list(CELLS))


def _as_birth(cell: str, value: Any) -> Any:
    """A year of two digits does not put a birth in the future."""
    is_ahead = isinstance(value, date) and value.toordinal() > date.today().toordinal()
    return value.replace(year=value.year - 100) if is_ahead and str(value.year) not in cell else value


def read_again(name: str, column: pa.ChunkedArray, kind: str, convention: str) -> Column:
    """Strings that are known to hold numbers, dates or flags, in a known convention."""
    reader = CellReader({}, notice, False, None)
    is_counted = kind == "date" and all(map(read_day_number, sample(column)))
    reader.kinds[name] = "day number" if is_counted else kind
    reader.conventions |= {name: convention} if convention else {}
    return reader(pa.table({name: column}), [])[name]


class _Distinct(NamedTuple):
    """A column as its distinct cells, or as one cell of each pattern, with what each of those may mean."""

    column: pa.Array
    cells: list[str]
    readings: list[Readings]
    patterned: Patterned | None = None

    def with_values(self, values: list[Any]) -> pa.Array:
        """The column, given the value of each of ``cells``."""
        if self.patterned is None:
            coded = self.column.dictionary_encode()
            return _as_written(coded.dictionary, values).take(coded.indices)
        kinds = kinds_and_texts(values)[0].take(self.patterned.patterns)
        members = [self.column.drop_null().cast(pa.string()), kinds, self.patterned.spread(values)]
        cells = pa.StructArray.from_arrays(members, fields=list(CELLS))
        if not self.column.null_count:
            return cells
        is_null = self.column.is_null().to_numpy(zero_copy_only=False)
        return cells.take(pa.array(np.cumsum(~is_null) - 1, mask=is_null))


class CellReader:
    """Reads the batches of one table alike. A convention is settled by the first cells that allow only one.

    ``given`` has the user's convention for each kind, ``number`` and ``date``.
    ``typed`` says that the format has numbers of its own, so that only dates are looked for in its strings.
    ``decimal`` is the mark to assume when no cell settles it. ``known`` has, for a sheet's columns, the values of
    typed cells by their text. Those are never guessed. ``ahead`` has all the table's batches, which are searched for
    such cells before a column is given up as ambiguous.
    """

    def __init__(
        self, given: Mapping[str, str | None], note: Callable[[str], None], typed: bool, decimal: str | None
    ) -> None:
        self.note, self.typed = note, typed
        self.given = given
        self.usual = {"number": decimal}
        self.kinds: dict[str, str] = {}
        self.conventions: dict[str, str] = {}
        self.known: Mapping[str, Mapping[str, Any]] = {}
        self.ahead: Iterator[pa.Table] = iter(())

    def __call__(self, table: pa.Table, keep: list[str]) -> pa.Table:
        """Convert all but the columns named in ``keep``."""
        table, distinct = self._survey(table, keep)
        self._look_ahead([name for name, own in distinct.items() if self._is_open(name, own.readings)], keep)
        for name, own in distinct.items():
            if (values := self._choose(name, own.cells, own.readings)) is not None:
                values = list(map(_as_birth, own.cells, values)) if _BIRTH_NAME.fullmatch(name) else values
                table = with_column(table, name, own.with_values(values))
        return table

    def _survey(self, table: pa.Table, keep: list[str]) -> tuple[pa.Table, dict[str, _Distinct]]:
        """Settle what these rows can. Returns the table with its plain columns converted, and the others' cells."""
        distinct: dict[str, _Distinct] = {}
        columns = table.columns
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            if name in keep or name in _VERBATIM or not is_string(column) or column.null_count == len(column):
                continue
            if name not in self.kinds:
                self.kinds[name] = self._kind(name, column)
            if self.kinds[name] == "text":
                continue
            if (plain := self._plain(name, column)) is not None:
                columns[place] = plain
            else:
                distinct[name] = self._distinct(name, column.combine_chunks())
                self._settle(name, distinct[name].readings)
        pairs = zip(table.schema, columns, strict=True)
        kept = [own if own.type == column.type else pa.field(own.name, column.type) for own, column in pairs]
        return pa.Table.from_arrays(columns, schema=pa.schema(kept, table.schema.metadata)), distinct

    def _distinct(self, name: str, column: pa.Array) -> _Distinct:
        read, known = READERS[self.kinds[name]], self.known.get(name, {})
        cells = column.unique().drop_null()
        split = _BY_PATTERN.get(self.kinds[name]) if len(cells) >= _MANY_CELLS and not known else None
        if split and (found := split(column.drop_null())):
            readings = list(map(read, found.examples))
            pairs = zip(found.examples, readings, strict=True)
            if any(cell not in map(cell_text, own) for cell, own in pairs):  # The column must keep its spellings.
                return _Distinct(column, found.examples, readings, found)
        texts = cells.to_pylist()
        return _Distinct(column, texts, [(known[cell],) * 2 if cell in known else read(cell) for cell in texts])

    def _is_open(self, name: str, readings: list[Readings]) -> bool:
        """Whether a column has an ambiguous cell, which later rows may yet settle."""
        is_unsettled = name not in self.conventions and not self._convention(name)
        return is_unsettled and any(None not in pair and pair[0] != pair[1] for pair in readings)

    def _look_ahead(self, names: list[str], keep: list[str]) -> None:
        while not self.conventions.keys() >= set(names) and (batch := next(self.ahead, None)) is not None:
            for name, _, values in filled_columns(batch):
                if name not in self.conventions:
                    self._survey(pa.table({name: values}), keep)

    def _kind(self, name: str, column: pa.ChunkedArray) -> str:
        if _AS_WRITTEN.fullmatch(name.lower()):
            return "text"
        known = self.known.get(name, {})
        cells = [cell for cell in sample(column) if not BLANK.fullmatch(cell)]
        votes = Counter(kind_of(cell_text(known[cell]) if cell in known else cell) for cell in cells)
        kind, count = votes.most_common(1)[0] if votes else ("text", 0)
        if count < _MAJORITY * votes.total() or (self.typed and kind != "date"):
            return "text"
        if kind == "number" and _DATE_NAME.fullmatch(name) and all(map(read_day_number, sample(column))):
            return "day number"
        if kind == "number" and _are_short_integers(column):
            return kind
        code = _LONG_CODE if _CODE_NAME.fullmatch(name) else _CODE
        return "text" if kind == "number" and pc.any(pc.match_substring_regex(column, code)).as_py() else kind

    def _plain(self, name: str, column: pa.ChunkedArray) -> Column | None:
        """The column as Arrow itself reads it, if it is spelled as programs spell it."""
        if self.kinds[name] == "date" and self.typed and _all_match(column, _ISO):
            return column
        with suppress(pa.ArrowInvalid):
            if self.kinds[name] == "number":
                if _are_short_integers(column) or _all_match(column, _WHOLE):
                    return column.cast(pa.int64())
                if _all_match(column, _FRACTION) and not _all_match(column, r"^-?([1-9]\d?\d?\.\d{3}|\d+)$"):
                    self.conventions.setdefault(name, "point")
                    return _fractions(column)
            elif self.kinds[name] == "date":
                if _all_match(column, _ISO_DAY):
                    return column.cast(pa.date32())
                if _all_match(column, _ISO_TIME):
                    return _times(column)
                if _all_match(column, _ISO_DAY_OR_TIME):  # as in a sheet, where a time at midnight is a day
                    column.cast(pa.timestamp("s"))  # Raises if one is impossible.
                    return cells_of(None, "date", column)
        return None

    def _settle(self, name: str, readings: list[Readings]) -> None:
        if name not in self.conventions:
            conventions = CONVENTIONS[self.kinds[name]]
            if proofs := {conventions[one is None] for one, other in readings if (one is None) != (other is None)}:
                self.conventions[name] = proofs.pop() if len(proofs) == 1 else "mixed"

    def _convention(self, name: str) -> str | None:
        """The one for a column's ambiguous cells: its own, the user's, that of the other columns, or the usual."""
        kind = self.kinds[name]
        first, second = CONVENTIONS[kind]
        others = {convention for other, convention in self.conventions.items() if self.kinds[other] == kind}
        own, given = self.conventions.get(name), self.given.get(kind)
        if own == "mixed":
            return given
        return own or given or (others.pop() if others in ({first}, {second}) else self.usual.get(kind))

    def _choose(self, name: str, cells: list[str], readings: list[Readings]) -> list[Any] | None:
        """The value of each cell, or None if the column is ambiguous. A cell of another kind stays as it is."""
        kind, convention = self.kinds[name], self._convention(name)
        values = []
        for cell, (one, other) in zip(cells, readings, strict=True):
            if one is None and other is None:
                values.append(None if BLANK.fullmatch(cell) else cell)
            elif one is None or other is None or one == other:
                values.append(other if one is None else one)
            elif convention:
                values.append(other if convention == CONVENTIONS[kind][1] else one)
            else:
                self.kinds[name] = "text"
                self.conventions.pop(name, None)
                self.note(
                    f"{cell!r} in the column {name!r} could be {one} or {other}, so the column is read as text. "
                    f"Say which with {_ADVICE[kind]}."
                )
                return None
        return values


def restored(table: pa.Table) -> pa.Table:
    """A table that ``public`` made, or some of its rows, with its ``CELLS`` columns again."""
    for place, field in enumerate(table.schema):
        metadata = dict(field.metadata or {})
        kind, convention = (metadata.pop(key, b"").decode() for key in (HOLDS, CONVENTION))
        if kind not in KINDS[:3]:
            continue
        column = table.column(place)
        if field.type == pa.float64():
            column = mixed_numbers(column)
        elif field.type == pa.string():
            column = read_again(field.name, column, kind, convention)
        table = table.set_column(place, pa.field(field.name, column.type, metadata=metadata or None), column)
    return table

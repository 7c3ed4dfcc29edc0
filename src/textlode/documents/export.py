"""Writes results as CSV, TSV, Excel, JSON Lines or Parquet. Text stays text in a spreadsheet."""

import codecs
import csv
import io
import math
import shutil
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import IO, Any, BinaryIO, Protocol, runtime_checkable

from textlode.core.display import as_record, counted
from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.core.protocols import StrPath
from textlode.core.values import Written, cell_text, guarded, is_formula, json_line, marked_header, value_of
from textlode.documents import origin
from textlode.documents.number_formats import date_format, number_format

Results = Any  # an Arrow table, a ``Spool`` of them, or records

FORMATS = ("csv", "tsv", "xlsx", "jsonl", "parquet")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 1_048_575, 16_384, 32_767, 15
_ROWS_PER_STEP, _IN_MEMORY = 10_000, 1 << 24
_CUTS_NAMED = 10
_EXCEL_FORMATS = 200  # number formats, in some of its versions
_MEASURED_ROWS, _WIDEST_COLUMN = 200, 60  # columns are as wide as their first cells, up to so many characters


@runtime_checkable
class _Tabular(Protocol):
    """An Arrow table or a ``Spool``, told from records without importing pyarrow."""

    schema: Any


@runtime_checkable
class _ArrowTable(Protocol):
    def to_batches(self) -> Any: ...


def format_of(path: StrPath) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse a bad name at once."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell what to write to {path}. End its name in one of: .{', .'.join(FORMATS)}.")
    check_folder(path)
    return kind


def check_folder(path: StrPath) -> None:
    """Refuse a file whose folder does not exist."""
    target = Path(path).expanduser()
    if not target.resolve().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")


def records(results: Results) -> Iterator[Mapping[str, Any]]:
    if isinstance(results, _Tabular):
        from textlode.documents.sparse import unpack, with_rare_values

        for table in _tables(results):
            for start in range(0, len(table), _ROWS_PER_STEP):
                common, rare = unpack(table.slice(start, _ROWS_PER_STEP))
                names = common.column_names
                for columns in _columns(common, names):
                    rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
                    yield from with_rare_values(rows, rare)
    else:
        yield from map(as_record, results)


def _tables(results: Results) -> Iterable[Any]:
    return [results] if isinstance(results, _ArrowTable) else results


def _columns(results: Results, names: list[str]) -> Iterator[list[list[Any]]]:
    """The values of these columns, some rows at a time."""
    if not isinstance(results, _Tabular):
        yield [[row.get(name) for row in records(results)] for name in names]
        return
    from textlode.documents.columns import to_values

    for table in _tables(results):
        for start in range(0, len(table), _ROWS_PER_STEP):
            yield [to_values(table[name][start : start + _ROWS_PER_STEP]) for name in names]


def column_names(results: Results) -> list[str]:
    """The columns of a table or a list of records, in order."""
    return getattr(results, "column_names", None) or list(
        dict.fromkeys(name for row in records(results) for name in row)
    )


def write_stream(results: Results, file: BinaryIO, kind: str) -> None:
    """Write a table or records to an open file, in one of ``FORMATS``."""
    results = results if isinstance(results, Sized) else list(results)
    if isinstance(results, _ArrowTable) and kind != "parquet":
        from textlode.documents.cells import restored

        results = restored(results)
    if kind == "jsonl":
        file.writelines(f"{json_line(record)}\n".encode(errors="replace") for record in records(results))
    elif kind == "parquet":
        _write_parquet(results, file)
    elif kind == "xlsx":
        _write_excel(results, file)
    else:
        semicolons = isinstance(results, _Tabular) and (results.schema.metadata or {}).get(b"separator") == b";"
        _write_delimited(results, "\t" if kind == "tsv" else ";" if semicolons else ",", file)


def _write_parquet(results: Results, file: BinaryIO) -> None:
    """Whether a column needs its spellings depends on all of its rows, so those columns are converted at once."""
    import pyarrow as pa
    import pyarrow.parquet

    from textlode.documents.columns import CELLS, from_records
    from textlode.documents.written import public

    results = from_records(list(map(dict, records(results)))) if isinstance(results, list) else results
    names = [field.name for field in results.schema if field.type == CELLS]
    shown = public(pa.concat_tables(table.select(names) for table in _tables(results))) if names else pa.table({})
    fields = [shown.field(field.name) if field.name in names else field for field in results.schema]
    schema, done = origin.without_origin(pa.schema(fields, results.schema.metadata)), 0
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for table in _tables(results):
            columns = [shown[name].slice(done, len(table)) if name in names else table[name] for name in schema.names]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
            done += len(table)


class _Guard:
    """Makes the cells of a CSV file safe in a spreadsheet, and notes whether any needed it."""

    def __init__(self) -> None:
        self.has_changed = self.has_formulas = False

    def __call__(self, text: str) -> str:
        if (safe := guarded(text)) is not text:
            self.has_changed = True
            self.has_formulas |= is_formula(text)
        return safe


def _write_delimited(results: Results, separator: str, file: BinaryIO) -> None:
    """A file with no formula needs no guard, and has all its cells as they are, even those such as ``'@bob``."""
    names, guard = column_names(results), _Guard()
    headings = list(map(guard, names))
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as body:
        is_ascii = _write_rows(results, separator, guard, body)
        if guard.has_formulas:
            header = marked_header(headings, separator)
        else:
            header = _lines([names] if names else [], separator)
            if guard.has_changed:
                body.seek(0)
                body.truncate()
                _write_rows(results, separator, str, body)
        # Excel reads UTF-8 as the local code page unless a byte-order mark goes first.
        file.write((b"" if is_ascii and header.isascii() else codecs.BOM_UTF8) + header.encode(errors="replace"))
        body.seek(0)
        shutil.copyfileobj(body, file)


def _lines(rows: Iterable[Iterable[Any]], separator: str) -> str:
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(rows)
    return buffer.getvalue()


def _write_rows(results: Results, separator: str, guard: Callable[[str], str], file: IO[bytes]) -> bool:
    """Returns whether all was ASCII. Spreadsheets use semicolons where the decimal mark is a comma, and expect both."""

    def inert(value: Any) -> str:
        text = cell_text(value)
        if isinstance(value, int | float):
            return text.replace(".", ",") if separator == ";" else text
        return guard(text)

    def cells(values: list[Any]) -> Iterable[Any]:
        kinds = set(map(type, values))
        if kinds == {int} or (kinds == {float} and separator != ";" and math.isfinite(sum(values))):
            return values
        return map(guard if kinds == {str} else inert, values)

    is_ascii = True
    for columns in _columns(results, column_names(results)):
        is_ascii &= (text := _lines(zip(*map(cells, columns), strict=True), separator)).isascii()
        file.write(text.encode(errors="replace"))
    return is_ascii


@contextmanager
def _workbook(file: BinaryIO) -> Iterator[Any]:
    """Left to itself, XlsxWriter keeps its temporary files after an error, and hides a full disk behind its own."""
    import xlsxwriter

    packed, options = io.BytesIO(), {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
    with tempfile.TemporaryDirectory(prefix="textlode-", ignore_cleanup_errors=True) as folder:
        try:
            with xlsxwriter.Workbook(packed, options | {"tmpdir": folder}) as book:
                yield book
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # its open archive would complain later
            raise error.args[0] from None
    file.write(packed.getvalue())


def _write_excel(results: Results, file: BinaryIO) -> None:
    names, first = column_names(results), list(islice(records(results), _MEASURED_ROWS))
    if len(results) > _EXCEL_ROWS or len(names) > _EXCEL_COLUMNS:
        raise InputError(f"A sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns. Write .csv or .parquet.")
    cut: list[str] = []
    with _workbook(file) as book:
        sheet = book.add_worksheet()
        formats: dict[str, Any] = {"": None}
        bold = book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        if names:
            sheet.autofilter(0, 0, len(results), len(names) - 1)
        for column, name in enumerate(names):
            sheet.write_string(0, column, name, bold)
            longest = max([len(name) + 2, *(len(cell_text(row.get(name))) for row in first)])
            sheet.set_column(column, column, min(longest + 2, _WIDEST_COLUMN))
        for number, row in enumerate(records(results), 1):
            for column, name in enumerate(names):
                value: Any = row.get(name)
                typed, code = _typed(value)
                if code not in formats and len(formats) < _EXCEL_FORMATS:
                    formats[code] = book.add_format({"num_format": code})
                if typed is not None and code in formats:
                    sheet.write(number, column, typed, formats[code])
                elif text := cell_text(value):
                    if (fitting := _fitted(text)) is not text:
                        cut.append(f"row {number + 1:,} of {name!r}")
                    sheet.write_string(number, column, fitting)
    if cut:
        notice(
            f"An Excel cell holds {_EXCEL_CHARACTERS:,} characters, so {counted(len(cut), 'cell was', 'cells were')} "
            f"cut short: {', '.join(cut[:_CUTS_NAMED])}{' and others' * (len(cut) > _CUTS_NAMED)}. "
            "A .csv, .jsonl or .parquet file keeps them whole."
        )


def _typed(cell: Any) -> tuple[float | date | None, str]:
    """A cell's number, date or flag, and a number format that shows it as written. None if only text can."""
    value = value_of(cell)
    is_spelled = isinstance(cell, Written) and cell != cell_text(value)
    is_spelled |= isinstance(value, float) and value.is_integer()  # A sheet would not tell 2.0 from 2.
    if isinstance(value, bool):
        return None if is_spelled else value, ""
    if isinstance(value, int | float) and abs(value) < 10**_EXCEL_DIGITS:
        return (number_format(cell_text(cell), value) or (None, "")) if is_spelled else (value, "")
    if not isinstance(value, date) or value.year <= 1900:
        return None, ""
    if isinstance(value, datetime) and (value.utcoffset() or value.microsecond % 1000):
        return None, ""
    if is_spelled:
        return (value, code) if (code := date_format(cell, value)) else (None, "")
    return value, "yyyy-mm-dd hh:mm:ss" if isinstance(value, datetime) and value.time() != time() else "yyyy-mm-dd"


def _fitted(text: str) -> str:
    """As much of a text as a cell holds, with an ellipsis if that is not all. Excel counts an emoji as two."""
    if 2 * len(text) <= _EXCEL_CHARACTERS or len(units := text.encode("utf-16-le", "replace")) <= 2 * _EXCEL_CHARACTERS:
        return text
    return units[: 2 * (_EXCEL_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"

"""Writes results as CSV, TSV, Excel, JSON Lines or Parquet. Text stays text in a spreadsheet."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from datetime import date, datetime
from pathlib import Path
from typing import Any, BinaryIO

from textlode.core.errors import InputError
from textlode.core.files import replacing

Record = Mapping[str, Any]
Results = Any  # an Arrow table, or records

FORMATS = ("csv", "tsv", "xlsx", "jsonl", "parquet")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 1_048_575, 16_384, 32_767, 15
_FORMULA = re.compile(r"[\t\r]|\s*(?![+-]?[\d.,]*\Z)[=+\-@]")


class Records(list[dict[str, Any]]):
    """Records that know their columns, so that a file of none still has its header."""

    def __init__(self, column_names: Sequence[str]) -> None:
        self.column_names = list(column_names)


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse a bad name at once."""
    target = Path(path).expanduser()
    kind = target.suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell what to write to {path}. End its name in one of: .{', .'.join(FORMATS)}.")
    if not target.resolve().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")
    return kind


def records(results: Results) -> Iterator[Record]:
    if hasattr(results, "to_batches"):
        from textlode.reading.columns import to_records

        for start in range(0, len(results), 10_000):
            yield from (dict.fromkeys(results.column_names) | row for row in to_records(results.slice(start, 10_000)))
    else:
        yield from results


def column_names(results: Results) -> list[str]:
    """The columns of a table or a list of records, in order."""
    return getattr(results, "column_names", None) or list(dict.fromkeys(name for row in results for name in row))


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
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
    return json.dumps(_plain(record), ensure_ascii=ascii_only, default=str)


def cell_text(value: Any) -> str:
    """A value in one cell. A list of labels is joined with "; "."""
    plain = _plain(value)
    if isinstance(plain, list) and all(isinstance(item, str | int) for item in plain):
        return "; ".join(map(str, plain))
    return "" if plain is None else json_line(plain) if isinstance(plain, list | dict) else str(plain)


def write(results: Results, file: BinaryIO, kind: str) -> None:
    """Write a table or records to an open file, in one of ``FORMATS``."""
    results = results if isinstance(results, Sized) else list(results)
    if kind == "jsonl":
        file.writelines(f"{json_line(record)}\n".encode(errors="replace") for record in records(results))
    elif kind == "parquet":
        import pyarrow.parquet

        from textlode.reading.columns import from_records

        pyarrow.parquet.write_table(from_records(results) if isinstance(results, list) else results, file)
    elif kind == "xlsx":
        _write_excel(column_names(results), records(results), len(results), file)
    else:
        _write_delimited(column_names(results), records(results), "," if kind == "csv" else "\t", file)


def save(results: Results, path: str | os.PathLike[str]) -> None:
    """Write a table or records to a file, whole or not at all, in the format that its name ends in."""
    kind = format_of(path)
    with replacing(path) as file:
        write(results, file, kind)


def _write_delimited(names: Sequence[str], rows: Iterable[Record], separator: str, file: BinaryIO) -> None:
    def inert(value: Any) -> str:
        """A spreadsheet would run text that starts like a formula, unless an apostrophe goes first."""
        text = cell_text(value)
        return f"'{text}" if not isinstance(value, int | float) and _FORMULA.match(text) else text

    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator)
    writer.writerow(map(inert, names))
    writer.writerows([inert(row.get(name)) for name in names] for row in rows)
    text = buffer.getvalue()
    # Excel reads UTF-8 as the local code page unless a byte-order mark goes first.
    file.write(text.encode("ascii" if text.isascii() else "utf-8-sig", "replace"))


def _write_excel(names: Sequence[str], rows: Iterable[Record], count: int, file: BinaryIO) -> None:
    import xlsxwriter

    if count > _EXCEL_ROWS or len(names) > _EXCEL_COLUMNS:
        raise InputError(f"A sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns. Write .csv or .parquet.")
    with xlsxwriter.Workbook(file, {"constant_memory": True, "remove_timezone": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        formats = {date: book.add_format({"num_format": "yyyy-mm-dd"})}
        formats[datetime] = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            sheet.write_string(0, column, name, book.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            for column, name in enumerate(names):
                value: Any = row.get(name)
                if isinstance(value, bool):
                    sheet.write_boolean(number, column, value)
                elif isinstance(value, int | float) and abs(value) < 10**_EXCEL_DIGITS:
                    sheet.write_number(number, column, value)
                elif type(value) in formats and value.year > 1900:
                    sheet.write_datetime(number, column, value, formats[type(value)])
                elif len(text := cell_text(value)) > _EXCEL_CHARACTERS:
                    raise InputError(
                        f"Row {number:,} has {len(text):,} characters in {name!r}, and an Excel cell holds "
                        f"{_EXCEL_CHARACTERS:,}. Write .csv, .jsonl or .parquet."
                    )
                elif text:
                    sheet.write_string(number, column, text)

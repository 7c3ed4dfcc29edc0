"""Writes results as CSV, TSV, Excel, JSON Lines or Parquet. Text stays text in a spreadsheet."""

import codecs
import csv
import io
import math
import os
import shutil
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from textlode.core import origin
from textlode.core.display import as_record, counted
from textlode.core.errors import InputError
from textlode.core.files import replacing
from textlode.core.overwriting import is_replacing, writing_to
from textlode.core.progress import notice
from textlode.core.values import cell_text, guarded, json_line

Results = Any  # an Arrow table, a ``Spool`` of them, or records

FORMATS = ("csv", "tsv", "xlsx", "jsonl", "parquet")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 1_048_575, 16_384, 32_767, 15
_ROWS_PER_STEP, _IN_MEMORY = 10_000, 1 << 24
_CUTS_NAMED = 10
_MEASURED_ROWS, _WIDEST_COLUMN = 200, 60  # columns are as wide as their first cells, up to so many characters


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse a bad name at once."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot tell what to write to {path}. End its name in one of: .{', .'.join(FORMATS)}.")
    check_folder(path)
    return kind


def check_folder(path: str | os.PathLike[str]) -> None:
    """Refuse a file whose folder does not exist."""
    target = Path(path).expanduser()
    if not target.resolve().parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")


def records(results: Results) -> Iterator[Mapping[str, Any]]:
    if hasattr(results, "schema"):
        names = results.column_names
        for columns in _columns(results, names):
            yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
    else:
        yield from map(as_record, results)


def _tables(results: Results) -> Iterable[Any]:
    return [results] if hasattr(results, "to_batches") else results


def _columns(results: Results, names: list[str]) -> Iterator[list[list[Any]]]:
    """The values of these columns, some rows at a time."""
    if not hasattr(results, "schema"):
        yield [[row.get(name) for row in records(results)] for name in names]
        return
    from textlode.reading.columns import to_values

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
    if kind == "jsonl":
        file.writelines(f"{json_line(record)}\n".encode(errors="replace") for record in records(results))
    elif kind == "parquet":
        import pyarrow.parquet

        from textlode.reading.columns import from_records

        results = from_records(list(map(dict, records(results)))) if isinstance(results, list) else results
        with pyarrow.parquet.ParquetWriter(file, origin.without_origin(results.schema)) as writer:
            for table in _tables(results):
                writer.write_table(table)
    elif kind == "xlsx":
        _write_excel(results, file)
    else:
        semicolons = hasattr(results, "schema") and (results.schema.metadata or {}).get(b"separator") == b";"
        _write_delimited(results, "\t" if kind == "tsv" else ";" if semicolons else ",", file)


def write(results: Results, path: str | os.PathLike[str]) -> None:
    """Write an Arrow table or records to a .csv, .tsv, .xlsx, .jsonl or .parquet file, whole or not at all."""
    kind = format_of(path)
    if hasattr(results, "heading"):  # from ``Index.shards``
        from textlode.api.io.spool import Spool

        results = Spool(results)
    with writing_to(path):
        if is_replacing():
            _protect_origin(results)
        with replacing(path) as file:
            write_stream(results, file, kind)


def _protect_origin(results: Results) -> None:
    """Refuse to write an index's documents over one of its sources."""
    import pyarrow as pa

    if isinstance(results, pa.Table) and (folder := origin.index_folder(results.schema)):
        from textlode.index.directory import Folder, is_index
        from textlode.index.own_files import protect_files
        from textlode.index.snapshot import Snapshot

        if is_index(folder):
            protect_files(Snapshot.latest(Folder(folder)))


def _write_delimited(results: Results, separator: str, file: BinaryIO) -> None:
    """Spreadsheets save CSV with semicolons where the decimal mark is a comma, and expect both back."""

    def inert(value: Any) -> str:
        text = cell_text(value)
        if isinstance(value, int | float):
            return text.replace(".", ",") if separator == ";" else text
        return guarded(text)

    def cells(values: list[Any]) -> Iterable[Any]:
        kinds = set(map(type, values))
        if kinds == {int} or (kinds == {float} and separator != ";" and math.isfinite(sum(values))):
            return values
        return map(guarded if kinds == {str} else inert, values)

    names, plain = column_names(results), True
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as body:
        for columns in chain([[[name] for name in names]], _columns(results, names)):
            csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(zip(*map(cells, columns), strict=True))
            plain &= (text := buffer.getvalue()).isascii()
            body.write(text.encode(errors="replace"))
        # Excel reads UTF-8 as the local code page unless a byte-order mark goes first.
        file.write(b"" if plain else codecs.BOM_UTF8)
        body.seek(0)
        shutil.copyfileobj(body, file)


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
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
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
                if isinstance(value, bool):
                    sheet.write_boolean(number, column, value)
                elif isinstance(value, int | float) and abs(value) < 10**_EXCEL_DIGITS:
                    sheet.write_number(number, column, value)
                elif isinstance(value, date) and value.year > 1900:
                    timed = isinstance(value, datetime) and value.time() != time()
                    sheet.write_datetime(number, column, value, moment if timed else day)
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


def _fitted(text: str) -> str:
    """As much of a text as a cell holds, with an ellipsis if that is not all. Excel counts an emoji as two."""
    if 2 * len(text) <= _EXCEL_CHARACTERS or len(units := text.encode("utf-16-le", "replace")) <= 2 * _EXCEL_CHARACTERS:
        return text
    return units[: 2 * (_EXCEL_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"

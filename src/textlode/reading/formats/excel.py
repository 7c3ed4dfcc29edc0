"""Excel and OpenDocument workbooks, by calamine.

Each sheet goes on as a CSV file, so that all tables are laid out alike. Where the text of a typed cell could be read
as another value, as ``1.125`` could, its value goes with it.
"""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import python_calamine as calamine

from textlode.core.errors import UnreadableError
from textlode.documents.number_formats import EXACT, number_text, sections, show_date, show_number
from textlode.reading.formats import explain
from textlode.reading.formats.items import SKIPPED, FileReading, Item, Pieces, TypedCells
from textlode.reading.formats.sheet_looks import Looks, changes_more, ods_looks, xls_looks, xlsx_looks
from textlode.reading.formats.xlsb_looks import xlsb_looks

_ROWS_AT_ONCE = 250


def read_tables(item: Item) -> Pieces:
    """A table for each sheet that has cells. A damaged sheet is reported, and the others are read."""
    package = None
    with suppress(zipfile.BadZipFile):
        package = zipfile.ZipFile(item.stream)
        item.reading.unpacked(sum(member.file_size for member in package.infolist()))
    item.stream.seek(0)
    workbook = calamine.CalamineWorkbook.from_filelike(item.stream)
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    looks_of, is_xls = _looks(item, package)
    for name in chosen_sheets(names, item.reading.sheet):
        item.reading.alive()
        try:
            with ThreadPoolExecutor(1) as helper:  # Neither calamine nor zlib holds the GIL.
                coming = helper.submit(looks_of, name)
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=is_xls)
            if sheet.height:
                looks = coming.result()
                for (first, column), (last, _) in (sheet.merged_cell_ranges or ()) if is_xls else ():
                    looks.merged[first].append((column, last))
                path, typed = _as_csv(sheet, looks, item.reading)
                yield item.table("csv", path, name, typed)
        except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError) as error:
            yield SKIPPED, f"{item.name}#{name}", explain(error)


def _looks(item: Item, package: zipfile.ZipFile | None) -> tuple[Callable[[str], Looks], bool]:
    """What gives each sheet's looks, and whether it is an .xls. Only then does calamine find merged cells fast."""
    members = {name.lower() for name in package.namelist()} if package else set()
    if package and "content.xml" in members:
        return ods_looks(package), False
    if package:
        return (xlsb_looks if "xl/workbook.bin" in members else xlsx_looks)(package), False
    with suppress(Exception):  # xlrd refuses some files that calamine reads.
        return xls_looks(item.content()), True
    return lambda name: Looks(), True


def _as_csv(sheet: Any, looks: Looks, reading: FileReading) -> tuple[str, TypedCells]:
    path = reading.scratch_path()
    typed: TypedCells = defaultdict(dict)
    rows = sheet.iter_rows(preserve_errors=True)
    if looks.formats or looks.merged or looks.texts:
        rows = _as_shown(rows, sheet.start[1], looks, typed)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            columns = [_texts(cells, typed[place]) for place, cells in enumerate(zip(*some, strict=True))]
            file.write('"' + '"\n"'.join(map('","'.join, zip(*columns, strict=True))) + '"\n')
            reading.alive()
    return path, dict(typed)


def _as_shown(rows: Iterator[list[Any]], left: int, looks: Looks, typed: TypedCells) -> Iterator[list[Any]]:
    """Rows with their formats applied, and with a merged cell in each row that it spans and that has cells of its own.

    The rows start with the sheet's first, and their cells with the column ``left``.
    """
    spanning: dict[int, tuple[int, Any]] = {}  # by place in the row: the last row, and the cell
    for number, row in enumerate(rows):
        for column, code in looks.formats.get(number, ()):
            if 0 <= (place := column - left) < len(row):
                row[place] = _formatted(row[place], code, typed[place])
        for column, text in looks.texts.get(number, ()):
            if 0 <= (place := column - left) < len(row):
                row[place] = text
        if spanning and row.count("") < len(row):
            spanning = {place: own for place, own in spanning.items() if own[0] >= number}
            for place, (_, cell) in spanning.items():
                row[place] = cell if row[place] == "" else row[place]
        for column, last in looks.merged.get(number, ()):
            if 0 <= (place := column - left) < len(row):
                spanning[place] = last, row[place]
        yield row


@cache
def _only_decimals(code: str) -> int:
    """How many decimals a format shows, if it changes nothing else that matters."""
    return 0 if not sections(code) or changes_more(code) else sections(code)[0].decimals


def _formatted(cell: Any, code: str, typed: dict[str, Any]) -> Any:
    if isinstance(cell, date) and code.endswith(EXACT):
        typed[text := show_date(cell, code)] = cell.isoformat()
    elif type(cell) in (int, float) and (decimals := _only_decimals(code)):
        whole, _, part = number_text(float(cell)).partition(".")
        if len(part) >= decimals or not (whole + part).lstrip("-").isdecimal():
            return cell
        text = f"{whole}.{part:0<{decimals}}"
        if decimals == 3:  # With any other number of them, the point cannot be taken for one that parts thousands.
            typed[text] = float(cell)
    elif type(cell) in (int, float) and sections(code):
        text, value = show_number(float(cell), code)
        if not sections(code)[0].is_padded:  # A code with leading zeros is text.
            typed[text] = value
    else:
        return cell
    return text


def _texts(cells: tuple[Any, ...], typed: dict[str, Any]) -> Sequence[str]:
    """Some of a column's cells, ready to be put in quotation marks. ``typed`` gets those that could be misread."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        return [cell.replace('"', '""') for cell in cells] if '"' in "".join(cells) else cells
    if kinds <= {date, datetime}:
        return [cell.isoformat() for cell in cells]
    texts = _number_texts(cells) if kinds == {float} else list(map(_as_text, cells))
    if float in kinds:
        pairs = zip(texts, cells, strict=True)
        typed |= {text: float(text) for text, cell in pairs if text[-4:-3] == "." and type(cell) is float}
    return texts


def _number_texts(numbers: tuple[float, ...]) -> list[str]:
    """``number_text`` of each. Most are as Python prints them, but for a final ".0"."""
    printed = list(map(repr, numbers))
    joined = " ".join([*printed, ""])
    if max(map(len, printed)) > 16 or "e" in joined or "-0.0 " in joined:
        return list(map(number_text, numbers))
    return joined.replace(".0 ", " ").split()


def chosen_sheets(names: list[str], wanted: str | int | None) -> list[str]:
    if wanted is None:
        return names
    by_name = [name for name in names if name.strip().lower() == str(wanted).strip().lower()]
    by_number = [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
    if not by_name + by_number:
        raise UnreadableError(f"it has no sheet {wanted!r}. Its sheets are: {', '.join(names)}")
    return (by_name + by_number)[:1]


def _as_text(cell: Any) -> str:
    if type(cell) is str:
        return cell.replace('"', '""')
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, timedelta):  # in hours, as a sheet shows it
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' if cell.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.isoformat() if isinstance(cell, date) else str(cell)

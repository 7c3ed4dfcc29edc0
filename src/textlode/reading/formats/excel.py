"""Excel and OpenDocument workbooks, by calamine. Each sheet goes on as a CSV file, so all tables are read alike."""

import csv
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import python_calamine as calamine

from textlode.reading.formats.items import TABLE, Item, Pieces, UnreadableError


def read_workbook(item: Item) -> Pieces:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(item.stream) as package:
        item.job.unpacked(sum(member.file_size for member in package.infolist()))
    item.stream.seek(0)
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(item.stream)
    except calamine.PasswordError as error:
        raise UnreadableError("it needs a password") from error
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    for name in _chosen(names, item.job.sheet):
        item.job.alive()
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if not sheet.height:
            continue
        path = item.job.scratch_path()
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
            for number, row in enumerate(sheet.iter_rows()):
                writer.writerow([cell if type(cell) is str else _as_text(cell) for cell in row])
                if number % 10_000 == 0:
                    item.job.alive()
        yield TABLE, f"{item.name}#{name}", ("csv", path, name)


def _chosen(names: list[str], wanted: str | int | None) -> list[str]:
    if wanted is None:
        return names
    by_name = [name for name in names if name.strip().lower() == str(wanted).strip().lower()]
    by_number = [name for number, name in enumerate(names, 1) if str(number) == str(wanted)]
    if not by_name + by_number:
        raise UnreadableError(f"it has no sheet {wanted!r}. Its sheets are: {', '.join(names)}")
    return (by_name + by_number)[:1]


def _as_text(cell: Any) -> str:
    """A cell as Excel shows it, to 15 digits. All its numbers are floats."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    return str(cell)

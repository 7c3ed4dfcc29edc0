"""Excel and OpenDocument workbooks, by calamine. Each sheet goes on as a CSV file, so all tables are read alike."""

import re
import zipfile
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import python_calamine as calamine

from textlode.reading.formats.items import Item, Job, Pieces, UnreadableError

_ROWS_AT_ONCE = 1000
_NOTES_ROWS, _NOTES_COLUMNS = 60, 3
_NOTES_NAME = re.compile(
    r"(?i)notes?|read ?me|about|info(rmation)?|instructions?|how to.*|help|guid(e|ance|elines)|legend|key|cover|"
    r"contents|metadata|codebook|data dictionary|lists?|lookups?|hinweise?|notizen|anleitung|legende|notas|说明"
)


def read_workbook(item: Item) -> Pieces:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(item.stream) as package:
        item.job.unpacked(sum(member.file_size for member in package.infolist()))
    item.stream.seek(0)
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(item.stream)
    except calamine.PasswordError as error:
        raise UnreadableError("it needs a password") from error
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    sheets = []
    for name in _chosen(names, item.job.sheet):
        item.job.alive()
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height:
            sheets.append((name, _as_csv(sheet, item.job), _is_like_notes(sheet)))
    has_data = not all(like_notes for *_, like_notes in sheets)
    yield from (item.table("csv", path, name, like_notes and has_data) for name, path, like_notes in sheets)


def _as_csv(sheet: Any, job: Job) -> str:
    path = job.scratch_path()
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        rows = sheet.iter_rows()
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            cells = ([cell.replace('"', '""') if type(cell) is str else _as_text(cell) for cell in row] for row in some)
            file.write("".join(f'"{line}"\n' for line in map('","'.join, cells)))
            job.alive()
    return path


def _is_like_notes(sheet: Any) -> bool:
    """Whether a sheet is short and narrow, is named as notes are, and has no header that says it holds documents."""
    if sheet.height > _NOTES_ROWS or sheet.width > _NOTES_COLUMNS or not _NOTES_NAME.fullmatch(sheet.name.strip()):
        return False
    return not {str(cell).strip().lower() for cell in next(sheet.iter_rows())} & {"id", "text"}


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

"""The XML Spreadsheet of Excel 2003, which web applications export under the name .xls."""

import csv
import re
from pathlib import Path

from textlode.reading.formats.excel import chosen_sheets
from textlode.reading.formats.items import Item, Pieces, Table, TypedCells
from textlode.reading.formats.office.extraction import CUT_SHORT
from textlode.reading.formats.office.tags import as_xml, attribute, elements, is_whole, number, unescaped
from textlode.reading.formats.office.xls import margin_text

_PREFIX = re.compile(r"(?:(?<=<)|(?<=</))\w++:(?=[A-Z])|(?<=\s)(?:ss|x):(?=\w++=)")
_TAG = re.compile(r"<[^<>]*+>")
_CELL = re.compile(r"<Cell\b([^<>]*+)>\s*+(?:<Data\b([^<>]*+)(?<!/)>((?>[^<]++|<(?!/?(?:Data|Cell)\b))*+))?")
_NUMBER = re.compile(r"-?\d{1,3}\.\d{3}")  # which could be taken for thousands
_MOST_COLUMNS = 1 << 14


def read_spreadsheet_xml(item: Item) -> Pieces:
    xml = as_xml(item.content())
    head, *parts = re.split(r"<Worksheet(?=\s)", _PREFIX.sub("", xml))
    sheets = {attribute(part[: part.find(">")], "Name"): part for part in parts}
    created = re.search(r"<Created>(\d{4}-\d\d-\d\d)", head)
    for name in chosen_sheets(list(sheets), item.reading.sheet):
        typed: TypedCells = {}
        with Path(path := item.reading.scratch_path()).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for row in elements(sheets[name], "Row"):
                item.reading.unpacked(len(cells := _cells(row, typed)))
                item.reading.alive()
                writer.writerow(cells)
        kind, where, table = item.table("csv", path, name, typed)
        yield (
            kind,
            where,
            tuple(Table(*table)._replace(date=created[1] if created else "", beside=_beside(sheets[name]))),
        )
    if not is_whole(xml):
        yield item.read_in_part(CUT_SHORT)


def _cells(row: str, typed: TypedCells) -> list[str]:
    """A cell may name its column, and may span several."""
    cells: list[str] = []
    for place, kind, content in _CELL.findall(row):
        cells += [""] * (min(number(attribute(place, "Index")), _MOST_COLUMNS) - 1 - len(cells))
        text = unescaped(_TAG.sub("", content))
        if "DateTime" in kind:
            text = text.removesuffix(".000").removesuffix("T00:00:00").removeprefix("1899-12-31T")
        elif "Number" in kind and _NUMBER.fullmatch(text):
            typed.setdefault(len(cells), {})[text] = float(text)
        cells += [text] + [""] * min(number(attribute(place, "MergeAcross")), _MOST_COLUMNS - len(cells))
    return cells


def _beside(sheet: str) -> str:
    comments = [unescaped(_TAG.sub("", own.partition(">")[2])) for own in elements(sheet, "Comment")]
    margins = [margin_text(attribute(own, "Data")) for name in ("Header", "Footer") for own in elements(sheet, name)]
    return "\n\n".join(filter(None, map(str.strip, comments + margins)))

"""What calamine does not tell of a workbook: cells' number formats and raised text, and which cells are merged.

Only the formats that change what a cell says are looked up, so most sheets are not parsed a second time.
"""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO
from xml.etree import ElementTree

from textlode.documents.number_formats import EXACT, sections
from textlode.reading.formats.raised_cells import ODS_STYLE, ods_shift, ods_text, xls_shifts, xls_texts

BUILT_IN = {"2": "0.00", "4": "#,##0.00", "39": "#,##0.00", "40": "#,##0.00", "9": "0%", "10": "0.00%"}
_CHUNK = 1 << 22
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")
_TABLE, _OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office"))
_ODS_SIGNS = re.compile(
    rb'percentage|currency|rows-spanned|min-integer-digits="(?:[2-9]|\d\d)|\d[.,]\d*0</text:p>|text-position="[^0]'
)
_LAST_ROW, _LAST_COLUMN = 1 << 20, 1 << 14


@dataclass
class Looks:
    """One sheet's, by row. Rows and columns count from 0."""

    formats: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # column, format
    merged: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))  # column, last row
    texts: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))  # column, text


def that_matter(codes: Mapping[int, str]) -> dict[int, str]:
    """The formats that show a fixed number of decimals, or that change more."""
    return {
        style: code
        for style, code in codes.items()
        if changes_more(code) or any(form.decimals for form in sections(code)[:1])
    }


def changes_more(code: str) -> bool:
    """Whether a format makes a percentage, adds leading zeros or a currency, or is one that we wrote ourselves."""
    forms = sections(code)[:1]
    return code.endswith(EXACT) or any(form.is_percent or form.is_padded or form.currency for form in forms)


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """XML in parts that cut no tag."""
    rest = b""
    while more := stream.read(_CHUNK):
        head, mark, tail = more.rpartition(b">")
        yield rest + head + mark
        rest = tail


@lru_cache(1 << 14)
def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def members_of(package: zipfile.ZipFile) -> dict[str, str]:
    """A package's members by their usual names. Some programs write them in capitals, or with backslashes."""
    return {name.lower().replace("\\", "/"): name for name in package.namelist()}


def _parsed(package: zipfile.ZipFile, name: str) -> ElementTree.Element:
    member = members_of(package).get(name)
    return ElementTree.fromstring(package.read(member) if member else "<none/>")


def targets_of(package: zipfile.ZipFile, relations: str) -> dict[str, str]:
    """The usual names of a workbook's parts, by their ids."""
    return {
        own.get("Id", ""): posixpath.normpath(posixpath.join("/xl", own.get("Target", "")))[1:].lower()
        for own in _parsed(package, relations)
    }


def xlsx_looks(package: zipfile.ZipFile) -> Callable[[str], Looks]:
    """A function that gives a sheet's looks by its name."""
    members = members_of(package)
    styles = _parsed(package, "xl/styles.xml")
    codes = BUILT_IN | {own.get("numFmtId"): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/*")}
    used = [codes.get(own.get("numFmtId", ""), "") for own in styles.iterfind("{*}cellXfs/*")]
    wanted = that_matter(dict(enumerate(used)))
    targets = targets_of(package, "xl/_rels/workbook.xml.rels")
    paths = {
        sheet.get("name"): targets.get(value, "")
        for sheet in _parsed(package, "xl/workbook.xml").iterfind("{*}sheets/*")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    return lambda name: _scan(package, members[paths[name]], wanted) if paths.get(name) in members else Looks()


def _scan(package: zipfile.ZipFile, member: str, wanted: dict[int, str]) -> Looks:
    """Searches the bytes for cells as Excel writes them. Only a sheet that has others is parsed."""
    looks, choice = Looks(), "|".join(map(str, wanted)).encode()
    usual, styled = re.compile(rb' r="([A-Z]+)(\d+)" s="(%b)"' % choice), re.compile(rb"""s=["'](?:%b)["']""" % choice)
    is_usual = True
    with package.open(member) as stream:
        for chunk in _chunks(stream):
            for letters, first, last in _MERGED.findall(chunk) if b"mergeCell" in chunk else ():
                looks.merged[int(first) - 1].append((_column(letters), int(last) - 1))
            if wanted and is_usual:
                found = usual.findall(chunk)
                is_usual = len(found) == len(styled.findall(chunk))
                for letters, row, style in found:
                    looks.formats[int(row) - 1].append((_column(letters), wanted[int(style)]))
    if not is_usual:
        looks.formats.clear()
        with package.open(member) as stream:
            for row, column, style in _styles(stream):
                if style in wanted:
                    looks.formats[row].append((column, wanted[style]))
    return looks


def _styles(stream: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """Each cell's row, column and style. A row or cell that does not give its place follows the one before."""
    row = -1
    for _, element in ElementTree.iterparse(stream):
        if element.tag.rpartition("}")[2] == "row":
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column(letters.upper().encode()) if letters else column + 1
                yield row, column, int(cell.get("s", 0))
            element.clear()


def xls_looks(content: bytes) -> Callable[[str], Looks]:
    """As ``xlsx_looks``, without the merged cells."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    )
    codes = {own.xf_index: book.format_map[own.format_key].format_str for own in book.xf_list if not own.is_style}
    wanted = that_matter({style: code for style, code in codes.items() if code})
    shifts = xls_shifts(book)

    def looks_of(name: str) -> Looks:
        looks = Looks()
        with suppress(Exception):  # xlrd refuses some sheets that calamine reads.
            for row, cells in enumerate(book.sheet_by_name(name).get_rows() if wanted else ()):
                looks.formats[row] = [
                    (at, wanted[own.xf_index]) for at, own in enumerate(cells) if own.xf_index in wanted
                ]
            for row, column, text in xls_texts(book.sheet_by_name(name), shifts) if shifts else ():
                looks.texts[row].append((column, text))
            book.unload_sheet(name)
        return looks

    return looks_of


def ods_looks(package: zipfile.ZipFile) -> Callable[[str], Looks]:
    """As ``xlsx_looks``. A cell of OpenDocument has the text that it shows, from which its format is made."""
    sheets: defaultdict[str, Looks] = defaultdict(Looks)
    with package.open("content.xml") as stream:
        if not any(map(_ODS_SIGNS.search, _chunks(stream))):
            return sheets.__getitem__
    looks, row, shifts = Looks(), 0, dict[str, int]()
    with package.open("content.xml") as stream, suppress(ElementTree.ParseError):  # calamine is more lenient.
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                count = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                formats = _ods_row(element, row, looks, shifts)
                looks.formats |= dict.fromkeys(range(row, min(row + count, _LAST_ROW)) if formats else (), formats)
                row += count
                element.clear()
            elif element.tag == f"{_TABLE}table":
                sheets[element.get(f"{_TABLE}name", "")], looks, row = looks, Looks(), 0
            elif element.tag == ODS_STYLE:
                shifts |= ods_shift(element)
    codes = {code for own in sheets.values() for cells in own.formats.values() for _, code in cells}
    wanted = set(that_matter(dict(enumerate(codes))).values())
    for own in sheets.values():
        own.formats = {row: [cell for cell in cells if cell[1] in wanted] for row, cells in own.formats.items()}
    return sheets.__getitem__


def _ods_row(element: ElementTree.Element, row: int, looks: Looks, shifts: dict[str, int]) -> list[tuple[int, str]]:
    """A row's formats. Its merged cells, and those with raised text, go into ``looks``."""
    column, formats = 0, []
    for cell in element:
        count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            looks.merged[row].append((column, row + rows - 1))
        if shifts and cell.get(f"{_OFFICE}value-type") == "string" and (text := ods_text(cell, shifts)):
            looks.texts[row] += [(place, text) for place in range(column, min(column + count, _LAST_COLUMN))]
        if code := _ods_format(cell):
            formats += [(place, code) for place in range(column, min(column + count, _LAST_COLUMN))]
        column += count
    return formats


def _ods_format(cell: ElementTree.Element) -> str | None:
    kind = cell.get(f"{_OFFICE}value-type")
    if kind not in ("float", "percentage", "currency"):
        return None
    shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
    if kind == "float":
        return "0" * len(shown) if re.fullmatch(r"0\d+", shown) else _ods_decimals(cell, shown)
    decimals = re.search(r"[.,](\d\d?)\D*$", shown)
    digits = f"0.{'0' * len(decimals[1])}" if decimals else "0"
    return f"{digits}%" if kind == "percentage" else f'{digits}" {cell.get(f"{_OFFICE}currency", "")}"'


def _ods_decimals(cell: ElementTree.Element, shown: str) -> str | None:
    """A format for a number that is shown with zeros after its last decimal."""
    found = re.fullmatch(r"-?(\d+)[.,](\d*0)", shown)
    is_same = found and abs(float(cell.get(f"{_OFFICE}value", "nan"))) == float(f"{found[1]}.{found[2]}")
    return f"0.{'0' * len(found[2])}" if found and is_same else None

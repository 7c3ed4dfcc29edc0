"""The text of cells in .xls and .ods that have raised or lowered runs, which calamine fuses with their neighbours."""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any
from xml.etree.ElementTree import Element

from textlode.documents.raised import CONTEXT, direction_of, set_apart

_STYLE, _TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("style", "text"))
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_ESCAPEMENTS = {1: 1, 2: -1}
ODS_STYLE = f"{_STYLE}style"


def _joined(runs: list[tuple[int, str]]) -> str:
    """Runs of text, each after its shift (1 up, -1 down), as one text. Empty if none is shifted."""
    if not any(shift for shift, _ in runs):
        return ""
    merged = [
        (shift, "".join(map(itemgetter(1), own))) for shift, own in groupby(filter(itemgetter(1), runs), itemgetter(0))
    ]
    pieces, before = [], ""
    for (shift, text), (_, after) in pairwise([*merged, (0, "")]):
        pieces.append(set_apart(before, text, after, shift > 0) if shift else text)
        before = before[-CONTEXT:] + pieces[-1]
    return "".join(pieces).strip()


def xls_shifts(book: Any) -> dict[int, int]:
    """By the numbers of the fonts that raise or lower text."""
    return {font.font_index: _ESCAPEMENTS[font.escapement] for font in book.font_list if font.escapement in (1, 2)}


def xls_texts(sheet: Any, shifts: Mapping[int, int]) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each such cell."""
    for (row, column), starts in sheet.rich_text_runlist_map.items():
        text = sheet.cell_value(row, column)
        bounds = pairwise([(0, -1), *starts, (len(text), -1)])
        if joined := _joined([(shifts.get(font, 0), text[start:end]) for (start, font), (end, _) in bounds]):
            yield row, column, joined


def ods_shift(style: Element) -> dict[str, int]:
    """By the style's name, if it raises or lowers text."""
    shifts = (direction_of(own.get(f"{_STYLE}text-position", "")) for own in style)
    return {style.get(f"{_STYLE}name", ""): shift for shift in shifts if shift}


def ods_text(cell: Element, shifts: Mapping[str, int]) -> str:
    def runs(element: Element, shift: int) -> Iterator[tuple[int, str]]:
        shift = shifts.get(element.get(f"{_TEXT}style-name", ""), shift)
        yield shift, _SPACES.get(element.tag, element.text or "")
        for child in element:
            yield from runs(child, shift)
            yield shift, child.tail or ""

    return _joined([run for line in cell.iterfind(f"{_TEXT}p") for run in (*runs(line, 0), (0, "\n"))])

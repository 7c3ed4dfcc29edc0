"""Rows that describe a table and are no documents: further rows of its header, and totals at its end.

Each test asks for evidence that a real row cannot give by chance. A row that is in doubt is kept.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

import pyarrow as pa

from textlode.documents.names import field_name
from textlode.documents.spellings import kind_of, read_number
from textlode.reading.tables.headers import usual_kinds

Row = Sequence[str]
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|合计|合計):?")
_UNIT = re.compile(
    r"[(\[].{1,12}[)\]]|[-$€£¥%]|(?i:usd|eur|gbp|chf|pcs|units?|[kmc]?[gm]|m?s|min|h|days|[ymd]{2,4}[-/.ymd]+)"
)
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_QUESTION_CODE = re.compile(r"[QV]\d[\w.#]*")
_ANSWER_HEADINGS = ("Response", "Open-Ended Response")


def whole_header(header: Row, below: Sequence[Row], is_named: bool = False) -> tuple[Row, int]:
    """A table's headings, and how many of the rows below the header are part of it.

    ``is_named`` says that the user chose the header. Then only rows that mark themselves as part of it count.
    """
    for count, row in enumerate(below[:2], 1):
        if all(map(_IMPORT_ID.match, filter(None, row))):  # Qualtrics: codes, questions, and then these
            return header, count
    if is_named or not below or len(below[0]) > len(header):
        return header, 0
    row = [*below[0], *[""] * (len(header) - len(below[0]))]
    if _names_parts(header, row, below[1:]):
        groups: Iterable[str] = accumulate(header, lambda group, heading: heading or group)
        return [_heading(*each) for each in zip(header, groups, row, strict=True)], 1
    return header, int(_restates(header, row, below[1:]) or _holds_units(row, below[1:]))


def _heading(own: str, group: str, subheading: str) -> str:
    return own if not subheading or subheading in _ANSWER_HEADINGS else f"{group} {subheading}"


def _names_parts(header: Row, row: Row, body: Sequence[Row]) -> bool:
    """Whether a row names the columns under headings that span several, as SurveyMonkey's second row does."""
    if row[0] or len(header) < 2 or not header[0] or not body or not all(other[0] for other in body):
        return False
    if any(cell in _ANSWER_HEADINGS for cell in row):
        return not any(cell in _ANSWER_HEADINGS for other in body for cell in other)
    spans = [not own or not following for own, following in zip(header, [*header[1:], "end"], strict=True)]
    return bool(header[1]) and list(map(bool, row)) == spans


def _restates(header: Row, row: Row, body: Sequence[Row]) -> bool:
    """Whether a row spells out the header's codes, as ``Start Date`` does under ``StartDate``."""
    if row == header or not all(cell and kind_of(cell) == "text" for cell in row):
        return False
    pairs = list(zip(header, row, strict=True))
    alike = [
        heading != cell for heading, cell in pairs if len(cell) < 100 and _letters(heading) == _letters(cell) != ""
    ]
    asks = any(_QUESTION_CODE.fullmatch(heading) and cell.endswith(("?", "ResponseID")) for heading, cell in pairs)
    is_out_of_kind = bool({"number", "date"} & set(usual_kinds(body, len(row))))
    # Two rows of data may share some cells, so that alone shows nothing.
    return len(alike) + asks + is_out_of_kind > 1 and (any(alike) or asks or is_out_of_kind)


def _letters(heading: str) -> str:
    return field_name(heading).replace("_", "")


def _holds_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row has nothing but units, each above a column of numbers or dates."""
    if len(body) < 2 or sum(map(bool, row)) >= sum(map(bool, body[0])):
        return False
    units = [pair for pair in zip(row, usual_kinds(body, len(row)), strict=True) if pair[0] not in ("", "-")]
    return all(
        _UNIT.fullmatch(cell) and kind_of(cell) == "text" and usual in ("number", "date") for cell, usual in units
    )


def totals_label(last: pa.Table, read_all: Callable[[], Iterable[pa.Table]]) -> str | None:
    """The label of a table's last row, if that row holds the sum of a column.

    ``last`` is the table's last batch, and ``read_all`` gives every batch. Their cells are strings.
    """
    cells = {name: cell for name in last.column_names if (cell := last[name][-1].as_py())}
    label = cells.pop(next(iter(cells)))
    if not _TOTAL.fullmatch(label) or set(map(kind_of, cells.values())) != {"number"}:
        return None
    rows = 0
    sums = {name: [0.0, 0.0] for name in cells}  # with a decimal point, and with a decimal comma
    for table in read_all():
        rows += len(table)
        for name in sums.keys() & table.column_names:
            for cell in table[name].drop_null().to_pylist():
                pairs = zip(sums[name], read_number(cell), strict=True)
                sums[name] = [total + (number or 0) for total, number in pairs]
    adds_up = any(
        number and math.isclose(total, 2 * number, rel_tol=1e-6, abs_tol=0.011)  # The sums include this row.
        for name, cell in cells.items()
        for total, number in zip(sums[name], read_number(cell), strict=True)
    )
    return label if adds_up and rows > 2 else None

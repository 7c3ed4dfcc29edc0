"""Rows that belong to a sheet's presentation and are no documents: units below the header, totals at the end."""

import re
from collections.abc import Callable

import pyarrow as pa

from textlode.reading.tables.spellings import kind_of

_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|合计|合計):?")
_UNIT = re.compile(
    r"[(\[].{1,12}[)\]]|[-$€£¥%]|(?i:usd|eur|gbp|chf|pcs|units?|[kmc]?[gm]|m?s|min|h|days|[ymd]{2,4}[-/.ymd]+)"
)


def without_furniture(table: pa.Table, is_first: bool, note: Callable[[str], None]) -> pa.Table:
    """``table`` has cells as they were written, and ``is_first`` says that it starts right below the header."""

    def cells(row: int) -> list[str]:
        return [cell for column in table.columns if (cell := column[row].as_py())]

    if len(table) > 1 and cells(-1) == ["```"]:  # the end of a table that was pasted from Markdown
        table = table.slice(0, len(table) - 1)
    if len(table) > 2:
        label, *sums = cells(-1)
        if _TOTAL.fullmatch(label) and 0 < len(sums) < len(cells(-2)) - 1 and set(map(kind_of, sums)) == {"number"}:
            note(f"its last row, {label!r}, holds totals and was left out.")
            table = table.slice(0, len(table) - 1)
    if is_first and len(table) > 2 and len(units := cells(0)) < len(cells(1)) and all(map(_UNIT.fullmatch, units)):
        note(f"the row below its header ({', '.join(units)}) holds units and was left out.")
        table = table.slice(1)
    return table

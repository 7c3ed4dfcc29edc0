"""How a delimited file is laid out: its dialect, and the rows that come before its data."""

import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from statistics import mode
from typing import NamedTuple

from textlode.core.errors import UnreadableError
from textlode.documents.spellings import kind_of
from textlode.reading.tables.dialect import Dialect, Record
from textlode.reading.tables.headers import find_header, is_data, known_names, usual_kinds
from textlode.reading.tables.summary_rows import whole_header

_ROWS = 200
FENCE = "```"  # above and below a table that was pasted from Markdown


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: tuple[str, ...] = ()  # blank names if the file has no header
    lines_above: int = 0  # the lines before the first row of data
    titles: tuple[str, ...] = ()  # the rows above the header
    subheaders: tuple[str, ...] = ()  # the rows below it that describe its columns
    rival: str = ""  # a separator that would part the one column, if its first rows were titles


class _Row(NamedTuple):
    """A row that is not blank."""

    number: int  # as a spreadsheet counts, from 1
    cells: list[str]  # trimmed
    record: Record
    end: int  # the lines up to and including its own


class _Fit(NamedTuple):
    """How much a file is like a table under some layout. Earlier fields count for more."""

    is_plausible: bool
    known_names: int = 0
    has_columns: bool = False
    quotes_pair_up: bool = False
    regularity: float = 0
    width: int = 0


def find_layout(head: str, is_whole: bool, separators: str, header_row: int | None = None) -> Layout:
    """The layout under which the start of a file is most like a table. The first separator wins a tie.

    ``header_row`` is the header's number if the user gave it, or 0 for none.
    """
    if declared := re.match(r'"?sep=(.)"?\r?\n', head):
        head = head[declared.end() - 1 :]
        separators = declared[1] if len(separators) > 1 else separators
    if not is_whole:
        head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1] or head
    tried = [_try(separator, head, header_row) for separator in separators if separator in head]
    fit, layout = max(tried, key=lambda each: each[0], default=(_Fit(False), Layout(Dialect(separators[0]))))
    if not tried or (len(separators) > 1 and not fit.is_plausible):
        _, one_column = _try(separators[0], head, header_row, is_one_column=True)
        return replace(one_column, rival=layout.dialect.separator if fit.has_columns else "")
    return layout


def _try(separator: str, head: str, header_row: int | None, is_one_column: bool = False) -> tuple[_Fit, Layout]:
    dialect, rows = _find_dialect(separator, head, _ROWS + (header_row or 0))
    if not rows:
        return _Fit(False), Layout(dialect)
    if is_one_column:
        rows = [row._replace(cells=[separator.join(row.cells)]) for row in rows]
    cells = [row.cells for row in rows]
    top = _top(rows, header_row)
    header, below = cells[top], cells[top + 1 :]
    regularity = sum(len(row) == len(header) for row in cells[top:]) / len(cells[top:])
    headings, extra = whole_header(header, below, is_named=header_row is not None)
    if header_row == 0 or (header_row is None and is_data(header, below[extra:])):
        width, count = Counter(map(len, cells)).most_common(1)[0]
        if regularity <= 0.8 and count <= 0.8 * len(cells):  # The separators are punctuation, unless they are tabs.
            width = max(map(len, cells)) if separator == "\t" and len(cells[0]) > 1 else 1
        layout = Layout(dialect, ("",) * width, rows[0].end - len(rows[0].record.lines))
        is_plausible, known = top == 0 or width > 1, 0
    else:
        shown = tuple(" ".join(filter(None, row)) for row in cells[: top + 1 + extra])
        layout = Layout(dialect, tuple(headings), rows[top + extra].end, shown[:top], shown[top + 1 :])
        is_plausible = header_row is not None or _has_titles(rows, top, regularity)
        known = len(known_names(header))
    width = len(layout.header)
    has_columns = width > 1 and regularity > 0.5
    return _Fit(is_plausible, known, has_columns, not _mended(rows), round(regularity, 1), width), layout


def _top(rows: list[_Row], header_row: int | None) -> int:
    """The header's place among the rows that are not blank."""
    numbers = [row.number for row in rows]
    if header_row is None:
        cells = [row.cells for row in rows]
        top = find_header(cells, [number > above + 1 for above, number in zip([0, *numbers], numbers, strict=False)])
        # A heading that spans several columns leaves its row looking like a title.
        earlier = range(max(top - 2, 0), top)
        return next((row for row in earlier if row + whole_header(cells[row], cells[row + 1 :])[1] >= top), top)
    if header_row and header_row not in numbers:
        raise UnreadableError(f"its row {header_row:,} is blank or missing. Give --header-row the row of its header")
    return numbers.index(header_row) if header_row else 0


def _has_titles(rows: list[_Row], top: int, regularity: float) -> bool:
    """Whether the rows above a header can be titles, and not the start of one column whose cells hold a separator."""
    header, body = rows[top].cells, [row.cells for row in rows[top + 1 :]]
    if top == 0 or len(header) == 1 or len(known_names(header)) > len(known_names(rows[0].cells)):
        return True
    if any(len(row.cells) == len(header) for row in rows[:top]) and len(rows[0].cells) > 1:
        return True  # A spreadsheet pads its titles with empty cells.
    if regularity <= 0.5 or not body:
        return False
    is_set_off = rows[top].number > top + 1
    kinds = zip(header, usual_kinds(body, len(header)), strict=True)
    if is_set_off or any(kind_of(cell) == "text" and usual in ("number", "date") for cell, usual in kinds):
        return True
    is_prose = any(cell.startswith(" ") for cell in rows[top].record.cells)
    looks_titled = len(header) > 2 or len(rows[0].cells[0].split()) > 1
    return looks_titled and regularity > 0.9 and len(body) > top and not is_prose


def _find_dialect(separator: str, head: str, count: int) -> tuple[Dialect, list[_Row]]:
    """How cells are quoted, and the first rows when they are read so."""
    dialect = Dialect(separator)
    rows = _first_rows(dialect, head, count)
    if '"' not in head:
        return dialect, rows
    between = re.escape(separator)
    if separator != "\t" and re.search(f'"{between} +"|^[^"]*{between} +"', head[:200]):
        dialect = replace(dialect, spaced=True)
        rows = _first_rows(dialect, head, count)
    if '\\"' in head and _mended(rows):
        escaped = replace(dialect, escaped=True)
        if 2 * _mended(escaped_rows := _first_rows(escaped, head, count)) < _mended(rows):
            return escaped, escaped_rows
    if separator == "\t" and _takes_quotes_as_text(rows):
        dialect = replace(dialect, quoted=False)
        rows = _first_rows(dialect, head, count)
    return dialect, rows


def _mended(rows: list[_Row]) -> int:
    return sum(row.record.is_mended for row in rows)


def _takes_quotes_as_text(rows: list[_Row]) -> bool:
    """Whether a tab-separated file has stray quotation marks, and no cell that a program must have enclosed in them."""
    has_stray = False
    for row in rows:
        written = row.record.lines[0].rstrip("\r\n").split("\t")
        enclosed = [cell for own, cell in zip(written, row.record.cells, strict=False) if own.startswith('"')]
        encloses_all = row is rows[0] and len(enclosed) == len(written) > 1
        if not row.record.is_mended and (encloses_all or re.search(r'[\t\r\n"]', "".join(enclosed))):
            return False
        has_stray |= row.record.is_mended or any('"' in own and own[0] != '"' for own in written)
    return has_stray


def _first_rows(dialect: Dialect, head: str, count: int) -> list[_Row]:
    lines = filter(str.strip, head.split("\n", count)[:count])
    may_be_bare = dialect.separator == "\t" and not re.match(r'"[^"\t]*"\t"', head)
    width = mode([line.count("\t") + 1 for line in lines] or [1]) if may_be_bare else 0
    rows: list[_Row] = []
    end = 0
    for number, record in enumerate(islice(dialect.records(io.StringIO(head, newline=""), width), 50 * count), 1):
        end += len(record.lines)
        cells = [cell.strip() for cell in record.cells]
        if any(cells) and (rows or not cells[0].startswith(FENCE)):
            rows.append(_Row(number, cells, record, end))
            if len(rows) == count:
                break
    return rows

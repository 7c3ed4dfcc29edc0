"""How a delimited file is laid out: its separator, its quoting, and which row is its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from textlode.reading.names import field_name
from textlode.reading.tables.roles import OWN_NAMES, PROSE_NAMES
from textlode.reading.tables.spellings import kind_of

_ROWS, _TITLE_ROWS = 200, 30
_YEAR = re.compile(r"(19|20)\d\d")
_KNOWN = frozenset(OWN_NAMES + PROSE_NAMES)


@dataclass(frozen=True)
class Layout:
    separator: str
    quoted: bool = True
    spaced: bool = False  # whether a space follows each separator
    header: tuple[str, ...] = ()  # blank names if the file has no header
    lines_above: int = 0  # the lines before the first row of data
    titles: tuple[str, ...] = ()  # the rows above the header

    def rows(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.separator, quoting=quoting, skipinitialspace=self.spaced, strict=strict)


def find_layout(head: str, is_whole: bool, separators: str) -> Layout:
    """The layout under which the start of a file is most like a table. The first separator wins a tie."""
    if declared := re.match(r'"?sep=(.)"?\r?\n', head):
        separators, head = declared[1], head[declared.end() - 1 :]
    if not is_whole:
        head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1] or head
    candidates = [_try(Layout(separator), head, is_whole) for separator in separators if separator in head]
    return max(candidates or [_try(Layout(separators[0]), head, is_whole)], key=lambda candidate: candidate[0])[1]


def _try(layout: Layout, head: str, is_whole: bool) -> tuple[tuple[float, ...], Layout]:
    """How well a separator fits, and the layout under it."""
    if re.search(f'"{re.escape(layout.separator)} +"|^[^"]*{re.escape(layout.separator)} +"', head[:200]):
        layout = replace(layout, spaced=not _quotes_balance(layout, head, is_whole) or f'{layout.separator} "' in head)
    balanced = _quotes_balance(layout, head, is_whole)
    if layout.separator == "\t" and not balanced:  # Tab-separated files often take quotation marks as they come.
        layout = replace(layout, quoted=False)
    reader = layout.rows(io.StringIO(head, newline=""))
    rows: list[list[str]] = []
    ends = [0]
    for row in islice(reader, 50 * _ROWS):
        if any(cells := [cell.strip() for cell in row]) and (rows or not cells[0].startswith("```")):
            rows.append(cells)
            ends.append(reader.line_num)  # type: ignore[attr-defined]
            if len(rows) == _ROWS:
                break
    if not rows:
        return (0,), layout
    top = _header_row(rows, ends)
    header, body = rows[top], rows[top + 1 :]
    width = len(header)
    regular = sum(len(row) == width for row in rows[top:]) / len(rows[top:])
    known = sum(field_name(cell) in _KNOWN for cell in header if len(cell) < 20)
    if known or not _is_data(header, body):
        titles = tuple(" ".join(filter(None, row)) for row in rows[:top])
        layout = replace(layout, header=tuple(header), lines_above=ends[top + 1], titles=titles)
    else:
        width = Counter(map(len, rows)).most_common(1)[0][0] if regular > 0.8 else 1
        layout = replace(layout, header=("",) * width)
    return (known, width > 1 and regular > 0.5, balanced, round(regular, 1), width), layout


def _quotes_balance(layout: Layout, head: str, is_whole: bool) -> bool:
    try:
        if '"' in head:
            Counter(map(len, layout.rows(io.StringIO(head, newline=""), strict=True)))
    except csv.Error as error:
        return not is_whole and "unexpected end" in str(error)
    return True


def _header_row(rows: list[list[str]], ends: list[int]) -> int:
    """The first row that is about as wide as the table. Titles and notes above it fill few cells."""
    # A column of row numbers, as pandas and R write it, has no name.
    filled = [sum(map(bool, row)) + (not row[0] and all(row[1:])) for row in rows]
    usual = sorted(filled)[len(filled) * 3 // 4]
    wide = [top for top in range(min(len(rows), _TITLE_ROWS)) if filled[top] >= min(usual, max(2, 0.6 * usual))]

    def known(top: int) -> int:
        return sum(len(cell) < 20 and field_name(cell) in _KNOWN for cell in rows[top])

    def is_names(top: int) -> bool:
        return all(len(cell) < 100 and kind_of(cell) == "text" and not cell.endswith(":") for cell in rows[top])

    if not wide or (
        filled[0] == 1 and rows[0][0].lower() in _KNOWN - {"title", "date"} and not any(map(known, wide[1:]))
    ):
        return 0

    def after_gap(top: int) -> bool:
        return ends[top + 1] - ends[top] > 1 and not any("\n" in cell for cell in rows[top])

    top = wide[0]
    for later in filter(is_names, wide[1:6]):
        stands_apart = after_gap(later) and later + 1 < len(rows) and not after_gap(later + 1)
        fuller = filled[later] > filled[top]
        named = known(later) > known(top) and (known(later) > 1 or "text" in map(str.lower, rows[later]))
        if is_names(top) and not fuller:  # It would do as the header itself, and only a title is like that.
            is_title = known(top) < 2 and named and (usual == 1 or stands_apart)
            moves = is_title or (
                usual == 1 and stands_apart and len(rows[later][0].split()) < len(rows[top][0].split())
            )
        else:
            moves = named or (
                (stands_apart or len(rows[top]) < len(rows[later])) and not known(top) and not is_names(top)
            )
        top = later if moves else top
    return top


def _counts_years(row: list[str]) -> bool:
    years = [int(cell) for cell in row if _YEAR.fullmatch(cell)]
    return len(years) > 1 and abs(years[1] - years[0]) == 1


def _is_data(first: list[str], body: list[list[str]]) -> bool:
    """Whether the first row is like those below it, so that the table has no header."""
    if _counts_years(first) and not any(map(_counts_years, body[:5])):
        return False
    alike = len(first) == 1 and not body and len(first[0].split()) >= 3
    for place, cell in enumerate(first):
        below = [row[place] for row in body[:50] if place < len(row) and row[place]]
        if not cell or not below:
            continue
        kind, usual = kind_of(cell), Counter(map(kind_of, below)).most_common(1)[0][0]
        if kind == "text" != usual:
            return False
        is_sentence = len(cell.split()) >= 8 or (
            len(cell.split()) >= 3 and (len(first) == 1 or cell.endswith((".", "!")))
        )
        alike |= kind == usual != "text" or cell in below or (is_sentence and "?" not in cell)
    return alike

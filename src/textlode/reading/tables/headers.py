"""Which of a table's first rows is its header. A row is given as its trimmed cells, and none is blank."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from textlode.documents.names import field_name
from textlode.documents.roles import OWN_NAMES, PROSE_NAMES
from textlode.documents.spellings import kind_of

_MOST_TITLES = 30
_RIVALS = 5  # rows below the first wide one that may yet be the header
_YEAR = re.compile(r"(19|20)\d\d")
_COMMENT = re.compile(r"# [^:]{1,30}: ")  # as in "# Exported: 2024-06-01"
_KNOWN = frozenset(OWN_NAMES + PROSE_NAMES)


def known_names(row: Sequence[str]) -> list[str]:
    """The cells that are common names of columns, such as ``id`` or ``Comment``."""
    return [cell for cell in row if len(cell) < 20 and field_name(cell) in _KNOWN]


def usual_kinds(rows: Sequence[Sequence[str]], width: int) -> list[str | None]:
    """What most cells of each column are: number, date, flag or text. None for an empty column."""
    counts = [Counter[str]() for _ in range(width)]
    for row in rows[:50]:
        for count, cell in zip(counts, row, strict=False):
            if cell:
                count[kind_of(cell)] += 1
    return [count.most_common(1)[0][0] if count else None for count in counts]


class _Candidate(NamedTuple):
    """What speaks for a row as the header."""

    number: int
    cells: Sequence[str]
    known: int  # how many of its cells are common names of columns
    is_names: bool  # whether every cell could be a name
    stands_apart: bool  # whether a blank line is above it, and none below


def find_header(rows: Sequence[Sequence[str]], after_gap: Sequence[bool]) -> int:
    """The row that is most like a header. ``after_gap`` says which rows have a blank line above them.

    Titles and notes fill few cells, so it is the first row about as wide as the table, unless one soon after is better.
    """
    filled = list(map(_filled, rows))
    usual = sorted(filled)[len(filled) * 3 // 4]
    enough = min(usual, max(2, 0.6 * usual))
    comments = next((number for number, row in enumerate(rows) if filled[number] > 1 or not _COMMENT.match(row[0])), 0)
    wide = [number for number in range(comments, min(len(rows), _MOST_TITLES)) if filled[number] >= enough]
    if not wide or _is_short_header(rows[0], [rows[number] for number in wide if number]):
        return 0
    candidates = []
    for number in wide[: 1 + _RIVALS]:
        cells = rows[number]
        is_names = all(len(cell) < 100 and kind_of(cell) == "text" and not cell.endswith(":") for cell in cells)
        stands_apart = after_gap[number] and number + 1 < len(rows) and not after_gap[number + 1]
        candidates.append(_Candidate(number, cells, len(known_names(cells)), is_names, stands_apart))
    best = candidates[0]
    for later in candidates[1:]:
        if later.is_names and _displaces(later, best, is_one_column=usual == 1):
            best = later
    return best.number


def _filled(row: Sequence[str]) -> int:
    """How many cells a row fills. A column of row numbers, as pandas and R write it, has no name but counts."""
    return sum(map(bool, row)) + (not row[0] and all(row[1:]))


def _is_short_header(first: Sequence[str], wide: list[Sequence[str]]) -> bool:
    """Whether the first row is the header, however few of the columns it names."""
    known = [field_name(cell) for cell in known_names(first)]
    if _filled(first) == 1:
        return bool(set(known) - {"title", "date"}) and not any(map(known_names, wide))
    return bool({"id", "text"} & set(known)) and all(len(known_names(row)) < len(known) for row in wide)


def _displaces(later: _Candidate, earlier: _Candidate, is_one_column: bool) -> bool:
    """Whether a row of names shows that an earlier row is only a title."""
    is_better_named = later.known > earlier.known and (later.known > 1 or "text" in map(str.lower, later.cells))
    if not earlier.is_names:
        is_set_off = later.stands_apart or len(earlier.cells) < len(later.cells)
        return is_better_named or (is_set_off and not earlier.known)
    if _filled(later.cells) > _filled(earlier.cells):
        return is_better_named
    # The earlier row would do as the header itself.
    if is_better_named and earlier.known < 2 and (is_one_column or later.stands_apart):
        return True
    return is_one_column and later.stands_apart and len(later.cells[0].split()) < len(earlier.cells[0].split())


def is_data(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a row is like those below it, so that the table has no header."""
    if _counts_years(first) and not any(map(_counts_years, body[:5])):
        return False
    known = known_names(first)
    if known and (len(first) == 1 or {"id", "text"} & set(map(field_name, known))):
        return False
    if len(first) == 1 and not body:
        return len(first[0].split()) >= 3
    if len(first) > 1:  # Files that were joined end to end repeat their header.
        body = [row for row in body if row != first]
    has_value = recurs = has_sentence = False
    for place, (cell, usual) in enumerate(zip(first, usual_kinds(body, len(first)), strict=True)):
        if not cell or not usual:
            continue
        if kind_of(cell) == "text" != usual:
            return False
        has_value |= kind_of(cell) == usual != "text"
        recurs |= any(row[place] == cell for row in body[:50] if place < len(row))
        has_sentence |= _is_sentence(cell, is_alone=len(first) == 1)
    if known:  # It may be a label, such as "question".
        return has_value + recurs + has_sentence > 1
    return has_value or recurs or has_sentence


def _is_sentence(cell: str, is_alone: bool) -> bool:
    """Whether a cell is too wordy for a name. A survey names its columns by questions."""
    words = len(cell.split())
    return "?" not in cell and (words >= 8 or (words >= 3 and (is_alone or cell.endswith((".", "!")))))


def _counts_years(row: Sequence[str]) -> bool:
    years = [int(cell) for cell in row if _YEAR.fullmatch(cell)]
    return len(years) > 1 and abs(years[1] - years[0]) == 1

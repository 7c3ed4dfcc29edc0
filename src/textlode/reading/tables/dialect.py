"""From the lines of a delimited file to its rows. A stray quotation mark never joins two rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

_ESCAPE = re.compile(r'\\\\|\\"')


class Record(NamedTuple):
    """A row, and the lines that it was read from. ``is_mended`` says that its quotation marks did not pair up."""

    cells: list[str]
    lines: list[str]
    is_mended: bool


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True  # whether quotation marks enclose cells, or are text like any other
    spaced: bool = False  # whether a space follows each separator
    escaped: bool = False  # whether a quotation mark in a cell is written \", as by Spark and MySQL

    def records(self, source: Iterable[str], width: int = 0) -> Iterator[Record]:
        """Every row, the blank ones too. ``width`` is the number of columns, if it is known."""
        lines = _Lines(iter(source))
        reader = self._reader(lines, strict=True)
        while True:
            lines.taken = []
            try:
                cells = next(reader)
                is_sound = self.separator != "\t" or not _are_rows(lines.taken, len(cells), width)
            except StopIteration:
                return
            except csv.Error:
                is_sound = False
            if not is_sound:
                lines.give_back()
                cells = self._mend(lines.taken[0].rstrip("\r\n"), width)
            yield Record(cells, lines.taken, not is_sound)

    def _reader(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
        return csv.reader(
            map(_with_doubled_quotes, lines) if self.escaped else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )

    def _mend(self, line: str, width: int) -> list[str]:
        """One line's cells. Only a mark that ends a cell closes one, and the others stay in the text."""
        bare = line.split(self.separator)
        if self.separator == "\t" and width in (0, len(bare)) and not all(map(_is_enclosed, bare)):
            return bare
        readings = [self._split(line, '(?>""(?!$)|.)*?'), self._split(line, ".*"), bare]
        return next((cells for cells in readings if len(cells) == width), readings[0])

    def _split(self, line: str, inside: str) -> list[str]:
        """``inside`` is a pattern for what a pair of marks encloses."""
        end = f"({re.escape(self.separator)}{' *' * self.spaced}|$)"
        either, plain = re.compile(f'(?:"({inside})"|(.*?)){end}'), re.compile(f"()(.*?){end}")
        last_close = len(line) if line.endswith('"') else line.rfind('"' + self.separator)
        cells, start = [], 0
        while found := (either if start < last_close else plain).match(line, start):
            cells.append(found[2] or (found[1] or "").replace('""', '"'))
            start = found.end()
            if not found[3]:
                break
        return cells


def _is_enclosed(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def _with_doubled_quotes(line: str) -> str:
    return _ESCAPE.sub(lambda escape: '""' if escape[0][1] == '"' else "\\", line)


def _are_rows(lines: list[str], cells: int, width: int) -> bool:
    """Whether tab-separated lines that parse as one row of so many cells are whole rows, joined by stray marks.

    Text seldom holds tabs. Programs that end rows with CR LF leave the line breaks inside cells as LF.
    """
    if (len(lines) == 1 and cells == width) or width < 2 or lines[0].count("\t") != width - 1:
        return False
    if cells != width:
        return True
    if lines[-1].endswith("\r\n") and not lines[0].endswith("\r\n"):
        return False
    later = [line.count("\t") == width - 1 for line in lines[1:] if line.strip()]
    return 2 * sum(later) > len(later)


class _Lines:
    """Lines that remember those of the current row, so that all but the first can be read again."""

    def __init__(self, source: Iterator[str]) -> None:
        self.source = source
        self.taken: list[str] = []
        self.returned: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.taken.append(self.returned.pop() if self.returned else next(self.source))
        return self.taken[-1]

    def give_back(self) -> None:
        self.returned += self.taken[:0:-1]
        del self.taken[1:]

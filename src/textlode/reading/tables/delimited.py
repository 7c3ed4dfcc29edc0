"""CSV and TSV as columns of strings. Arrow parses them, and Python takes over at the first irregular row."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from textlode.core.display import counted
from textlode.core.errors import UnreadableError
from textlode.core.values import is_marked, unguarded
from textlode.documents.batches import BATCH_BYTES
from textlode.documents.columns import MAX_FIELDS, whole
from textlode.documents.names import distinct_names, field_name
from textlode.documents.patterned import string_bytes
from textlode.documents.roles import OWN_NAMES
from textlode.reading.tables.encoding import mended, skip_mark
from textlode.reading.tables.layout import FENCE, find_layout
from textlode.reading.tables.ranges import TableRange
from textlode.reading.tables.summary_rows import totals_label

SEPARATORS = {"csv": ",\t;|", "tsv": "\t,;|"}  # those to try, the likeliest first
_HEAD = 1 << 20


class DelimitedFile:
    """A UTF-8 file with one of these separators. In one that we wrote ``guarded``, those apostrophes are not text."""

    def __init__(
        self,
        path: str,
        separators: str,
        note: Callable[[str], None],
        table_range: TableRange | None = None,
        header_row: int | None = None,
    ) -> None:
        self.path, self.note, self.table_range = path, note, table_range
        with Path(path).open("rb") as stream:
            skip_mark(stream)
            self.start = stream.tell()
            head = stream.read(_HEAD)
            self.is_whole = not stream.read(1)
        text = head.decode(errors="replace")
        self.guarded = is_marked(text)
        self.layout = find_layout(text, self.is_whole, separators, header_row)
        if len(self.layout.header) > MAX_FIELDS:
            raise UnreadableError(f"it has over {MAX_FIELDS:,} columns")
        self.dialect = self.layout.dialect
        self.start += sum(map(len, head.splitlines(keepends=True)[: self.layout.lines_above]))
        self.has_returns = b"\r" in head
        self.is_header_named = header_row is not None
        self.names = distinct_names(map(field_name, self.layout.header))
        headings = "\t".join(own for own in self.layout.header if own and field_name(own) not in OWN_NAMES)
        self.left_out = [*self.layout.titles, headings, *self.layout.subheaders]  # the rows that are no documents

    def tables(self) -> Iterator[pa.Table]:
        """Cells are trimmed, an empty one is null, and empty rows are left out."""
        if not self.is_header_named:
            self._note_layout()
        last = None
        for table in self._batches():
            if last is not None:
                yield last
            last = table
        if last is not None:
            is_end = not self.table_range or self.table_range.stop == Path(self.path).stat().st_size
            yield self._without_footer(last) if is_end else last

    def _note_layout(self) -> None:
        advice = "If that is wrong, give --header-row."
        if self.names and not any(self.layout.header):
            self.note(f"its first row looks like data, so its columns are named {', '.join(self.names[:3])}. {advice}")
        if rival := self.layout.rival:
            self.note(f"it was read as one column. If {rival!r} parts its cells, give --delimiter {rival!r}.")
        for rows, what in (
            (self.layout.titles, "what stands above its header was left out"),
            (self.layout.subheaders, "what stands below its header describes the columns, and is no document"),
        ):
            if rows:
                more = f" and {counted(len(rows) - 1, 'more row')}" if len(rows) > 1 else ""
                self.note(f"{what}: {rows[0][:60]!r}{more}. {advice}")

    def _batches(self) -> Iterator[pa.Table]:
        return filter(len, (self._without_headers(self._tidy(table)) for table in self._parse()))

    def _without_footer(self, last: pa.Table) -> pa.Table:
        if [cell for column in last.columns if (cell := column[-1].as_py())] == [FENCE]:
            return last.slice(0, len(last) - 1)
        again = copy(self)
        again.table_range = None
        again.note = lambda message: None
        if label := totals_label(last, again._batches):
            self.note(f"its last row, {label!r}, holds totals and was left out.")
            self.left_out.append("\t".join(cell for column in last.columns if (cell := column[-1].as_py())))
            return last.slice(0, len(last) - 1)
        return last

    def _without_headers(self, table: pa.Table) -> pa.Table:
        """Files that were joined end to end repeat their header. In a single column it could be a document."""
        headings = {name: heading for name, heading in zip(self.names, self.layout.header, strict=True) if heading}
        if len(headings) < 2 or not len(table):
            return table
        repeats = None
        for name, heading in sorted(headings.items(), key=lambda item: table[item[0]].nbytes):
            same = pc.is_in(table[name], pa.array([heading, "\ufeff" + heading], pa.string()))
            repeats = same if repeats is None else pc.and_(repeats, same)
            if not pc.any(repeats).as_py():
                return table
        for name in set(table.column_names) - headings.keys():
            repeats = pc.and_(repeats, pc.is_null(table[name]))
        self.note("rows that repeat its header were left out.")
        return table.filter(pc.invert(repeats))

    def _parse(self) -> Iterator[pa.Table]:
        done = 0
        with suppress(pa.ArrowInvalid):
            if self.names and not self.is_whole and self._suits_arrow():
                for table in self._parse_regular():
                    if self.dialect.separator == "\t" and any(map(_holds_rows, table.columns)):
                        raise pa.ArrowInvalid("a stray quotation mark")
                    done += len(table)
                    yield table
                return
        if self.names:
            yield from self._parse_any(done)

    def _suits_arrow(self) -> bool:
        """Arrow takes a stray quotation mark for the start or end of a cell, and so joins rows without a word."""
        if self.dialect.spaced or self.dialect.escaped or not self.dialect.separator.isascii():
            return False
        with self._open(partial(open, mode="rb"), io.BytesIO) as stream:
            blocks = iter(lambda: stream.read(_HEAD) + stream.readline(), b"")
            quoted = (block for block in blocks if b'"' in block)
            if not self.dialect.quoted or (first := next(quoted, None)) is None:
                return True
            from textlode.reading.tables.row_starts import quotes_pair_up  # This loads Numba.

            return quotes_pair_up(chain([first], quoted), self.dialect.separator)

    def _parse_regular(self) -> Iterator[pa.Table]:
        reading = pyarrow.csv.ReadOptions(column_names=self.names, block_size=BATCH_BYTES)
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.separator, quote_char=self.dialect.quoted and '"', newlines_in_values=True
        )
        converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.string()), check_utf8=False)
        with (
            self._open(pa.OSFile, pa.BufferReader) as stream,
            pyarrow.csv.open_csv(stream, reading, parsing, converting) as reader,
        ):
            yield from map(pa.table, reader)

    def _open(self, of_path: Callable[[str], Any], of_bytes: Callable[[bytes], Any]) -> Any:
        """A stream at the first row to read."""
        if self.table_range:
            return of_bytes(mended(self.table_range.read(self.path)[0 if self.table_range.start else self.start :]))
        stream = of_path(self.path)
        stream.seek(self.start)
        return stream

    def _parse_any(self, done: int) -> Iterator[pa.Table]:
        """Rows after the first ``done``. A short row is padded, and a long one keeps its extra cells in its last."""
        width, separator = len(self.names), self.dialect.separator
        group, size, too_long = [], 0, []
        for line, row in islice(self._rows(), done, None):
            if len(row) > width:
                if width > 1 and any(map(str.strip, row[width:])):
                    too_long.append(line)
                    del row[max(place for place, cell in enumerate(row) if cell.strip()) + 1 :]
                elif width > 1:
                    del row[width:]
                row[width - 1 :] = [separator.join(row[width - 1 :])]
            group.append(row)
            size += sum(map(len, row)) + 8 * width
            if size >= BATCH_BYTES:
                yield self._table(group)
                group, size = [], 0
        yield self._table(group)
        if too_long:
            self.note(
                f"{len(too_long):,} rows have more cells than the header, first on line {too_long[0]:,}. The extra "
                f"cells were added to {self.names[-1]!r}. A cell that holds {separator!r} needs quotation marks. "
                "If the table was misread, give --delimiter or --header-row."
            )

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line's number."""
        number = 1 if self.table_range and self.table_range.start else self.layout.lines_above + 1
        strays = []
        with self._open(partial(open, mode="rb"), io.BytesIO) as stream:
            lines = io.TextIOWrapper(stream, encoding="utf-8", errors="replace", newline="")
            for cells, taken, is_mended in self.dialect.records(lines, len(self.names)):
                if is_mended and self.table_range:  # Its first row may not be one.
                    raise self.table_range.refuse()
                if is_mended:
                    strays.append(number)
                if cells:
                    yield number, cells
                number += len(taken)
        if strays:
            self.note(
                f"the quotation marks of {counted(len(strays), 'line')}, from line {strays[0]:,} on, do not pair up. "
                "Each was read as a row by itself."
            )

    def _table(self, rows: list[list[str]]) -> pa.Table:
        columns = zip_longest(self.names, *rows, fillvalue="")
        return pa.table({column[0]: pa.array(column[1:], pa.string()) for column in columns})

    def _tidy(self, table: pa.Table) -> pa.Table:
        columns, filled = {}, None
        for name, heading, column in zip(self.names, self.layout.header, table.columns, strict=True):
            column = whole(column)
            data, offsets = string_bytes(column)
            if column.offset or _may_need_trimming(data, offsets):
                column = pc.utf8_trim_whitespace(column)
            if self.has_returns and len(data) and data.min() <= ord("\r") and (data == ord("\r")).any():
                column = pc.replace_substring(column, "\r\n", "\n")
            if self.guarded:
                column = _unguarded(column)
            present = pc.binary_length(column).cast(pa.bool_())
            filled = present if filled is None else pc.or_(filled, present)
            if heading or present.true_count:
                buffers = [present.buffers()[1], *column.buffers()[1:]]
                columns[name] = pa.Array.from_buffers(pa.string(), len(column), buffers)
        table = pa.table(columns)
        return table.filter(filled) if columns and filled is not None and filled.false_count else table


def _may_need_trimming(data: np.ndarray, offsets: np.ndarray) -> bool:
    """Whether some string starts or ends with a byte that is not a printed character of ASCII."""
    signed = data.view(np.int8)
    if len(data) < 8 * len(offsets) and signed.min(initial=127) > ord(" "):
        return False
    return bool(signed.take(np.concatenate([offsets, offsets - 1]), mode="clip").min() <= ord(" "))


def _unguarded(column: pa.Array) -> pa.Array:
    marked = pc.starts_with(column, "'")
    if not marked.true_count:
        return column
    cells = [unguarded(cell).strip() for cell in column.filter(marked).to_pylist()]
    return pc.replace_with_mask(column, marked, pa.array(cells, pa.string()))


def _holds_rows(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, r"[\r\n].*\t")).as_py())

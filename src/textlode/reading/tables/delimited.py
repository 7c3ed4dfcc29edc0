"""CSV and TSV as columns of strings. Arrow parses them, and Python takes over at the first irregular row."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from textlode.core.display import counted
from textlode.core.values import unguarded
from textlode.reading.batches import BATCH_BYTES
from textlode.reading.columns import MAX_FIELDS, array
from textlode.reading.formats.items import UnreadableError
from textlode.reading.names import distinct_names, field_name
from textlode.reading.tables.encoding import mended, skip_mark
from textlode.reading.tables.furniture import without_furniture
from textlode.reading.tables.layout import Layout, find_layout
from textlode.reading.tables.spans import Span

SEPARATORS = {"csv": ",\t;|", "tsv": "\t,;|"}  # those to try, the likeliest first
_HEAD = 1 << 20


class DelimitedFile:
    """A UTF-8 file with one of these separators. If ``guarded``, an apostrophe before a formula's sign is not text."""

    def __init__(
        self, path: str, separators: str, note: Callable[[str], None], guarded: bool, span: Span | None = None
    ) -> None:
        self.path, self.note, self.guarded, self.span = path, note, guarded, span
        with Path(path).open("rb") as stream:
            skip_mark(stream)
            self.start = stream.tell()
            raw = stream.read(_HEAD)
            head = raw.decode(errors="replace")
            self.is_whole = not stream.read(1)
        self.layout = find_layout(head, self.is_whole, separators)
        if len(self.layout.header) > MAX_FIELDS:
            raise UnreadableError(f"it has over {MAX_FIELDS:,} columns")
        self.start += sum(map(len, raw.splitlines(keepends=True)[: self.layout.lines_above]))
        self.has_returns = "\r" in head
        self.names = distinct_names(map(field_name, self.layout.header))

    def tables(self) -> Iterator[pa.Table]:
        """Cells are trimmed, an empty one is null, and empty rows are left out."""
        if self.names and not any(self.layout.header):
            self.note(f"its first row looks like data, so its columns are named {', '.join(self.names[:3])}.")
        if titles := self.layout.titles:
            more = f" and {counted(len(titles) - 1, 'more row')}" if len(titles) > 1 else ""
            self.note(f"what stands above its header was left out: {titles[0][:60]!r}{more}.")
        for number, table in enumerate(self._parse(), self.span.start if self.span else 0):
            yield without_furniture(self._without_headers(self._tidy(table)), number == 0, self.note)

    def _without_headers(self, table: pa.Table) -> pa.Table:
        """Files that were joined end to end repeat their header. In a single column it could be a document."""
        headings = {name: heading for name, heading in zip(self.names, self.layout.header, strict=True) if heading}
        if len(headings) < 2 or not len(table):
            return table
        repeats = None
        for name, heading in sorted(headings.items(), key=lambda item: table[item[0]].nbytes):
            same = pc.is_in(table[name], array([heading, "\ufeff" + heading], pa.string()))
            repeats = same if repeats is None else pc.and_(repeats, same)
            if not pc.any(repeats).as_py():
                return table
        self.note("rows that repeat its header were left out.")
        return table.filter(pc.invert(repeats))

    def _parse(self) -> Iterator[pa.Table]:
        done = 0
        try:
            if self.names and not self.is_whole and not self.layout.spaced:
                for table in self._parse_regular():
                    if self.layout.separator == "\t" and any(map(_holds_rows, table.columns)):
                        raise pa.ArrowInvalid("a stray quotation mark")
                    done += len(table)
                    yield table
                return
        except pa.ArrowInvalid:
            pass
        if self.names:
            yield from self._parse_any(done)

    def _parse_regular(self) -> Iterator[pa.Table]:
        reading = pyarrow.csv.ReadOptions(column_names=self.names, block_size=BATCH_BYTES)
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.layout.separator, quote_char=self.layout.quoted and '"', newlines_in_values=True
        )
        converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.string()), check_utf8=False)
        with (
            self._open(pa.OSFile, pa.BufferReader) as stream,
            pyarrow.csv.open_csv(stream, reading, parsing, converting) as reader,
        ):
            yield from map(pa.table, reader)

    def _open(self, of_path: Callable[[str], Any], of_bytes: Callable[[bytes], Any]) -> Any:
        """A stream at the first row to read."""
        if self.span:
            return of_bytes(mended(self.span.read(self.path)[0 if self.span.start else self.start :]))
        stream = of_path(self.path)
        stream.seek(self.start)
        return stream

    def _parse_any(self, done: int) -> Iterator[pa.Table]:
        """Rows after the first ``done``. A short row is padded, and a long one keeps its extra cells in its last."""
        width, layout = len(self.names), self.layout
        group, size, too_long = [], 0, []
        for line, row in islice(self._rows(), done, None):
            if len(row) > width:
                if width > 1 and any(map(str.strip, row[width:])):
                    too_long.append(line)
                    del row[max(place for place, cell in enumerate(row) if cell.strip()) + 1 :]
                elif width > 1:
                    del row[width:]
                row[width - 1 :] = [layout.separator.join(row[width - 1 :])]
            group.append(row)
            size += sum(map(len, row)) + 8 * width
            if size >= BATCH_BYTES:
                yield self._table(group)
                group, size = [], 0
        yield self._table(group)
        if too_long:
            self.note(
                f"{len(too_long):,} rows have more cells than the header, first on line {too_long[0]:,}. The extra "
                f"cells were added to {self.names[-1]!r}. A cell that holds {layout.separator!r} needs quotation marks."
            )

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line's number. A quotation mark that is never closed takes only its own line."""
        with self._open(partial(open, mode="rb"), io.BytesIO) as stream:
            lines = _Lines(io.TextIOWrapper(stream, encoding="utf-8", newline=""))
            number = 1 if self.span and self.span.start else self.layout.lines_above + 1
            rows = self.layout.rows(lines, strict=True)
            while True:
                lines.taken.clear()
                try:
                    row = next(rows)
                except StopIteration:
                    return
                except csv.Error:
                    row = self._mend(lines, number)
                if row:
                    yield number, row
                number += len(lines.taken)

    def _mend(self, lines: "_Lines", number: int) -> list[str]:
        if self.span:  # Its first row may not be one.
            raise self.span.refuse()
        first = lines.taken[0]
        if len(lines.taken) > 1:
            self.note(f"the quotation marks from line {number:,} on do not pair up. That line was read by itself.")
            lines.give_back()
        row = next(self.layout.rows([first.rstrip("\r\n")]))
        bare = next(Layout(self.layout.separator, quoted=False).rows([first]))
        return bare if len(bare) == len(self.names) else row

    def _table(self, rows: list[list[str]]) -> pa.Table:
        columns = zip_longest(self.names, *rows, fillvalue="")
        return pa.table({column[0]: array(column[1:], pa.string()) for column in columns})

    def _tidy(self, table: pa.Table) -> pa.Table:
        columns, filled = {}, None
        for name, heading, column in zip(self.names, self.layout.header, table.columns, strict=True):
            column = pc.utf8_trim_whitespace(column).combine_chunks()
            if self.has_returns:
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


def _unguarded(column: pa.Array) -> pa.Array:
    marked = pc.starts_with(column, "'")
    if not marked.true_count:
        return column
    cells = [unguarded(cell).strip() for cell in column.filter(marked).to_pylist()]
    return pc.replace_with_mask(column, marked, array(cells, pa.string()))


def _holds_rows(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, r"\n.*\t")).as_py())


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

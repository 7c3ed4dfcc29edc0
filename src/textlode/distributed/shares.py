"""Divides files into shares of about one segment each: runs of small files, and ranges of large tables.

The division depends on the files alone, so a build that is started again finds the shares that it has finished.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from textlode.core.errors import UnreadableError
from textlode.distributed.cluster import Cluster
from textlode.documents.batches import BATCH_BYTES
from textlode.reading.formats import TABLES
from textlode.reading.formats.detection import format_by_name, signature_of
from textlode.reading.options import ReadOptions
from textlode.reading.tables.ranges import TableRange
from textlode.reading.walk import File

SHARE_BYTES = 112 << 20
_PARSED = 8  # a byte that needs a parser, as in a PDF, takes as long as so many of plain text
_FILE_BYTES = 20_000  # and so many stand for opening a file
_LONGEST_LINE = 16 << 20


@dataclass
class Share:
    """One task's input: some files, or a span of one."""

    files: list[File]
    span: TableRange | None = None


def divide(cluster: Cluster, files: Sequence[File], options: ReadOptions) -> list[Share]:
    shares: list[Share] = []
    room = 0
    for file in files:
        format = options.format or format_by_name(file.path)
        if len(cuts := _cuts(cluster, file, format, options)) > 2:
            shares += (Share([file], TableRange(*span)) for span in pairwise(cuts))
            room = 0
            continue
        work = _FILE_BYTES + file.size * (1 if format in ("text", "markdown", *TABLES) else _PARSED)
        if work > room:
            shares.append(Share([]))
            room = SHARE_BYTES
        shares[-1].files.append(file)
        room -= work
    return shares


def first_batch_end(spans: Sequence[TableRange]) -> int:
    """The end of as many of a table's spans as hold its first batch of rows."""
    return spans[: -(-2 * BATCH_BYTES // SHARE_BYTES)][-1].stop


def _cuts(cluster: Cluster, file: File, format: str | None, options: ReadOptions) -> list[int]:
    """Where a table's spans start, and its end. Any trouble with the file is left for its reader to report."""
    if format not in TABLES or file.size * (3 if format == "parquet" else 1) <= SHARE_BYTES:
        return []
    try:
        if signature_of(TableRange(0, 512).read(file.path)) != (format if format == "parquet" else None):
            return []  # It is not what its name says.
        if format == "parquet":
            return _row_groups(file.path)
        lines = sorted({0, *_line_starts(file), file.size})
        return lines if format in ("json", "jsonl") else _row_starts(cluster, file, str(format), lines, options)
    except (OSError, ValueError, UnreadableError):
        return []


def _line_starts(file: File) -> Iterator[int]:
    count = -(-file.size // SHARE_BYTES)
    with Path(file.path).open("rb") as stream:
        for number in range(1, count):
            stream.seek(file.size * number // count)
            if stream.readline(_LONGEST_LINE).endswith(b"\n"):
                yield min(stream.tell(), file.size)


def _row_starts(cluster: Cluster, file: File, format: str, lines: list[int], options: ReadOptions) -> list[int]:
    from textlode.reading.tables.delimited import SEPARATORS, DelimitedFile
    from textlode.reading.tables.row_starts import first_rows

    separators = options.delimiter or SEPARATORS[format]
    table = DelimitedFile(file.path, separators, print, header_row=options.header_row)
    lines = [table.start, *(start for start in lines if start > table.start)]
    if table.dialect.spaced or table.dialect.escaped or not table.dialect.separator.isascii():
        return []
    if table.dialect.quoted:
        chunks = [TableRange(*span) for span in pairwise(lines)]
        lines = first_rows(cluster.map(_scan, chunks, file.path, table.dialect.separator))
    return sorted({0, *lines[1:], file.size})


def _scan(chunk: TableRange, path: str, separator: str) -> tuple:
    from textlode.reading.tables.row_starts import both_readings

    return both_readings(chunk.read(path), chunk.start, separator)


def _row_groups(path: str) -> list[int]:
    import pyarrow.parquet

    metadata, cuts, room = pyarrow.parquet.read_metadata(path), [], 0
    for number in range(metadata.num_row_groups):
        size = metadata.row_group(number).total_byte_size
        if size > room:
            cuts.append(number)
            room = SHARE_BYTES
        room -= size
    return [*cuts, metadata.num_row_groups]

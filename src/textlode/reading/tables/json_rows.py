"""JSON and JSON Lines."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from textlode.core.errors import REST_WAS_READ, UnreadableError
from textlode.core.threads import parallel_map, thread_count
from textlode.documents import sparse
from textlode.documents.arrow_types import from_arrow
from textlode.documents.batches import BATCH_BYTES, slices
from textlode.documents.columns import CELLS, is_json
from textlode.documents.written import may_be_rounded, mixed_numbers
from textlode.reading.formats.json_text import parse_json, values_in
from textlode.reading.limits import Limits
from textlode.reading.tables.encoding import line_blocks, mended, skip_mark
from textlode.reading.tables.json_records import completed, has_local_ids, records_in
from textlode.reading.tables.ranges import LOCAL_IDS, TableRange
from textlode.reading.walk import OTHER_LINES_READ

_HEAD = 1 << 18


def read_json(
    path: str,
    limits: Limits,
    skip: Callable[[str], None],
    table_range: TableRange | None = None,
    is_lines: bool = False,
) -> Iterator[pa.Table]:
    """Rows from one JSON value or from one a line, whichever the file holds."""
    size = Path(path).stat().st_size
    with Path(path).open("rb") as stream:
        skip_mark(stream)
        lines = [line.strip() for line in mended(stream.read(_HEAD)).splitlines() if line.strip()][:200]
        records, bad = _parse_lines(lines) if len(lines) > 1 else ([], [1])
        skip_mark(stream)
        if not is_lines and (1 in bad or lines[0].startswith((b"//", b"/*", b"```"))):
            if table_range:
                raise table_range.refuse()
            opens_a_value = bool(lines) and (lines[0] == b"{" or lines[0].startswith(b"["))
            if size <= limits.document_bytes:
                try:
                    value, damage = parse_json(stream.read().decode(), may_save=not records or opens_a_value)
                except UnreadableError:
                    if lines[0] == b"{" or (not records and len(lines[0]) < _HEAD // 2):
                        raise
                else:
                    table = from_records(records_in(value))
                    yield from slices(table.replace_schema_metadata({LOCAL_IDS: ""}) if has_local_ids(value) else table)
                    if damage:
                        skip(f"{damage}; {REST_WAS_READ}")
                    return
            elif opens_a_value:
                raise UnreadableError("too large for one JSON value; write one document a line (JSON Lines)")
            skip_mark(stream)
        rest = io.BytesIO(mended(table_range.read(path)).removeprefix(codecs.BOM_UTF8)) if table_range else stream
        blocks = line_blocks(rest, min(BATCH_BYTES, size + 1), limits.text_bytes)
        yield from _read_lines(blocks, from_records(records), skip, table_range)


def from_records(records: list[dict[str, Any]]) -> pa.Table:
    return sparse.from_records(list(map(completed, records)), str.strip)


def _parse_lines(lines: list[bytes]) -> tuple[list[dict[str, Any]], list[int]]:
    """The records in some lines, and the numbers of the lines that hold none."""
    records, bad = [], []
    for number, line in enumerate(lines, 1):
        try:
            value = values_in(line.decode().strip().removesuffix(",").removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            value = None
        if isinstance(value, dict | str):
            records.append(value if isinstance(value, dict) else {"text": value})
        elif value != []:  # as a blank line or a comment is
            bad.append(number)
    return records, bad


def _read_lines(
    blocks: Iterator[Any], like: pa.Table, skip: Callable[[str], None], table_range: TableRange | None
) -> Iterator[pa.Table]:
    """Arrow parses the blocks whose fields are those of the last one, and Python the others."""
    bad_lines: list[int] = []
    lines_before = 0  # exact unless a block that Arrow parsed had blank lines
    while some := list(islice(blocks, thread_count())):
        for block, table in zip(some, parallel_map(partial(_parse_block, like), some), strict=True):
            if table is None:
                lines = bytes(block).splitlines()
                records, bad = _parse_lines(lines)
                table = like = from_records(records)
                bad_lines += [lines_before + number for number in bad]
                lines_before += len(lines) - len(table)
            lines_before += len(table)
            yield table
    if bad_lines:
        skip(describe_bad_lines(bad_lines[0], len(bad_lines)))
        if table_range:
            table_range.bad_lines = len(bad_lines)


def describe_bad_lines(first: int, count: int) -> str:
    more = f" ({count:,} lines in all are not)" if count > 1 else ""
    return f"line {first:,} is not a JSON object{more}; {OTHER_LINES_READ}"


def _is_sparse(like: pa.Table, block: bytes) -> bool:
    """Whether the last rows had rare fields, or a block would have more cells in their columns than it has bytes."""
    lines = (
        np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) if like.num_columns > sparse.MANY_FIELDS else 0
    )
    return bool(lines * like.num_columns > len(block)) or any(map(sparse.is_packed, like.schema))


def _parse_block(like: pa.Table, block: bytes) -> pa.Table | None:
    if len(like) and not any(map(is_json, like.columns)) and len(block) < 1 << 30 and not _is_sparse(like, block):
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        mixed = [own.name for own in like.schema if own.type == CELLS]  # integers among floats
        schema = pa.schema(own.with_type(pa.float64()) if own.type == CELLS else own for own in like.schema)
        parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        with suppress(pa.ArrowException):
            table = pyarrow.json.read_json(pa.BufferReader(block), reading, parsing)
            table.validate(full=True)
            if not any(map(may_be_rounded, table.columns)):
                columns = [(mixed_numbers if name in mixed else from_arrow)(table[name]) for name in schema.names]
                return pa.table(columns, schema.names)
    return None

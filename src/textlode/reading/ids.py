"""Every document's id: its own as a string, or one made for it."""

import json
import secrets
from collections import Counter
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import xxhash

from textlode.reading.columns import to_records, to_values

MakeIds = Callable[[pa.Table], pa.Array]


def as_ids(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Values as strings: 7 and 7.0 give ``"7"``."""
    if column.type in (pa.string(), pa.large_string()):
        return column
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    return pa.array([None if value is None else _as_id(value) for value in to_values(column)], pa.string())


def _as_id(value: Any) -> str:
    if isinstance(value, dict) and len(value) == 1:  # as MongoDB exports them: {"$oid": "..."}
        return _as_id(*value.values())
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def with_ids(table: pa.Table, make: MakeIds) -> pa.Table:
    """The table with ``id`` first. ``make`` is given the rows whose id is missing or empty."""
    if "id" not in table.schema.names:
        return table.add_column(0, "id", make(table))
    ids, rest = as_ids(table["id"]), table.drop_columns("id")
    if _gaps(ids):
        values = ids.to_numpy(zero_copy_only=False)
        missing = ~values.astype(bool)
        values[missing] = make(table.filter(missing)).to_pylist()
        ids = pa.array(values, pa.string())
    return rest.add_column(0, "id", ids) if rest.num_columns else pa.table({"id": ids})


def _gaps(ids: pa.Array | pa.ChunkedArray) -> bool:
    import pyarrow.compute as pc

    return bool(ids.null_count) or pc.min(pc.binary_length(ids)).as_py() == 0


def fresh_ids(rows: pa.Table) -> pa.Array:
    """Ids that no other document has, for values that came from no file."""
    prefix = secrets.token_hex(6)
    return pa.array([f"{prefix}-{number}" for number in range(len(rows))], pa.string())


class ContentIds:
    """Ids for the rows of one file, from its name, a hash of the row, and a count if the same row came before.

    They do not depend on the order of rows or columns, so sorting a sheet moves nothing that is kept by id.
    """

    def __init__(self, source: str) -> None:
        self.source = source
        self.seen: Counter[str] = Counter()

    def __call__(self, rows: pa.Table) -> pa.Array:
        ids = []
        for record in to_records(rows):
            digest = xxhash.xxh3_64_hexdigest(json.dumps(record, sort_keys=True, default=str))
            self.seen[digest] += 1
            ids.append(f"{self.source}#{digest}" + (f"-{self.seen[digest]}" if self.seen[digest] > 1 else ""))
        return pa.array(ids, pa.string())

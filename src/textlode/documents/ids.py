"""Every document's id: its own as a string, or one made for it."""

import json
import math
import secrets
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import compress
from json.encoder import encode_basestring_ascii
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import xxhash

from textlode.core.values import value_of
from textlode.documents.columns import CELLS, is_string, to_values
from textlode.documents.sparse import Field, by_row, filled_columns

if TYPE_CHECKING:
    from textlode.kernels.strings import StringTable

MakeIds = Callable[[pa.Table], pa.Array]
_FEW = 100_000
_ENCODER = json.JSONEncoder(sort_keys=True, default=str)
_WRITERS: dict[pa.DataType, Callable[[Any], str]] = {
    pa.string(): encode_basestring_ascii,
    pa.int64(): str,
    pa.bool_(): {True: "true", False: "false"}.__getitem__,
}


def as_ids(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Values as strings: 7 and 7.0 give ``"7"``."""
    if is_string(column):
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
        values = ids.to_pylist()
        made = iter(make(table.filter(pa.array([not value for value in values], pa.bool_()))).to_pylist())
        ids = pa.array([value or next(made) for value in values], pa.string())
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

    def __init__(self, source: str, earlier: Mapping[str, int]) -> None:
        """``earlier`` counts the rows with some ids that the file has before those that will be given."""
        self.source, self.earlier = source, earlier
        self.seen = {id.removeprefix(f"{source}#"): count for id, count in earlier.items()}

    @property
    def repeats(self) -> dict[str, int]:
        """For the first id of each row that was given more than once, how many times again."""
        counts = {f"{self.source}#{digest}": count for digest, count in self.seen.items() if count > 1}
        return {id: count - self.earlier.get(id, 1) for id, count in counts.items()}

    def __call__(self, rows: pa.Table) -> pa.Array:
        fields = sorted(field for field in filled_columns(rows) if not field.name.startswith("_"))
        ids = []
        for members in by_row([Field(name, own, _members(name, values)) for name, own, values in fields], len(rows)):
            digest = xxhash.xxh3_64_hexdigest(f"{{{', '.join(filter(None, members))}}}".encode())
            count = self.seen[digest] = self.seen.get(digest, 0) + 1
            ids.append(f"{self.source}#{digest}-{count}" if count > 1 else f"{self.source}#{digest}")
        return pa.array(ids, pa.string())


def _members(name: str, column: pa.ChunkedArray) -> list[str]:
    """Each cell as a member of a JSON object, or "" if it is null. Stored ids depend on this very spelling."""
    key, write = f"{encode_basestring_ascii(name)}: ", _WRITERS.get(column.type, _as_json)
    values = map(value_of, to_values(column)) if column.type == CELLS else to_values(column)
    return ["" if value is None else key + write(value) for value in values]


def _as_json(value: Any) -> str:
    """One row with a fraction turns its whole column into floats, so 7.0 is written as 7."""
    if isinstance(value, datetime) and value.tzinfo:
        with suppress(OverflowError):
            value = value.astimezone(UTC).replace(tzinfo=None)
    if type(value) is float and math.isfinite(value):
        return repr(int(value) if value.is_integer() else value)
    return f'"{value}"' if isinstance(value, date) else _ENCODER.encode(value)


class DistinctIds:
    """Keeps every row of a file whose ids repeat: the second ``7`` becomes ``7#2``."""

    def __init__(self, earlier: Mapping[str, int]) -> None:
        """``earlier`` is as for ``ContentIds``."""
        self.earlier, self.repeats = earlier, Counter[str]()
        self._first: pa.Array | pa.ChunkedArray | None = pa.array(list(earlier), pa.string()) if earlier else None
        self._seen: StringTable | None = None

    def __call__(self, ids: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        if self._seen is None:
            if self._first is None and len(ids) <= _FEW and len(ids.unique()) == len(ids):
                self._first = ids
                return ids
            from textlode.kernels.strings import StringTable  # This loads Numba, which a small file can do without.

            self._seen = StringTable(() if self._first is None else self._first)
        before = len(self._seen)
        numbers = self._seen.add(ids)
        if len(self._seen) - before == len(ids):
            return ids
        values = ids.to_pylist()
        rows = np.flatnonzero(numbers <= np.maximum.accumulate(np.r_[before - 1, numbers[:-1]])).tolist()
        while rows:
            renamed = []
            for row in rows:
                self.repeats[values[row]] += 1
                renamed.append(f"{values[row]}#{self.repeats[values[row]] + self.earlier.get(values[row], 1)}")
            before = len(self._seen)
            taken = (self._seen.add(renamed) < before).tolist()
            for row, name, is_taken in zip(rows, renamed, taken, strict=True):
                values[row] = values[row] if is_taken else name
            rows = list(compress(rows, taken))
        return pa.array(values, pa.string())


def ids_or_places(table: pa.Table) -> pa.Array | pa.ChunkedArray:
    """The column ``id`` or, if there is none, each row's place from 0."""
    return table["id"] if "id" in table.column_names else pa.array(np.arange(len(table)))

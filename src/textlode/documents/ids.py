"""Every document's id: its own as a string, or one made for it."""

import json
import math
import secrets
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import chain, compress, pairwise
from json.encoder import encode_basestring_ascii
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import xxhash

from textlode.core.threads import parallel_map
from textlode.core.values import value_of
from textlode.documents.columns import CELLS, KINDS, is_string, string_array, to_values, whole
from textlode.documents.sparse import Field, by_row, filled_columns

if TYPE_CHECKING:
    from textlode.kernels.strings import StringTable

MakeIds = Callable[[pa.Table], pa.Array]
_FEW = 100_000
_ENCODER = json.JSONEncoder(sort_keys=True, default=str)
_MANY_ROWS = 2000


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
    return string_array([f"{prefix}-{number}" for number in range(len(rows))])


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
        count = max(len(rows) // (2 * _MANY_ROWS), 1)  # Parts that fit in the cache are quicker.
        edges = pairwise(len(rows) * part // count for part in range(count + 1))
        ids = []
        for digest in chain.from_iterable(parallel_map(_digests, (rows[start:stop] for start, stop in edges))):
            count = self.seen[digest] = self.seen.get(digest, 0) + 1
            ids.append(f"{self.source}#{digest}-{count}" if count > 1 else f"{self.source}#{digest}")
        return pa.array(ids, pa.string())


def _digests(rows: pa.Table) -> list[str]:
    """The hash of each row as a JSON object."""
    fields = sorted(field for field in filled_columns(rows) if not field.name.startswith("_"))
    members = [Field(name, own, _members(name, whole(values))) for name, own, values in fields]
    if members and all(own is None for _, own, _ in members):
        bodies = _joined(*(values for _, _, values in members), null_handling="replace").to_pylist()
    else:
        listed = [Field(name, own, values.to_pylist()) for name, own, values in members]
        bodies = [b"".join(filter(None, row)) for row in by_row(listed, len(rows))]
    return [xxhash.xxh3_64_hexdigest(b"{%b}" % body[:-2]) for body in bodies]


def _joined(*parts: pa.Array | str, **options: str) -> pa.Array:
    import pyarrow.compute as pc

    own = (pa.scalar(part) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*(part.cast(pa.large_binary()) for part in own), **options)


def _members(name: str, column: pa.Array) -> pa.Array:
    """Each cell as a member of a JSON object, with a comma after it. Stored ids depend on this very spelling."""
    texts = _json_texts(column) if len(column) >= _MANY_ROWS else None
    if texts is None:
        cells = to_values(column)
        write = encode_basestring_ascii if column.type == pa.string() else lambda cell: _as_json(value_of(cell))
        texts = pa.array([None if value_of(cell) is None else write(cell) for cell in cells], pa.large_string())
    return _joined(f"{encode_basestring_ascii(name)}: ", texts, ", ")


def _json_texts(column: pa.Array) -> pa.Array | None:
    """``_as_json`` for a whole column at once, or None if it has values that are seldom met."""
    import pyarrow.compute as pc

    from textlode.documents.json_strings import quoted  # This loads Numba, which a small file can do without.
    from textlode.documents.written import cells_of, float_texts

    if column.type == pa.string():
        return pc.if_else(column.is_valid(), quoted(column), None) if column.null_count else quoted(column)
    if column.type in (pa.int64(), pa.bool_()):
        return column.cast(pa.string())
    if column.type in (pa.date32(), pa.timestamp("us")):
        return _joined('"', pc.replace_substring(column.cast(pa.string()), ".000000", ""), '"')
    if column.type == pa.float64():
        column = cells_of(None, "number", float_texts(column))
    if column.type != CELLS:
        return None
    _, kinds, values = column.flatten()
    values = pc.if_else(pc.equal(kinds, KINDS.index("blank")), None, values)
    found = {KINDS[kind] for kind in kinds.unique().drop_null().to_pylist()} - {"blank"}
    if kinds.null_count > column.null_count:
        return None
    if found == {"number"} and not pc.any(pc.match_substring_regex(values, r"[a-z]|^-0\.0$")).as_py():
        return pc.if_else(pc.ends_with(values, ".0"), pc.utf8_slice_codeunits(values, 0, -2), values)
    if found == {"date"} and pc.max(pc.binary_length(values)).as_py() <= len("2024-01-31T10:00:00"):
        return _joined('"', pc.replace_substring(values, "T", " "), '"')
    return None


def _as_json(value: Any) -> str:
    """One row with a fraction turns its whole column into floats, so 7.0 is written as 7."""
    if type(value) is int:
        return str(value)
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

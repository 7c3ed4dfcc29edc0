"""Columns of any Arrow type, as from Parquet, pandas or polars, in the types of ``columns``. No value changes."""

from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.core.errors import InputError
from textlode.core.values import Written
from textlode.documents.columns import CELLS, STRINGS, Column, from_values, is_json, is_string, to_values

PERIOD = "pandas.period"
_PERIOD_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s"}  # where NumPy has other names than pandas
_WEEK = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_PER_DAY = {"s": 86_400, "ms": 86_400_000, "us": 86_400_000_000}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # Python's dates, in days from 1970


def from_arrow(column: Column) -> Column:
    """A column from one of any Arrow type."""
    kind, types = column.type, pa.types
    if is_string(column) or is_json(column) or kind in (pa.int64(), pa.bool_(), STRINGS, CELLS):
        return column
    if isinstance(kind, pa.ExtensionType) and kind.extension_name == PERIOD:
        return from_periods(column.cast(pa.int64()), kind.freq)
    if types.is_dictionary(kind) and isinstance(kind.value_type, pa.ExtensionType):  # which Arrow cannot cast
        return from_values(column.to_pylist())
    if types.is_dictionary(kind):
        values = pa.large_string() if types.is_string_view(kind.value_type) else kind.value_type
        return from_arrow(column.cast(pa.dictionary(kind.index_type, values)).cast(values))
    if types.is_null(kind) or types.is_string_view(kind):
        return column.cast(pa.large_string())
    if types.is_integer(kind) and (kind != pa.uint64() or _lies_within(column, 0, 2**63 - 1)):
        return column.cast(pa.int64())
    if types.is_floating(kind):
        return _floats(column)
    if types.is_date(kind):
        days = column.cast(pa.date32(), safe=False)
        return days if _lies_within(days.cast(pa.int32()), _FIRST_DAY, _LAST_DAY) else _beyond_python(days)
    if types.is_timestamp(kind):
        return _timestamps(column)
    return from_values(_values(column))


def from_periods(ordinals: Column, frequency: str) -> Column:
    """pandas stores a period as its number, counted from 1970. This gives its name, or a week's first day."""
    unit, _, end = frequency.partition("-")

    def name(ordinal: int) -> str:
        if unit == "Q":
            return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
        if unit == "W":
            return str(np.datetime64(7 * ordinal - 10 + _WEEK.index(end), "D"))
        return str(np.datetime64(ordinal, _PERIOD_UNITS.get(unit, unit)))  # type: ignore[call-overload]

    try:
        return from_values([None if ordinal is None else name(ordinal) for ordinal in ordinals.to_pylist()])
    except TypeError:
        raise InputError(f"Periods of the frequency {frequency} cannot be read. Save them as dates or text.") from None


def _lies_within(integers: Column, least: int, most: int) -> bool:
    import pyarrow.compute as pc

    return all(least <= end <= most for end in pc.min_max(integers).as_py().values() if end is not None)


def _floats(column: Column) -> Column:
    """A narrow float stands for the shortest decimal that gives it: 19.99, and not 19.989999771118164."""
    import pyarrow.compute as pc

    if column.type == pa.float16():
        return from_values(list(column.to_numpy(zero_copy_only=False)))
    column = (column.cast(pa.string()) if column.type == pa.float32() else column).cast(pa.float64())
    return pc.if_else(pc.is_nan(column), pa.nulls(len(column), pa.float64()), column)


def _timestamps(column: Column) -> Column:
    kind = column.type
    if kind.unit == "ns":
        import pyarrow.compute as pc

        floored = pc.floor_temporal(column.cast(pa.timestamp("ns")), unit="microsecond")
        nanoseconds = pc.subtract(column.cast(pa.int64()), floored.cast(pa.int64()))
        return with_nanoseconds(floored.cast(pa.timestamp("us", kind.tz)), nanoseconds)
    day = _PER_DAY[kind.unit]
    if not _lies_within(column.cast(pa.int64()), _FIRST_DAY * day, (_LAST_DAY + 1) * day - 1):
        return _beyond_python(column)
    return column.cast(pa.timestamp("us", kind.tz))


def with_nanoseconds(times: Column, nanoseconds: Column) -> Column:
    """Times in microseconds, and what each has beyond them. One that has some keeps them in its text."""
    if _lies_within(nanoseconds, 0, 0):
        return times

    def exact(moment: datetime, extra: int) -> Written:
        text = moment.isoformat(timespec="microseconds")
        end = text.index(".") + 7
        return Written(f"{text[:end]}{extra:03}{text[end:]}", moment)

    pairs = zip(times.to_pylist(), nanoseconds.to_pylist(), strict=True)
    return from_values([exact(moment, extra) if extra else moment for moment, extra in pairs])


def _beyond_python(column: Column) -> Column:
    """Dates or times, of which those outside the years 1 to 9999, such as a database's infinity, become text."""
    values: list[Any] = []
    for scalar, text in zip(column, column.cast(pa.string()).to_pylist(), strict=True):
        try:
            values.append(scalar.as_py())
        except (OverflowError, ValueError):
            values.append(Written(text))
    return from_values(values)


def _values(column: Column) -> list[Any]:
    """Python values. Those inside lists, structs and maps are converted as whole columns are."""
    if isinstance(column, pa.ChunkedArray):
        return [value for chunk in column.chunks for value in _values(chunk)]
    kind, types = column.type, pa.types
    if types.is_struct(kind) and kind.num_fields:
        rows = zip(*(to_values(from_arrow(member)) for member in column.flatten()), strict=True)
        pairs = zip(rows, column.is_valid().to_pylist(), strict=True)
        return [dict(zip(kind.names, row, strict=True)) if is_valid else None for row, is_valid in pairs]
    if types.is_map(kind):
        entries = _values(column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
        return [row and [list(entry.values()) for entry in row] for row in entries]
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        items = iter(to_values(from_arrow(column.flatten())))
        return [None if size is None else list(islice(items, size)) for size in column.value_lengths().to_pylist()]
    if types.is_time(kind) or types.is_duration(kind):
        return _clock_texts(column)
    return column.to_pylist()


def _clock_texts(column: pa.Array) -> list[str | None]:
    """Times of day and durations. Python's own types stop at microseconds."""
    if column.type.unit != "ns":
        return [None if value is None else str(value) for value in column.to_pylist()]
    counts = column.cast(pa.int64()).to_pylist()
    coarse = pa.time64("us") if pa.types.is_time(column.type) else pa.duration("us")
    texts = _clock_texts(pa.array([count and count // 1000 for count in counts], pa.int64()).cast(coarse))
    return [
        f"{text.partition('.')[0]}.{count % 10**9:09}" if text and count % 1000 else text
        for text, count in zip(texts, counts, strict=True)
    ]

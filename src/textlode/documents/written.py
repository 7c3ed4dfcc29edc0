"""Columns of type ``CELLS`` as users get them: as strings, or as numbers and dates. Such a table can come back."""

import math
from collections import Counter
from datetime import date, datetime, time

import pyarrow as pa
import pyarrow.compute as pc

from textlode.core.values import Written, value_of
from textlode.documents.columns import CELLS, HOLDS, KINDS, Column, from_values, json_column, to_values, whole

CONVENTION = b"convention"  # beside ``HOLDS``: how to read the strings
_EXACT = 2**53  # floats hold every integer up to here
_SAMPLE = 1000
_MAY_BE_AMBIGUOUS = {"number": r"[.,]", "date": r"(^|[^-/\d])\d\d?[-/]\d\d?[-/]"}


def cells_of(written: Column | None, kind: str, values: Column) -> pa.Array:
    """A ``CELLS`` column of one kind. ``values`` has them as strings, and ``written`` is None if that is all."""
    values = whole(values)
    texts = pa.nulls(len(values), pa.string()) if written is None else whole(written)
    kinds = pa.repeat(pa.scalar(KINDS.index(kind), pa.int8()), len(values))
    return pa.StructArray.from_arrays([texts, kinds, values], fields=list(CELLS), mask=values.is_null())


def float_texts(floats: Column) -> pa.Array:
    """Each float as Python prints it. Arrow leaves out ".0", and turns to exponents at other sizes."""
    floats = whole(floats)
    texts = floats.cast(pa.string())
    pointed = pc.binary_join_element_wise(texts, ".0", "")
    texts = pc.if_else(pc.equal(pc.floor(floats), floats), pointed, texts)
    sizes = pc.abs(floats)
    is_small = pc.and_(pc.less(sizes, 1e-4), sizes.cast(pa.bool_()))
    is_odd = pc.or_(is_small, pc.greater_equal(sizes, 1e9))
    if not is_odd.true_count:
        return texts
    return pc.replace_with_mask(
        texts, is_odd, pa.array(list(map(repr, floats.filter(is_odd).to_pylist())), pa.string())
    )


def mixed_numbers(floats: Column) -> pa.Array:
    """A ``CELLS`` column in which the floats that are whole are integers."""
    texts = float_texts(floats)
    return cells_of(None, "number", pc.if_else(pc.ends_with(texts, ".0"), pc.utf8_slice_codeunits(texts, 0, -2), texts))


def may_be_rounded(column: Column) -> bool:
    """Whether a column has floats so great that they may have been integers which no float holds."""
    return column.type == pa.float64() and (pc.max(pc.abs(column)).as_py() or 0) >= _EXACT


def kind_of_cells(column: Column) -> str | None:
    """What most of the values are: number, date or flag. None if there are none."""
    counts = pc.value_counts(pc.struct_field(column, "kind").drop_null()).to_pylist()
    votes = Counter({KINDS[own["values"]]: own["counts"] for own in counts if KINDS[own["values"]] != "blank"})
    return votes.most_common(1)[0][0] if votes else None


def as_strings(column: Column) -> Column:
    """A ``CELLS`` column as it was written."""
    return pc.coalesce(pc.struct_field(column, "written"), pc.struct_field(column, "value"))


def public(table: pa.Table, typed: bool = False) -> pa.Table:
    """The table with no ``CELLS`` column.

    One whose cells have spellings of their own becomes those strings. With ``typed`` it becomes its numbers, dates or
    flags, and a cell that has none is null.
    """
    for place, field in enumerate(table.schema):
        if field.type == CELLS:
            column = table.column(place)
            is_bare = pc.struct_field(column, "written").null_count == len(column)
            kind = kind_of_cells(column) or "text"
            shown = _as_values(column, kind, typed) if typed or is_bare else as_strings(column)
            metadata = dict(field.metadata or {})
            if not typed and shown.type in (pa.string(), pa.float64()):
                metadata |= {HOLDS: kind, CONVENTION: "" if is_bare else _convention(column, kind)}
            table = table.set_column(place, pa.field(field.name, shown.type, metadata=metadata or None), shown)
    return table


def _as_values(column: Column, kind: str, typed: bool) -> Column:
    """The values in the one Arrow type that holds them all exactly, if there is one."""
    is_own = pc.equal(pc.struct_field(column, "kind"), KINDS.index(kind) if kind in KINDS else -1)
    if not typed and not pc.all(is_own).as_py():
        return json_column(to_values(column))
    texts = pc.if_else(is_own, pc.struct_field(column, "value"), pa.scalar(None, pa.string()))
    coded = whole(texts).dictionary_encode()
    values = to_values(cells_of(None, kind, coded.dictionary)) if kind in KINDS else []
    kinds = set(map(type, values))
    if kinds == {int, float} and all(abs(value) < _EXACT for value in values if type(value) is int):
        return texts.cast(pa.float64())
    if datetime in kinds:
        return _as_times(values, typed).take(coded.indices)
    plain = from_values(values)
    return (json_column(values) if plain.type == CELLS else plain).take(coded.indices)


def _as_times(values: list[date], typed: bool) -> pa.Array:
    """An Arrow column has one offset. Times with several are ISO 8601 strings or, if ``typed``, in UTC."""
    moments = [value if isinstance(value, datetime) else datetime.combine(value, time()) for value in values]
    offsets = {moment.isoformat()[-6:] if moment.tzinfo else None for moment in moments}
    if len(offsets) > 1 and not typed:
        return pa.array([value.isoformat() for value in values], pa.string())
    times = pa.array(moments, pa.timestamp("us"))
    zone = offsets.pop() if len(offsets) == 1 else "UTC"
    return times.cast(pa.timestamp("us", "UTC" if zone == "+00:00" else zone))


def _convention(column: Column, kind: str) -> str:
    """The decimal mark, or the order of day and month, by which the cells were read. "mixed" if there were two."""
    from textlode.documents.spellings import CONVENTIONS, READERS

    if kind not in _MAY_BE_AMBIGUOUS:
        return ""
    some = column.filter(pc.match_substring_regex(pc.struct_field(column, "written"), _MAY_BE_AMBIGUOUS[kind]))
    some = some.take(pa.array(range(0, len(some), math.ceil(len(some) / _SAMPLE) or 1), pa.int64()))
    proofs = set()
    for cell in to_values(some):
        if isinstance(cell, Written) and (readings := READERS[kind](cell))[0] != readings[1]:
            proofs |= {name for name, own in zip(CONVENTIONS[kind], readings, strict=True) if own == value_of(cell)}
    return proofs.pop() if len(proofs) == 1 else "mixed" if proofs else ""

"""The columns of a table of spans, and of a table with a row for each document."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from textlode.documents.columns import STRINGS
from textlode.documents.number_formats import number_text
from textlode.extract.spans import Found

Forms = Mapping[str, Sequence[str]]  # as ``Extractor.normal_forms`` gives
Columns = tuple[dict[str, pa.Array], list[tuple[str, pa.Array]]]  # what was found, and what is derived from it

_TYPES = {"source": pa.string(), "iso_date": pa.string(), "amount": pa.float64(), "currency": pa.string()}
_SUFFIXES = {"iso_date": "iso", "amount": "amount", "currency": "currency"}


def span_columns(found: Found, forms: Forms) -> Columns:
    columns = {
        "field": pa.array(found.fields.tolist(), pa.string()),
        "value": pa.array(found.values.tolist(), pa.string()),
        "start": pa.array(found.starts, pa.int64()),
        "end": pa.array(found.ends, pa.int64()),
        "confidence": pa.array(found.confidence.round(4), pa.float64(), from_pandas=True),
    }
    wanted = found.details.keys() & {"source", *(form for own in forms.values() for form in own)}
    return columns, [(name, pa.array(found.details[name].tolist(), _TYPES[name])) for name in _TYPES if name in wanted]


def normal_names(forms: Forms) -> list[str]:
    """The names of the columns that ``document_columns`` derives."""
    return [f"{name}_{suffix}" for name, own in forms.items() for suffix in ("normal", *map(_SUFFIXES.get, own))]


def document_columns(found: Found, count: int, names: list[str], forms: Forms) -> Columns:
    """A list of each field's distinct values. Dates and amounts also get a list of their normal forms.

    A list neither sorts nor sums, so a document with only one date or amount has that in typed columns too.
    """
    values: dict[str, list[dict[str, None]]] = {name: [{} for _ in range(count)] for name in names}
    for document, name, value in zip(found.documents.tolist(), found.fields, found.values, strict=True):
        values[name][document][" ".join(value.split())] = None
    lists = {name: pa.array([list(cell) or None for cell in own], STRINGS) for name, own in values.items()}
    derived = [
        column
        for name, own in forms.items()
        for column in _normal_columns(found.take(np.flatnonzero(found.fields == name)), count, own)
    ]
    return lists, list(zip(normal_names(forms), derived, strict=True))


def _normal_columns(found: Found, count: int, forms: Sequence[str]) -> list[pa.Array]:
    distinct: dict[int, dict[tuple[Any, ...], None]] = {}
    for document, *normal in zip(found.documents.tolist(), *(found.details[form] for form in forms), strict=True):
        distinct.setdefault(document, {})[tuple(normal)] = None
    lists: list[list[str] | None] = [None] * count
    sole: dict[str, list[Any]] = {form: [None] * count for form in forms}
    for document, normals in distinct.items():
        lists[document] = [text for normal in normals if (text := _text(dict(zip(forms, normal, strict=True))))] or None
        if len(normals) == 1:
            for form, value in zip(forms, *normals, strict=True):
                sole[form][document] = whole_date(value) if form == "iso_date" else value
    typed = (pa.array(own, pa.date32() if form == "iso_date" else _TYPES[form]) for form, own in sole.items())
    return [pa.array(lists, STRINGS), *typed]


def _text(normal: dict[str, Any]) -> str | None:
    if normal.get("amount") is None:
        return normal.get("iso_date")
    return f"{number_text(normal['amount'])} {normal['currency'] or ''}".strip()


def whole_date(text: str | None) -> date | None:
    """The date that is written as ``2024-05-31``. None for any other text, such as a date that lacks a part."""
    try:
        day = date.fromisoformat(text or "")
    except ValueError:
        return None
    return day if day.isoformat() == text else None

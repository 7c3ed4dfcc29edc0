"""Parses a search's restrictions: field names, values, ranges and ``where`` dicts."""

import math
import re
from calendar import monthrange
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

import numpy as np

from textlode.core.errors import QueryError
from textlode.core.values import Written, value_of
from textlode.documents.names import fields_meant
from textlode.index import fields, magnitudes
from textlode.search.query.tree import NOTHING, Between, Boolean, Equals, Node

_CASE_MATTERS = ("id", "path", "url")
_COMPARISON = re.compile(r"([<>]=?)(.+)")
_PERIOD = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")
_LEAST, _GREATEST = (-math.inf, -math.inf), (math.inf, math.inf)
_EPOCH = date(1970, 1, 1)


def resolve_field(name: str, types: Mapping[str, str], stored_too: bool = False) -> str:
    """The index's own name for a field that a user has named."""
    alike = fields_meant(types, name)
    if not alike:
        known = [field for field in types if not field.startswith("_")]
        close = get_close_matches(str(name)[:100], known, 1)
        advice = f"Did you mean {close[0]!r}?" if close else f"The fields are: {', '.join(known[:30])}."
        raise QueryError(f"There is no field {name!r}. {advice}")
    if types[alike[0]] == fields.STORED and not stored_too:
        raise QueryError(f"The field {alike[0]!r} is stored only. Give it another type to search it.")
    return alike[0]


def _period(value: Any, name: str, kind: str) -> Between:
    """The range that a value stands for: 2024 as a date is the whole year."""
    text = str(value_of(value))
    try:
        if kind == fields.NUMBER:
            point = magnitudes.of_number(str(int(value)) if isinstance(value, bool | np.bool_) else text)[:2]
            if math.isnan(point[0]):
                raise ValueError
            return Between(name, point, point)
        if not (period := _PERIOD.fullmatch(text)):
            point = magnitudes.of_date(text)[:2]
            return Between(name, point, point)
        year, month, day = (int(number or 0) for number in period.groups())
        first = date(year, month if period[2] else 1, day if period[3] else 1)
        last = first if day else date(year, month or 12, monthrange(year, month or 12)[1])
        return Between(name, ((first - _EPOCH).days, 0), ((last - _EPOCH).days, 0), by_day=True)
    except (TypeError, ValueError, OverflowError):
        example = "12.5" if kind == fields.NUMBER else "2024-03-31, 2024-03 or 2024"
        raise QueryError(
            f"The field {name!r} holds {kind}s, and {value!r} is not one. Write it as {example}."
        ) from None


def compare(name: str, kind: str, operator: str, value: Any) -> Between:
    if kind not in (fields.NUMBER, fields.DATE):
        raise QueryError(f"Only numbers and dates have ranges, and the field {name!r} is of type {kind}.")
    _, low, high, by_day = _period(value, name, kind)
    ranges = {
        ">=": (low, _GREATEST),
        ">": ((high[0], math.nextafter(high[1], math.inf)), _GREATEST),
        "<=": (_LEAST, high),
        "<": (_LEAST, (low[0], math.nextafter(low[1], -math.inf))),
    }
    if operator not in ranges:
        raise QueryError(f"Unknown comparison {operator!r} for the field {name!r}. Use one of: {', '.join(ranges)}.")
    return Between(name, *ranges[operator], by_day)


def equal_to(name: str, kind: str, value: Any) -> Node:
    """A field has this value. A ``Written``, and a value that is not of the field's type, match cells spelled so."""
    if value is not None and kind in (fields.NUMBER, fields.DATE) and not isinstance(value, Written):
        with suppress(QueryError):
            return _period(value, name, kind)
    return Equals(name, value.isoformat() if isinstance(value, date) else value)


def read_exact(name: str, kind: str, text: str) -> Node:
    """What ``field:=text`` means: the cells spelled so and, for a date in ISO 8601, all that fall in it."""
    if kind == fields.DATE:
        with suppress(QueryError):
            return Boolean(should=(Equals(name, text), _period(text, name, kind)))
    return Equals(name, text)


def read_value(name: str, kind: str, text: str, quoted: bool) -> Node:
    """What ``field:text`` means for a keyword, number or date field."""
    if kind == fields.KEYWORD:
        prefix = text.endswith("*") and not quoted
        return Equals(name, text[:-1] if prefix else text, name.lower() not in _CASE_MATTERS, prefix)
    if comparison := _COMPARISON.fullmatch(text):
        return compare(name, kind, *comparison.groups())
    low, dots, high = text.partition("..")
    if not dots:
        return _period(text, name, kind)
    ends = [compare(name, kind, operator, end) for operator, end in ((">=", low), ("<=", high)) if end]
    if len(ends) == 2 and ends[0].by_day != ends[1].by_day:
        return Boolean(must=tuple(ends))
    return ends[0]._replace(high=ends[-1].high) if ends else Between(name, _LEAST, _GREATEST)


def read_conditions(conditions: Mapping[str, Any], types: Mapping[str, str]) -> Boolean:
    """A ``where`` dict: each field has the value given, one of a list, or meets a dict of comparisons."""
    clauses: list[Node] = []
    for given, wanted in conditions.items():
        name = resolve_field(given, types)
        if isinstance(wanted, Mapping) and wanted:
            clauses += [compare(name, types[name], operator, value) for operator, value in wanted.items()]
        elif isinstance(wanted, list | tuple | set | frozenset | range | np.ndarray):
            choices = tuple(equal_to(name, types[name], value) for value in wanted)
            clauses.append(Boolean(should=choices) if choices else NOTHING)
        elif wanted is None or isinstance(wanted, str | int | float | Decimal | date | np.generic):
            clauses.append(equal_to(name, types[name], wanted))
        else:
            raise QueryError(
                f"A condition on {name!r} is a value, a list or a dict such as {{'>=': 1}}, not {wanted!r}."
            )
    return Boolean(must=tuple(clauses))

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

from textlode.analysis.languages import named
from textlode.core.errors import QueryError
from textlode.core.values import Written, value_of
from textlode.documents.names import fields_meant
from textlode.index import cells, fields, magnitudes
from textlode.index.snapshot import Snapshot
from textlode.search.query.literals import AmbiguousValueError, plain_date, plain_number
from textlode.search.query.tree import NOTHING, Between, Boolean, Equals, Node
from textlode.search.query.wildcards import wildcard_places

_CASE_MATTERS = ("id", "path", "url")
_LANGUAGE = "language"
_UNIT = re.compile(r"[^\d\s.,'’()+−-]")
_COMPARISON = re.compile(r"([<>]=?)(.+)")
_PERIOD = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")
_LEAST, _GREATEST = (-math.inf, -math.inf), (math.inf, math.inf)
_EPOCH = date(1970, 1, 1)


def nearest_field(name: str, types: Mapping[str, str]) -> str | None:
    """The field that an unknown name may be a slip for."""
    known = {field.lower(): field for field in types if not field.startswith("_")}
    if "sender" in known:
        known.setdefault("from", known["sender"])
    return next(map(known.get, get_close_matches(str(name)[:100].lower(), known, 1)), None)


def resolve_field(name: str, types: Mapping[str, str], stored_too: bool = False) -> str:
    """The index's own name for a field that a user has named."""
    alike = fields_meant(types, name)
    if not alike:
        known, close = [field for field in types if not field.startswith("_")], nearest_field(name, types)
        advice = f"Did you mean {close!r}?" if close else f"The fields are: {', '.join(known[:30])}."
        raise QueryError(f"There is no field {name!r}. {advice}")
    if types[alike[0]] == fields.STORED and not stored_too:
        raise QueryError(f"The field {alike[0]!r} is stored only. Give it another type to search it.")
    return alike[0]


def _number(text: str, name: str) -> Between:
    point = magnitudes.of_number(text)[:2]
    if math.isnan(point[0]):
        raise ValueError(text)
    return Between(name, point, point)


def _dates(text: str, name: str) -> Between:
    """``text`` is in ISO 8601."""
    if not (period := _PERIOD.fullmatch(text)):
        point = magnitudes.of_date(text)[:2]
        return Between(name, point, point)
    year, month, day = (int(number or 0) for number in period.groups())
    first = date(year, month if period[2] else 1, day if period[3] else 1)
    last = first if day else date(year, month or 12, monthrange(year, month or 12)[1])
    return Between(name, ((first - _EPOCH).days, 0), ((last - _EPOCH).days, 0), by_day=True)


def _period(snapshot: Snapshot, name: str, value: Any) -> Between:
    """The range that a value stands for: 2024 as a date is the whole year."""
    kind, meant = snapshot.fields[name], value_of(value)
    text = str(int(meant) if isinstance(meant, bool | np.bool_) and kind == fields.NUMBER else meant)
    try:
        if kind == fields.NUMBER:
            return _number(plain_number(snapshot, name, text) if isinstance(meant, str) else text, name)
        with suppress(ValueError):
            if not re.fullmatch(r"\d{8}", text):  # That is a whole day, and not its midnight.
                return _dates(text, name)
        return _dates(plain_date(snapshot, name, text), name)
    except AmbiguousValueError:
        raise
    except (TypeError, ValueError, OverflowError):
        example = "12.5" if kind == fields.NUMBER else "2024-03-31, 2024-03 or 2024"
        raise QueryError(
            f"The field {name!r} holds {kind}s, and {value!r} is not one. Write it as {example}, and a range as A..B."
        ) from None


def compare(snapshot: Snapshot, name: str, operator: str, value: Any) -> Between:
    if operator not in (">=", ">", "<=", "<"):
        raise QueryError(
            f"Unknown comparison {operator!r} for the field {name!r}. Use one of: >=, >, <=, <. "
            "For any of several values, give a list. To leave one out, write the filter as a query with NOT."
        )
    if (kind := snapshot.fields[name]) not in (fields.NUMBER, fields.DATE):
        raise QueryError(f"Only numbers and dates have ranges, and the field {name!r} is of type {kind}.")
    _, low, high, by_day = _period(snapshot, name, value)
    ranges = {
        ">=": (low, _GREATEST),
        ">": ((high[0], math.nextafter(high[1], math.inf)), _GREATEST),
        "<=": (_LEAST, high),
        "<": (_LEAST, (low[0], math.nextafter(low[1], -math.inf))),
    }
    return Between(name, *ranges[operator], by_day)


def _same_language(snapshot: Snapshot, name: str, text: Any) -> list[str]:
    """The values of the field ``language`` that name the same language as a text: de, German and deu are one."""
    if name.lower() != _LANGUAGE or not isinstance(text, str) or not (language := named(text)):
        return []
    values = map(cells.decode, cells.split(snapshot.values(name).distinct().values))
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys(item for item in items if isinstance(item, str) and named(item) == language))


def _one_of(name: str, values: list[str]) -> Node:
    return Boolean(should=tuple(Equals(name, value) for value in values))


def equal_to(snapshot: Snapshot, name: str, value: Any) -> Node:
    """A field has this value.

    A ``Written``, a number with its unit, and a value that is not of the field's type match cells spelled so.
    """
    kind = snapshot.fields[name]
    if value is not None and kind in (fields.NUMBER, fields.DATE) and not isinstance(value, Written):
        try:
            if not (kind == fields.NUMBER and isinstance(value, str) and _has_unit(value)):
                return _period(snapshot, name, value)
        except AmbiguousValueError:
            raise
        except QueryError:
            pass
    if (alike := _same_language(snapshot, name, value)) and value not in alike:
        return _one_of(name, alike)
    return Equals(name, value.isoformat() if isinstance(value, date) else value)


def _has_unit(text: str) -> bool:
    with suppress(ValueError):
        return math.isnan(float(text))
    return bool(_UNIT.search(text))


def read_exact(snapshot: Snapshot, name: str, text: str) -> Node:
    """What ``field:=text`` means: the cells spelled so and, for a date in ISO 8601, all that fall in it."""
    if snapshot.fields[name] == fields.DATE:
        with suppress(ValueError, OverflowError):
            return Boolean(should=(Equals(name, text), _dates(text, name)))
    return Equals(name, text)


def _read_keyword(snapshot: Snapshot, name: str, text: str, quoted: bool) -> Node:
    if alike := _same_language(snapshot, name, text):
        return _one_of(name, alike)
    ignore_case, places = name.lower() not in _CASE_MATTERS, [] if quoted else wildcard_places(text)
    if places == [len(text) - 1] and text[-1] == "*":
        return Equals(name, text[:-1], ignore_case, prefix=True)
    return Equals(name, text, ignore_case, wildcard=bool(places))


def read_value(snapshot: Snapshot, name: str, text: str, quoted: bool) -> Node:
    """What ``field:text`` means for a keyword, number or date field."""
    if snapshot.fields[name] == fields.KEYWORD:
        return _read_keyword(snapshot, name, text, quoted)
    text = text.replace('"', "")
    if comparison := _COMPARISON.fullmatch(text):
        return compare(snapshot, name, *comparison.groups())
    low, dots, high = text.partition("..")
    if not dots:
        return _period(snapshot, name, text)
    ends = [compare(snapshot, name, sign, end.strip()) for sign, end in ((">=", low), ("<=", high)) if end]
    if len(ends) == 2 and ends[0].by_day != ends[1].by_day:
        return Boolean(must=tuple(ends))
    return ends[0]._replace(high=ends[-1].high) if ends else Between(name, _LEAST, _GREATEST)


def read_conditions(snapshot: Snapshot, conditions: Mapping[str, Any]) -> Boolean:
    """A ``where`` dict: each field has the value given, one of a list, or meets a dict of comparisons."""
    clauses: list[Node] = []
    for given, wanted in conditions.items():
        name = resolve_field(given, snapshot.fields)
        if isinstance(wanted, Mapping) and wanted:
            clauses += [compare(snapshot, name, operator, value) for operator, value in wanted.items()]
        elif isinstance(wanted, list | tuple | set | frozenset | range | np.ndarray):
            choices = tuple(equal_to(snapshot, name, value) for value in wanted)
            clauses.append(Boolean(should=choices) if choices else NOTHING)
        elif wanted is None or isinstance(wanted, str | int | float | Decimal | date | np.generic):
            clauses.append(equal_to(snapshot, name, wanted))
        else:
            raise QueryError(
                f"A condition on {name!r} is a value, a list or a dict such as {{'>=': 1}}, not {wanted!r}."
            )
    return Boolean(must=tuple(clauses))

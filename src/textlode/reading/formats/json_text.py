"""JSON as people type it, and what can be saved of JSON that is damaged."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from textlode.core.decoding import decode
from textlode.core.errors import UnreadableError
from textlode.reading.formats.items import Item, Pieces

OBJECT = "object"  # a kind of piece: the values of a Table, the one object in its file, and notes on its encoding
RECORD_BYTES = 1 << 20  # the largest file that is taken for one record
DECODER = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"\S")
# A string, which stays; a comment, or a fence of Markdown; a comma before a closing bracket.
_COMMENT = r"(?://|```).*+|/\*(?s:.*?)(?:\*/|\Z)"
_RELAXED = [re.compile(rf'("(?>[^"\\]++|\\[\s\S]?)*+"?)|{extra}') for extra in (_COMMENT, r",(?=\s*+[\]}])")]
_KEY = re.compile(r'\s*[{,]\s*("(?>[^"\\]|\\.)*+")\s*:\s*')
_FIRST_RECORD = re.compile(r'\[\s*(\{\s*"[^"]*"\s*:)')
_BETWEEN = re.compile(r"\s*,?\s*")
_MOST_FAULTS = 1000  # Each costs a count of the lines before it.


def read_json_file(item: Item, format: str) -> Pieces:
    """A table, which the main process reads. A small file that holds one object comes with that, as ``OBJECT``."""
    if item.depth or item.stream.seek(0, os.SEEK_END) > RECORD_BYTES:
        from textlode.reading.formats.archives import hand_over_table

        yield from hand_over_table(item, format)
        return
    item.stream.seek(0)
    notes: list[str] = []
    kind, name, table = item.table(format, item.stream.name)
    found = standard_object(item.stream.read(), item.reading.encoding, notes.append)
    yield (OBJECT, name, (table, found, notes)) if found else (kind, name, table)


def standard_object(data: bytes, encoding: str | None, note: Callable[[str], None] | None) -> dict[str, Any] | None:
    """The object in some standard JSON, if that is all that it holds."""
    try:
        value = DECODER.decode(decode(data, chosen=encoding, note=note))
    except (ValueError, RecursionError, UnreadableError):
        return None
    return value if isinstance(value, dict) else None


def parse_json(text: str, may_save: bool = True) -> tuple[Any, str]:
    """The value in a text and, if some records of it are damaged, what to say of that."""
    try:
        return values_in(text), ""
    except json.JSONDecodeError as error:
        problem = f"not valid JSON on line {error.lineno:,}: {error.msg.removesuffix(' at').removesuffix(' starting')}"
        if may_save and (start := _VALUE_START.search(text)) and (saved := _saved(text, start.start())):
            return saved, problem
        raise UnreadableError(problem) from error


def values_in(text: str) -> Any:
    """The one value in a text, or a list of those that follow one another in it."""
    try:
        values = _each_value(text)
    except json.JSONDecodeError:
        values = _each_value(_as_standard(text))
    return values[0] if len(values) == 1 else values


def _each_value(text: str) -> list[Any]:
    values, end = [], 0
    while end < len(text) and (start := _VALUE_START.search(text, end)):
        value, end = DECODER.raw_decode(text, start.start())
        values.append(value)
    return values


def _as_standard(text: str) -> str:
    """JSON without comments and trailing commas. Its lines keep their numbers."""
    for pattern in _RELAXED:
        text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return text


def _saved(text: str, at: int) -> Any:
    """The sound records of the damaged value that starts here, within the objects that wrap them, or None."""
    if first := _FIRST_RECORD.match(text, at):
        return _saved_records(text, first)
    members: dict[str, Any] = {}
    while key := _KEY.match(text, at):
        name = key[1][1:-1]
        try:
            members[name], at = DECODER.raw_decode(text, key.end())
        except json.JSONDecodeError:
            inner = _saved(text, key.end())
            if inner:
                return members | {name: inner}
            break
    has_records = any(isinstance(own, list) and any(isinstance(row, dict) for row in own) for own in members.values())
    return members if has_records else None


def _saved_records(text: str, first: re.Match[str]) -> list[Any]:
    """After a fault, a record is an object that opens as the sound ones do, and has most of their keys."""
    records: list[Any] = []
    at = first.start(1)
    with suppress(json.JSONDecodeError):
        while True:
            record, end = DECODER.raw_decode(text, at)
            records.append(record)
            at = end + len(_BETWEEN.match(text, end)[0])  # type: ignore[index]
    keys = {key for record in records if isinstance(record, dict) for key in record}
    opening = re.compile("|".join(map(re.escape, _openings(first[1], records))))
    faults, at = 0, at + 1
    while faults < _MOST_FAULTS and (start := opening.search(text, at)):
        try:
            record, at = DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError:
            faults, at = faults + 1, start.end()
        else:
            records += [record] if not keys or 2 * len(keys & record.keys()) > len(record) else []
    return records


def _openings(first: str, records: list[Any]) -> set[str]:
    """How the records start, up to the end of their first keys, with the file's own indentation."""
    indent = first[: first.index('"')]
    keys = {next(iter(record)) for record in records if isinstance(record, dict) and record}
    return {first, *(f'{indent}"{key}"' for key in keys)}

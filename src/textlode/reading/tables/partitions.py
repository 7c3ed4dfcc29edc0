"""Columns that Hive, Spark and their like keep in the names of folders, as in ``year=2020/label=spam/``."""

import re
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from textlode.core.values import Written, cell_text
from textlode.documents.columns import from_values
from textlode.documents.names import field_name

_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "")
_NUMBER = re.compile(r"-?[0-9]{1,19}(\.[0-9]+)?")


def partition_values(path: str, typed: bool) -> dict[str, Any]:
    """The values that the folders right above a file give its rows. They are strings unless ``typed``."""
    values: dict[str, Any] = {}
    for folder in reversed(PurePath(path).parts[:-1]):
        name, sign, written = folder.partition("=")
        if not (name and sign):
            break
        text = unquote(written)
        values = {unquote(name): None if text in _NO_VALUE else _typed(text) if typed else text} | values
    return values


def _typed(text: str) -> Any:
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[1] else int(text)
        return value if cell_text(value) == text else Written(text, value)
    return {"true": True, "false": False}.get(text, text)


def with_partitions(table: pa.Table, values: dict[str, Any]) -> pa.Table:
    """The table with a column for each of these values, unless it has its own."""
    for name, value in values.items():
        if value is not None and field_name(name) not in map(field_name, table.column_names):
            table = table.append_column(name, pa.repeat(from_values([value])[0], len(table)))
    return table

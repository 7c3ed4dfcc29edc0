"""Finds the labels and the text in a table of documents."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from textlode.core.errors import InputError
from textlode.core.progress import notice
from textlode.core.values import Written
from textlode.documents.columns import to_values
from textlode.documents.names import field_name, find_field
from textlode.documents.roles import joined_text, text_columns
from textlode.documents.table_partitions import TablePartitions
from textlode.models.classifier.label_cells import unpacked
from textlode.models.classifier.labels import label_key

_USUAL_NAMES = ("label", "labels", "class", "category", "accept", "cats")
_WHOLE = re.compile(r"-?\d+(\.0+)?")
_UNDECIDED = re.compile(r"\?+|#?n/a|n\.a\.|tbd|[-–—]+")


def label_field(table: pa.Table, wanted: str | None) -> str:
    if wanted is not None:
        return find_field(table.column_names, wanted)
    if {"annotations", "data"} <= set(table.column_names):  # Label Studio's answers outrank any label in its data.
        return "annotations"
    for name in _USUAL_NAMES:
        if name in map(field_name, table.column_names):
            return find_field(table.column_names, name)
    raise InputError(
        f"Name the field that holds the labels with --label. The fields are: {', '.join(table.column_names)}."
    )


def find_separator(values: list[Any]) -> str:
    """What separates several labels in one cell, or "" if nothing seems to.

    A semicolon, bar or ``#`` does if most of the parts also occur in another kind of cell. Names often hold commas,
    so a comma does only if most of its parts also stand alone.
    """
    cells = {label_key(value) for value in values if isinstance(value, str)}
    for separator in ";|#,":
        parts = Counter(part.strip() for cell in cells if separator in cell for part in set(cell.split(separator)))
        again = sum(part in cells or (count > 1 and separator != ",") for part, count in parts.items())
        if 2 * again > len(parts) and not (separator == "#" and "" in parts):  # as in C# or #soil
            return separator
    return ""


def split_labels(table: pa.Table, name: str, separator: str | None) -> tuple[list[Any], str]:
    """A column's labels, and the separator that was used. None finds one if there is one."""
    values = _without_refused(table, name, unpacked(list(map(_as_label, to_values(table[name])))))
    if undecided := undecided_labels(values):
        notice(f"Taking {', '.join(map(repr, sorted(undecided)))} to mean no label. To learn such a class, rename it.")
        values = [None if isinstance(value, str) and value in undecided else value for value in values]
    if separator is None and (separator := find_separator(values)):
        notice(f"Reading {separator!r} as parting several labels in a cell. To keep cells whole: --separator ''")
    if separator:
        values = [value.split(separator) if isinstance(value, str) else value for value in values]
    return values, separator or ""


def _as_label(cell: Any) -> Any:
    """Among numbers, ``n/a`` is no label and ``1.0`` is the label 1. ``1.10`` and ``1.1`` stay two."""
    if not isinstance(cell, Written):
        return cell
    if cell.value is None:
        return None
    return int(cell.value) if isinstance(cell.value, int | float) and _WHOLE.fullmatch(cell) else str(cell)


def _without_refused(table: pa.Table, name: str, values: list[Any]) -> list[Any]:
    """Prodigy exports what its annotator rejected or skipped too, and says so in the column ``answer``."""
    if name == "answer" or "answer" not in table.column_names:
        return values
    answers = to_values(table["answer"])
    if not all(answer in ("accept", "reject", "ignore") for answer in answers) or set(answers) == {"accept"}:
        return values
    notice("Rows whose answer is reject or ignore count as unlabelled.")
    return [value if answer == "accept" else None for value, answer in zip(values, answers, strict=True)]


def undecided_labels(values: Iterable[Any]) -> set[str]:
    """People type ``?`` or ``n/a`` where they give no label. Beside ``+`` or only one other label, it is a class."""
    keys = {value: label_key(value) for value in {value for value in values if isinstance(value, str)}}
    undecided = {value for value, key in keys.items() if _UNDECIDED.fullmatch(key)}
    classes = {key for value, key in keys.items() if key and value not in undecided}
    return set() if len(classes) < 2 or "+" in classes else undecided


def text_sources(table: pa.Table, chosen: Sequence[str] = ()) -> list[str]:
    """The columns that the reader made ``text`` from, given those that the user chose. Empty if it was a column."""
    if "text" not in table.column_names:
        return []
    if isinstance(table, TablePartitions):
        first, *others = table.each(text_sources, chosen)
        return first if all(own == first for own in others) else []
    names = [find_field(table.column_names, name) for name in chosen] or text_columns(table)
    made = names and pa.chunked_array(joined_text(table, names)).cast(table["text"].type).equals(table["text"])
    return names if made and names != ["text"] else []

"""Several labels in one cell, as other programs save them: printed lists and sets, JSON, and annotators' records."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from numbers import Real
from typing import Any

_QUOTED = re.compile(r"""'(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+\"""")
# What is left of a list, tuple, set or array of strings, from Python, NumPy or R, once the strings are taken out.
_FRAME = re.compile(r"(?>[\s,\[\](){}]|array|frozenset|set|list|np\.str_|c(?=\()|u\b)++")
_DTYPE = re.compile(r"dtype=[\w<>|']+\)$")
_BARE_LIST = re.compile(r"\[([^\[\]]*)\]|\{([^{}:]*)\}")
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?")
# Where Label Studio, Prodigy, Argilla and spaCy put the labels in a record, from the outside in.
_HOLDERS = ("result", "accept", "cats", "value", "choices", "taxonomy", "labels", "label")


def unpacked(values: list[Any]) -> list[Any]:
    """A column of labels in which each cell that spells out some labels has become a list of them."""
    kinds = set(map(type, values))
    if any(issubclass(kind, Mapping | list) for kind in kinds):
        values = [_of_record(value) if _is_record(value) else value for value in values]
    cells = {value for value in values if isinstance(value, str)} if kinds & {str} else set()
    lists = {cell: _of_text(cell.strip()) for cell in cells if cell.rstrip().endswith(("]", ")", "}"))}
    lists = {cell: labels for cell, labels in lists.items() if labels is not cell and not isinstance(labels, str)}
    lists |= _bare_lists([cell for cell in cells if cell.strip() and cell not in lists])
    return [lists.get(value, value) if isinstance(value, str) else value for value in values] if lists else values


def _of_text(cell: str) -> list[Any] | str | None:
    """The labels of a cell whose items are in quotes, None if an annotator skipped it, or else the cell itself."""
    body = _DTYPE.sub(")", cell)
    frame = _QUOTED.sub("", body)
    if ":" in frame and cell.startswith(("{", "[")):
        value = _literal(cell)
        return _of_record(value) if _is_record(value) else cell
    if not _FRAME.fullmatch(frame) or not re.match(r"\w*[\[({]", cell):
        return cell
    items = [_literal(quoted) for quoted in _QUOTED.findall(body)]
    return items if None not in items else cell


def _literal(text: str) -> Any:
    """The value that some JSON or Python spells, or None."""
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # of an odd backslash
                return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return None


def _bare_lists(cells: list[str]) -> dict[str, list[Any]]:
    """Lists with no quotes, such as ``[2 14]`` or ``{oil,gas}``, if all cells are so and they are no ranges."""
    lists: dict[str, list[Any]] = {}
    for cell in cells:
        if not (found := _BARE_LIST.fullmatch(cell.strip())):
            return {}
        inside = found[1] or found[2] or ""
        numbers = inside.replace(",", " ").split()
        if all(map(_NUMBER.fullmatch, numbers)):
            lists[cell] = [float(number) if "." in number else int(number) for number in numbers]
        else:
            lists[cell] = [item.strip() for item in inside.split(",")]
    sizes = set(map(len, lists.values()))
    uses = Counter(item for items in lists.values() for item in items)
    are_ranges = sizes == {2} and max(uses.values()) <= 2 and not any(isinstance(item, str) for item in uses)
    return {} if are_ranges or sizes == {1} else lists


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, list) and bool(value) and isinstance(value[0], Mapping))


def _of_record(value: Any) -> Any:
    """The labels in an annotation, or in the last of several annotators'. One that is not understood is kept."""
    if isinstance(value, list):
        records = [item for item in value if isinstance(item, Mapping)]
        if any(item.keys() & {"result", "user_id"} for item in records):
            done = [item for item in records if not item.get("was_cancelled") and item.get("status") != "discarded"]
            return _of_record(done[-1]) if done else None
        each = [_of_record(item) for item in value]
        return [label for labels in each for label in (labels if isinstance(labels, list) else [labels])]
    if not isinstance(value, Mapping):
        return value
    if value and all(isinstance(weight, Real | None) for weight in value.values()) and "label" not in value:
        return [name for name, weight in value.items() if weight is not None and weight >= 0.5]
    holder = next((name for name in _HOLDERS if value.get(name) is not None), None)
    if holder == "taxonomy" and isinstance(value[holder], list):
        return [" / ".join(map(str, path)) if isinstance(path, list) else path for path in value[holder]]
    return _of_record(value[holder]) if holder else value

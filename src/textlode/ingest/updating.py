"""Sets fields on documents that are indexed already."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from textlode.core.errors import InputError
from textlode.core.values import Written
from textlode.documents.names import same_fields
from textlode.documents.spellings import READERS
from textlode.index import cells, fields
from textlode.index.commit import Change, commit
from textlode.index.directory import Directory
from textlode.index.document_languages import decides_terms
from textlode.index.snapshot import Ids, Snapshot, id_strings
from textlode.index.writer import Writing
from textlode.ingest.carrying import followed
from textlode.ingest.link_fields import link_fields
from textlode.kernels.strings import Strings


def _cells(name: str, value: Any, count: int, one_id: bool) -> Strings:
    if one_id or isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return cells.encode_all([value]).take(np.zeros(count, np.int64))
    listed = value.to_pylist() if hasattr(value, "to_pylist") else list(value)
    if len(listed) != count:
        raise InputError(
            f"{name} has {len(listed):,} values for {count:,} ids. Give one value for all, or a value for each id. "
            "To give documents a list, pass one list an id."
        )
    return cells.encode_all(listed)


def update(directory: Directory, shown: Snapshot, writing: Writing, ids: Ids, values: Mapping[str, Any]) -> None:
    """Only a text field, ``language``, ``url`` and ``links`` need the writer's lock, as documents are indexed again.

    The ids mean the documents that ``shown`` has, wherever a later commit has moved them.
    """
    strings, change = id_strings(ids), Change()
    snapshot = Snapshot.latest(directory, shown)
    if np.any(shown.find(strings) < 0):
        shown = snapshot
    values = {next(iter(same_fields(snapshot.names, name)), name): value for name, value in values.items()}
    if not values or values.keys() & {fields.ID, fields.SOURCE, ""}:
        raise InputError("Name the fields to set, as in update(ids, topic=values). An id cannot be changed.")
    fields.check_count(snapshot.fields.keys() | values.keys())
    shown.require(strings)
    for name, value in values.items():
        try:
            column = _cells(name, value, len(strings), not isinstance(ids, Iterable) or isinstance(ids, str))
        except InputError:
            raise
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{name} has a value that cannot be stored ({error}). Give it as a string.") from error
        kind = snapshot.fields.get(name) or fields.infer_type(name, column, strings_are=fields.KEYWORD)
        if kind and len(strings):
            change.values.append((name, strings, column))
            change.types[name] = kind

    def follow(current: Snapshot, change: Change) -> None:
        now = followed(shown, current, strings)
        change.values = [(name, now, column) for name, _, column in change.values]

    if link_fields(change.types) or any(decides_terms(snapshot.manifest, *own) for own in change.types.items()):
        with writing() as writer:
            follow(writer.draft, change)
            writer.set_values(change)
    elif change.values:
        commit(directory, change, snapshot, follow)


def typed_value(name: str, text: str, types: Mapping[str, str]) -> Any:
    """A value typed as text, read as a table's cell in that field would be. Nothing is None.

    A plain number is one in a new field too, but 007 stays text.
    """
    kind = types.get(next(iter(same_fields(types, name)), name))
    if kind in (None, fields.NUMBER) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    if not text or kind not in (fields.NUMBER, fields.DATE):
        return text or None
    readings = [reading for reading in dict.fromkeys(READERS[kind](text)) if reading is not None]
    if len(readings) != 1:
        example = "1234.5" if kind == fields.NUMBER else "2024-01-31"
        problem = "can be read in two ways" if readings else "is none"
        raise InputError(f"{name} is a {kind}, and {text!r} {problem}. Write it like {example}.")
    return Written(text, readings[0])

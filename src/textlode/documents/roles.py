"""Which column is a table's id, and which hold its text."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import groupby
from statistics import fmean
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textlode.core.unicode import FIRST_CJK
from textlode.documents.cells import sample
from textlode.documents.columns import STRINGS, displace, is_json, is_string, text_array, to_values, with_column
from textlode.documents.sparse import Field, by_row, filled_columns
from textlode.documents.wrappers import GROUP, OTHER_TEXT

OWN_NAMES = ("id", "text", "title", "label", "labels", "url", "path", "html", "date")
PROSE_NAMES = (
    *("body", "content", "contents", "message", "description", "comment", "comments", "abstract", "summary"),
    *("review", "subject", "headline", "question", "answer", "sentence", "tweet", "notes", "feedback"),
)
NESTED_PROSE_NAMES = (*PROSE_NAMES, "messages", "conversations")
_PROSE_WORDS = 4
_RUN_KEYS = {"type", "text", "marks", "style", "href", "user_id", "language", "document_id", "collapsed"}


def text_columns(table: pa.Table) -> list[str]:
    """The columns that hold prose: those named so, and those of several words whose values seldom repeat.

    Failing that, the title or the wordiest one. A column that repeats a few values is a category, which a model
    may be asked to predict, so it must not be part of the text.
    """
    words, prose = {}, []
    columns = {name: values for name, _, values in filled_columns(table)}
    for name, column in columns.items():
        if name not in (*OWN_NAMES, OTHER_TEXT, GROUP) and (is_string(column) or column.type == STRINGS):
            cells = [as_text(value) or "" for value in sample(column)]
        else:
            cells = _nested_prose(name, column)
        if cells:
            words[name] = fmean(map(_length, cells))
            varied = 2 * len(set(cells)) > len(cells)
            if name.lower() in PROSE_NAMES or (words[name] >= _PROSE_WORDS and varied):
                prose.append(name)
    if not words:
        return [name for name, column in columns.items() if name not in OWN_NAMES and is_json(column)]
    wordiest = max(words, key=lambda name: words[name])
    if wordiest not in prose and words[wordiest] >= 3 * _PROSE_WORDS:
        prose.append(wordiest)
    prose = [
        name for name in words if name in prose and (name.lower() in PROSE_NAMES or 5 * words[name] >= words[wordiest])
    ]
    return prose or ["title" if "title" in table.column_names else wordiest]


def _nested_prose(name: str, column: pa.ChunkedArray) -> list[str]:
    """The texts in some of a column's nested values, if it is named as prose is, as a ticket's comments are."""
    if not is_json(column) or name.lower() not in NESTED_PROSE_NAMES:
        return []
    return list(filter(None, (as_text(json.loads(value)) for value in sample(column))))


def _length(cell: str) -> float:
    """Words, counting two characters as one in the scripts that are written without spaces."""
    return len(cell[:2000].split()) + sum(letter >= FIRST_CJK for letter in cell[:200]) / 2 + min(len(cell), 50) / 100


def with_text(table: pa.Table, chosen: list[str]) -> pa.Table:
    """The table with strings for ``text``, from the chosen columns if there are any, and for ``title``."""
    if "title" in table.column_names and not is_string(table["title"]):
        table = with_column(table, "title", joined_text(table, ["title"]))
    if chosen and "text" not in chosen:
        return displace(table, "text").append_column("text", joined_text(table, chosen))
    return with_column(table, "text", joined_text(table, chosen or ["text"][: "text" in table.column_names]))


def joined_text(table: pa.Table, names: list[str]) -> pa.Array | pa.ChunkedArray:
    """One string a row, with a blank line between the columns' values."""
    if len(names) == 1 and names[0] in table.column_names and is_string(table[names[0]]):
        return table[names[0]]
    if names and all(name in table.column_names and table[name].type == pa.string() for name in names):
        with suppress(pa.ArrowCapacityError):
            return reduce(_as_paragraphs, (table[name].fill_null("") for name in names))
    fields = {field.name: field for field in filled_columns(table)}
    rows = by_row(
        [Field(name, own, to_values(values)) for name, own, values in map(fields.__getitem__, names)], len(table)
    )
    return text_array(["\n\n".join(filter(None, map(as_text, row))) for row in rows])


def _as_paragraphs(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    has_both = pc.and_(pc.not_equal(first, ""), pc.not_equal(second, ""))
    return pc.binary_join_element_wise(first, second, pc.if_else(has_both, "\n\n", ""))


def as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return "\n".join(_strings(value))
    return None if value is None else str(value)


def _strings(value: Any) -> Iterator[str]:
    """Rich text, as chats and trackers keep it, gives its words without the names of its nodes and styles."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict) and "type" in value and isinstance(value.get("content"), list):
        yield from _strings(value["content"])
    elif isinstance(value, list) and any(map(_is_run, value)):
        for are_runs, items in groupby(value, lambda item: isinstance(item, str) or _is_run(item)):
            if are_runs:
                yield "".join(item if isinstance(item, str) else item["text"] for item in items)
            else:
                yield from _strings([item for item in items if not isinstance(item, dict) or item.keys() != {"type"}])
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _is_run(item: Any) -> bool:
    return isinstance(item, dict) and "type" in item and isinstance(item.get("text"), str) and item.keys() <= _RUN_KEYS
